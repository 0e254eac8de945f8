//! A concrete [`Domain`] that runs the stack machine without an engine.

use super::domain::{Domain, Fault};
use super::execute::{ClauseResult, begin_instruction, execute_branch, finish_alu_clause};
use super::instruction::{ControlConstants, ControlInst, Flow};
use super::state::ControlState;
use crate::isa::{CfFlags, CfInst};
use crate::lane_mask::LaneMask;
use crate::stack::Frame;

/// The branch target of every instruction that a [`TestDomain`] executes.
pub const TARGET: u32 = 100;

/// A wavefront of eight lanes that records its faults.
#[derive(Clone)]
pub struct TestDomain {
    pub state: ControlState,
    pub faults: Vec<Fault<LaneMask>>,
}

impl TestDomain {
    pub fn new() -> Self {
        let mut state = ControlState::default();
        state.reset_lanes(LaneMask(0xff), LaneMask(0xff));
        Self { state, faults: Vec::new() }
    }

    /// Executes `inst` at address 0, with a trip count of 2 in every loop constant. If it has an ALU
    /// clause, that keeps the lanes of `exec_mask_update` active.
    pub fn execute_instruction(&mut self, inst: CfInst, exec_mask_update: u64) -> Flow {
        let constants = ControlConstants { loops: [2; 32], ..ControlConstants::default() };
        let decoded = ControlInst::decode(inst, 0, TARGET, &constants);
        let lanes = begin_instruction(self, decoded).unwrap();
        if !inst.is(CfFlags::ALU_CLAUSE) {
            return execute_branch(self, decoded, lanes).unwrap();
        }
        let exec_mask_update = Some(LaneMask(exec_mask_update));
        finish_alu_clause(self, decoded, lanes, ClauseResult { exec_mask_update, exits: None });
        Flow::Next
    }
}

impl Domain for TestDomain {
    type Mask = LaneMask;
    type Counter = u64;

    fn get_state(&mut self) -> &mut ControlState {
        &mut self.state
    }

    fn has_lanes(&mut self, lanes: LaneMask) -> bool {
        !lanes.is_empty()
    }

    fn is_nonzero(&mut self, counter: u64) -> bool {
        counter != 0
    }

    fn expand_to_quads(&mut self, lanes: LaneMask) -> LaneMask {
        self.state.expand_to_quads(lanes)
    }

    fn read_cf_index(&mut self, _: usize) -> u32 {
        0
    }

    fn is_manual_push(&self) -> bool {
        false
    }

    fn validate_stack(&mut self, _: Option<Frame>) {}

    fn report_fault(&mut self, fault: Fault<LaneMask>) {
        self.faults.push(fault);
    }
}
