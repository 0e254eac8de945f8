//! `r600emu prove`.

use std::path::{Path, PathBuf};

use anyhow::ensure;
use r600emu::labels::format_count;
use r600emu::load;
use r600emu::program::{ChipKnown, Program};
use r600emu::prove::Proof;
use r600emu::report::prove::ProofReport;
use r600emu::selection::{ProgramSelector, SelectionError};

use crate::options::program::{PROG_HELP, ProgramOptions};
use crate::output;
use crate::status::Status;

#[derive(clap::Args)]
#[command(
    after_help = "Exit status: 0 equivalent; 1 different; 2 unknown, or the request is invalid"
)]
pub struct Args {
    #[arg(value_name = "PROG", help = PROG_HELP)]
    path: PathBuf,
    /// Another layout of the same instructions; the programs of both files are paired in order
    #[arg(long, value_name = "PROG")]
    against: PathBuf,
    /// Print one JSON document, whatever the verdict
    #[arg(long)]
    pub(super) json: bool,
    #[command(flatten)]
    program: ProgramOptions,
}

pub fn run_command(args: &Args) -> anyhow::Result<Status> {
    let paths = [args.path.as_path(), args.against.as_path()];
    ensure!(paths != [Path::new("-"); 2], "only one of the two programs can be standard input");
    let [first, second] = load_both_files(paths, &args.program.to_selector())?;
    let origins = paths.map(load::origin);
    ensure!(
        first.len() == second.len(),
        "{} has {}, but {} has {}; select one with --program",
        origins[0],
        format_count(first.len(), "program"),
        origins[1],
        second.len()
    );
    let pairs = first.iter().zip(&second).map(|(first, second)| [first, second]);
    let report = ProofReport::from_pairs([&origins[0], &origins[1]], pairs);
    output::print_report(&report, args.json)?;
    Ok(match report.get_worst_proof() {
        Proof::Equivalent => Status::Success,
        Proof::Different(_) => Status::Failure,
        Proof::Unknown(_) => Status::Error,
    })
}

/// Loads the selected programs of both files. If only one file states its chip, that applies to both.
fn load_both_files(
    paths: [&Path; 2],
    selector: &ProgramSelector,
) -> anyhow::Result<[Vec<Program>; 2]> {
    let mut files = [load_programs(paths[0], selector)?, load_programs(paths[1], selector)?];
    for (side, other) in [(0, 1), (1, 0)] {
        if let (Some(program), Some(other_program)) = (files[side].first(), files[other].first())
            && program.chip_known == ChipKnown::Assumed
            && other_program.chip_known != ChipKnown::Assumed
            && program.isa() != other_program.isa()
            && paths[side] != Path::new("-")
        {
            let mut selector = selector.clone();
            selector.options.chip = Some(other_program.chip);
            files[side] = load_programs(paths[side], &selector)?;
        }
    }
    Ok(files)
}

/// Loads the selected programs. `--program` does not apply to a file that has only one.
fn load_programs(path: &Path, selector: &ProgramSelector) -> Result<Vec<Program>, SelectionError> {
    let container = ProgramSelector { program: None, ..selector.clone() }.load_container(path)?;
    let programs = match selector.program.as_deref() {
        Some(name) if container.programs.len() > 1 => {
            container.into_program(Some(name)).map(|program| vec![program])
        }
        _ => container.require_complete().map(|()| container.programs),
    };
    programs.map_err(|error| SelectionError::from_select_error(path, error))
}
