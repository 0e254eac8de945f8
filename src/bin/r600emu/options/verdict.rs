//! The options for classifying and printing findings.

use r600emu::stack::Rule;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
enum DeniedSeverity {
    Warnings,
}

#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "Findings")]
pub struct FindingOptions {
    /// Validate the stack size against this rule only
    #[arg(long, ignore_case = true)]
    pub rule: Option<Rule>,
    /// Treat warnings as errors
    #[arg(long, value_name = "SEVERITY", ignore_case = true)]
    deny: Option<DeniedSeverity>,
}

impl FindingOptions {
    pub fn denies_warnings(&self) -> bool {
        self.deny.is_some()
    }
}

#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "Findings")]
pub struct VerdictOptions {
    #[command(flatten)]
    pub findings: FindingOptions,
    /// Print one JSON document, even if the exit status is 1
    #[arg(long)]
    pub json: bool,
}
