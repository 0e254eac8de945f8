//! The options of the engine that apply to every kind of launch.

use r600emu::exec::{self, Engine, SanitizerMode, SimdLevel};
use r600emu::launch_spec::RunSpec;
use r600emu::stack::Rule;

use super::timing::TimingOptions;

#[derive(Clone, Debug, clap::Args)]
pub struct EngineOptions {
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    #[arg(help = format!(
        "The maximum number of CF instructions that a wavefront may execute [default: {}]",
        exec::Options::default().max_steps
    ))]
    max_steps: Option<u64>,
    /// The host's SIMD instruction set [default: the widest available]
    #[arg(long, value_name = "LEVEL", ignore_case = true)]
    simd: Option<SimdLevel>,
    /// Whether to interpret the program or compile it to host code; the results are the same
    /// [default: auto]
    #[arg(long, ignore_case = true)]
    engine: Option<Engine>,
    /// Follow the manuals, not the compilers: a PUSH with no active lane never pushes
    #[arg(long)]
    manual_push: bool,
    #[arg(long, overrides_with = "no_sanitize", help = format!(
        "Detect data races and uninitialised values [default: in diff, and in run up to {} work-items]",
        SanitizerMode::MAX_SMALL_ITEM_COUNT
    ))]
    sanitize: bool,
    /// Do not detect them, so that the run can use the JIT and several threads
    #[arg(long, overrides_with = "sanitize")]
    no_sanitize: bool,
}

impl EngineOptions {
    /// Combines these options with `timing`, in a description without inputs. If `rule` is present, the
    /// stack is validated only against it.
    pub fn to_run_spec(&self, timing: &TimingOptions, rule: Option<Rule>) -> RunSpec {
        RunSpec {
            exec: exec::Options {
                rule,
                simd: self.simd,
                engine: self.engine.unwrap_or_default(),
                manual_push: self.manual_push,
                ..exec::Options::default()
            },
            max_steps: self.max_steps,
            sanitizers: match self.engine {
                _ if self.sanitize => Some(SanitizerMode::Always),
                // The sanitizers need the interpreter.
                Some(Engine::Compile) => Some(SanitizerMode::Off),
                _ => self.no_sanitize.then_some(SanitizerMode::Off),
            },
            counts_cycles: !timing.no_timing,
            timing_config: timing.timing_config.clone(),
            ..RunSpec::default()
        }
    }
}
