//! Maps each ALU opcode to its semantics.

use super::Comparison::{self, *};
use super::Function::{self, *};
use super::OpcodeSemantics::{self, Chain, Compare, Compute, Reduce, Select, Stateful, Undefined};
use super::constants::ONE;
use super::{double, multi_slot};
use crate::chip::Isa;
use crate::isa::AluFlags;
use crate::isa::AluOp::{self, *};

/// Returns the semantics of an opcode whose result is 1.0 if `comparison` is true, else 0.
fn set_float(comparison: Comparison) -> OpcodeSemantics {
    Compare { comparison, true_value: ONE, false_value: 0 }
}

/// Returns the semantics of an opcode whose result is -1 if `comparison` is true, else 0.
fn set_mask(comparison: Comparison) -> OpcodeSemantics {
    Compare { comparison, true_value: u32::MAX, false_value: 0 }
}

/// Returns the semantics of an opcode whose result is 0 if `comparison` is true, else 1.0. That
/// result is the initial value of a predicate counter.
fn set_predicate(comparison: Comparison) -> OpcodeSemantics {
    Compare { comparison, true_value: 0, false_value: ONE }
}

/// Returns the semantics of `op` on `isa`.
pub fn get_semantics(op: AluOp, isa: Isa) -> OpcodeSemantics {
    Compute(match op {
        MOV => Mov,
        AND_INT => And,
        OR_INT => Or,
        XOR_INT => Xor,
        NOT_INT => Not,
        LSHL_INT => ShiftLeft,
        LSHR_INT => ShiftRight,
        ASHR_INT => ShiftRightInt,
        BIT_ALIGN_INT => BitAlign,
        BYTE_ALIGN_INT => ByteAlign,
        BFE_UINT => ExtractUint,
        BFE_INT => ExtractInt,
        BFI_INT => Insert,
        BFM_INT => FieldMask,
        BFREV_INT => BitReverse,
        BCNT_INT => BitCount,
        FFBH_UINT => FirstHighUint,
        FFBH_INT => FirstHighInt,
        FFBL_INT => FirstLow,

        ADD_INT => AddInt,
        SUB_INT => SubInt,
        ADDC_UINT => Carry,
        SUBB_UINT => Borrow,
        MAX_INT => MaxInt,
        MIN_INT => MinInt,
        MAX_UINT => MaxUint,
        MIN_UINT => MinUint,
        MULLO_INT | MULLO_UINT => MulLow,
        MULHI_INT => MulHighInt,
        MULHI_UINT => MulHighUint,
        MUL_INT24 => MulInt24,
        MUL_UINT24 => MulUint24,
        MULHI_INT24 => MulHighInt24,
        MULHI_UINT24 => MulHighUint24,
        MULADD_INT24 => MulAddInt24,
        MULADD_UINT24 => MulAddUint24,
        RECIP_UINT => RecipUint,
        RECIP_INT => RecipInt,
        LERP_UINT => Lerp,
        SAD_ACCUM_UINT => Sad,
        SAD_ACCUM_HI_UINT => SadHigh,

        ADD => Add,
        MUL => Mul,
        MUL_IEEE => MulIeee,
        MULADD | MULADD_M2 | MULADD_M4 | MULADD_D2 => MulAdd,
        MULADD_IEEE | MULADD_IEEE_M2 | MULADD_IEEE_M4 | MULADD_IEEE_D2 => MulAddIeee,
        FMA => Fma,
        MUL_LIT | MUL_LIT_M2 | MUL_LIT_M4 | MUL_LIT_D2 => MulLit,
        MAX => Max,
        MIN => Min,
        MAX_DX10 => MaxDx10,
        MIN_DX10 => MinDx10,
        FRACT => Fract,
        TRUNC => Trunc,
        CEIL => Ceil,
        FLOOR => Floor,
        RNDNE => RoundEven,

        RECIP_IEEE => Recip,
        RECIP_CLAMPED => RecipClamped,
        RECIP_FF => RecipFf,
        RECIPSQRT_IEEE => RecipSqrt,
        RECIPSQRT_CLAMPED => RecipSqrtClamped,
        RECIPSQRT_FF => RecipSqrtFf,
        SQRT_IEEE => Sqrt,
        EXP_IEEE => Exp,
        LOG_IEEE => Log,
        LOG_CLAMPED => LogClamped,
        SIN if isa == Isa::R600 => SinRadians,
        COS if isa == Isa::R600 => CosRadians,
        SIN => Sin,
        COS => Cos,

        INT_TO_FLT => IntToFloat,
        UINT_TO_FLT => UintToFloat,
        UBYTE0_FLT => Byte0ToFloat,
        UBYTE1_FLT => Byte1ToFloat,
        UBYTE2_FLT => Byte2ToFloat,
        UBYTE3_FLT => Byte3ToFloat,
        OFFSET_TO_FLT => OffsetToFloat,
        FLT_TO_INT | FLT_TO_INT_TRUNC => FloatToInt,
        FLT_TO_UINT => FloatToUint,
        FLT_TO_INT_FLOOR => FloatToIntFloor,
        FLT_TO_INT_RPI => FloatToIntHalfUp,
        FLT16_TO_FLT32 => HalfToFloat,
        FLT32_TO_FLT16 => FloatToHalf,
        FLT32_TO_FLT16_RTZ => FloatToHalfTrunc,
        _ => return get_special_semantics(op, isa),
    })
}

