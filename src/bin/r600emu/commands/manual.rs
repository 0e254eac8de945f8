//! `r600emu completions` and `r600emu man`.

use clap::CommandFactory;
use clap_complete::Shell;
use clap_mangen::Man;

use crate::status::Status;
use crate::{Cli, output};

pub fn print_completions(shell: Shell) -> anyhow::Result<Status> {
    // The generator panics if a write fails, so it writes to memory.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "r600emu", &mut script);
    output::write_stdout(|out| out.write_all(&script))?;
    Ok(Status::Success)
}

/// Prints one man page that has a section for each subcommand.
pub fn print_man_page() -> anyhow::Result<Status> {
    let mut cli = Cli::command().disable_help_subcommand(true);
    cli.build();
    output::write_stdout(|out| {
        Man::new(cli.clone()).render(out)?;
        cli.get_subcommands().try_for_each(|command| {
            let mut text = Vec::new();
            let page = Man::new(command.clone());
            page.render_synopsis_section(&mut text)?;
            page.render_description_section(&mut text)?;
            page.render_options_section(&mut text)?;
            writeln!(out, ".SH \"R600EMU {}\"", command.get_name().to_uppercase())?;
            out.write_all(String::from_utf8_lossy(&text).replace("\n.SH ", "\n.SS ").as_bytes())
        })
    })?;
    Ok(Status::Success)
}
