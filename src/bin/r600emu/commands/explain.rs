//! `r600emu explain`.

use r600emu::report::explain;

use crate::output;
use crate::status::Status;

#[derive(clap::Args)]
pub struct Args {
    /// A finding code, such as stack-overflow; if omitted, list all codes
    code: Option<String>,
    /// Explain every code, as Markdown
    #[arg(long, conflicts_with = "code")]
    all: bool,
}

pub fn run_command(args: &Args) -> anyhow::Result<Status> {
    let code = args.code.as_deref().map(explain::parse_code).transpose()?;
    output::write_stdout(|out| match code {
        Some(code) => explain::write_explanation(out, code),
        None if args.all => explain::write_all_explanations(out),
        None => explain::write_summaries(out),
    })?;
    Ok(Status::Success)
}
