//! Tracks how much of the hardware's stack a run uses.

use crate::finding::Finding;
use crate::isa::CfOp;
use crate::stack::{Frame, Needs, Nest, StackValidator};

pub struct StackUsageTracker {
    /// The stack size that the deepest executed path requires.
    pub required_size: Needs,
    /// The maximum number of sub-entries in use, as Mesa counts them.
    pub peak_sub_entries: u32,
    pub validator: StackValidator,
    /// For each CF address, the depth at which it was last validated. In a well-formed program the
    /// depth is a function of the address, so each instruction is validated once.
    validated_depths: Vec<Option<Nest>>,
}

impl StackUsageTracker {
    pub fn new(validator: StackValidator, address_count: usize) -> Self {
        let mut tracker = Self {
            required_size: Needs::default(),
            peak_sub_entries: 0,
            validator,
            validated_depths: vec![None; address_count],
        };
        tracker.record_depth(Nest::default());
        tracker
    }

    /// Returns the depth at which the instruction at `address` was last validated.
    #[inline(always)]
    pub fn get_validated_depth(&self, address: u32) -> Option<Nest> {
        self.validated_depths[address as usize]
    }

    /// Records that `op` at `address` executes at `depth` and pushes `pushed_frame`. Returns the
    /// findings for the stack size and for the errata.
    pub fn validate_instruction(
        &mut self,
        address: u32,
        op: CfOp,
        depth: Nest,
        pushed_frame: Option<Frame>,
    ) -> impl Iterator<Item = Finding> + use<> {
        self.validated_depths[address as usize] = Some(depth);
        self.record_depth(pushed_frame.map_or(depth, |frame| depth.open(frame)));
        self.validator.iter_findings(op, depth, pushed_frame)
    }

    pub fn record_depth(&mut self, depth: Nest) {
        self.required_size = self.required_size.max(self.validator.get_required_sizes(depth));
        self.peak_sub_entries =
            self.peak_sub_entries.max(depth.mesa_sub_entries(self.validator.chip));
    }
}
