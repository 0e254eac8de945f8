//! Opcode mnemonics, including the aliases used by AMD's tools, latte-assembler and the manuals.

use super::error::{ParseError, Result};
use super::tokens::Token;
use crate::chip::Isa;
use crate::isa::{AluOp, CfOp, FetchOp, Opcode, RatOp};

/// An opcode type that the assembler can parse.
pub(super) trait Mnemonic: Opcode {
    const ALIASES: &[(&str, Self)];

    /// Returns the opcode whose mnemonic or alias is `token`, regardless of the ISA.
    fn from_token(token: Token) -> Option<Self> {
        let find_alias =
            || Self::ALIASES.iter().find(|(name, _)| token.matches_text(name)).map(|&(_, op)| op);
        Self::from_name(token.text).or_else(find_alias).or_else(|| Self::parse_compound(token))
    }

    /// Returns the opcode of a mnemonic that also encodes operands.
    fn parse_compound(_token: Token) -> Option<Self> {
        None
    }

    /// Returns `encode(isa, self)`, or an error at `token` if `isa` does not have this opcode.
    fn encode_for_isa<I>(
        self,
        isa: Isa,
        encode: impl Fn(Isa, Self) -> Option<I>,
        token: Token,
    ) -> Result<I> {
        encode(isa, self).ok_or_else(|| self.create_unsupported_error(isa, token))
    }

    fn create_unsupported_error(self, isa: Isa, token: Token) -> ParseError {
        let supported_isas =
            Isa::ALL.iter().filter(|&&other| self.exists(other)).map(Isa::to_string);
        let supported_isas = supported_isas.collect::<Vec<_>>().join(", ");
        token.create_error(format!("{isa} has no `{}`; it exists on {supported_isas}", self.name()))
    }
}

impl Mnemonic for CfOp {
    const ALIASES: &[(&str, Self)] = &[
        ("EXP", Self::EXPORT),
        ("EXP_DONE", Self::EXPORT_DONE),
        ("ALU_EXT", Self::ALU_EXTENDED),
        ("LOOP_DX10", Self::LOOP_START_DX10),
        ("LOOP_NO_AL", Self::LOOP_START_NO_AL),
        ("ENDLOOP", Self::LOOP_END),
        ("CONTINUE", Self::LOOP_CONTINUE),
        ("BREAK", Self::LOOP_BREAK),
        ("TC", Self::TEX),
        ("VC", Self::VTX),
        ("TC_ACK", Self::TEX_ACK),
        ("VC_ACK", Self::VTX_ACK),
    ];

    fn parse_compound(token: Token) -> Option<Self> {
        RatMnemonic::from_token(token).map(|mnemonic| mnemonic.op)
    }
}

impl Mnemonic for AluOp {
    const ALIASES: &[(&str, Self)] = &[
        ("MUL_e", Self::MUL_IEEE),
        ("MULADD_e", Self::MULADD_IEEE),
        ("DOT4_e", Self::DOT4_IEEE),
        ("SQRT_e", Self::SQRT_IEEE),
        ("EXP_e", Self::EXP_IEEE),
        ("LOG_e", Self::LOG_IEEE),
        ("LOG_sat", Self::LOG_CLAMPED),
        ("RCP_e", Self::RECIP_IEEE),
        ("RCP_sat", Self::RECIP_CLAMPED),
        ("RCP_UINT", Self::RECIP_UINT),
        ("RSQ_e", Self::RECIPSQRT_IEEE),
        ("RSQ_sat", Self::RECIPSQRT_CLAMPED),
        ("F_TO_I", Self::FLT_TO_INT),
        ("F_TO_U", Self::FLT_TO_UINT),
        ("I_TO_F", Self::INT_TO_FLT),
        ("U_TO_F", Self::UINT_TO_FLT),
        ("F64_TO_F32", Self::FLT64_TO_FLT32),
        ("F32_TO_F64", Self::FLT32_TO_FLT64),
        ("ASHR", Self::ASHR_INT),
        ("LSHR", Self::LSHR_INT),
        ("LSHL", Self::LSHL_INT),
        ("PREDE", Self::PRED_SETE),
        ("PREDNE", Self::PRED_SETNE),
        ("PREDGT", Self::PRED_SETGT),
        ("PREDGE", Self::PRED_SETGE),
        ("PREDE_INT", Self::PRED_SETE_INT),
        ("PREDNE_INT", Self::PRED_SETNE_INT),
        ("PREDGT_INT", Self::PRED_SETGT_INT),
        ("PREDGE_INT", Self::PRED_SETGE_INT),
    ];
}

impl Mnemonic for FetchOp {
    const ALIASES: &[(&str, Self)] = &[
        ("VTX_FETCH", Self::VFETCH),
        ("VTX_SEMANTIC", Self::SEMFETCH),
        ("FETCH", Self::VFETCH),
        ("SEMANTIC", Self::SEMFETCH),
        ("BUFINFO", Self::GET_BUFFER_RESINFO),
        ("GET_TEXTURE_INFO", Self::GET_TEXTURE_RESINFO),
        ("GET_SAMPLE_INFO", Self::GET_NUMBER_OF_SAMPLES),
        ("GET_COMP_TEX_LOD", Self::GET_LOD),
    ];
}

impl Mnemonic for RatOp {
    const ALIASES: &[(&str, Self)] = &[];
}

/// Returns the mnemonic that listings use for `op`.
pub(super) fn get_cf_mnemonic(op: CfOp) -> &'static str {
    match op {
        CfOp::EXPORT => "EXP",
        CfOp::EXPORT_DONE => "EXP_DONE",
        _ => op.name(),
    }
}

/// An AMD mnemonic that includes the RAT operation, such as `MEM_RAT_CACHELESS_STORE_RAW_ACK`.
#[derive(Clone, Copy)]
pub(super) struct RatMnemonic {
    pub op: CfOp,
    pub rat_op: RatOp,
    pub is_acknowledged: bool,
}

impl RatMnemonic {
    pub fn from_token(token: Token) -> Option<Self> {
        let prefix = CfOp::MEM_RAT.name();
        token.text.get(..prefix.len()).filter(|start| start.eq_ignore_ascii_case(prefix))?;
        let text = token.text.to_ascii_uppercase();
        let text = text.strip_suffix("__NI").unwrap_or(&text);
        let (text, is_acknowledged) =
            text.strip_suffix("_ACK").map_or((text, false), |stem| (stem, true));
        let ops = [CfOp::MEM_RAT_COMBINED_CACHELESS, CfOp::MEM_RAT_CACHELESS, CfOp::MEM_RAT];
        ops.into_iter().find_map(|op| {
            let operation = text.strip_prefix(op.name())?.strip_prefix('_')?;
            let rat_op = RatOp::from_name(operation.trim_start_matches("ATOMIC_"))?;
            Some(Self { op, rat_op, is_acknowledged })
        })
    }
}
