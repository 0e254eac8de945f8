//! The CF opcodes, and the operations of a RAT write.

use bitflags::bitflags;

use super::opcode::opcodes;

bitflags! {
    /// The properties of a CF opcode.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct CfFlags: u8 {
        /// `ADDR` is a CF address.
        const BRANCH = 1;
        /// Starts a loop.
        const LOOP_START = 1 << 1;
        /// Runs an ALU clause.
        const ALU_CLAUSE = 1 << 2;
        /// Runs a fetch clause.
        const FETCH_CLAUSE = 1 << 3;
        /// Exports a pixel, position or parameter.
        const EXPORT = 1 << 4;
        /// Transfers data between GPRs and memory.
        const MEMORY = 1 << 5;
        /// The memory is a random-access target.
        const RAT = 1 << 6;
        /// The memory is a stream-out buffer.
        const STREAM = 1 << 7;
    }
}

const NONE: CfFlags = CfFlags::empty();
const BRANCH: CfFlags = CfFlags::BRANCH;
const LOOP_START: CfFlags = BRANCH.union(CfFlags::LOOP_START);
const CLAUSE: CfFlags = CfFlags::ALU_CLAUSE;
const FETCH: CfFlags = CfFlags::FETCH_CLAUSE;
const OUTPUT: CfFlags = CfFlags::EXPORT;
const MEMORY: CfFlags = CfFlags::MEMORY;
const RAT: CfFlags = MEMORY.union(CfFlags::RAT);
const STREAM: CfFlags = MEMORY.union(CfFlags::STREAM);

/// The offset added to `CF_INST` to form the code of an opcode in the ALU-clause format.
pub(super) const ALU_FORMAT: u16 = 0x100;

opcodes! {
    /// A control-flow opcode. Evergreen's `TC` and `VC` keep their older names, `TEX` and `VTX`.
    CfOp: CfFlags {
        NOP                        [0]                       NONE;
        TEX                        [1]                       FETCH;
        VTX                        [2, 2, 2, NO]             FETCH;
        VTX_TC                     [3, NO]                   FETCH;
        GDS                        [NO, 3]                   FETCH;
        LOOP_START                 [4]                       LOOP_START;
        LOOP_END                   [5]                       BRANCH;
        LOOP_START_DX10            [6]                       LOOP_START;
        LOOP_START_NO_AL           [7]                       LOOP_START;
        LOOP_CONTINUE              [8]                       BRANCH;
        LOOP_BREAK                 [9]                       BRANCH;
        JUMP                       [10]                      BRANCH;
        PUSH                       [11]                      BRANCH;
        PUSH_ELSE                  [12, NO]                  BRANCH;
        ELSE                       [13]                      BRANCH;
        POP                        [14]                      BRANCH;
        POP_JUMP                   [15, NO]                  BRANCH;
        POP_PUSH                   [16, NO]                  BRANCH;
        POP_PUSH_ELSE              [17, NO]                  BRANCH;
        CALL                       [18]                      BRANCH;
        CALL_FS                    [19]                      NONE;
        RETURN                     [20]                      NONE;
        EMIT_VERTEX                [21]                      NONE;
        EMIT_CUT_VERTEX            [22]                      NONE;
        CUT_VERTEX                 [23]                      NONE;
        KILL                       [24]                      BRANCH;
        WAIT_ACK                   [NO, 26, 26, 26]          NONE;
        TEX_ACK                    [NO, 27, 27, 27]          FETCH;
        VTX_ACK                    [NO, 28, 28, NO]          FETCH;
        VTX_TC_ACK                 [NO, 29, NO, NO]          FETCH;
        JUMPTABLE                  [NO, 29]                  BRANCH;
        GLOBAL_WAVE_SYNC           [NO, 30]                  NONE;
        HALT                       [NO, 31]                  NONE;
        END                        [NO, NO, NO, 32]          NONE;
        LDS_DEALLOC                [NO, NO, NO, 33]          NONE;
        PUSH_WQM                   [NO, NO, NO, 34]          BRANCH;
        POP_WQM                    [NO, NO, NO, 35]          BRANCH;
        ELSE_WQM                   [NO, NO, NO, 36]          BRANCH;
        JUMP_ANY                   [NO, NO, NO, 37]          BRANCH;
        REACTIVATE                 [NO, NO, NO, 38]          NONE;
        REACTIVATE_WQM             [NO, NO, NO, 39]          NONE;
        INTERRUPT                  [NO, NO, NO, 40]          NONE;
        INTERRUPT_AND_SLEEP        [NO, NO, NO, 41]          NONE;
        SET_PRIORITY               [NO, NO, NO, 42]          NONE;

        ALU                        [0x108]                   CLAUSE;
        ALU_PUSH_BEFORE            [0x109]                   CLAUSE;
        ALU_POP_AFTER              [0x10a]                   CLAUSE;
        ALU_POP2_AFTER             [0x10b]                   CLAUSE;
        ALU_EXTENDED               [NO, 0x10c]               NONE;
        ALU_CONTINUE               [0x10d, 0x10d, 0x10d, NO] CLAUSE;
        ALU_BREAK                  [0x10e, 0x10e, 0x10e, NO] CLAUSE;
        ALU_REACTIVATE_BEFORE      [NO, NO, NO, 0x10d]       CLAUSE;
        ALU_VALID_PIXEL_MODE       [NO, NO, NO, 0x10e]       CLAUSE;
        ALU_ELSE_AFTER             [0x10f]                   CLAUSE;

        MEM_STREAM0                [32, NO]                  STREAM;
        MEM_STREAM1                [33, NO]                  STREAM;
        MEM_STREAM2                [34, NO]                  STREAM;
        MEM_STREAM3                [35, NO]                  STREAM;
        MEM_STREAM0_BUF0           [NO, 64]                  STREAM;
        MEM_STREAM0_BUF1           [NO, 65]                  STREAM;
        MEM_STREAM0_BUF2           [NO, 66]                  STREAM;
        MEM_STREAM0_BUF3           [NO, 67]                  STREAM;
        MEM_STREAM1_BUF0           [NO, 68]                  STREAM;
        MEM_STREAM1_BUF1           [NO, 69]                  STREAM;
        MEM_STREAM1_BUF2           [NO, 70]                  STREAM;
        MEM_STREAM1_BUF3           [NO, 71]                  STREAM;
        MEM_STREAM2_BUF0           [NO, 72]                  STREAM;
        MEM_STREAM2_BUF1           [NO, 73]                  STREAM;
        MEM_STREAM2_BUF2           [NO, 74]                  STREAM;
        MEM_STREAM2_BUF3           [NO, 75]                  STREAM;
        MEM_STREAM3_BUF0           [NO, 76]                  STREAM;
        MEM_STREAM3_BUF1           [NO, 77]                  STREAM;
        MEM_STREAM3_BUF2           [NO, 78]                  STREAM;
        MEM_STREAM3_BUF3           [NO, 79]                  STREAM;
        MEM_SCRATCH                [36, 80]                  MEMORY;
        MEM_REDUCTION              [37, NO]                  MEMORY;
        MEM_RING                   [38, 82]                  MEMORY;
        EXPORT                     [39, 83]                  OUTPUT;
        EXPORT_DONE                [40, 84]                  OUTPUT;
        MEM_EXPORT                 [58, 85]                  MEMORY;
        MEM_RAT                    [NO, 86]                  RAT;
        MEM_RAT_CACHELESS          [NO, 87]                  RAT;
        MEM_RING1                  [NO, 88]                  MEMORY;
        MEM_RING2                  [NO, 89]                  MEMORY;
        MEM_RING3                  [NO, 90]                  MEMORY;
        MEM_EXPORT_COMBINED        [NO, 91]                  MEMORY;
        MEM_RAT_COMBINED_CACHELESS [NO, 92]                  RAT;
    }
}

