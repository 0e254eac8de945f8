//! Checks that the actions of a lane do not depend on whether other lanes prevent a jump.

use super::FindingCollector;
use crate::cfg::ControlFlowGraph;
use crate::finding::{Code, Finding};
use crate::isa::CfOp;
use crate::program::Program;
use crate::prove::{Counterexample, find_lane_dependence};

/// The errors that already explain a dependence.
const CAUSES: [Code; 8] = [
    Code::StackUnderflow,
    Code::StackMismatch,
    Code::BadTarget,
    Code::EndInBranch,
    Code::MissingEnd,
    Code::EarlyEnd,
    Code::ClauseLayout,
    Code::ClauseOverflow,
];

pub(super) fn check_lane_dependence(
    program: &Program,
    graph: &ControlFlowGraph,
    collector: &mut FindingCollector,
) {
    use CfOp::{ELSE, JUMP, LOOP_BREAK, LOOP_CONTINUE, POP_JUMP};
    let has_jump = (graph.visits.iter())
        .any(|visit| matches!(visit.op, JUMP | ELSE | POP_JUMP | LOOP_BREAK | LOOP_CONTINUE));
    if has_jump && !CAUSES.into_iter().any(|code| collector.has_error(code)) {
        collector.add_findings(find_lane_dependence(program).map(build_finding));
    }
}

fn build_finding(counterexample: Counterexample) -> Finding {
    let [alone_cf, accompanied_cf] = counterexample.addresses;
    // The last instruction that both paths have in common is the jump that only one of them takes.
    let jump = counterexample.segments.last().and_then(|segment| {
        let [alone, accompanied] = &segment.paths;
        alone.iter().zip(accompanied).take_while(|(first, second)| first == second).last()
    });
    let message = format!(
        "a lane continues at CF {alone_cf} if the wavefront takes this jump, but at CF {accompanied_cf} if other lanes prevent that"
    );
    Finding::warning(Code::LaneDependence, message)
        .at(jump.map_or(alone_cf, |(step, _)| step.cf))
        .related(accompanied_cf, "the lane continues here if the jump is not taken")
}
