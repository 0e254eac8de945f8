//! The description of a complete run: its launch, engine options, cycle model and saved buffers.

use std::error::Error;
use std::path::PathBuf;

use super::error::LaunchSpecError;
use super::spec::LaunchSpec;
use super::values::Indexed;
use crate::chip::Chip;
use crate::emulate::Settings;
use crate::exec::SanitizerMode;
use crate::files::{self, FileError};
use crate::launch::{Arg, Launch};
use crate::program::Program;
use crate::{data, exec, timing};

const MAX_TIMING_CONFIG_BYTES: u64 = 1 << 20;

/// Describes a run independently of its program and chip.
#[derive(Clone, Debug, Default)]
pub struct RunSpec {
    /// The work size and the inputs.
    pub launch: LaunchSpec,
    /// The seed for random data. Defaults to 0.
    pub seed: Option<u64>,
    /// The options of the engine.
    pub exec: exec::Options,
    /// Overrides the `max_steps` of `exec`.
    pub max_steps: Option<u64>,
    /// Overrides the `sanitizers` of `exec`, and the default of the command.
    pub sanitizers: Option<SanitizerMode>,
    /// Whether the cycle model is enabled.
    pub counts_cycles: bool,
    /// A TOML file that overrides parameters of the cycle model.
    pub timing_config: Option<PathBuf>,
    /// The files to which argument buffers are written after the run, by argument index.
    pub saved_buffers: Vec<Indexed<PathBuf, { u32::MAX }>>,
}

/// An error from applying a [`RunSpec`].
#[derive(Debug, thiserror::Error)]
pub enum RunSpecError {
    /// The launch could not be loaded.
    #[error(transparent)]
    Launch(#[from] LaunchSpecError),
    /// A file could not be read or written.
    #[error(transparent)]
    File(#[from] FileError),
    /// The configuration file of the cycle model is invalid.
    #[error("{}", path.display())]
    TimingConfig {
        /// The path of the file.
        path: PathBuf,
        /// The reason.
        source: Box<dyn Error + Send + Sync>,
    },
    /// The argument with this index is to be saved, but it is missing or is not a buffer.
    #[error("cannot save argument {0}, counted from 0: it is not a buffer")]
    NotABuffer(u32),
}

impl RunSpec {
    /// Reads and generates the inputs for `program`.
    pub fn load_launch(&self, program: &Program) -> Result<Launch, RunSpecError> {
        Ok(self.launch.load_launch(program, self.seed.unwrap_or(0))?)
    }

    /// Returns the options of the engine, with `max_steps` and `sanitizers` applied.
    pub fn to_exec_options(&self) -> exec::Options {
        let max_steps = self.max_steps.unwrap_or(self.exec.max_steps);
        let sanitizers = self.sanitizers.unwrap_or(self.exec.sanitizers);
        exec::Options { max_steps, sanitizers, ..self.exec.clone() }
    }

    /// Returns the settings for emulating `chip`, after reading `timing_config`.
    pub fn load_settings(&self, chip: &Chip) -> Result<Settings, RunSpecError> {
        let mut config = timing::Config::for_chip(chip);
        if let Some(path) = &self.timing_config {
            config.apply_toml(&files::read_bytes(path, MAX_TIMING_CONFIG_BYTES)?).map_err(
                |error| RunSpecError::TimingConfig { path: path.clone(), source: error.into() },
            )?;
        }
        Ok(Settings { exec: self.to_exec_options(), timing: self.counts_cycles.then_some(config) })
    }

    /// Returns whether the buffer of argument `index` is written to a file.
    pub fn is_buffer_saved(&self, index: usize) -> bool {
        self.saved_buffers.iter().any(|saved| saved.index as usize == index)
    }

    /// Returns an error unless `self.launch` specifies argument `index` as a buffer.
    pub fn check_buffer_index(&self, index: u32) -> Result<(), RunSpecError> {
        self.launch.get_buffer_data(index as usize).is_some().ok_or(RunSpecError::NotABuffer(index))
    }

    /// Writes the buffers of `launch` that `saved_buffers` lists.
    pub fn save_buffers(&self, launch: &Launch) -> Result<(), RunSpecError> {
        for &Indexed { index, value: ref path } in &self.saved_buffers {
            let buffer = launch.args.get(index as usize).and_then(Arg::buffer);
            data::write_buffer(path, buffer.ok_or(RunSpecError::NotABuffer(index))?)?;
        }
        Ok(())
    }
}
