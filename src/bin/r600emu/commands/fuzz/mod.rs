//! `r600emu fuzz`.

mod progress;
mod summaries;

use std::path::PathBuf;
use std::time::Duration;

use anyhow::ensure;
use progress::ProgressMonitor;
use r600emu::chip::Chip;
use r600emu::files::OutputGuard;
use r600emu::fuzz::{
    Campaign, Compiler, Feature, Features, GeneratorConfig, Language, MesaCompiler,
};
use r600emu::report::fuzz::FuzzReport;
use r600emu::shard::Shard;
use r600emu::toolchain::Toolchain;
use r600emu::virtual_gpu::Environment;
use summaries::{merge_summaries, save_summary};

use crate::options::expectations::ExpectationOptions;
use crate::options::mesa::MesaOptions;
use crate::options::optimizer::OptimizerOptions;
use crate::options::parse_seconds;
use crate::options::toolchain::ToolchainOptions;
use crate::status::Status;
use crate::{limits, output, signals};

const DEFAULT_CASE_COUNT: u64 = 2000;
/// A generated module compiles in well under a second, so the timeout is shorter than the default.
const LLVM_TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum, strum::Display)]
#[strum(serialize_all = "lowercase")]
enum CompilerName {
    /// LLVM's R600 back end, with LLVM IR
    Llvm,
    /// Mesa's r600 driver, with GLSL
    Mesa,
}

#[derive(clap::Args)]
pub struct Args {
    /// The compiler to test
    #[arg(long, ignore_case = true, default_value_t = CompilerName::Llvm)]
    compiler: CompilerName,
    /// The random seed; the same seed and options generate the same cases
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// The number of cases over all shards [default: 2000, or no limit with --time]
    #[arg(long, value_name = "N")]
    count: Option<u64>,
    /// Stop the search after this duration; reduction follows
    #[arg(long, value_name = "SECONDS", value_parser = parse_seconds)]
    time: Option<Duration>,
    /// Run only shard I of N, counting from either 0 or 1
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// The output directory for reproducers and reports
    #[arg(long = "out", value_name = "DIR", default_value = "fuzz-out")]
    output_directory: PathBuf,
    /// The chips to compile for [default: all that the compiler supports]
    #[arg(long = "chip", value_name = "NAME", value_delimiter = ',')]
    chips: Vec<&'static Chip>,
    /// Features to exclude from the programs, to avoid a known compiler bug
    #[arg(long, value_name = "FEATURE", value_delimiter = ',', ignore_case = true)]
    without: Vec<Feature>,
    /// The maximum nesting depth of ifs, switches and loops
    #[arg(long, value_name = "N", default_value_t = GeneratorConfig::default().max_depth)]
    #[arg(value_parser = clap::value_parser!(u32).range(..=200))]
    max_depth: u32,
    /// Keep the smallest case of each bucket without reducing it
    #[arg(long)]
    no_reduce: bool,
    /// Generate every case from its index alone, instead of also varying those with rare coverage
    #[arg(long)]
    no_guidance: bool,
    /// Run nothing, and print one summary of the shards in these output directories or JSON files
    #[arg(long, value_name = "PATH", num_args = 1.., conflicts_with_all = ["print", "shard", "count", "time"])]
    merge: Vec<PathBuf>,
    /// Print the case with this index as input for `diff`, without running it
    #[arg(long, value_name = "INDEX", conflicts_with = "json")]
    print: Option<u64>,
    /// The number of batches to run in parallel [default: one for each core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(..=1024))]
    threads: Option<u16>,
    /// Print one JSON document
    #[arg(long)]
    pub(super) json: bool,
    #[command(flatten)]
    mesa: MesaOptions,
    #[command(flatten)]
    optimizer: OptimizerOptions,
    /// The time after which an OpenGL call that has not returned is a hang
    #[arg(long, value_name = "SECONDS", default_value_t = 10)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    mesa_timeout: u32,
    #[command(flatten)]
    toolchain: ToolchainOptions,
    #[command(flatten)]
    expectations: ExpectationOptions,
}

impl Args {
    fn to_generator(&self) -> GeneratorConfig {
        GeneratorConfig {
            seed: self.seed,
            language: if self.compiler == CompilerName::Mesa {
                Language::Glsl
            } else {
                Language::Ir
            },
            chips: self.chips.clone(),
            features: Features::from_disabled(&self.without),
            max_depth: self.max_depth,
        }
    }

    fn to_toolchain(&self) -> Toolchain {
        self.toolchain.apply_to(Toolchain { time_limit: LLVM_TIMEOUT, ..Toolchain::default() })
    }

    fn to_campaign(&self) -> anyhow::Result<Campaign> {
        let default_count = if self.time.is_some() { u64::MAX } else { DEFAULT_CASE_COUNT };
        let compiler = match self.compiler {
            CompilerName::Llvm => {
                ensure!(!self.mesa.is_specified(), "--mesa requires --compiler mesa");
                Compiler::Llvm(self.to_toolchain())
            }
            CompilerName::Mesa => Compiler::Mesa(MesaCompiler {
                environment: Environment::new(self.mesa.find_mesa()?, &[])?.into(),
                timeout: Duration::from_secs(self.mesa_timeout.into()),
            }),
        };
        Ok(Campaign {
            generator: self.to_generator(),
            case_count: self.count.unwrap_or(default_count),
            shard: self.shard,
            compiler,
            finalizer: self.optimizer.to_finalize_options(),
            is_guided: !self.no_guidance,
            output_directory: self.output_directory.clone(),
        })
    }
}

pub fn run_command(args: &Args) -> anyhow::Result<Status> {
    if let Some(index) = args.print {
        let source = args.to_generator().format_case_source(index, &args.to_toolchain())?;
        output::write_stdout(|out| out.write_all(source.as_bytes()))?;
        return Ok(Status::Success);
    }
    let mut guard = OutputGuard::default();
    guard.add_inputs(args.merge.iter().chain(&args.to_toolchain().llc));
    let expected = args.expectations.load_expected(&mut guard)?;
    let mut report =
        if args.merge.is_empty() { run_campaign(args)? } else { merge_summaries(&args.merge)? };
    let results = report.assess_buckets(args.expectations.expect.as_ref().map(|_| &expected));
    output::print_report(&report, args.json)?;
    ensure!(
        report.has_tested_cases(),
        "no case was tested; --count, --shard, --time or Ctrl-C ended the search before the first"
    );
    args.expectations.write_results(std::slice::from_ref(&results))?;
    Ok(Status::from_failure(results.iter_unexpected_cases().next().is_some()))
}

fn run_campaign(args: &Args) -> anyhow::Result<FuzzReport> {
    let campaign = args.to_campaign()?;
    let pool = limits::build_thread_pool(args.threads.map_or(0, usize::from))?;
    let monitor = ProgressMonitor::new(campaign.count_shard_cases(), args.time, !args.no_reduce)?;
    let summary = pool.install(|| campaign.run_cases(&monitor));
    monitor.clear_bar();
    let report = FuzzReport::new(summary?, &campaign, signals::get_interrupt_count() > 0);
    if let Some(shard) = args.shard.filter(|_| report.has_tested_cases()) {
        save_summary(
            &report,
            &args.output_directory,
            &format!("{}-seed{}-shard{}", args.compiler, args.seed, shard.index),
        )?;
    }
    Ok(report)
}
