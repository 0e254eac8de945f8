//! Shrinks a source file that fails `diff`, while the cause stays the same and the source stays defined.
//!
//! `llvm-reduce` proposes the candidates for IR, and `edits` those for OpenCL C and GLSL. `oracle`
//! accepts or rejects each.

mod edits;
mod oracle;
mod start;
mod syntax;
mod text;

use std::ops::ControlFlow;

use oracle::Oracle;

use crate::difftest::Verdict;
use crate::difftest::directives::format_directives;
use crate::file_diff::{Comparator, DiffInput, FileDiffError, ProgramOutcome};
use crate::load;
use crate::toolchain::ir;

/// The number of launches that a candidate may try beyond those of the best one so far. A candidate that
/// does not fail uses all of them, so the larger margin is for when the source is already small.
const ATTEMPT_MARGINS: [usize; 2] = [2, 48];

/// Receives the progress of a reduction, and can end it. The methods are called from several threads.
pub trait Monitor: Sync {
    /// Called after each candidate, with the size of the best one.
    fn report_progress(&self, candidate_count: usize, size: usize);
    /// Returns whether the reduction must end with the best candidate so far.
    fn should_stop(&self) -> bool;
}

/// The result of [`reduce_source`].
pub struct Reduction {
    /// The reduced source, preceded by the options with which `diff` replays it.
    pub text: String,
    /// The failure of the reduced source.
    pub outcome: ProgramOutcome,
    /// The unit of the sizes: `instruction` or `line`.
    pub unit: &'static str,
    /// The size of the original source.
    pub initial_size: usize,
    /// The size of `text`.
    pub size: usize,
    /// The number of candidates that were tested.
    pub candidate_count: usize,
    /// Whether the reduced source has run without undefined behaviour or results.
    pub is_defined: bool,
    /// Whether the reduction ended because no candidate was left.
    pub is_complete: bool,
    /// The options of the failure that `text` cannot store.
    pub unstored_options: Vec<String>,
}

/// An error that prevents a reduction. A `String` is the display name of the file.
#[derive(Debug, thiserror::Error)]
pub enum ReduceError {
    /// The source is invalid, or a tool is missing.
    #[error(transparent)]
    Diff(#[from] FileDiffError),
    /// The file is machine code.
    #[error("cannot reduce {0}: it is not LLVM IR, OpenCL C or GLSL")]
    NotSource(String),
    /// The source does not fail.
    #[error("cannot reduce {origin}: its verdict is `{verdict}`{}", reason.as_ref().map(|reason| format!(", because {reason}")).unwrap_or_default())]
    NoFailure {
        /// The display name of the file.
        origin: String,
        /// The verdict.
        verdict: Verdict,
        /// The reason for the verdict `unsupported`.
        reason: Option<String>,
    },
    /// The failure disappears in the form that would be reduced.
    #[error("cannot reduce {0}: the failure does not occur with {1}")]
    NotReproduced(String, &'static str),
}

/// The language in which a source is reduced.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Form {
    Ir,
    /// OpenCL C or GLSL.
    Code,
    /// A `.shader_test` file.
    Script,
}

impl Form {
    fn measure_size(self, text: &str) -> usize {
        if self != Self::Ir {
            return text.lines().filter(|line| !line.trim().is_empty()).count();
        }
        let module = ir::Module::from_text(text);
        let lines = module.functions.iter().flat_map(|function| function.body.lines());
        lines
            .filter_map(ir::Instruction::from_line)
            .filter(|inst| !inst.operand_text.starts_with(':'))
            .count()
    }
}

/// Reduces the most severe failure of `input`. OpenCL C becomes IR unless `keeps_language` is set.
pub fn reduce_source(
    comparator: &Comparator,
    input: &DiffInput,
    keeps_language: bool,
    monitor: &dyn Monitor,
) -> Result<Reduction, ReduceError> {
    let (origin, source) = (load::origin(&input.path), input.to_source());
    (source.is_some() || input.is_glsl()).ok_or_else(|| ReduceError::NotSource(origin.clone()))?;
    let mut input = input.clone();
    // Every candidate that changes a result fails its probes, so llvmpipe must confirm them.
    input.options.trusts_probes = false;
    let outcome = comparator.compare_file(&input, None)?.find_worst_outcome();
    let failure = match outcome {
        Some(outcome) if outcome.is_failure() => outcome,
        outcome => {
            let verdict = outcome.as_ref().map_or(Verdict::Unsupported, |outcome| outcome.verdict);
            let reason = outcome
                .filter(|_| verdict != Verdict::Match)
                .map(|outcome| outcome.describe_cause());
            return Err(ReduceError::NoFailure { origin, verdict, reason });
        }
    };
    let input = input.select_failure(&failure);
    let (form, starts) = start::list_starts(comparator, &input, &failure, keeps_language)?;
    let mut oracles =
        starts.into_iter().map(|start| Oracle::new(comparator, start, form, &failure, monitor));
    let description = if form == Form::Ir { "its IR" } else { "a copy that has no comments" };
    let mut oracle = oracles
        .find_map(Result::transpose)
        .ok_or(ReduceError::NotReproduced(origin, description))??;
    let initial_size = form.measure_size(&oracle.best.text);
    for margin in ATTEMPT_MARGINS {
        oracle.attempt_margin = margin;
        while !monitor.should_stop() && run_round(&mut oracle, form)? {}
        // A launch of GLSL that an edit has made endless takes llvmpipe about a second.
        if oracle.best.attempt_count == 0 || input.is_glsl() {
            break;
        }
    }
    Ok(finish_reduction(oracle, form, initial_size, !monitor.should_stop()))
}

/// Applies every kind of edit once. Returns whether that made the source shorter.
fn run_round(oracle: &mut Oracle, form: Form) -> Result<bool, FileDiffError> {
    let text = oracle.best.text.clone();
    if form == Form::Ir {
        let (toolchain, chip) = (oracle.input.get_toolchain().clone(), oracle.best.outcome.chip);
        toolchain.reduce_ir(&text, chip, &mut |candidate| match oracle.should_stop() {
            true => ControlFlow::Break(()),
            false => ControlFlow::Continue(oracle.accept_first(&[candidate]).is_some()),
        })?;
    } else {
        text::apply_edits(oracle, form == Form::Script);
    }
    Ok(oracle.best.text.len() < text.len())
}

fn finish_reduction(
    oracle: Oracle,
    form: Form,
    initial_size: usize,
    is_complete: bool,
) -> Reduction {
    let candidate_count = oracle.count_candidates();
    let Oracle { mut input, best, .. } = oracle;
    if let Some(source) = input.to_source().filter(|_| input.get_toolchain().llc.is_none()) {
        let version = input.get_toolchain().version_for(source.language, best.outcome.chip);
        input.get_toolchain_mut().version = version.unwrap_or_default();
    }
    let (header, unstored_options) = format_directives(&input.options);
    let comment_prefix = match form {
        Form::Ir => ";",
        Form::Code => "//",
        Form::Script => "#",
    };
    // The first lines of a printed module name the temporary files of the reduction.
    let is_file_name =
        |line: &&str| line.starts_with("; ModuleID") || line.starts_with("source_filename");
    let body: String = best.text.split_inclusive('\n').skip_while(is_file_name).collect();
    Reduction {
        text: format!("{comment_prefix} {header}\n{body}"),
        unit: if form == Form::Ir { "instruction" } else { "line" },
        initial_size,
        size: form.measure_size(&body),
        candidate_count,
        outcome: best.outcome,
        is_defined: best.is_defined,
        is_complete,
        unstored_options,
    }
}
