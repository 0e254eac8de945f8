//! Collects what the virtual GPU executed for one draw or dispatch.

use super::context::{Context, call_gl};
use super::error::{DriverFailure, GlError};
use crate::device::DeviceResults;
use crate::finding::Finding;
use crate::pipeline::ObservedLaunch;
use crate::program::{Program, Stage};

/// One shader of a draw.
#[derive(Clone)]
pub struct StageRun {
    /// The machine code.
    pub program: Program,
    /// The findings of the check and of the run.
    pub findings: Vec<Finding>,
    /// The launch, or `None` if the draw had no item for this stage.
    pub launch: Option<ObservedLaunch>,
}

/// The shaders of one draw or dispatch. It is empty on llvmpipe.
#[derive(Clone, Default)]
pub struct Execution {
    /// The shaders, in the order of the pipeline.
    pub stages: Vec<StageRun>,
    /// The error that Mesa's back end reported although it generated code.
    pub failure: Option<DriverFailure>,
    /// The text that Mesa printed.
    pub log: String,
}

impl Execution {
    /// Returns the shader of `stage`.
    pub fn find_stage(&self, stage: Stage) -> Option<&StageRun> {
        self.stages.iter().find(|run| run.program.stage == Some(stage))
    }

    /// Returns the findings of all stages.
    pub fn iter_findings(&self) -> impl Iterator<Item = &Finding> {
        self.stages.iter().flat_map(|run| &run.findings)
    }
}

impl Context {
    /// Calls `submit`, which draws or dispatches once, and waits for the result.
    pub fn execute_work(
        &mut self,
        submit: impl FnOnce(&mut Self) -> Result<(), GlError>,
    ) -> Result<Execution, GlError> {
        self.check_error("set up the inputs")?;
        call_gl!(self, glFinish())?;
        self.check_refusals()?;
        submit(self)?;
        call_gl!(self, glFinish())?;
        self.check_error("run the program")?;
        let log = self.take_log();
        let Some(DeviceResults { shaders, mut launches, findings, .. }) =
            self.take_device_results(&log)?
        else {
            return Ok(Execution::default());
        };
        // Any earlier draws are the driver's own, such as the decompression of a texture.
        let Some(&draw) = shaders.iter().filter_map(|shader| shader.draws.last()).max() else {
            return Err(GlError::Driver(DriverFailure { termination: None, log }));
        };
        let shaders =
            shaders.into_iter().enumerate().filter(|(_, shader)| shader.draws.contains(&draw));
        let stages = shaders.map(|(index, shader)| StageRun {
            program: Program { name: None, ..shader.program },
            findings: findings
                .iter()
                .filter(|entry| entry.shader == index)
                .map(|entry| entry.finding.clone())
                .collect(),
            launch: launches.extract_if(.., |launch| launch.shader_index == index).next(),
        });
        Ok(Execution { stages: stages.collect(), failure: DriverFailure::from_log(&log), log })
    }

    /// Fails if the driver has reported an error of its back end.
    pub(super) fn check_log(&mut self) -> Result<(), GlError> {
        DriverFailure::from_log(&self.take_log())
            .map_or(Ok(()), |failure| Err(GlError::Driver(failure)))
    }

    /// Discards the device's results, and fails if it has refused a packet.
    pub(super) fn check_refusals(&mut self) -> Result<(), GlError> {
        self.take_device_results("").map(drop)
    }

    /// Fails if the device has refused a packet. An error in the driver's `log` is then the cause.
    fn take_device_results(&mut self, log: &str) -> Result<Option<DeviceResults>, GlError> {
        let results = self.get_device().map(|device| device.take_results());
        match results.iter().flat_map(|results| results.refusals.list_reasons()).next() {
            Some(_) if let Some(failure) = DriverFailure::from_log(log) => {
                Err(GlError::Driver(failure))
            }
            Some(reason) => Err(GlError::Unsupported(reason)),
            None => Ok(results),
        }
    }
}
