//! The parameters of a fuzzing campaign.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use super::case::GeneratorConfig;
use crate::shard::Shard;
use crate::toolchain::Toolchain;
use crate::virtual_gpu::Environment;

/// The configuration of a fuzzing campaign.
#[derive(Clone)]
pub struct Campaign {
    /// The configuration of the program generator. Its language must be that of `compiler`.
    pub generator: GeneratorConfig,
    /// The total number of cases in all shards.
    pub case_count: u64,
    /// The shard to run, or `None` to run all cases.
    pub shard: Option<Shard>,
    /// The compiler under test.
    pub compiler: Compiler,
    /// The options with which each compiled program is finalized again before it runs, if any.
    pub finalizer: Option<crate::finalize::Options>,
    /// Whether later cases are derived from those with rare coverage.
    pub is_guided: bool,
    /// The directory for reproducers and reports. It is created when the first failure is found.
    pub output_directory: PathBuf,
}

/// A compiler under test.
#[derive(Clone)]
pub enum Compiler {
    /// LLVM's R600 back end, which compiles LLVM IR.
    Llvm(Toolchain),
    /// Mesa's r600 driver, which compiles GLSL.
    Mesa(MesaCompiler),
}

/// A Mesa under test.
#[derive(Clone)]
pub struct MesaCompiler {
    /// Its libraries.
    pub environment: Arc<Environment>,
    /// The time after which an OpenGL call that has not returned is a hang.
    pub timeout: Duration,
}
