//! Compares a program with its source or with another build, and produces a verdict.
//!
//! `session` requests launches from the input search until one determines the verdict or the search
//! ends. `launch` compares the results of one launch, `failure` reports a launch that exposes an
//! error, and `skip` ranks the reasons for discarding a launch.

mod failure;
mod launch;
mod session;
mod skip;

use session::{EarlyExit, Session};

use super::inputs::{InputSearch, Interface, LaunchBuilder};
use super::{Counts, Coverage, Differences, HostFunction, ReferenceError, SourceInfo, Verdict};
use crate::check::check;
use crate::exec;
use crate::finding::Finding;
use crate::graphics::UsedInputs;
use crate::launch::Launch;
use crate::program::Program;

/// The inputs and options of a comparison.
#[derive(Clone, Copy)]
pub struct Comparison<'a> {
    /// The program under test.
    pub program: &'a Program,
    /// The build to compare `program` with, instead of the host reference.
    pub against: Option<&'a Program>,
    /// The source of `program`, which determines the inputs and which results are defined.
    pub source: Option<&'a SourceInfo<'a>>,
    /// The inputs that the user specified.
    pub launch: &'a Launch,
    /// Whether the user specified the boolean constants of `launch`.
    pub has_bool_constants: bool,
    /// The emulator options.
    pub options: &'a exec::Options,
    /// The distance in ULPs up to which two floats are equal, regardless of the source.
    pub ulps: Option<u32>,
    /// The number of generated launches after which the search ends early.
    pub max_attempt_count: Option<usize>,
}

/// The result of a [`Comparison`].
#[derive(Clone, Debug)]
pub struct ComparisonResult {
    /// The verdict.
    pub verdict: Verdict,
    /// The findings of the program under test, then those of the other build.
    pub findings: [Vec<Finding>; 2],
    /// The coverage of the program under test, then that of the other build, if any.
    pub coverage: Vec<Coverage>,
    /// The launch that determined the verdict, or otherwise the first launch that was compared.
    pub launch: Option<Launch>,
    /// The options with which `launch` ran.
    pub options: exec::Options,
    /// The mismatching elements of `launch`.
    pub differences: Differences,
    /// The number of launches whose results matched.
    pub launch_count: usize,
    /// The number of launches that were tried, including those that were discarded.
    pub attempt_count: usize,
    /// The result counts, summed over the launches.
    pub counts: Counts,
    /// Whether the sanitizers checked the launches.
    pub sanitized: bool,
    /// Notes on why no comparison was possible, or on which results were excluded.
    pub notes: Vec<String>,
}

impl ComparisonResult {
    /// Returns a result for `programs` in which no launch has run.
    pub fn new(verdict: Verdict, programs: &[&Program], options: &exec::Options) -> Self {
        Self {
            verdict,
            findings: Default::default(),
            coverage: programs.iter().copied().map(Coverage::new).collect(),
            launch: None,
            options: options.clone(),
            differences: Differences::default(),
            launch_count: 0,
            attempt_count: 0,
            counts: Counts::default(),
            sanitized: false,
            notes: Vec::new(),
        }
    }
}

impl Comparison<'_> {
    /// Checks the programs statically, then compares them on the user's launch or on generated
    /// ones.
    pub fn compare_programs(&self) -> Result<ComparisonResult, ReferenceError> {
        let programs: Vec<_> = std::iter::once(self.program).chain(self.against).collect();
        let mut result = ComparisonResult::new(Verdict::Match, &programs, self.options);
        for (findings, program) in result.findings.iter_mut().zip(&programs) {
            *findings = check(program, self.options.rule).findings;
            self.source.inspect(|source| source.downgrade_source_errors(program, findings));
        }
        let lowered = self.source.map(|source| source.reference.lower_function(&source.entry.name));
        let function = lowered.as_ref().and_then(|lowered| lowered.as_ref().ok());
        let sites = function.map_or(&[][..], HostFunction::get_sites);
        let mut interface = match self.source {
            Some(source) => Interface::from_source(source, sites, &programs, self.launch),
            None => Interface::from_programs(&programs, self.launch),
        };
        interface.reads_bool_constants &= !self.has_bool_constants;
        let builder = LaunchBuilder {
            interface,
            user_launch: self.launch,
            source: self.source,
            chip: self.program.chip,
        };
        let search = InputSearch::new(builder, sites, self.max_attempt_count);
        let mut session = Session {
            comparison: self,
            has_textures: programs
                .iter()
                .any(|program| !UsedInputs::from_program(program).textures.is_empty()),
            programs,
            function,
            search,
            result,
            skipped: None,
            inconclusive_reason: None,
        };
        let outcome = match (&lowered, self.against) {
            _ if session.result.findings.iter().flatten().any(Finding::is_error) => {
                session.reject_program()
            }
            (Some(Err(error)), None) => Err(error.clone().into()),
            (None, None) => Err(EarlyExit::Unsupported(
                "there is neither a source nor another build to compare with".into(),
            )),
            (Some(Err(error)), Some(_)) => {
                session.add_note(format!("{error}, so results must have the same bits"));
                session.search_launches()
            }
            _ => session.search_launches(),
        };
        match outcome {
            Ok(()) => {}
            Err(EarlyExit::Error(error)) => return Err(error),
            Err(EarlyExit::Skip(_, reason) | EarlyExit::Unsupported(reason)) => {
                session.result.verdict = Verdict::Unsupported;
                session.result.notes.insert(0, reason);
            }
        }
        Ok(ComparisonResult { attempt_count: session.search.attempt_count, ..session.result })
    }
}
