//! `r600emu disasm`.

use std::path::PathBuf;

use anyhow::Context;
use r600emu::{asm, load};

use crate::options::program::{PROG_HELP, ProgramOptions};
use crate::output;
use crate::status::Status;

#[derive(clap::Args)]
pub struct Args {
    #[arg(value_name = "PROG", help = PROG_HELP)]
    path: PathBuf,
    /// Print an editable listing, with labels instead of addresses and counts, and no padding
    #[arg(long)]
    labels: bool,
    #[command(flatten)]
    program: ProgramOptions,
}

pub fn run_command(args: &Args) -> anyhow::Result<Status> {
    let selector = args.program.to_selector();
    let container = selector.load_container(&args.path)?;
    output::print_notes(selector.describe_omissions(&container, &args.path));
    container.require_complete().with_context(|| load::origin(&args.path))?;
    let listings = container.programs.iter().map(|program| match args.labels {
        true => asm::disassemble_with_labels(program),
        false => Some(asm::disassemble(program)),
    });
    let listings: Vec<_> = listings.collect::<Option<_>>().context(
        "labels cannot describe a program whose clauses or branches are invalid; \
         `check` reports the location",
    )?;
    output::write_stdout(|out| {
        write!(out, "{}", asm::join_listings(&container.programs, listings))
    })?;
    Ok(Status::Success)
}
