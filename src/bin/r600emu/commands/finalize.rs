//! `r600emu finalize`.

use std::path::PathBuf;

use anyhow::Context;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use r600emu::convert::UnselectedPrograms;
use r600emu::layout::{ClauseOrder, Pass, PassSet, Policy};
use r600emu::report::finalize::{FinalizeReport, finalize_programs};
use r600emu::stack::Rule;
use r600emu::{finalize, load};

use crate::options::program::{PROG_HELP, ProgramOptions};
use crate::output;
use crate::status::Status;

#[derive(clap::Args)]
pub struct Args {
    #[arg(value_name = "PROG", help = PROG_HELP)]
    path: PathBuf,
    /// The output file: .bin for raw words, .o for an object, .gsh from a .gsh, or .s for assembly
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// The policy that selects the pushes to split and sizes the stack
    #[arg(long, ignore_case = true, default_value_t)]
    policy: Policy,
    /// Size the stack by this rule instead of the policy's rule
    #[arg(long, ignore_case = true)]
    rule: Option<Rule>,
    /// The order of the clauses [default: unchanged]
    #[arg(long, ignore_case = true)]
    order: Option<ClauseOrder>,
    /// Fold each pop into the preceding ALU clause, or emit a separate POP [default: unchanged]
    #[arg(long, value_name = "SWITCH", ignore_case = true, value_parser = make_switch_parser())]
    fold_pops: Option<bool>,
    /// Merge adjacent ALU clauses, or emit a separate clause for each branch condition [default:
    /// unchanged]
    #[arg(long, value_name = "SWITCH", ignore_case = true, value_parser = make_switch_parser())]
    merge_clauses: Option<bool>,
    /// Rewrite the control flow for the least stack and the fewest executed CF instructions
    #[arg(long)]
    optimize: bool,
    /// The passes of --optimize to switch off
    #[arg(
        long,
        value_name = "PASS",
        value_delimiter = ',',
        ignore_case = true,
        requires = "optimize"
    )]
    without: Vec<Pass>,
    /// Print one JSON document, even if the exit status is 1
    #[arg(long)]
    pub(super) json: bool,
    #[command(flatten)]
    program: ProgramOptions,
}

fn make_switch_parser() -> impl TypedValueParser<Value = bool> {
    PossibleValuesParser::new(["on", "off"]).map(|value| value.eq_ignore_ascii_case("on"))
}

pub fn run_command(args: &Args) -> anyhow::Result<Status> {
    let Args { policy, rule, order, fold_pops, merge_clauses, .. } = *args;
    let passes =
        if args.optimize { PassSet::from_excluded(&args.without) } else { PassSet::default() };
    let options = finalize::Options { policy, rule, order, fold_pops, merge_clauses, passes };
    let origin = load::origin(&args.path);
    let (mut container, selected) = args.program.load_for_output(
        &args.path,
        &args.output,
        UnselectedPrograms::KeepInContainer,
    )?;
    let entries = finalize_programs(&mut container.programs[selected.clone()], &options)
        .with_context(|| origin.clone())?;
    let programs = &container.programs[selected];
    let report =
        FinalizeReport { origin: &origin, output_path: &args.output, policy, programs, entries };
    let is_rejected = report.count_rejected() > 0;
    if !is_rejected {
        load::save(&container, &args.output)?;
    }
    output::print_report(&report, args.json)?;
    Ok(Status::from_failure(is_rejected))
}
