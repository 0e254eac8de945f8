//! The interface between the target-independent compiler and the code generator for one host.

use super::frame::Label;
use super::memory_access::InlineAccess;
use super::progress::CountUpdate;
use super::runtime::{RuntimeCall, RuntimeContext};
use super::symbolic_scalar::SymbolicScalar;
use super::vector_ir::{Coverage, VectorOp};
use crate::semantics::Function;

/// Finished host code.
pub trait ExecutableCode: Send + Sync {
    /// Runs the code from `label`, and returns the index that it passes to [`Backend::emit_exit`].
    fn call_label(&self, context: &mut RuntimeContext, label: Label) -> u32;
}

/// A code generator. Each `emit_*` method appends to one buffer of code.
pub trait Backend {
    /// Records which symbolic scalars are in host registers. Vector blocks, inline accesses and calls
    /// overwrite those registers, so the caller must discard the cache after them.
    type ScalarCache<'a>: Clone + Default;
    /// A list of vector IR after instruction selection.
    type VectorBlock;

    fn create_label(&mut self) -> Label;
    /// Binds `label` to the next instruction.
    fn bind_label(&mut self, label: Label);
    /// Returns the number of bytes emitted so far.
    fn get_code_size(&self) -> usize;
    /// Returns `None` if the system provides no executable memory.
    fn finish_code(self) -> Option<Box<dyn ExecutableCode>>;

    fn emit_jump(&mut self, target: Label);
    /// Jumps to `target` if whether `value` is 0 equals `if_zero`.
    fn emit_branch<'a>(
        &mut self,
        cache: &mut Self::ScalarCache<'a>,
        value: SymbolicScalar<'a>,
        if_zero: bool,
        target: Label,
    );
    /// Jumps to `target` if the wavefront's step count exceeds the safepoint threshold of the frame.
    fn emit_safepoint_poll(&mut self, target: Label);
    /// Returns `exit_index` from [`ExecutableCode::call_label`].
    fn emit_exit(&mut self, exit_index: u32);

    /// Adds the execution count and the lanes of `update` to a counter of compiled code.
    fn emit_count_update<'a>(
        &mut self,
        cache: &mut Self::ScalarCache<'a>,
        counter_index: usize,
        update: CountUpdate<'a>,
    );
    /// Adds to the step count and to the ALU group count of the wavefront.
    fn emit_progress(&mut self, step_count: u32, group_count: u32);
    /// Adds `step_count`, which is 1 or 2, to the step count if the lanes argument is 1 rather than 0.
    fn emit_conditional_steps(&mut self, step_count: u32);
    /// Assigns all stack slots in `updates` simultaneously. It preserves the lanes argument.
    fn emit_slot_updates<'a>(
        &mut self,
        cache: Self::ScalarCache<'a>,
        updates: &[(usize, SymbolicScalar<'a>)],
    );
    /// Stores `lanes` in [`WideSlot::ACTIVE`](super::frame::WideSlot::ACTIVE).
    fn emit_active_mask_store(&mut self, lanes: SymbolicScalar);

    /// Returns the test for whether the host has instructions for all primitives of a function.
    fn get_function_filter(&self) -> fn(Function) -> bool;
    /// Returns `None` if more values are live in `ops` than can be spilled.
    fn select_instructions(
        &self,
        ops: &[VectorOp],
        coverage: Coverage,
    ) -> Option<Self::VectorBlock>;
    fn emit_vector_block(&mut self, block: &Self::VectorBlock);

    /// Sets the lanes for the next inline access or call. If `if_empty` is given, it jumps there for an
    /// empty mask.
    fn emit_lanes_argument<'a>(
        &mut self,
        cache: &mut Self::ScalarCache<'a>,
        lanes: SymbolicScalar<'a>,
        if_empty: Option<Label>,
    );
    /// Attempts `access`, and jumps to `on_decline` if it needs the runtime. Unless it is a read with a known
    /// pattern, it requires the lanes argument, which must not be empty.
    fn emit_inline_access(&mut self, access: &InlineAccess, cache_index: usize, on_decline: Label);
    /// Executes `call` for the instruction at `address`, and jumps to `on_halt` if it fails. `call` must
    /// outlive the code, and must not move.
    fn emit_call<C: RuntimeCall>(&mut self, address: u32, call: &C, on_halt: Option<Label>);
}
