//! Lifts a program and lays it out again under a workaround policy, and proves the result.
//!
//! Everything that the options do not change is preserved: the compiler's branch sequences, the
//! clause boundaries and order, unreachable instructions, reserved bits, and the words after the
//! last clause.

mod lift;
mod optimize;

use lift::LiftedProgram;
pub use optimize::{OmittedPass, Saving, count_cf_instructions, measure_savings};

use crate::check::{Checked, check};
use crate::chip::Chip;
use crate::finding::{Code, Finding};
use crate::layout::{self, ClauseOrder, LayoutError, PassSet, Policy};
use crate::program::{LineTable, Program, Stage};
use crate::prove::{Counterexample, Proof, prove_equivalence};
use crate::stack::Rule;

/// The options of [`finalize_program`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Options {
    /// The policy that selects the pushes to split and the stack sizing rule.
    pub policy: Policy,
    /// A sizing rule that overrides the policy's rule.
    pub rule: Option<Rule>,
    /// The order of the clauses. `None` preserves the program's order.
    pub order: Option<ClauseOrder>,
    /// See [`layout::Options::fold_pops`].
    pub fold_pops: Option<bool>,
    /// See [`layout::Options::merge_clauses`].
    pub merge_clauses: Option<bool>,
    /// The passes of the optimiser.
    pub passes: PassSet,
}

impl Options {
    /// Returns the options of `finalize --optimize`.
    pub fn with_all_passes() -> Self {
        Self { passes: PassSet::from_excluded(&[]), ..Self::default() }
    }
}

impl From<Policy> for Options {
    fn from(policy: Policy) -> Self {
        Self { policy, ..Self::default() }
    }
}

/// The result of [`finalize_program`].
#[derive(Clone, Debug, PartialEq)]
pub struct Finalized {
    /// The program, with its new stack size.
    pub program: Program,
    /// The number of pushes that the policy split.
    pub split_count: usize,
    /// The comparison with the original program. It is never [`Proof::Different`].
    pub proof: Proof,
    /// The passes that were applied.
    pub passes: PassSet,
    /// The requested passes whose results were discarded.
    pub omitted_passes: Vec<OmittedPass>,
}

/// The reason that a program cannot be finalized.
#[derive(Clone, Debug, thiserror::Error)]
pub enum FinalizeError {
    /// The program has these structural errors, so its behaviour is ambiguous. The list is not
    /// empty.
    #[error("its structure is invalid: {}", .0[0])]
    InvalidStructure(Vec<Finding>),
    /// The program requires this `STACK_SIZE`, which exceeds the maximum that can be declared.
    #[error("it needs STACK_SIZE {0}, and the hardware's register holds at most 255")]
    StackTooLarge(u32),
    /// The result behaves differently from the program.
    #[error("its new layout is not equivalent: {}", .0.difference)]
    Different(Box<Counterexample>),
    /// The result does not fit the encoding.
    #[error(transparent)]
    Layout(#[from] LayoutError),
}

/// Checks `program` on its chip or, if that is assumed, on each chip of its ISA.
pub fn check_on_possible_chips(program: &Program) -> impl Iterator<Item = Checked> {
    let is_possible = |&chip: &&Chip| program.chip_is_assumed() || chip == program.chip;
    let chips = program.isa().chips().filter(is_possible);
    chips.map(|chip| check(&Program { chip, ..program.clone() }, None))
}

/// The errors that make a program's intended behaviour ambiguous. An error within a clause is not
/// listed, because the clause is moved unchanged.
const STRUCTURAL_ERRORS: [Code; 9] = [
    Code::StackUnderflow,
    Code::StackMismatch,
    Code::BadTarget,
    Code::EndInBranch,
    Code::MissingEnd,
    Code::EarlyEnd,
    Code::ClauseLayout,
    Code::ClauseOverflow,
    Code::CutGroup,
];

/// Lays out `program` again, which corrects a wrong stack size or a missing split.
///
/// If the program's chip is assumed, the result is safe on every chip of the ISA under any policy.
pub fn finalize_program(program: &Program, options: &Options) -> Result<Finalized, FinalizeError> {
    Ok(finalize_variants(program, std::slice::from_ref(options))?.remove(0))
}

/// Returns the result of [`finalize_program`] for each of `variants`. It checks `program` once, and proves
/// each distinct layout once.
pub(crate) fn finalize_variants(
    program: &Program,
    variants: &[Options],
) -> Result<Vec<Finalized>, FinalizeError> {
    let (lifted, mut results) = (lift_valid_program(program)?, Vec::new());
    for options in variants {
        let finalizer =
            Finalizer { earlier_results: &results, ..Finalizer::new(program, &lifted, options) };
        let mut result = finalizer.lay_out(PassSet::default())?;
        if !options.passes.is_empty() {
            result = optimize::apply_passes(&finalizer, result, options.passes)?;
        }
        if let Proof::Different(counterexample) = result.proof {
            return Err(FinalizeError::Different(counterexample));
        }
        results.push(result);
    }
    Ok(results)
}

/// Fails if `program` has a structural error.
fn lift_valid_program(program: &Program) -> Result<LiftedProgram<'_>, FinalizeError> {
    let mut errors = check(program, None).findings;
    errors.retain(|finding| finding.is_error() && STRUCTURAL_ERRORS.contains(&finding.code));
    if !errors.is_empty() {
        return Err(FinalizeError::InvalidStructure(errors));
    }
    LiftedProgram::from_program(program)
}

