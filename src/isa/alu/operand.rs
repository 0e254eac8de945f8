//! The source operands of ALU instructions.

use super::SRC0_SEL;
use crate::chip::Isa;

/// A source select with a fixed meaning. The double constants require R700,
/// [`Special::CLAUSE_GLOBAL`] requires Cayman, and the other selects below [`Special::ZERO`] require Evergreen.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    strum::Display,
    strum::EnumString,
    strum::FromRepr,
    strum::IntoStaticStr,
)]
#[strum(ascii_case_insensitive)]
#[repr(u16)]
#[allow(non_camel_case_types, missing_docs, reason = "the variants are the manuals' names")]
pub enum Special {
    LDS_OQ_A = 219,
    LDS_OQ_B = 220,
    LDS_OQ_A_POP = 221,
    LDS_OQ_B_POP = 222,
    LDS_DIRECT_A = 223,
    LDS_DIRECT_B = 224,
    CLAUSE_GLOBAL = 225,
    TIME_HI = 227,
    TIME_LO = 228,
    MASK_HI = 229,
    MASK_LO = 230,
    HW_WAVE_ID = 231,
    SIMD_ID = 232,
    SE_ID = 233,
    HW_THREADGRP_ID = 234,
    WAVE_ID_IN_GRP = 235,
    NUM_THREADGRP_WAVES = 236,
    HW_ALU_ODD = 237,
    LOOP_IDX = 238,
    PARAM_BASE_ADDR = 240,
    NEW_PRIM_MASK = 241,
    PRIM_MASK_HI = 242,
    PRIM_MASK_LO = 243,
    ONE_DBL_L = 244,
    ONE_DBL_M = 245,
    HALF_DBL_L = 246,
    HALF_DBL_M = 247,
    ZERO = 248,
    ONE = 249,
    ONE_INT = 250,
    MINUS_ONE_INT = 251,
    HALF = 252,
    LITERAL = 253,
    PV = 254,
    PS = 255,
}

impl Special {
    /// Returns the bits of an inline constant, or `None` for any other select.
    pub fn constant(self) -> Option<u32> {
        Some(match self {
            Self::ZERO | Self::ONE_DBL_L | Self::HALF_DBL_L => 0,
            Self::ONE_DBL_M => (1.0f64.to_bits() >> 32) as u32,
            Self::HALF_DBL_M => (0.5f64.to_bits() >> 32) as u32,
            Self::ONE => 1.0f32.to_bits(),
            Self::ONE_INT => 1,
            Self::MINUS_ONE_INT => u32::MAX,
            Self::HALF => 0.5f32.to_bits(),
            _ => return None,
        })
    }

    /// Returns the earliest ISA that has this select.
    fn get_minimum_isa(self) -> Isa {
        match self as u16 {
            _ if self == Self::CLAUSE_GLOBAL => Isa::Cayman,
            248.. => Isa::R600,
            244.. => Isa::R700,
            _ => Isa::Evergreen,
        }
    }
}

/// A decoded source select.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operand {
    /// A general-purpose register.
    Gpr(u32),
    /// A constant in one of the constant-cache sets that the clause locks.
    Kcache {
        /// The index of the set, 0 to 3.
        set: u32,
        /// The index of the constant in the set, 0 to 31.
        index: u32,
    },
    /// A constant register, before Evergreen.
    Cfile(u32),
    /// A pixel shader parameter, on Evergreen and later.
    Param(u32),
    /// A select with a fixed meaning.
    Special(Special),
    /// A select that the ISA does not define.
    Reserved(u32),
}

impl Operand {
    const KCACHE_BASES: [u32; 4] = [128, 160, 256, 288];
    const CFILE_BASE: u32 = 256;
    const PARAM_BASE: u32 = 448;

    /// Decodes `select` for `isa`.
    #[inline]
    pub fn decode(isa: Isa, select: u32) -> Self {
        match select {
            0..128 => Self::Gpr(select),
            128..192 => Self::Kcache { set: select / 32 - 4, index: select % 32 },
            192..256 => Special::from_repr(select as u16)
                .filter(|special| isa >= special.get_minimum_isa())
                .map_or(Self::Reserved(select), Self::Special),
            _ if isa < Isa::Evergreen => Self::Cfile(select - Self::CFILE_BASE),
            256..320 => Self::Kcache { set: select / 32 - 6, index: select % 32 },
            448..=480 => Self::Param(select - Self::PARAM_BASE),
            _ => Self::Reserved(select),
        }
    }

    /// Returns the operand's select on `isa`, or `None` if `isa` cannot encode it.
    pub fn encode(self, isa: Isa) -> Option<u32> {
        let select = match self {
            Self::Gpr(select) | Self::Reserved(select) => select,
            Self::Kcache { set, index } => {
                Self::KCACHE_BASES.get(set as usize)?.checked_add(index)?
            }
            Self::Cfile(index) => Self::CFILE_BASE.checked_add(index)?,
            Self::Param(index) => Self::PARAM_BASE.checked_add(index)?,
            Self::Special(special) => special as u32,
        };
        (select <= SRC0_SEL.max(isa) && Self::decode(isa, select) == self).then_some(select)
    }
}

/// One source of an ALU instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Source {
    /// The register or constant to read.
    pub operand: Operand,
    /// The channel, 0 to 3. For a literal, its index in the group.
    pub chan: u32,
    /// Whether the index that `INDEX_MODE` selects is added to the operand's address.
    pub relative: bool,
    /// Whether the value is negated.
    pub neg: bool,
    /// Whether the absolute value is used. It is applied before `neg`.
    pub abs: bool,
}