impl CfOp {
    /// Returns whether the opcode has any of `flags`.
    #[inline]
    pub fn is(self, flags: CfFlags) -> bool {
        self.get_info().intersects(flags)
    }
}

opcodes! {
    /// The memory operation of a `MEM_RAT*` instruction.
    ///
    /// Cayman's ISA manual omits `MSKOR`, but its register guide lists it, and LLVM uses it to
    /// store bytes.
    RatOp: bool {
        NOP                 [NO, 0]          false;
        STORE_TYPED         [NO, 1]          false;
        STORE_RAW           [NO, NO, 2, NO]  false;
        STORE_RAW_FDENORM   [NO, NO, 3, NO]  false;
        CMPXCHG_INT         [NO, 4]          false;
        CMPXCHG_FLT         [NO, NO, 5, NO]  false;
        CMPXCHG_FDENORM     [NO, NO, 6, NO]  false;
        ADD                 [NO, 7]          false;
        SUB                 [NO, 8]          false;
        RSUB                [NO, 9]          false;
        MIN_INT             [NO, 10]         false;
        MIN_UINT            [NO, 11]         false;
        MAX_INT             [NO, 12]         false;
        MAX_UINT            [NO, 13]         false;
        AND                 [NO, 14]         false;
        OR                  [NO, 15]         false;
        XOR                 [NO, 16]         false;
        MSKOR               [NO, 17]         false;
        INC_UINT            [NO, 18]         false;
        DEC_UINT            [NO, 19]         false;
        STORE_DWORD         [NO, NO, NO, 20] false;
        STORE_SHORT         [NO, NO, NO, 21] false;
        STORE_BYTE          [NO, NO, NO, 22] false;
        NOP_RTN             [NO, 32]         true;
        XCHG_RTN            [NO, 34]         true;
        XCHG_FDENORM_RTN    [NO, NO, 35, NO] true;
        CMPXCHG_INT_RTN     [NO, 36]         true;
        CMPXCHG_FLT_RTN     [NO, NO, 37, NO] true;
        CMPXCHG_FDENORM_RTN [NO, NO, 38, NO] true;
        ADD_RTN             [NO, 39]         true;
        SUB_RTN             [NO, 40]         true;
        RSUB_RTN            [NO, 41]         true;
        MIN_INT_RTN         [NO, 42]         true;
        MIN_UINT_RTN        [NO, 43]         true;
        MAX_INT_RTN         [NO, 44]         true;
        MAX_UINT_RTN        [NO, 45]         true;
        AND_RTN             [NO, 46]         true;
        OR_RTN              [NO, 47]         true;
        XOR_RTN             [NO, 48]         true;
        MSKOR_RTN           [NO, NO, 49, NO] true;
        INC_UINT_RTN        [NO, 50]         true;
        DEC_UINT_RTN        [NO, 51]         true;
    }
}

impl RatOp {
    /// Returns whether the operation writes the previous value to the RAT's return buffer.
    pub fn returns(self) -> bool {
        self.get_info()
    }
}
