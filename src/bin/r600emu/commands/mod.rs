//! The subcommands, one module each.

mod asm;
mod check;
mod diff;
mod disasm;
mod exec;
mod explain;
mod finalize;
mod fuzz;
mod manual;
mod prove;
mod reduce;
mod run;
mod test;
mod workarounds;

use crate::status::Status;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Execute a program or replay a capture; print the outputs, stack use, cycles and findings
    Run(Box<run::Args>),
    /// Run an OpenGL program on Mesa's r600 driver, with the emulator as its GPU
    Exec(Box<exec::Args>),
    /// Verify every path of programs without running them
    Check(Box<check::Args>),
    /// Disassemble a program losslessly
    Disasm(Box<disasm::Args>),
    /// Assemble a program
    Asm(Box<asm::Args>),
    /// Regenerate a program's control flow layout under a workaround policy, or optimise it
    Finalize(Box<finalize::Args>),
    /// Decide whether two layouts of a program behave alike on all inputs
    Prove(Box<prove::Args>),
    /// Compare the costs of the stack workarounds
    Workarounds(Box<workarounds::Args>),
    /// Compare a run with the same source on the host CPU, or with another build
    Diff(Box<diff::Args>),
    /// Shrink a source file that fails `diff`, keeping the cause
    Reduce(Box<reduce::Args>),
    /// Run piglit's OpenCL program tests and .shader_test files
    Test(Box<test::Args>),
    /// Generate programs, find miscompilations and reduce them
    Fuzz(Box<fuzz::Args>),
    /// Explain a finding code and cite its source
    Explain(Box<explain::Args>),
    /// Print a shell completion script
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
    /// Print the man page
    Man,
}

impl Command {
    /// Returns the number of times that Ctrl-C ends a phase of the command instead of the process.
    /// `fuzz` has two phases, the search and the reduction, and `exec` and `reduce` report what they have.
    pub fn get_graceful_interrupt_count(&self) -> usize {
        match self {
            Self::Fuzz(_) => 2,
            Self::Exec(_) | Self::Reduce(_) => 1,
            _ => 0,
        }
    }

    /// Returns whether `--json` is present.
    pub fn prints_json(&self) -> bool {
        match self {
            Self::Run(args) => args.verdict.json,
            Self::Check(args) => args.verdict.json,
            Self::Finalize(args) => args.json,
            Self::Prove(args) => args.json,
            Self::Workarounds(args) => args.json,
            Self::Diff(args) => args.comparison.verdict.json,
            Self::Reduce(args) => args.comparison.verdict.json,
            Self::Test(args) => args.verdict.json,
            Self::Fuzz(args) => args.json,
            Self::Exec(_)
            | Self::Disasm(_)
            | Self::Asm(_)
            | Self::Explain(_)
            | Self::Completions { .. }
            | Self::Man => false,
        }
    }

    pub fn run_command(&self) -> anyhow::Result<Status> {
        match self {
            Self::Run(args) => run::run_command(args),
            Self::Exec(args) => exec::run_command(args),
            Self::Check(args) => check::run_command(args),
            Self::Disasm(args) => disasm::run_command(args),
            Self::Asm(args) => asm::run_command(args),
            Self::Finalize(args) => finalize::run_command(args),
            Self::Prove(args) => prove::run_command(args),
            Self::Workarounds(args) => workarounds::run_command(args),
            Self::Diff(args) => diff::run_command(args),
            Self::Reduce(args) => reduce::run_command(args),
            Self::Test(args) => test::run_command(args),
            Self::Fuzz(args) => fuzz::run_command(args),
            Self::Explain(args) => explain::run_command(args),
            Self::Completions { shell } => manual::print_completions(*shell),
            Self::Man => manual::print_man_page(),
        }
    }
}
