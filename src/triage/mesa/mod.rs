//! The signatures of the bugs in `docs/mesa-faults.md`.

pub(crate) mod code;

use super::Signature;
use crate::chip::Isa;
use crate::finding::{Code, KnownFault};

const fn describe_fault(
    name: &'static str,
    summary: &'static str,
    workaround: &'static str,
) -> KnownFault {
    KnownFault { compiler: "Mesa", name, summary, workaround }
}

/// The first signature that matches applies. A crash is recognised by its offset in Debian's build of
/// 26.3.3, because a release build prints nothing else.
pub(super) const SIGNATURES: &[Signature] = &[
    (
        describe_fault(
            "stale-index-reload",
            "a split clause reloads the address register from a source that has changed",
            "shorten the basic block, and move any `discard` away from the indexed access",
        ),
        |evidence| {
            (evidence.is_wrong_value() || evidence.finding.code == Code::ClauseState)
                && code::has_stale_index_reload(evidence.program)
        },
    ),
    (
        describe_fault(
            "loop-dropped",
            "a branch that contains only a loop is removed as empty",
            "add a statement to the branch, outside the loop",
        ),
        |evidence| {
            evidence.is_wrong_value()
                && evidence
                    .compilation
                    .nir
                    .is_some_and(|nir| code::has_dropped_loop(evidence.program, nir))
        },
    ),
    (
        describe_fault(
            "barrier-reordered",
            "the scheduler moves accesses to shared memory across barriers",
            "put the barrier in a basic block of its own, such as a uniform branch",
        ),
        |evidence| {
            evidence.is_wrong_value()
                && evidence
                    .compilation
                    .nir
                    .is_some_and(|nir| code::has_moved_barrier(evidence.program, nir))
        },
    ),
    (
        describe_fault(
            "clause-after-predicate",
            "part of a long block is scheduled after the predicate of the following branch",
            "shorten the block before the `if`",
        ),
        |evidence| evidence.is_wrong_value() && code::has_clause_after_predicate(evidence.program),
    ),
    (
        describe_fault(
            "index-reload-in-group",
            "the reload of the address register joins a group whose slot is taken",
            "shorten the basic block that has the indexed access",
        ),
        |evidence| evidence.has_symptom(&["lowering-to-assembly-failed"]),
    ),
    (
        describe_fault(
            "live-range-crash",
            "the live range of a variable that is first written in a conditional loop has no loop",
            "initialize the variable before the `if`",
        ),
        |evidence| evidence.has_symptom(&["crash-at-0xb3eba5"]),
    ),
    (
        describe_fault(
            "kill-on-input-crash",
            "the peephole optimizer expects an instruction that defines the operand of a kill",
            "compute the condition of the `discard` from the input with some operation",
        ),
        |evidence| evidence.has_symptom(&["crash-at-0xaf2e4e"]),
    ),
    (
        describe_fault(
            "scheduler-hang",
            "the scheduler never inserts the NOP that a multi-slot instruction waits for",
            "do not multiply an array element directly after an indexed write",
        ),
        |evidence| {
            evidence.program.isa() == Isa::Cayman
                && evidence.has_symptom(&["hang-in-mesa", "out-of-memory-in-mesa"])
        },
    ),
];