/// Returns the semantics of an `op` that is not a plain function of its sources.
fn get_special_semantics(op: AluOp, isa: Isa) -> OpcodeSemantics {
    match op {
        SETE | KILLE => set_float(Eq),
        SETNE | KILLNE => set_float(Ne),
        SETGT | KILLGT => set_float(Gt),
        SETGE | KILLGE => set_float(Ge),
        KILLE_INT => set_float(EqInt),
        KILLNE_INT => set_float(NeInt),
        KILLGT_INT => set_float(GtInt),
        KILLGE_INT => set_float(GeInt),
        KILLGT_UINT => set_float(GtUint),
        KILLGE_UINT => set_float(GeUint),
        SETE_DX10 => set_mask(Eq),
        SETNE_DX10 => set_mask(Ne),
        SETGT_DX10 => set_mask(Gt),
        SETGE_DX10 => set_mask(Ge),
        SETE_INT => set_mask(EqInt),
        SETNE_INT => set_mask(NeInt),
        SETGT_INT => set_mask(GtInt),
        SETGE_INT => set_mask(GeInt),
        SETGT_UINT => set_mask(GtUint),
        SETGE_UINT => set_mask(GeUint),
        PRED_SETE => set_predicate(Eq),
        PRED_SETNE => set_predicate(Ne),
        PRED_SETGT => set_predicate(Gt),
        PRED_SETGE => set_predicate(Ge),
        PRED_SETE_INT => set_predicate(EqInt),
        PRED_SETNE_INT => set_predicate(NeInt),
        PRED_SETGT_INT => set_predicate(GtInt),
        PRED_SETGE_INT => set_predicate(GeInt),
        PRED_SETGT_UINT => set_predicate(GtUint),
        PRED_SETGE_UINT => set_predicate(GeUint),

        CNDE => Select(Eq),
        CNDGT => Select(Gt),
        CNDGE => Select(Ge),
        CNDE_INT => Select(EqInt),
        CNDGT_INT => Select(GtInt),
        CNDGE_INT => Select(GeInt),

        DOT4 => Reduce { map: Mul, fold: Add },
        DOT4_IEEE => Reduce { map: MulIeee, fold: Add },
        MAX4 => Reduce { map: Mov, fold: Max },

        DOT => Chain { function: MulAdd, slot_offset: 1 },
        DOT_IEEE => Chain { function: MulAddIeee, slot_offset: 1 },
        BCNT_ACCUM_PREV_INT => Chain { function: BitCountAdd, slot_offset: 1 },
        SAD_ACCUM_PREV_UINT => Chain { function: Sad, slot_offset: 1 },
        ADD_PREV => Chain { function: Add, slot_offset: 2 },
        MUL_PREV => Chain { function: Mul, slot_offset: 2 },
        MUL_IEEE_PREV => Chain { function: MulIeee, slot_offset: 2 },
        MULADD_PREV => Chain { function: MulAdd, slot_offset: 2 },
        MULADD_IEEE_PREV => Chain { function: MulAddIeee, slot_offset: 2 },

        MOVA => OpcodeSemantics::Address(AddressNearest),
        MOVA_FLOOR => OpcodeSemantics::Address(AddressFloor),
        MOVA_INT | MOVA_GPR_INT => OpcodeSemantics::Address(Address),

        GROUP_BARRIER | GROUP_SEQ_BEGIN | GROUP_SEQ_END => Stateful,
        NOP | SET_MODE | SET_LDS_SIZE | SET_CF_IDX0 | SET_CF_IDX1 => Stateful,
        MBCNT_32HI_INT | MBCNT_32LO_ACCUM_PREV_INT => Stateful,
        _ if op.is(AluFlags::LDS | AluFlags::INTERP) => Stateful,
        // The manuals do not define the remaining opcodes, such as `STORE_FLAGS`.
        _ => double::find_semantics(op, isa)
            .or_else(|| multi_slot::find_semantics(op))
            .unwrap_or(Undefined),
    }
}

/// Returns whether the result of `op` is a single-precision float, the only type to which output
/// modifiers apply. A multi-slot function applies the modifiers itself.
pub fn has_float_result(op: AluOp) -> bool {
    match get_semantics(op, Isa::Evergreen) {
        Compute(Mov) => true,
        Compute(function) | Chain { function, .. } | Reduce { fold: function, .. } => {
            function.has_float_result()
        }
        Compare { true_value: yes, false_value: no, .. } => yes == ONE || no == ONE,
        Select(comparison) => comparison.is_float(),
        _ => op.is(AluFlags::INTERP),
    }
}

/// Returns the function that scales the result of `op`, if any. A three-source opcode has no `OMOD`
/// field, so its `omod` is 0 and the opcode itself may specify the scale.
pub fn get_output_scale(op: AluOp, omod: u32) -> Option<Function> {
    match op {
        MULADD_M2 | MULADD_IEEE_M2 | MUL_LIT_M2 => Some(Times2),
        MULADD_M4 | MULADD_IEEE_M4 | MUL_LIT_M4 => Some(Times4),
        MULADD_D2 | MULADD_IEEE_D2 | MUL_LIT_D2 => Some(Halve),
        _ => Function::from_omod(omod).filter(|_| has_float_result(op)),
    }
}
