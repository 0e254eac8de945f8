//! Decides whether two layouts of the same ALU, fetch and export instructions behave alike.
//!
//! An *action* is an ALU group sequence, a fetch clause, an export, or the start or end of a loop
//! iteration. Actions are uninterpreted, and each branch condition is a free choice for each lane.
//! Two programs are equivalent if, for all choices, they execute the same actions in the same order
//! on the same lanes. Their registers and memory then agree after every action, even where lanes
//! communicate through local memory, gradients or atomics. An action without active lanes counts
//! only if it affects the whole wavefront, as a barrier does.
//!
//! Both programs run in lockstep on [`crate::control`], the stack machine of the emulator. A mask has
//! one bit for each *class* of lanes, whose members have the same state in both programs.
//!
//! - [`fixpoint`] collects the classes that can exist at each action. Any of them may be empty, so
//!   it covers every wavefront. Only it answers `equivalent`.
//! - [`search`] runs wavefronts of a few concrete lanes. Only it answers `different`.
//!
//! If two kernels have other actions, the fixpoint runs again with only their effects as events:
//! stores, accesses to local memory, barriers and conditions. [`values`] then evaluates the remaining
//! operations symbolically, and shows that each effect has equal operands. This proof does not depend
//! on the registers or the order of those operations.

mod action;
mod clause_state;
mod code;
mod counterexample;
mod event;
mod fixpoint;
mod inputs;
mod lane_graph;
mod machine;
mod operations;
mod oracle;
mod product;
mod search;
mod terms;
mod values;

use std::time::Instant;

use code::{Code, Granularity};
pub use counterexample::{Choice, Counterexample, PathStep, Segment};
use lane_graph::LaneGraph;
use oracle::Budget;
use product::Product;

use crate::program::{Program, Stage};

/// The number of steps after which each phase of a proof stops.
const MAX_PROOF_STEPS: u64 = 1 << 24;
/// The number of steps after which [`find_lane_dependence`] stops.
const MAX_CHECK_STEPS: u64 = 1 << 20;
/// The maximum number of lanes in a counterexample.
const MAX_COUNTEREXAMPLE_LANES: u32 = 3;

/// The result of [`prove_equivalence`].
#[derive(Clone, Debug, PartialEq)]
pub enum Proof {
    /// The programs behave alike on all inputs.
    Equivalent,
    /// The programs execute different actions for these branch outcomes.
    Different(Box<Counterexample>),
    /// Neither could be shown.
    Unknown(UnknownReason),
}

impl Proof {
    /// Returns `equivalent`, `different` or `unknown`.
    pub fn get_verdict(&self) -> &'static str {
        match self {
            Self::Equivalent => "equivalent",
            Self::Different(_) => "different",
            Self::Unknown(_) => "unknown",
        }
    }

    /// Describes why the programs are not proved equivalent, or returns `None` if they are.
    pub fn format_reason(&self) -> Option<String> {
        match self {
            Self::Equivalent => None,
            Self::Different(counterexample) => Some(counterexample.difference.clone()),
            Self::Unknown(reason) => Some(reason.to_string()),
        }
    }
}

/// The reason for the verdict `unknown`.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "the error messages document the variants")]
pub enum UnknownReason {
    #[error("the programs differ in their {0}")]
    DifferentProperty(&'static str),
    #[error(
        "these are not two layouts of the same instructions: CF {0} of the first program and CF {1} \
         of the second each execute one that the other program lacks; `r600emu diff --against` \
         compares such programs on inputs"
    )]
    DifferentInstructions(u32, u32),
    #[error(
        "CF {0} of the first program and CF {1} of the second have the same effect, but their \
         operands may differ; `r600emu diff --against` compares such programs on inputs"
    )]
    DifferentOperands(u32, u32),
    #[error("CF {cf} {feature}, which the prover does not model")]
    Unsupported { cf: u32, feature: &'static str },
    #[error("the proof exceeds the limit on its {0}")]
    LimitExceeded(&'static str),
    #[error(
        "the first program {} where the second {}, but no difference was found with up to \
         {MAX_COUNTEREXAMPLE_LANES} lanes", .0[0], .0[1]
    )]
    Unconfirmed([String; 2]),
}

