//! Evaluates the stack machine on concrete masks.

use crate::control::{ControlState, Domain, Fault};
use crate::exec::counted_control::CountingDomain;
use crate::exec::state::{Wavefront, Worker};
use crate::exec::units;
use crate::lane_mask::LaneMask;
use crate::stack::Frame;

pub struct ConcreteDomain<'a, 'worker, 'wavefront> {
    pub worker: &'a mut Worker<'worker>,
    pub wavefront: &'a mut Wavefront<'wavefront>,
}

impl Domain for ConcreteDomain<'_, '_, '_> {
    type Mask = LaneMask;
    type Counter = u64;

    #[inline(always)]
    fn get_state(&mut self) -> &mut ControlState {
        &mut self.wavefront.control
    }

    #[inline(always)]
    fn has_lanes(&mut self, lanes: LaneMask) -> bool {
        !lanes.is_empty()
    }

    #[inline(always)]
    fn is_nonzero(&mut self, counter: u64) -> bool {
        counter != 0
    }

    fn expand_to_quads(&mut self, lanes: LaneMask) -> LaneMask {
        self.wavefront.control.expand_to_quads(lanes)
    }

    fn read_cf_index(&mut self, index: usize) -> u32 {
        self.wavefront.cf_indices[index]
    }

    fn is_manual_push(&self) -> bool {
        self.worker.options.manual_push
    }

    #[inline(always)]
    fn validate_stack(&mut self, pushed_frame: Option<Frame>) {
        units::validate_stack(self.worker, self.wavefront, pushed_frame);
    }

    #[inline(always)]
    fn report_fault(&mut self, fault: Fault<LaneMask>) {
        units::report_control_fault(self.worker, self.wavefront, fault);
    }
}

impl CountingDomain for ConcreteDomain<'_, '_, '_> {
    #[inline(always)]
    fn count_execution(&mut self, address: u32, execution_count: u64, lanes: LaneMask) {
        self.worker.counters.by_address[address as usize].add_executions(execution_count, lanes);
        self.wavefront.progress.step_count += execution_count;
    }

    #[inline(always)]
    fn convert_to_flag(&mut self, lanes: LaneMask) -> u64 {
        u64::from(!lanes.is_empty())
    }
}
