//! The options for the inputs of a run and for the engine.

use std::path::PathBuf;

use r600emu::data::{ArgSpec, DataSpec};
use r600emu::exec::{self, WavefrontOrder};
use r600emu::launch_spec::{Dimensions, Indexed, LaunchSpec, RunSpec, Verbatim, Word};
use r600emu::stack::Rule;

use super::engine::EngineOptions;
use super::graphics::GraphicsOptions;
use super::timing::TimingOptions;
use crate::limits::cap_thread_count;

const MAX_THREAD_COUNT: i64 = 256;

const DATA_HELP: &str = "DATA is TYPE:1,2,3, TYPE:@FILE, TYPE:zeros:N, TYPE:iota:N or \
                         TYPE:random:N. TYPE is i8 to u64, f16, f32 or f64. FILE is .npy, text \
                         (.txt, .csv) or else raw little-endian";

#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "Launch")]
struct InputOptions {
    /// The number of work-items in each dimension [default: one wavefront]
    #[arg(long, value_name = "X[,Y,Z]")]
    global: Option<Dimensions>,
    /// The size of a work-group [default: the largest up to 256 that divides --global]
    #[arg(long, value_name = "X[,Y,Z]")]
    local: Option<Dimensions>,
    /// The id of the first work-item
    #[arg(long, value_name = "X[,Y,Z]", requires = "global")]
    global_offset: Option<Dimensions>,
    /// The number of vertices or pixels that a shader processes
    #[arg(long, value_name = "N", conflicts_with_all = ["global", "local"])]
    lanes: Option<Word>,
    /// The next argument: u32:200, f32x4:1,2,3,4, in:DATA, inout:DATA, out:TYPE:N or local:BYTES
    #[arg(long = "arg", value_name = "ARG")]
    args: Vec<Verbatim<ArgSpec>>,
    #[arg(long = "gpr", value_name = "N=DATA")]
    #[arg(help = format!(
        "The initial value of GPR N: four values for each lane, or four for all lanes. {DATA_HELP}"
    ))]
    gprs: Vec<Indexed<Verbatim<DataSpec>, 128>>,
    /// The value of flat pixel parameter N, in the same layout as --gpr
    #[arg(long = "param", value_name = "N=DATA")]
    params: Vec<Indexed<Verbatim<DataSpec>, 32>>,
    /// The contents of constant buffer N
    #[arg(long = "const", value_name = "N=DATA")]
    constants: Vec<Indexed<Verbatim<DataSpec>, 17>>,
    /// The constant registers of R600 and R700, starting at C0
    #[arg(long, value_name = "DATA")]
    cfile: Option<Verbatim<DataSpec>>,
    /// Loop constant N: count in bits 11:0, start in 23:12, step in 31:24
    #[arg(long = "loop-const", value_name = "N=WORD")]
    loop_constants: Vec<Indexed<Word, 32>>,
    /// The 32 boolean constants, with constant 0 in bit 0
    #[arg(long, value_name = "WORD")]
    bool_const: Option<Word>,
    /// The fetch shader that CALL_FS calls
    #[arg(long, value_name = "PROG")]
    fetch_shader: Option<PathBuf>,
    #[command(flatten)]
    graphics: GraphicsOptions,
}

impl InputOptions {
    fn into_spec(self) -> LaunchSpec {
        LaunchSpec {
            global: self.global,
            local: self.local,
            global_offset: self.global_offset,
            lane_count: self.lanes,
            args: self.args,
            gprs: self.gprs,
            params: self.params,
            constants: self.constants,
            cfile: self.cfile,
            loop_constants: self.loop_constants,
            bool_constants: self.bool_const,
            fetch_shader: self.fetch_shader,
            graphics: self.graphics.into_spec(),
        }
    }
}

#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "Launch")]
pub struct LaunchOptions {
    #[command(flatten)]
    inputs: InputOptions,
    /// Write the buffer of argument N, counted from 0, to a file
    #[arg(long = "save", value_name = "N=FILE")]
    saved_buffers: Vec<Indexed<PathBuf, { u32::MAX }>>,
    /// The seed for random data [default: 0]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// The number of host threads [default: one for each core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(..=MAX_THREAD_COUNT))]
    threads: Option<u16>,
    #[command(flatten)]
    engine: EngineOptions,
    /// The scheduling order of the wavefronts of a work-group; it affects only programs with a data
    /// race [default: forward]
    #[arg(long, value_name = "ORDER", ignore_case = true)]
    wavefront_order: Option<WavefrontOrder>,
}

impl LaunchOptions {
    /// Combines these options with `timing`. If `rule` is present, the stack is validated only
    /// against it.
    pub fn to_run_spec(&self, timing: &TimingOptions, rule: Option<Rule>) -> RunSpec {
        let spec = self.engine.to_run_spec(timing, rule);
        RunSpec {
            launch: self.inputs.clone().into_spec(),
            seed: self.seed,
            exec: exec::Options {
                threads: cap_thread_count(self.threads.map_or(spec.exec.threads, usize::from)),
                wavefront_order: self.wavefront_order.unwrap_or_default(),
                ..spec.exec
            },
            saved_buffers: self.saved_buffers.clone(),
            ..spec
        }
    }
}
