//! The ALU opcodes, with their codes, source counts and slots.

use bitflags::bitflags;

use super::field::expand_per_isa;
use super::opcode::opcodes;
use crate::chip::Isa;
use Slots::{Any, Four, Pair, Three, Trans, Vector};

/// The offset added to `OP3_INST` to form a three-source opcode's code.
pub(super) const OP3_FORMAT: u16 = 0x100;
/// The offset added to `LDS_OP` to form an LDS opcode's code.
pub(super) const LDS_FORMAT: u16 = 0x200;

/// The slots of a group in which an opcode can issue.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slots {
    /// The destination channel's vector slot, or the trans slot if that is occupied.
    Any,
    /// Only the destination channel's vector slot.
    Vector,
    /// Only the trans slot.
    Trans,
    /// Both x and y, or both z and w.
    Pair,
    /// Slots x, y and z, and optionally w. Cayman's transcendental opcodes use this.
    Three,
    /// All four vector slots.
    Four,
}

bitflags! {
    /// The properties and side effects of an ALU opcode.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct AluFlags: u16 {
        /// Can update the predicate and the execute mask.
        const PRED_SET = 1;
        /// Clears the valid bit of some pixels.
        const KILL = 1 << 1;
        /// Loads the address register.
        const MOVA = 1 << 2;
        /// Operates on doubles.
        const DOUBLE = 1 << 3;
        /// Combines the four vector slots into one value.
        const REDUCTION = 1 << 4;
        /// Reads a pixel's parameters.
        const INTERP = 1 << 5;
        /// Accesses local memory, and writes no GPR.
        const LDS = 1 << 6;
        /// Pushes a value to LDS output queue A.
        const FILLS_QUEUE_A = 1 << 7;
        /// Pushes a value to LDS output queue B.
        const FILLS_QUEUE_B = 1 << 8;
    }
}

const NONE: AluFlags = AluFlags::empty();
const PRED: AluFlags = AluFlags::PRED_SET;
const KILL: AluFlags = AluFlags::KILL;
const MOVA: AluFlags = AluFlags::MOVA;
const DOUBLE: AluFlags = AluFlags::DOUBLE;
const REDUCTION: AluFlags = AluFlags::REDUCTION;
const INTERP: AluFlags = AluFlags::INTERP;
const LDS: AluFlags = AluFlags::LDS;
const QUEUE_A: AluFlags = LDS.union(AluFlags::FILLS_QUEUE_A);
const QUEUE_AB: AluFlags = QUEUE_A.union(AluFlags::FILLS_QUEUE_B);

/// The properties of one opcode.
#[derive(Clone, Copy)]
struct OpInfo {
    source_count: u8,
    slots: [Slots; 4],
    flags: AluFlags,
}

impl OpInfo {
    const fn new<const N: usize>(source_count: u8, slots: [Slots; N], flags: AluFlags) -> Self {
        Self { source_count, slots: expand_per_isa(slots), flags }
    }
}

