//! The result of comparing one program.

use crate::chip::Chip;
use crate::difftest::{Counts, Coverage, Verdict};
use crate::exec;
use crate::finding::{self, Finding};
use crate::opengl::{DriverConfig, Execution, GlError, StageRun};
use crate::pipeline::ObservedLaunch;
use crate::program::{Program, Stage};
use crate::shader_test::{Attribution, ValueDifferences, attribute_difference};

/// The result of comparing one shader, or the linked shaders of a `.shader_test`.
pub struct ShaderDiff {
    /// The stage, such as `pixel shader`, or `test`.
    pub name: String,
    /// The verdict.
    pub verdict: Verdict,
    /// The number of launches whose results matched.
    pub launch_count: usize,
    /// The number of generated launches that were tried, including those that were discarded.
    pub attempt_count: usize,
    /// The result counts, summed over the launches.
    pub counts: Counts,
    /// The results that differ in the launch that determined the verdict.
    pub differences: ValueDifferences,
    /// The generated inputs of the first wrong lane.
    pub inputs: Option<String>,
    /// The build under test, followed by the baseline build if there is one.
    pub builds: Vec<BuildResult>,
    /// Notes on why no comparison was possible, or on which results were excluded.
    pub notes: Vec<String>,
}

/// The part of a [`ShaderDiff`] that concerns one build of Mesa.
pub struct BuildResult {
    /// The chip.
    pub chip: &'static Chip,
    /// The release of Mesa, if it is known.
    pub version: Option<String>,
    /// The options with which its shaders ran.
    pub options: exec::Options,
    /// The `compiler-failed` finding.
    pub failure: Option<Finding>,
    /// The text that Mesa printed.
    pub log: String,
    /// The shaders under test.
    pub stages: Vec<StageResult>,
}

/// One compiled shader.
pub struct StageResult {
    /// The machine code.
    pub program: Program,
    /// The findings of all launches.
    pub findings: Vec<Finding>,
    /// The coverage of all launches.
    pub coverage: Coverage,
    /// The launch that determined the verdict, or else the first. It has the same inputs in each build.
    pub launch: Option<ObservedLaunch>,
}

impl ShaderDiff {
    pub(super) fn new(name: String, configs: &[DriverConfig]) -> Self {
        let create_build = |config: &DriverConfig| BuildResult {
            chip: config.chip,
            version: config.environment.get_mesa().version.clone(),
            options: config.device.settings.exec.clone(),
            failure: None,
            log: String::new(),
            stages: Vec::new(),
        };
        Self {
            name,
            verdict: Verdict::Match,
            launch_count: 0,
            attempt_count: 0,
            counts: Counts::default(),
            differences: ValueDifferences::default(),
            inputs: None,
            builds: configs.iter().map(create_build).collect(),
            notes: Vec::new(),
        }
    }

    /// Frees the buffers of the retained launches, which only a replay needs.
    pub fn release_inputs(&mut self) {
        let stages = self.builds.iter_mut().flat_map(|build| &mut build.stages);
        stages
            .flat_map(|stage| &mut stage.launch)
            .for_each(|observed| observed.launch = Default::default());
    }

    /// Sets the verdict, unless it is already more severe.
    pub(super) fn lower_verdict(&mut self, verdict: Verdict) {
        self.verdict = self.verdict.min(verdict);
    }

    pub(super) fn mark_unsupported(&mut self, reason: String) {
        self.lower_verdict(Verdict::Unsupported);
        self.notes.insert(0, reason);
    }

    /// Records `error` of build `index` as the verdict, unless it prevents every comparison.
    pub(super) fn record_error(&mut self, index: usize, error: GlError) -> Result<(), GlError> {
        match error {
            GlError::Driver(failure) => {
                self.builds[index].failure = Some(failure.to_finding());
                self.lower_verdict(Verdict::CompilerFailed);
            }
            GlError::Rejected(log) => {
                self.mark_unsupported(format!(
                    "the r600 driver rejects it on {}: {log}",
                    self.builds[index].chip
                ));
            }
            GlError::Unsupported(reason) => self.mark_unsupported(reason),
            GlError::Setup(_) | GlError::NoContext { .. } => return Err(error),
        }
        Ok(())
    }

    /// Adds the shaders of `execution` to build `index`, except for a generated companion of
    /// `tested_stage`. Returns whether they executed any CF instruction for the first time.
    pub(super) fn record_execution(
        &mut self,
        index: usize,
        execution: &Execution,
        tested_stage: Option<Stage>,
        denies_warnings: bool,
    ) -> bool {
        let is_tested = |run: &&StageRun| match tested_stage {
            _ if run.findings.iter().any(Finding::is_error) => true,
            Some(stage) => run.program.stage == Some(stage),
            None => run.program.stage != Some(Stage::Fetch),
        };
        self.builds[index].log += &execution.log;
        let mut has_progress = false;
        for run in execution.stages.iter().filter(is_tested) {
            let is_illegal =
                run.findings.iter().any(|finding| finding.is_error() || denies_warnings);
            let stage = self.builds[index].find_or_add_stage(run);
            stage.findings.extend_from_slice(&run.findings);
            finding::consolidate(&mut stage.findings);
            if let Some(observed) = &run.launch {
                has_progress |= stage.coverage.record_profile(&observed.run.outcome.profile);
                if is_illegal || stage.launch.is_none() {
                    stage.launch = Some(observed.clone());
                }
            }
            if is_illegal {
                self.lower_verdict(Verdict::IllegalProgram);
            }
        }
        if let Some(failure) = &execution.failure {
            self.builds[index].failure = Some(failure.to_finding());
            self.lower_verdict(Verdict::CompilerFailed);
        }
        has_progress
    }

    /// Records `differences`, which the build under test produced in `executions`. `origin` describes
    /// the expected values.
    pub(super) fn record_mismatch(
        &mut self,
        differences: ValueDifferences,
        executions: &[Execution],
        origin: &str,
    ) {
        let Some(finding) = differences.to_finding(origin) else { return };
        let build = &mut self.builds[0];
        let attribution = attribute_difference(
            executions,
            differences.listed[0].item,
            finding.clone(),
            &build.options,
        );
        match attribution {
            Some(Attribution { execution, stage, finding })
                if let Some(run) = execution.find_stage(stage) =>
            {
                let stage = build.find_or_add_stage(run);
                stage.launch.clone_from(&run.launch);
                stage.findings.push(finding);
            }
            _ => self.notes.push(finding.message),
        }
        self.differences = differences;
        self.lower_verdict(Verdict::Mismatch);
    }
}

impl BuildResult {
    fn find_or_add_stage(&mut self, run: &StageRun) -> &mut StageResult {
        match self.stages.iter().position(|stage| stage.program.words == run.program.words) {
            Some(index) => &mut self.stages[index],
            None => self.stages.push_mut(StageResult {
                program: run.program.clone(),
                findings: Vec::new(),
                coverage: Coverage::new(&run.program),
                launch: None,
            }),
        }
    }

    /// Returns the failure of the compiler, and the findings of every stage.
    pub fn iter_findings(&self) -> impl Iterator<Item = &Finding> {
        self.failure.iter().chain(self.stages.iter().flat_map(|stage| &stage.findings))
    }

    /// Returns the shader with the most code.
    pub fn find_main_stage(&self) -> Option<&StageResult> {
        self.stages.iter().max_by_key(|stage| stage.program.words.len())
    }
}
