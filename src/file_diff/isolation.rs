//! Finds the tool that causes a failure, and the smallest input of that tool which has it.

use super::outcome::{FILE_NAME, ProgramOutcome};
use super::{Comparator, DiffInput, FileDiffError};
use crate::difftest::Verdict;
use crate::toolchain::{Language, Source, Tool, ToolError, Toolchain, extract_entry};

impl DiffInput {
    /// Returns an input that only tests the program and the chip of `failure`, and writes no file.
    pub(crate) fn select_failure(&self, failure: &ProgramOutcome) -> Self {
        let mut input = Self { notes: Vec::new(), ..self.clone() };
        let (selector, run) = (&mut input.options.selector, &mut input.options.run);
        selector.options.chip = Some(failure.chip);
        selector.options.toolchain.temps_directory = None;
        if !self.is_glsl() && failure.name != FILE_NAME {
            selector.program = Some(failure.name.clone());
        }
        (run.counts_cycles, run.saved_buffers) = (false, Vec::new());
        input
    }

    /// Returns an input whose source is `ir`, and on which `opt` runs with `opt_args`.
    pub(crate) fn with_ir(&self, ir: &str, opt_args: &[String]) -> Self {
        let mut input = self.with_text(ir, Language::Ir.extension());
        let toolchain = input.get_toolchain_mut();
        (toolchain.clang_args, toolchain.opt_args) = (Vec::new(), opt_args.into());
        input
    }
}

impl Comparator {
    /// Returns the most severe outcome of `input`, or `None` if it is invalid.
    pub(crate) fn find_outcome(
        &self,
        input: &DiffInput,
    ) -> Result<Option<ProgramOutcome>, FileDiffError> {
        match self.compare_file(input, None) {
            Ok(diff) => Ok(diff.find_worst_outcome()),
            Err(error) if error.is_setup_error() => Err(error),
            Err(_) => Ok(None),
        }
    }

    /// Returns the tool that causes `failure` of `input`, whose source is `source`, and an input that
    /// has the same symptom. That is the tool's own input if possible, without the other kernels.
    ///
    /// A tool is not the cause if the later ones compile its output correctly, as the host reference
    /// interprets that output.
    pub(crate) fn isolate_tool(
        &self,
        input: &DiffInput,
        source: &Source,
        failure: &ProgramOutcome,
    ) -> Result<(Tool, DiffInput), FileDiffError> {
        let (toolchain, opt_args) = (input.get_toolchain(), &input.get_toolchain().opt_args);
        let front_end = Toolchain { opt_args: Vec::new(), ..toolchain.clone() };
        let stages = [(Tool::Llc, toolchain, &[][..]), (Tool::Opt, &front_end, opt_args)];
        for (tool, earlier_tools, opt_args) in
            stages.into_iter().take(1 + usize::from(!opt_args.is_empty()))
        {
            let ir = match earlier_tools.emit_back_end_input(source, failure.chip) {
                Ok(ir) => ir,
                Err(ToolError::Compiler(_)) => continue,
                Err(error) => return Err(error.into()),
            };
            let mut outcome = None;
            for text in extract_entry(&ir, &failure.name).iter().chain([&ir]) {
                let candidate = input.with_ir(text, opt_args);
                outcome = self.find_outcome(&candidate)?;
                if outcome.as_ref().is_some_and(|outcome| outcome.has_symptom_of(failure)) {
                    return Ok((tool, candidate));
                }
            }
            if outcome.is_none_or(|outcome| outcome.verdict != Verdict::Match) {
                return Ok((tool, input.clone()));
            }
        }
        Ok((
            if source.language == Language::OpenCl { Tool::Clang } else { Tool::Llc },
            input.clone(),
        ))
    }
}
