//! A completed run, with the inputs that are required to repeat it.

use crate::emulate::Run;
use crate::exec::{self, Hooks, Observer, RunError, SanitizerMode};
use crate::finding::Finding;
use crate::isa::CfInst;
use crate::launch::Launch;
use crate::program::Program;

/// A result that differs from its reference.
#[derive(Clone, Debug)]
pub struct WrongResult {
    /// The first cell of the result's row in a table.
    pub label: String,
    /// The location of the result.
    pub location: ResultLocation,
}

/// The location of one result of a launch.
#[derive(Clone, Debug)]
pub enum ResultLocation {
    /// An element of a buffer.
    Buffer {
        /// The argument index.
        arg: usize,
        /// The byte offset of the element.
        offset: usize,
    },
    /// The values that one lane exports.
    Export {
        /// The target name, such as `pixel0`.
        target: String,
        /// The lane index in the launch.
        lane: usize,
    },
}

/// A completed run, with the inputs that are required to repeat it.
pub struct ReplayableRun<'a> {
    /// Distinguishes the run from others in the same report. May be empty.
    pub label: String,
    /// The program that ran.
    pub program: &'a Program,
    /// The launch before the run modified it.
    pub launch: &'a Launch,
    /// The options of the engine.
    pub options: &'a exec::Options,
    /// The result of the run.
    pub run: &'a Run,
    /// The findings of the run, and any that a comparison added.
    pub findings: &'a [Finding],
    /// The results that a comparison has rejected.
    pub wrong_results: Vec<WrongResult>,
}

impl<'a> ReplayableRun<'a> {
    /// Creates a replayable run whose findings are those of `run`.
    pub fn new(
        label: &str,
        program: &'a Program,
        launch: &'a Launch,
        options: &'a exec::Options,
        run: &'a Run,
    ) -> Self {
        let (findings, wrong_results) = (&run.findings[..], Vec::new());
        Self { label: label.into(), program, launch, options, run, findings, wrong_results }
    }

    /// Repeats the run for `observer`. The sanitizers run only if `locates_findings`.
    pub(super) fn replay(
        &self,
        observer: &mut dyn Observer,
        locates_findings: bool,
    ) -> Result<(), RunError> {
        let is_sanitized = locates_findings && self.findings.iter().any(Finding::is_from_sanitizer);
        let sanitizers = if is_sanitized { SanitizerMode::Always } else { SanitizerMode::Off };
        let options = exec::Options { sanitizers, ..self.options.clone() };
        let hooks = Hooks { observer: Some(observer), ..Hooks::default() };
        match exec::run(self.program, &mut self.launch.clone(), &options, hooks) {
            // An invalid program is observed up to the instruction that stopped it.
            Ok(_) | Err(RunError::Unsupported { .. }) => Ok(()),
            Err(error) => Err(error),
        }
    }

    /// Returns the CF instruction at `address`, which may be in the fetch shader.
    pub(crate) fn get_cf_instruction(&self, address: u32) -> Option<CfInst> {
        self.program.cf(address).or_else(|| {
            let relative_address = address.checked_sub(self.program.words.len() as u32 + 1)?;
            self.launch.fetch_shader.as_ref()?.cf(relative_address)
        })
    }
}