opcodes! {
    /// An ALU opcode. Each operation of `LDS_IDX_OP` is a separate variant.
    AluOp: OpInfo {
        ADD                       [0x00]                 OpInfo::new(2, [Any], NONE);
        MUL                       [0x01]                 OpInfo::new(2, [Any], NONE);
        MUL_IEEE                  [0x02]                 OpInfo::new(2, [Any], NONE);
        MAX                       [0x03]                 OpInfo::new(2, [Any], NONE);
        MIN                       [0x04]                 OpInfo::new(2, [Any], NONE);
        MAX_DX10                  [0x05]                 OpInfo::new(2, [Any], NONE);
        MIN_DX10                  [0x06]                 OpInfo::new(2, [Any], NONE);
        SETE                      [0x08]                 OpInfo::new(2, [Any], NONE);
        SETGT                     [0x09]                 OpInfo::new(2, [Any], NONE);
        SETGE                     [0x0a]                 OpInfo::new(2, [Any], NONE);
        SETNE                     [0x0b]                 OpInfo::new(2, [Any], NONE);
        SETE_DX10                 [0x0c]                 OpInfo::new(2, [Any], NONE);
        SETGT_DX10                [0x0d]                 OpInfo::new(2, [Any], NONE);
        SETGE_DX10                [0x0e]                 OpInfo::new(2, [Any], NONE);
        SETNE_DX10                [0x0f]                 OpInfo::new(2, [Any], NONE);
        FRACT                     [0x10]                 OpInfo::new(1, [Any], NONE);
        TRUNC                     [0x11]                 OpInfo::new(1, [Any], NONE);
        CEIL                      [0x12]                 OpInfo::new(1, [Any], NONE);
        RNDNE                     [0x13]                 OpInfo::new(1, [Any], NONE);
        FLOOR                     [0x14]                 OpInfo::new(1, [Any], NONE);
        ASHR_INT                  [0x70, 0x15]           OpInfo::new(2, [Trans, Any, Any, Any], NONE);
        LSHR_INT                  [0x71, 0x16]           OpInfo::new(2, [Trans, Any, Any, Any], NONE);
        LSHL_INT                  [0x72, 0x17]           OpInfo::new(2, [Trans, Any, Any, Any], NONE);
        MOV                       [0x19]                 OpInfo::new(1, [Any], NONE);
        NOP                       [0x1a]                 OpInfo::new(0, [Any], NONE);
        MOVA                      [0x15, NO]             OpInfo::new(1, [Vector], MOVA);
        MOVA_FLOOR                [0x16, NO]             OpInfo::new(1, [Vector], MOVA);
        MOVA_INT                  [0x18, 0xcc]           OpInfo::new(1, [Vector], MOVA);
        MOVA_GPR_INT              [0x60, NO]             OpInfo::new(1, [Trans], MOVA);
        PRED_SETGT_UINT           [0x1e]                 OpInfo::new(2, [Any], PRED);
        PRED_SETGE_UINT           [0x1f]                 OpInfo::new(2, [Any], PRED);
        PRED_SETE                 [0x20]                 OpInfo::new(2, [Any], PRED);
        PRED_SETGT                [0x21]                 OpInfo::new(2, [Any], PRED);
        PRED_SETGE                [0x22]                 OpInfo::new(2, [Any], PRED);
        PRED_SETNE                [0x23]                 OpInfo::new(2, [Any], PRED);
        PRED_SET_INV              [0x24]                 OpInfo::new(1, [Any], PRED);
        PRED_SET_POP              [0x25]                 OpInfo::new(2, [Any], PRED);
        PRED_SET_CLR              [0x26]                 OpInfo::new(0, [Any], PRED);
        PRED_SET_RESTORE          [0x27]                 OpInfo::new(1, [Any], PRED);
        PRED_SETE_PUSH            [0x28]                 OpInfo::new(2, [Any], PRED);
        PRED_SETGT_PUSH           [0x29]                 OpInfo::new(2, [Any], PRED);
        PRED_SETGE_PUSH           [0x2a]                 OpInfo::new(2, [Any], PRED);
        PRED_SETNE_PUSH           [0x2b]                 OpInfo::new(2, [Any], PRED);
        KILLE                     [0x2c]                 OpInfo::new(2, [Any], KILL);
        KILLGT                    [0x2d]                 OpInfo::new(2, [Any], KILL);
        KILLGE                    [0x2e]                 OpInfo::new(2, [Any], KILL);
        KILLNE                    [0x2f]                 OpInfo::new(2, [Any], KILL);
        AND_INT                   [0x30]                 OpInfo::new(2, [Any], NONE);
        OR_INT                    [0x31]                 OpInfo::new(2, [Any], NONE);
        XOR_INT                   [0x32]                 OpInfo::new(2, [Any], NONE);
        NOT_INT                   [0x33]                 OpInfo::new(1, [Any], NONE);
        ADD_INT                   [0x34]                 OpInfo::new(2, [Any], NONE);
        SUB_INT                   [0x35]                 OpInfo::new(2, [Any], NONE);
        MAX_INT                   [0x36]                 OpInfo::new(2, [Any], NONE);
        MIN_INT                   [0x37]                 OpInfo::new(2, [Any], NONE);
        MAX_UINT                  [0x38]                 OpInfo::new(2, [Any], NONE);
        MIN_UINT                  [0x39]                 OpInfo::new(2, [Any], NONE);
        SETE_INT                  [0x3a]                 OpInfo::new(2, [Any], NONE);
        SETGT_INT                 [0x3b]                 OpInfo::new(2, [Any], NONE);
        SETGE_INT                 [0x3c]                 OpInfo::new(2, [Any], NONE);
        SETNE_INT                 [0x3d]                 OpInfo::new(2, [Any], NONE);
        SETGT_UINT                [0x3e]                 OpInfo::new(2, [Any], NONE);
        SETGE_UINT                [0x3f]                 OpInfo::new(2, [Any], NONE);
        KILLGT_UINT               [0x40]                 OpInfo::new(2, [Any], KILL);
        KILLGE_UINT               [0x41]                 OpInfo::new(2, [Any], KILL);
        PRED_SETE_INT             [0x42]                 OpInfo::new(2, [Any], PRED);
        PRED_SETGT_INT            [0x43]                 OpInfo::new(2, [Any], PRED);
        PRED_SETGE_INT            [0x44]                 OpInfo::new(2, [Any], PRED);
        PRED_SETNE_INT            [0x45]                 OpInfo::new(2, [Any], PRED);
        KILLE_INT                 [0x46]                 OpInfo::new(2, [Any], KILL);
        KILLGT_INT                [0x47]                 OpInfo::new(2, [Any], KILL);
        KILLGE_INT                [0x48]                 OpInfo::new(2, [Any], KILL);
        KILLNE_INT                [0x49]                 OpInfo::new(2, [Any], KILL);
        PRED_SETE_PUSH_INT        [0x4a]                 OpInfo::new(2, [Any], PRED);
        PRED_SETGT_PUSH_INT       [0x4b]                 OpInfo::new(2, [Any], PRED);
        PRED_SETGE_PUSH_INT       [0x4c]                 OpInfo::new(2, [Any], PRED);
        PRED_SETNE_PUSH_INT       [0x4d]                 OpInfo::new(2, [Any], PRED);
        PRED_SETLT_PUSH_INT       [0x4e]                 OpInfo::new(2, [Any], PRED);
        PRED_SETLE_PUSH_INT       [0x4f]                 OpInfo::new(2, [Any], PRED);
        FLT_TO_INT                [0x6b, 0x50]           OpInfo::new(1, [Trans, Any], NONE);
        BFREV_INT                 [NO, 0x51]             OpInfo::new(1, [Any], NONE);
        ADDC_UINT                 [NO, 0x52]             OpInfo::new(2, [Any], NONE);
        SUBB_UINT                 [NO, 0x53]             OpInfo::new(2, [Any], NONE);
        GROUP_BARRIER             [NO, 0x54]             OpInfo::new(0, [Any], NONE);
        GROUP_SEQ_BEGIN           [NO, NO, 0x55, NO]     OpInfo::new(0, [Any], NONE);
        GROUP_SEQ_END             [NO, NO, 0x56, NO]     OpInfo::new(0, [Any], NONE);
        SET_MODE                  [NO, 0x57]             OpInfo::new(0, [Any], NONE);
        SET_CF_IDX0               [NO, NO, 0x58, NO]     OpInfo::new(0, [Any], NONE);
        SET_CF_IDX1               [NO, NO, 0x59, NO]     OpInfo::new(0, [Any], NONE);
        SET_LDS_SIZE              [NO, 0x5a]             OpInfo::new(2, [Any], NONE);
        MUL_INT24                 [NO, NO, NO, 0x5b]     OpInfo::new(2, [Vector], NONE);
        MULHI_INT24               [NO, NO, NO, 0x5c]     OpInfo::new(2, [Vector], NONE);
        FLT_TO_INT_TRUNC          [NO, NO, NO, 0x5d]     OpInfo::new(1, [Vector], NONE);
        EXP_IEEE                  [0x61, 0x81]           OpInfo::new(1, [Trans, Trans, Trans, Three], NONE);
        LOG_CLAMPED               [0x62, 0x82]           OpInfo::new(1, [Trans, Trans, Trans, Three], NONE);
        LOG_IEEE                  [0x63, 0x83]           OpInfo::new(1, [Trans, Trans, Trans, Three], NONE);
        RECIP_CLAMPED             [0x64, 0x84]           OpInfo::new(1, [Trans, Trans, Trans, Three], NONE);
        RECIP_FF                  [0x65, 0x85]           OpInfo::new(1, [Trans, Trans, Trans, Three], NONE);
        RECIP_IEEE                [0x66, 0x86]           OpInfo::new(1, [Trans, Trans, Trans, Three], NONE);
        RECIPSQRT_CLAMPED         [0x67, 0x87]           OpInfo::new(1, [Trans, Trans, Trans, Three], NONE);
        RECIPSQRT_FF              [0x68, 0x88]           OpInfo::new(1, [Trans, Trans, Trans, Three], NONE);
        RECIPSQRT_IEEE            [0x69, 0x89]           OpInfo::new(1, [Trans, Trans, Trans, Three], NONE);
        SQRT_IEEE                 [0x6a, 0x8a]           OpInfo::new(1, [Trans, Trans, Trans, Three], NONE);
        SIN                       [0x6e, 0x8d]           OpInfo::new(1, [Trans, Trans, Trans, Three], NONE);
        COS                       [0x6f, 0x8e]           OpInfo::new(1, [Trans, Trans, Trans, Three], NONE);
        MULLO_INT                 [0x73, 0x8f]           OpInfo::new(2, [Trans, Trans, Trans, Four], NONE);
        MULHI_INT                 [0x74, 0x90]           OpInfo::new(2, [Trans, Trans, Trans, Four], NONE);
        MULLO_UINT                [0x75, 0x91]           OpInfo::new(2, [Trans, Trans, Trans, Four], NONE);
        MULHI_UINT                [0x76, 0x92]           OpInfo::new(2, [Trans, Trans, Trans, Four], NONE);
        RECIP_INT                 [0x77, 0x77, 0x93, NO] OpInfo::new(1, [Trans], NONE);
        RECIP_UINT                [0x78, 0x78, 0x94, NO] OpInfo::new(1, [Trans], NONE);
        RECIP_64                  [NO, 0x95]             OpInfo::new(2, [Trans, Trans, Trans, Three], DOUBLE);
        RECIP_CLAMPED_64          [NO, 0x96]             OpInfo::new(2, [Trans, Trans, Trans, Three], DOUBLE);
        RECIPSQRT_64              [NO, 0x97]             OpInfo::new(2, [Trans, Trans, Trans, Three], DOUBLE);
        RECIPSQRT_CLAMPED_64      [NO, 0x98]             OpInfo::new(2, [Trans, Trans, Trans, Three], DOUBLE);
        SQRT_64                   [NO, 0x99]             OpInfo::new(2, [Trans, Trans, Trans, Three], DOUBLE);
        FLT_TO_UINT               [0x79, 0x9a]           OpInfo::new(1, [Trans, Trans, Trans, Vector], NONE);
        INT_TO_FLT                [0x6c, 0x9b]           OpInfo::new(1, [Trans, Trans, Trans, Vector], NONE);
        UINT_TO_FLT               [0x6d, 0x9c]           OpInfo::new(1, [Trans, Trans, Trans, Vector], NONE);
        BFM_INT                   [NO, 0xa0]             OpInfo::new(2, [Vector], NONE);
        FLT32_TO_FLT16_RTZ        [NO, NO, NO, 0xa1]     OpInfo::new(1, [Vector], NONE);
        FLT32_TO_FLT16            [NO, 0xa2]             OpInfo::new(1, [Vector], NONE);
        FLT16_TO_FLT32            [NO, 0xa3]             OpInfo::new(1, [Vector], NONE);
        UBYTE0_FLT                [NO, 0xa4]             OpInfo::new(1, [Vector], NONE);
        UBYTE1_FLT                [NO, 0xa5]             OpInfo::new(1, [Vector], NONE);
        UBYTE2_FLT                [NO, 0xa6]             OpInfo::new(1, [Vector], NONE);
        UBYTE3_FLT                [NO, 0xa7]             OpInfo::new(1, [Vector], NONE);
        BCNT_INT                  [NO, 0xaa]             OpInfo::new(1, [Vector], NONE);
        FFBH_UINT                 [NO, 0xab]             OpInfo::new(1, [Vector], NONE);
        FFBL_INT                  [NO, 0xac]             OpInfo::new(1, [Vector], NONE);
        FFBH_INT                  [NO, 0xad]             OpInfo::new(1, [Vector], NONE);
        FLT_TO_UINT4              [NO, 0xae]             OpInfo::new(1, [Four], NONE);
        DOT_IEEE                  [NO, 0xaf]             OpInfo::new(2, [Vector], NONE);
        FLT_TO_INT_RPI            [NO, 0xb0]             OpInfo::new(1, [Vector], NONE);
        FLT_TO_INT_FLOOR          [NO, 0xb1]             OpInfo::new(1, [Vector], NONE);
        MULHI_UINT24              [NO, 0xb2]             OpInfo::new(2, [Vector], NONE);
        MBCNT_32HI_INT            [NO, 0xb3]             OpInfo::new(1, [Vector], NONE);
        OFFSET_TO_FLT             [NO, 0xb4]             OpInfo::new(1, [Vector], NONE);
        MUL_UINT24                [NO, 0xb5]             OpInfo::new(2, [Vector], NONE);
        BCNT_ACCUM_PREV_INT       [NO, 0xb6]             OpInfo::new(1, [Vector], NONE);
        MBCNT_32LO_ACCUM_PREV_INT [NO, 0xb7]             OpInfo::new(1, [Vector], NONE);
        SETE_64                   [NO, 0xb8]             OpInfo::new(2, [Pair], DOUBLE);
        SETNE_64                  [NO, 0xb9]             OpInfo::new(2, [Pair], DOUBLE);
        SETGT_64                  [NO, 0xba]             OpInfo::new(2, [Pair], DOUBLE);
        SETGE_64                  [NO, 0xbb]             OpInfo::new(2, [Pair], DOUBLE);
        MIN_64                    [NO, 0xbc]             OpInfo::new(2, [Pair], DOUBLE);
        MAX_64                    [NO, 0xbd]             OpInfo::new(2, [Pair], DOUBLE);
        DOT4                      [0x50, 0xbe]           OpInfo::new(2, [Four], REDUCTION);
        DOT4_IEEE                 [0x51, 0xbf]           OpInfo::new(2, [Four], REDUCTION);
        CUBE                      [0x52, 0xc0]           OpInfo::new(2, [Four], NONE);
        MAX4                      [0x53, 0xc1]           OpInfo::new(1, [Four], REDUCTION);
        FREXP_64                  [0x07, 0xc4]           OpInfo::new(1, [Four], DOUBLE);
        LDEXP_64                  [0x7a, 0xc5]           OpInfo::new(2, [Pair], DOUBLE);
        FRACT_64                  [0x7b, 0xc6]           OpInfo::new(1, [Pair], DOUBLE);
        PRED_SETGT_64             [0x7c, 0xc7]           OpInfo::new(2, [Pair], PRED.union(DOUBLE));
        PRED_SETE_64              [0x7d, 0xc8]           OpInfo::new(2, [Pair], PRED.union(DOUBLE));
        PRED_SETGE_64             [0x7e, 0xc9]           OpInfo::new(2, [Pair], PRED.union(DOUBLE));
        MUL_64                    [0x1b, 0xca]           OpInfo::new(2, [Four], DOUBLE);
        ADD_64                    [0x17, 0xcb]           OpInfo::new(2, [Pair], DOUBLE);
        FLT64_TO_FLT32            [0x1c, 0xcd]           OpInfo::new(1, [Pair], DOUBLE);
        FLT32_TO_FLT64            [0x1d, 0xce]           OpInfo::new(1, [Pair], DOUBLE);
        // The Evergreen and Cayman manuals list R700's codes for these three as well as the new
        // codes.
        MUL_64_ALT                [NO, 0x1b]             OpInfo::new(2, [Four], DOUBLE);
        FLT64_TO_FLT32_ALT        [NO, 0x1c]             OpInfo::new(1, [Pair], DOUBLE);
        FLT32_TO_FLT64_ALT        [NO, 0x1d]             OpInfo::new(1, [Pair], DOUBLE);
        SAD_ACCUM_PREV_UINT       [NO, 0xcf]             OpInfo::new(2, [Vector], NONE);
        DOT                       [NO, 0xd0]             OpInfo::new(2, [Vector], NONE);
        MUL_PREV                  [NO, 0xd1]             OpInfo::new(1, [Vector], NONE);
        MUL_IEEE_PREV             [NO, 0xd2]             OpInfo::new(1, [Vector], NONE);
        ADD_PREV                  [NO, 0xd3]             OpInfo::new(1, [Vector], NONE);
        MULADD_PREV               [NO, 0xd4]             OpInfo::new(2, [Vector], NONE);
        MULADD_IEEE_PREV          [NO, 0xd5]             OpInfo::new(2, [Vector], NONE);
        INTERP_XY                 [NO, 0xd6]             OpInfo::new(2, [Four], INTERP);
        INTERP_ZW                 [NO, 0xd7]             OpInfo::new(2, [Four], INTERP);
        INTERP_X                  [NO, 0xd8]             OpInfo::new(2, [Pair], INTERP);
        INTERP_Z                  [NO, 0xd9]             OpInfo::new(2, [Pair], INTERP);
        STORE_FLAGS               [NO, 0xda]             OpInfo::new(1, [Vector], NONE);
        LOAD_STORE_FLAGS          [NO, 0xdb]             OpInfo::new(1, [Vector], NONE);
        LDS_1A                    [NO, 0xdc]             OpInfo::new(2, [Vector], NONE);
        LDS_1A1D                  [NO, 0xdd]             OpInfo::new(2, [Vector], NONE);
        LDS_2A                    [NO, 0xdf]             OpInfo::new(2, [Vector], NONE);
        INTERP_LOAD_P0            [NO, 0xe0]             OpInfo::new(1, [Vector], INTERP);
        INTERP_LOAD_P10           [NO, 0xe1]             OpInfo::new(1, [Vector], INTERP);
        INTERP_LOAD_P20           [NO, 0xe2]             OpInfo::new(1, [Vector], INTERP);

        BFE_UINT                  [NO, 0x104]            OpInfo::new(3, [Vector], NONE);
        BFE_INT                   [NO, 0x105]            OpInfo::new(3, [Vector], NONE);
        BFI_INT                   [NO, 0x106]            OpInfo::new(3, [Vector], NONE);
        FMA                       [NO, 0x107]            OpInfo::new(3, [Vector], NONE);
        MULADD_INT24              [NO, NO, NO, 0x108]    OpInfo::new(3, [Vector], NONE);
        CNDNE_64                  [NO, 0x109]            OpInfo::new(3, [Pair], DOUBLE);
        FMA_64                    [NO, 0x10a]            OpInfo::new(3, [Four], DOUBLE);
        LERP_UINT                 [NO, 0x10b]            OpInfo::new(3, [Vector], NONE);
        BIT_ALIGN_INT             [NO, 0x10c]            OpInfo::new(3, [Vector], NONE);
        BYTE_ALIGN_INT            [NO, 0x10d]            OpInfo::new(3, [Vector], NONE);
        SAD_ACCUM_UINT            [NO, 0x10e]            OpInfo::new(3, [Vector], NONE);
        SAD_ACCUM_HI_UINT         [NO, 0x10f]            OpInfo::new(3, [Vector], NONE);
        MULADD_UINT24             [NO, 0x110]            OpInfo::new(3, [Vector], NONE);
        MULADD                    [0x110, 0x114]         OpInfo::new(3, [Any], NONE);
        MULADD_M2                 [0x111, 0x115]         OpInfo::new(3, [Any], NONE);
        MULADD_M4                 [0x112, 0x116]         OpInfo::new(3, [Any], NONE);
        MULADD_D2                 [0x113, 0x117]         OpInfo::new(3, [Any], NONE);
        MULADD_IEEE               [0x114, 0x118]         OpInfo::new(3, [Any], NONE);
        MULADD_IEEE_M2            [0x115, NO]            OpInfo::new(3, [Any], NONE);
        MULADD_IEEE_M4            [0x116, NO]            OpInfo::new(3, [Any], NONE);
        MULADD_IEEE_D2            [0x117, NO]            OpInfo::new(3, [Any], NONE);
        CNDE                      [0x118, 0x119]         OpInfo::new(3, [Any], NONE);
        CNDGT                     [0x119, 0x11a]         OpInfo::new(3, [Any], NONE);
        CNDGE                     [0x11a, 0x11b]         OpInfo::new(3, [Any], NONE);
        CNDE_INT                  [0x11c]                OpInfo::new(3, [Any], NONE);
        CNDGT_INT                 [0x11d]                OpInfo::new(3, [Any], NONE);
        CNDGE_INT                 [0x11e]                OpInfo::new(3, [Any], NONE);
        MUL_LIT                   [0x10c, 0x11f]         OpInfo::new(3, [Trans, Trans, Trans, Vector], NONE);
        MUL_LIT_M2                [0x10d, NO]            OpInfo::new(3, [Trans], NONE);
        MUL_LIT_M4                [0x10e, NO]            OpInfo::new(3, [Trans], NONE);
        MUL_LIT_D2                [0x10f, NO]            OpInfo::new(3, [Trans], NONE);
        MULADD_64                 [0x108, NO]            OpInfo::new(3, [Four], DOUBLE);
        MULADD_64_M2              [0x109, NO]            OpInfo::new(3, [Four], DOUBLE);
        MULADD_64_M4              [0x10a, NO]            OpInfo::new(3, [Four], DOUBLE);
        MULADD_64_D2              [0x10b, NO]            OpInfo::new(3, [Four], DOUBLE);

        LDS_ADD                   [NO, 0x200]            OpInfo::new(2, [Vector], LDS);
        LDS_SUB                   [NO, 0x201]            OpInfo::new(2, [Vector], LDS);
        LDS_RSUB                  [NO, 0x202]            OpInfo::new(2, [Vector], LDS);
        LDS_INC                   [NO, 0x203]            OpInfo::new(2, [Vector], LDS);
        LDS_DEC                   [NO, 0x204]            OpInfo::new(2, [Vector], LDS);
        LDS_MIN_INT               [NO, 0x205]            OpInfo::new(2, [Vector], LDS);
        LDS_MAX_INT               [NO, 0x206]            OpInfo::new(2, [Vector], LDS);
        LDS_MIN_UINT              [NO, 0x207]            OpInfo::new(2, [Vector], LDS);
        LDS_MAX_UINT              [NO, 0x208]            OpInfo::new(2, [Vector], LDS);
        LDS_AND                   [NO, 0x209]            OpInfo::new(2, [Vector], LDS);
        LDS_OR                    [NO, 0x20a]            OpInfo::new(2, [Vector], LDS);
        LDS_XOR                   [NO, 0x20b]            OpInfo::new(2, [Vector], LDS);
        LDS_MSKOR                 [NO, 0x20c]            OpInfo::new(3, [Vector], LDS);
        LDS_WRITE                 [NO, 0x20d]            OpInfo::new(2, [Vector], LDS);
        LDS_WRITE_REL             [NO, 0x20e]            OpInfo::new(3, [Vector], LDS);
        LDS_WRITE2                [NO, 0x20f]            OpInfo::new(3, [Vector], LDS);
        LDS_CMP_STORE             [NO, 0x210]            OpInfo::new(3, [Vector], LDS);
        LDS_CMP_STORE_SPF         [NO, 0x211]            OpInfo::new(3, [Vector], LDS);
        LDS_BYTE_WRITE            [NO, 0x212]            OpInfo::new(2, [Vector], LDS);
        LDS_SHORT_WRITE           [NO, 0x213]            OpInfo::new(2, [Vector], LDS);
        LDS_ADD_RET               [NO, 0x220]            OpInfo::new(2, [Vector], QUEUE_A);
        LDS_SUB_RET               [NO, 0x221]            OpInfo::new(2, [Vector], QUEUE_A);
        LDS_RSUB_RET              [NO, 0x222]            OpInfo::new(2, [Vector], QUEUE_A);
        LDS_INC_RET               [NO, 0x223]            OpInfo::new(2, [Vector], QUEUE_A);
        LDS_DEC_RET               [NO, 0x224]            OpInfo::new(2, [Vector], QUEUE_A);
        LDS_MIN_INT_RET           [NO, 0x225]            OpInfo::new(2, [Vector], QUEUE_A);
        LDS_MAX_INT_RET           [NO, 0x226]            OpInfo::new(2, [Vector], QUEUE_A);
        LDS_MIN_UINT_RET          [NO, 0x227]            OpInfo::new(2, [Vector], QUEUE_A);
        LDS_MAX_UINT_RET          [NO, 0x228]            OpInfo::new(2, [Vector], QUEUE_A);
        LDS_AND_RET               [NO, 0x229]            OpInfo::new(2, [Vector], QUEUE_A);
        LDS_OR_RET                [NO, 0x22a]            OpInfo::new(2, [Vector], QUEUE_A);
        LDS_XOR_RET               [NO, 0x22b]            OpInfo::new(2, [Vector], QUEUE_A);
        LDS_MSKOR_RET             [NO, 0x22c]            OpInfo::new(3, [Vector], QUEUE_A);
        LDS_XCHG_RET              [NO, 0x22d]            OpInfo::new(2, [Vector], QUEUE_A);
        LDS_XCHG_REL_RET          [NO, 0x22e]            OpInfo::new(3, [Vector], QUEUE_AB);
        LDS_XCHG2_RET             [NO, 0x22f]            OpInfo::new(3, [Vector], QUEUE_AB);
        LDS_CMP_XCHG_RET          [NO, 0x230]            OpInfo::new(3, [Vector], QUEUE_A);
        LDS_CMP_XCHG_SPF_RET      [NO, 0x231]            OpInfo::new(3, [Vector], QUEUE_A);
        LDS_READ_RET              [NO, 0x232]            OpInfo::new(1, [Vector], QUEUE_A);
        LDS_READ_REL_RET          [NO, 0x233]            OpInfo::new(1, [Vector], QUEUE_AB);
        LDS_READ2_RET             [NO, 0x234]            OpInfo::new(2, [Vector], QUEUE_AB);
        LDS_READWRITE_RET         [NO, 0x235]            OpInfo::new(3, [Vector], QUEUE_A);
        LDS_BYTE_READ_RET         [NO, 0x236]            OpInfo::new(1, [Vector], QUEUE_A);
        LDS_UBYTE_READ_RET        [NO, 0x237]            OpInfo::new(1, [Vector], QUEUE_A);
        LDS_SHORT_READ_RET        [NO, 0x238]            OpInfo::new(1, [Vector], QUEUE_A);
        LDS_USHORT_READ_RET       [NO, 0x239]            OpInfo::new(1, [Vector], QUEUE_A);
    }
}

impl AluOp {
    /// Returns the number of sources that the opcode reads.
    #[inline]
    pub fn source_count(self) -> usize {
        self.get_info().source_count.into()
    }

    /// Returns the slots in which the opcode can issue on `isa`.
    #[inline]
    pub fn slots(self, isa: Isa) -> Slots {
        self.get_info().slots[isa as usize]
    }

    /// Returns whether the opcode synchronises the wavefronts of a work-group.
    pub fn is_barrier(self) -> bool {
        matches!(self, Self::GROUP_BARRIER | Self::GROUP_SEQ_BEGIN | Self::GROUP_SEQ_END)
    }

    /// Returns whether the opcode has any of `flags`.
    #[inline]
    pub fn is(self, flags: AluFlags) -> bool {
        self.get_info().flags.intersects(flags)
    }
}
