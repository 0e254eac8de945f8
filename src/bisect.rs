//! Finds the LLVM pass that causes a failure, by a binary search over `-opt-bisect-limit`.

use crate::difftest::Verdict;
use crate::file_diff::{Comparator, DiffInput, FileDiffError, ProgramOutcome};
use crate::load;
use crate::toolchain::{Pass, Source, Tool};

/// A limit under which a tool runs every pass, and logs each.
const NO_LIMIT: u32 = i32::MAX as u32 - 1;
/// The number of limits that are tried if the failure also occurs without any optional pass.
const MAX_PROBE_COUNT: u32 = 64;

/// The result of [`bisect_failure`].
#[derive(Clone, Debug, serde::Serialize)]
pub struct Bisection {
    /// The name of the program that fails.
    pub program: String,
    /// The tool that causes the failure.
    pub tool: Tool,
    /// The first pass after which the failure occurs, or `None` if its cause cannot be skipped.
    pub pass: Option<Pass>,
    /// The verdict when that pass and all later ones are skipped.
    pub verdict_without: Option<Verdict>,
}

/// An error that prevents a bisection.
#[derive(Debug, thiserror::Error)]
pub enum BisectError {
    /// The file with this display name is GLSL or machine code.
    #[error("cannot bisect {0}: only LLVM can skip passes, so the file must be .ll or .cl")]
    NotLlvmSource(String),
    /// A tool is missing.
    #[error(transparent)]
    Diff(#[from] FileDiffError),
}

/// Returns the source of `input` if its passes can be bisected.
pub fn require_source(input: &DiffInput) -> Result<Source, BisectError> {
    input.to_source().ok_or_else(|| BisectError::NotLlvmSource(load::origin(&input.path)))
}

/// Finds the first pass that causes `failure`, which is an outcome of `input`.
pub fn bisect_failure(
    comparator: &Comparator,
    input: &DiffInput,
    failure: &ProgramOutcome,
) -> Result<Bisection, BisectError> {
    let input = input.select_failure(failure);
    let (tool, input) = comparator.isolate_tool(&input, &require_source(&input)?, failure)?;
    let search = Search { comparator, source: require_source(&input)?, input, failure, tool };
    let mut bisection =
        Bisection { program: failure.name.clone(), tool, pass: None, verdict_without: None };
    // Skipped passes change which later ones run, and a tool that hangs logs nothing.
    let pass_count = search.list_passes(0)?.len().max(search.list_passes(NO_LIMIT)?.len()) as u32;
    let Some((mut good_limit, mut verdict)) = search.find_good_limit(pass_count)? else {
        return Ok(bisection);
    };
    let mut bad_limit = pass_count;
    while good_limit + 1 < bad_limit {
        let limit = good_limit.midpoint(bad_limit);
        match search.test_limit(limit)? {
            Some(other_verdict) => (good_limit, verdict) = (limit, other_verdict),
            None => bad_limit = limit,
        }
    }
    bisection.pass =
        search.list_passes(good_limit)?.into_iter().find(|pass| pass.index == bad_limit);
    bisection.verdict_without = Some(verdict);
    Ok(bisection)
}

struct Search<'a> {
    comparator: &'a Comparator,
    input: DiffInput,
    source: Source,
    failure: &'a ProgramOutcome,
    tool: Tool,
}

impl Search<'_> {
    fn list_passes(&self, limit: u32) -> Result<Vec<Pass>, FileDiffError> {
        Ok(self.input.get_toolchain().list_passes(
            &self.source,
            self.failure.chip,
            self.tool,
            limit,
        )?)
    }

    /// Runs the first `limit` optional passes. Returns the verdict, or `None` if the failure occurs.
    fn test_limit(&self, limit: u32) -> Result<Option<Verdict>, FileDiffError> {
        let mut input = self.input.clone();
        *input.get_toolchain_mut() = self.input.get_toolchain().with_pass_limit(self.tool, limit);
        Ok(match self.comparator.find_outcome(&input)? {
            Some(outcome) if outcome.has_symptom_of(self.failure) => None,
            outcome => Some(outcome.map_or(Verdict::Unsupported, |outcome| outcome.verdict)),
        })
    }

    /// Returns a limit without the failure, and its verdict. Unoptimised code has bugs of its own, so the
    /// lowest limit that matches is preferred to one that fails in another way.
    fn find_good_limit(&self, pass_count: u32) -> Result<Option<(u32, Verdict)>, FileDiffError> {
        let mut other_failure = None;
        for limit in (0..pass_count).step_by(pass_count.div_ceil(MAX_PROBE_COUNT).max(1) as usize) {
            match self.test_limit(limit)? {
                Some(Verdict::Match) => return Ok(Some((limit, Verdict::Match))),
                Some(verdict) => other_failure = Some((limit, verdict)),
                None => {}
            }
        }
        Ok(other_failure)
    }
}