/// Decides whether `first` and `second` behave alike, given a sufficient stack and no errata.
pub fn prove_equivalence(first: &Program, second: &Program) -> Proof {
    let start_time = Instant::now();
    let proof = try_prove_equivalence(first, second).unwrap_or_else(Proof::Unknown);
    let (microseconds, is_identical) =
        (start_time.elapsed().as_micros(), first.words == second.words);
    tracing::debug!(
        verdict = proof.get_verdict(),
        is_identical,
        microseconds,
        "compared two layouts"
    );
    proof
}

fn try_prove_equivalence(first: &Program, second: &Program) -> Result<Proof, UnknownReason> {
    inputs::require_same_properties(first, second)?;
    if (&first.words, &first.relocations) == (&second.words, &second.relocations) {
        return Ok(Proof::Equivalent);
    }
    let [first_code, second_code] = Code::decode_programs([first, second], Granularity::Group)?;
    let product = Product {
        codes: [&first_code, &second_code],
        has_invalid_lanes: inputs::may_have_invalid_lanes(first),
        compares_lane_with_itself: false,
    };
    let Err(obstacle) =
        fixpoint::verify_all_wavefronts(&product, &mut Budget(MAX_PROOF_STEPS), None)
    else {
        return Ok(Proof::Equivalent);
    };
    let are_kernels = [first, second].iter().all(|program| program.stage == Some(Stage::Compute));
    let value_obstacle = match are_kernels.then(|| verify_effects([first, second])) {
        Some(Ok(())) => return Ok(Proof::Equivalent),
        Some(Err(limit @ UnknownReason::LimitExceeded(_))) => return Err(limit),
        Some(Err(reason @ UnknownReason::DifferentOperands(..))) => Some(reason),
        _ => None,
    };
    if let Some(first_cf) = first_code.find_action_missing_from(&second_code)
        && let Some(second_cf) = second_code.find_action_missing_from(&first_code)
    {
        return Err(
            value_obstacle.unwrap_or(UnknownReason::DifferentInstructions(first_cf, second_cf))
        );
    }
    let mut budget = Budget(MAX_PROOF_STEPS);
    let counterexample = (1..=MAX_COUNTEREXAMPLE_LANES)
        .find_map(|lane_count| search::find_counterexample(&product, lane_count, &mut budget));
    counterexample.map(|counterexample| Proof::Different(counterexample.into())).ok_or(obstacle)
}

/// Returns `Ok` if two kernels have the same effects, with the same operands, in every wavefront.
fn verify_effects(kernels: [&Program; 2]) -> Result<(), UnknownReason> {
    let codes = Code::decode_programs(kernels, Granularity::Operation)?;
    let (codes, mut graph) = (codes.each_ref(), LaneGraph::new());
    let product = Product { codes, has_invalid_lanes: false, compares_lane_with_itself: false };
    fixpoint::verify_all_wavefronts(&product, &mut Budget(MAX_PROOF_STEPS), Some(&mut graph))?;
    values::verify_operands(codes, &graph, &mut Budget(MAX_PROOF_STEPS))
}

/// Returns a path on which one lane of `program` executes other actions when it is alone than when
/// other lanes prevent every jump. The first program of the result is the lane on its own.
pub(crate) fn find_lane_dependence(program: &Program) -> Option<Counterexample> {
    let [code] = Code::decode_programs([program], Granularity::Clause).ok()?;
    let product =
        Product { codes: [&code; 2], has_invalid_lanes: false, compares_lane_with_itself: true };
    search::find_counterexample(&product, 1, &mut Budget(MAX_CHECK_STEPS))
}
