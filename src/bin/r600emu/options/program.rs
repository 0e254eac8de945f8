//! The options that select a program and its chip.

use std::ops::Range;
use std::path::{Path, PathBuf};

use r600emu::chip::Chip;
use r600emu::convert::{self, UnselectedPrograms};
use r600emu::files::OutputGuard;
use r600emu::load::{self, Container};
use r600emu::program::Stage;
use r600emu::selection::ProgramSelector;
use r600emu::toolchain::Toolchain;

use super::toolchain::ToolchainOptions;
use crate::output;

/// The help text of a `PROG` argument.
pub const PROG_HELP: &str = "Raw words, an object from llc, assembly, a Mesa log, a .gsh file, C \
                             arrays, a capture, or .ll or .cl source; - is standard input";

#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "Program")]
pub struct ProgramOptions {
    /// LLVM's or Mesa's name for the chip, or latte [default: the chip that the file declares]
    #[arg(long, value_name = "NAME", value_parser = Chip::named)]
    chip: Option<&'static Chip>,
    #[command(flatten)]
    file: FileOptions,
}

/// The options of [`ProgramOptions`] other than the chip.
#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "Program")]
pub struct FileOptions {
    /// Select one program of the file by name, by index from 0, or as `last`
    #[arg(long, value_name = "NAME|N|last")]
    program: Option<String>,
    /// Select the shaders of draw N of a capture, counted from 0; a replay ends with that draw
    #[arg(long, value_name = "N")]
    draw: Option<u64>,
    /// Supply or override the declared STACK_SIZE
    #[arg(long, value_name = "N")]
    stack_size: Option<u8>,
    /// The stage, if the file does not declare it: compute, vertex, pixel, fetch, geometry or
    /// tessellation; in a capture, it selects the shaders of that stage
    #[arg(long, value_parser = parse_stage)]
    stage: Option<Stage>,
    #[command(flatten)]
    pub toolchain: ToolchainOptions,
    /// Keep the compiler's intermediate files and commands, in new subdirectories of DIR
    #[arg(long, value_name = "DIR", num_args = 0..=1, default_missing_value = "r600emu-temps")]
    save_temps: Option<PathBuf>,
}

impl FileOptions {
    pub fn to_selector(&self, chip: Option<&'static Chip>) -> ProgramSelector {
        let options = load::Options {
            chip,
            stack_size: self.stack_size.map(u32::from),
            stage: self.stage,
            toolchain: Toolchain {
                temps_directory: self.save_temps.clone(),
                ..self.toolchain.to_toolchain()
            },
        };
        ProgramSelector { options, program: self.program.clone(), draw: self.draw }
    }
}

impl ProgramOptions {
    pub fn to_selector(&self) -> ProgramSelector {
        self.file.to_selector(self.chip)
    }

    /// Checks `output_path`, which is the value of `-o`, and then calls
    /// [`convert::load_for_output`].
    pub fn load_for_output(
        &self,
        input_path: &Path,
        output_path: &Path,
        unselected: UnselectedPrograms,
    ) -> anyhow::Result<(Container, Range<usize>)> {
        let selector = self.to_selector();
        load::check_save_extension(output_path)?;
        let mut guard = OutputGuard::default();
        guard.add_inputs(&selector.options.toolchain.llc);
        guard.check_program_output("-o", output_path)?;

        let (container, selected) =
            convert::load_for_output(&selector, input_path, output_path, unselected)?;
        output::print_notes(selector.describe_omissions(&container, input_path));
        Ok((container, selected))
    }
}

fn parse_stage(name: &str) -> Result<Stage, &'static str> {
    name.parse().map_err(|_| "expected compute, vertex, pixel, fetch, geometry or tessellation")
}
