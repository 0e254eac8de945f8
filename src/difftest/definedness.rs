//! Decides whether a source is well defined, without running its machine code.

use super::inputs::{Feedback, InputSearch, Interface, LaunchBuilder, Progress};
use super::reference::RunOptions;
use super::source_info::SourceInfo;
use crate::launch::Launch;
use crate::program::Program;

/// The number of generated launches that are tried.
const MAX_ATTEMPTS: usize = 32;

impl SourceInfo<'_> {
    /// Returns whether the source runs without a fault and has only defined results, on `launch` with any
    /// missing inputs generated. `program` is its build, which may have no words.
    pub fn has_defined_launch(&self, program: &Program, launch: &Launch) -> bool {
        let Ok(function) = self.reference.lower_function(&self.entry.name) else { return false };
        let interface = Interface::from_source(self, function.get_sites(), &[program], launch);
        let builder = LaunchBuilder {
            interface,
            user_launch: launch,
            source: Some(self),
            chip: program.chip,
        };
        let mut search = InputSearch::new(builder, function.get_sites(), Some(MAX_ATTEMPTS));
        while let Some(config) =
            search.choose_config(Progress { has_results: false, is_fully_covered: false })
            && let Ok((launch, lane_count)) = search.builder.build_launch(&config)
            && let options = (RunOptions {
                step_limit: search.get_step_limit(lane_count),
                ..RunOptions::default()
            })
            && let Ok(run) = function.run(&launch, options)
        {
            let fault = match run.outcome {
                Ok(execution)
                    if execution.has_only_defined_results()
                        && execution.underaligned_access.is_none() =>
                {
                    return true;
                }
                outcome => outcome.err(),
            };
            search.record_feedback(
                config,
                &launch,
                Feedback { fault, cost: run.step_count, ..Feedback::default() },
            );
        }
        false
    }
}