/// Returns the result of [`finalize_program`], or `program` itself if it cannot be finalized. Checking
/// it then reports its structural errors.
pub fn finalize_if_valid(program: Program, options: Option<&Options>) -> Program {
    let finalized = options.and_then(|options| finalize_program(&program, options).ok());
    finalized.map_or(program, |finalized| finalized.program)
}

/// Lays out one program with different sets of passes.
struct Finalizer<'a> {
    program: &'a Program,
    lifted: &'a LiftedProgram<'a>,
    options: &'a Options,
    /// The requested order, or else the program's own if that is recognised.
    order: Option<ClauseOrder>,
    /// The layouts of the same program for other options.
    earlier_results: &'a [Finalized],
}

impl<'a> Finalizer<'a> {
    fn new(program: &'a Program, lifted: &'a LiftedProgram<'a>, options: &'a Options) -> Self {
        let order = options.order.or_else(|| lifted.detect_order());
        Self { program, lifted, options, order, earlier_results: &[] }
    }

    fn lay_out(&self, passes: PassSet) -> Result<Finalized, FinalizeError> {
        let (program, split_count) = self.build_program(passes)?;
        // Such layouts differ only in their stack size, on which a proof does not depend.
        let same_layout = self.earlier_results.iter().find(|earlier| {
            earlier.program.words == program.words
                && earlier.program.relocations == program.relocations
        });
        let proof = same_layout.map_or_else(
            || prove_equivalence(self.program, &program),
            |earlier| earlier.proof.clone(),
        );
        Ok(Finalized { program, split_count, proof, passes, omitted_passes: Vec::new() })
    }

    /// Returns the program after `passes`, and the number of its split pushes.
    fn build_program(&self, passes: PassSet) -> Result<(Program, usize), FinalizeError> {
        let Self { program, lifted, .. } = *self;
        let Options { policy, rule, fold_pops, merge_clauses, .. } = *self.options;
        let (order, chip_is_assumed) = (self.order.unwrap_or_default(), program.chip_is_assumed());
        let stage = program.likely_stage();
        let options = layout::Options {
            policy,
            rule,
            order,
            fold_pops,
            merge_clauses,
            chip_is_assumed,
            passes,
            stage,
            gpr_count: program.gprs,
        };
        let layout = layout::lay_out(program.chip, &lifted.to_rewritable_nodes(), &options)?;
        if layout.stack_size > u8::MAX.into() {
            return Err(FinalizeError::StackTooLarge(layout.stack_size));
        }

        // Mesa declares one entry for these stages even if they never use the stack.
        let reserves_entry = policy == Policy::Mesa
            && matches!(program.stage, Some(Stage::Vertex | Stage::Fetch | Stage::Tessellation));
        let stack_size = Some(layout.stack_size.max(reserves_entry.into()));
        let mut result = Program { stack_size, ..program.clone() };
        // Clauses in an unrecognised order were placed manually. They keep their addresses unless an
        // instruction changes.
        let keeps_words =
            self.order.is_none() && lifted.link_in_order(order).as_ref() == Some(&layout.words);
        if !keeps_words {
            lifted.require_full_coverage()?;
            result.words = [&layout.words, lifted.get_trailing_words()].concat();
            result.relocations = layout.relocations;
            if result.words != program.words {
                result.lines = LineTable::default();
            }
        }
        Ok((result, layout.split_count))
    }
}
