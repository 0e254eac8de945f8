//! The functions that compiled code calls. Most forward to the units that the interpreter also uses.

use fearless_simd::{Level, Simd};

use super::frame::FrameState;
use super::stack_slots::StackShape;
use crate::exec::ir::{Effect, Fetch, RatWrite};
use crate::exec::registers::VReg;
use crate::exec::simd::{ApplyVisitor, LaneVector, Lanes};
use crate::exec::state::{ExecutionCounter, Halt, Wavefront, Worker};
use crate::exec::units;
use crate::lane_mask::LaneMask;
use crate::semantics::Function;

/// The state of one entry into compiled code.
pub struct RuntimeContext<'a, 'worker, 'wavefront> {
    pub worker: &'a mut Worker<'worker>,
    pub wavefront: &'a mut Wavefront<'wavefront>,
    pub frame: &'a mut FrameState,
    pub level: Level,
    /// The first vector register of `wavefront`.
    pub registers: *mut Lanes,
    /// The first counter of compiled code in `worker`.
    pub counters: *mut ExecutionCounter,
    /// The highest step count at which a block may start.
    pub entry_limit: u64,
    /// The error of the last call that failed.
    pub halt: Halt,
}

/// A call from compiled code, with the arguments that are known at compile time.
///
/// The control state of the wavefront is stale during a call, except for its `present` and `valid` masks,
/// unless the call is wrapped in [`WithControlState`].
pub trait RuntimeCall: Send + Sync + 'static {
    /// Executes the call on `lanes`. An implementation must be `#[inline(always)]` to be compiled with
    /// the features of `S`.
    fn execute_call<S: Simd>(
        &self,
        simd: S,
        context: &mut RuntimeContext,
        lanes: LaneMask,
    ) -> Result<(), Halt>;
}

/// Rebuilds the wavefront's control state, whose stack has `shape`, before it executes `call`.
pub struct WithControlState<C> {
    pub shape: StackShape,
    pub call: C,
}

impl<C: RuntimeCall> RuntimeCall for WithControlState<C> {
    #[inline(always)]
    fn execute_call<S: Simd>(
        &self,
        simd: S,
        context: &mut RuntimeContext,
        lanes: LaneMask,
    ) -> Result<(), Halt> {
        context.frame.restore_state(&self.shape, &mut context.wavefront.control);
        self.call.execute_call(simd, context, lanes)
    }
}

/// Evaluates an ALU function that the back end cannot inline.
pub struct FunctionCall {
    pub function: Function,
    pub sources: [VReg; 3],
    pub destination: VReg,
}

impl RuntimeCall for FunctionCall {
    #[inline(always)]
    fn execute_call<S: Simd>(
        &self,
        simd: S,
        context: &mut RuntimeContext,
        _: LaneMask,
    ) -> Result<(), Halt> {
        let (registers, [a, b, c]) = (&mut context.wavefront.registers, self.sources);
        let visitor =
            ApplyVisitor(LaneVector::load(simd, &registers[a]), &registers[b], &registers[c]);
        self.function.accept_visitor(visitor).store(&mut registers[self.destination]);
        Ok(())
    }
}

impl RuntimeCall for Effect<VReg> {
    #[inline(always)]
    fn execute_call<S: Simd>(
        &self,
        simd: S,
        context: &mut RuntimeContext,
        lanes: LaneMask,
    ) -> Result<(), Halt> {
        units::execute_effect(simd, context.worker, context.wavefront, self, lanes)
    }
}

impl RuntimeCall for Fetch {
    #[inline(always)]
    fn execute_call<S: Simd>(
        &self,
        simd: S,
        context: &mut RuntimeContext,
        lanes: LaneMask,
    ) -> Result<(), Halt> {
        units::execute_fetch(simd, context.worker, context.wavefront, self, lanes)
    }
}

/// Records the end of a fetch clause for the cycle model.
pub struct EndFetchClauseCall {
    pub fetch_count: usize,
}

impl RuntimeCall for EndFetchClauseCall {
    #[inline(always)]
    fn execute_call<S: Simd>(
        &self,
        _: S,
        context: &mut RuntimeContext,
        _: LaneMask,
    ) -> Result<(), Halt> {
        context
            .wavefront
            .recorder
            .record_fetch_clause(context.wavefront.progress, self.fetch_count);
        Ok(())
    }
}

impl RuntimeCall for RatWrite {
    #[inline(always)]
    fn execute_call<S: Simd>(
        &self,
        simd: S,
        context: &mut RuntimeContext,
        lanes: LaneMask,
    ) -> Result<(), Halt> {
        units::execute_rat_write(simd, context.worker, context.wavefront, self, lanes)
    }
}

/// Executes the whole fetch clause, memory access or export of the current instruction.
pub struct MemoryInstructionCall;

impl RuntimeCall for MemoryInstructionCall {
    #[inline(always)]
    fn execute_call<S: Simd>(
        &self,
        simd: S,
        context: &mut RuntimeContext,
        lanes: LaneMask,
    ) -> Result<(), Halt> {
        units::execute_memory_instruction(simd, context.worker, context.wavefront, lanes)
    }
}
