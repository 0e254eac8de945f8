//! `r600emu asm`.

use std::path::PathBuf;

use r600emu::convert::{self, UnselectedPrograms};
use r600emu::load;

use crate::options::program::ProgramOptions;
use crate::status::Status;

#[derive(clap::Args)]
pub struct Args {
    /// Assembly, or any other file of programs to convert; - is standard input
    #[arg(value_name = "SRC")]
    path: PathBuf,
    /// The output file: raw words (.bin), or an llc object (.o), which keeps the chip and stack size
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// The .gsh file that supplies the headers of a .gsh output; SRC must contain all of its
    /// programs, in order
    #[arg(long, value_name = "GSH")]
    headers: Option<PathBuf>,
    #[command(flatten)]
    program: ProgramOptions,
}

pub fn run_command(args: &Args) -> anyhow::Result<Status> {
    let (mut container, _) =
        args.program.load_for_output(&args.path, &args.output, UnselectedPrograms::Remove)?;
    if let Some(header_path) = &args.headers {
        convert::attach_gsh_headers(&mut container, header_path, &args.output)?;
    }
    convert::assign_required_stack_sizes(&mut container, &args.output);
    load::save(&container, &args.output)?;
    Ok(Status::Success)
}
