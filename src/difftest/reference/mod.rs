//! The host reference: an interpreter for the unoptimised LLVM IR of the source.
//!
//! It shares no code with the emulator or with any LLVM back end, so its results are the same on
//! every host. It also detects undefined values and behaviour in the source: the undefined bits of
//! each value, races, divergent barriers and invalid accesses.
//!
//! `lower` translates a function to `bytecode`. `function` binds a launch to it, `scheduler` orders
//! the work-items, and `interpreter` executes each work-item using `integer`, `float` and `memory`.

mod bytecode;
mod execution;
mod fault;
mod float;
mod function;
mod integer;
mod interpreter;
mod lower;
mod memory;
mod scheduler;
mod value;

pub(super) use bytecode::{ComparisonSite, Member};
pub use execution::Execution;
pub use fault::{Cause, Fault};
pub(super) use float::{Rounding, decode_float, encode_float, flush_denormal};
pub use function::{HostFunction, HostRun, RunOptions};
pub(super) use interpreter::Observation;
pub(super) use lower::list_members;
pub(super) use scheduler::Schedule;
pub(super) use value::{Format, Orderings, extend_sign, get_mask};

use self::float::FastMath;
use crate::chip::Chip;
use crate::toolchain::{Source, ToolError, Toolchain, ir};

/// The LLVM IR of a module, in the form that the host reference parses.
pub struct Reference {
    chip: &'static Chip,
    text: String,
    /// The fast-math flags that the `llc` options enable for every operation.
    fast_math: FastMath,
}

/// An error that prevents the host reference from running the source.
#[derive(Clone, Debug, thiserror::Error)]
pub enum ReferenceError {
    /// The source uses a feature that the interpreter does not implement.
    #[error("the host reference does not support {0}")]
    Unsupported(String),
    /// The launch is invalid for the function.
    #[error("{0}")]
    Launch(String),
    /// The engine rejects the launch.
    #[error(transparent)]
    Engine(#[from] crate::exec::LaunchError),
    /// An LLVM tool is missing or failed.
    #[error(transparent)]
    Tool(#[from] ToolError),
}

impl Reference {
    /// Converts `source` to unoptimised IR for `chip`, using the clang flags of `toolchain`.
    pub fn new(
        toolchain: &Toolchain,
        source: &Source,
        chip: &'static Chip,
    ) -> Result<Self, ReferenceError> {
        let text = toolchain.emit_canonical_ir(source, chip)?;
        let enabled_options = toolchain
            .llc_args
            .iter()
            .filter_map(|flag| flag.trim_start_matches('-').strip_prefix("enable-"));
        let mut fast_math: FastMath = enabled_options.map(lower::parse_fast_math_option).collect();
        let allows_contraction =
            toolchain.llc_args.iter().any(|flag| flag.ends_with("-fp-contract=fast"));
        fast_math
            .set(FastMath::CONTRACT, allows_contraction || fast_math.contains(FastMath::CONTRACT));
        Ok(Self { fast_math, ..Self::from_printed(text, chip) })
    }

    /// Creates a reference from `text` without running any tool. `text` must be valid IR, formatted
    /// as LLVM prints it.
    pub fn from_printed(text: String, chip: &'static Chip) -> Self {
        Self { chip, text, fast_math: FastMath::empty() }
    }

    /// Lowers the kernel or shader `name` to an executable form.
    pub fn lower_function(&self, name: &str) -> Result<HostFunction, ReferenceError> {
        let bytecode = lower::lower_entry(&self.parse_module(), name, self.fast_math)?;
        Ok(HostFunction::new(bytecode, self.chip))
    }

    /// Returns the names of the functions that are neither kernels nor shaders.
    pub fn list_helper_functions(&self) -> Vec<&str> {
        let functions = self.parse_module().functions.into_iter();
        functions
            .filter(|function| function.get_stage().is_none())
            .map(|function| function.name.trim_matches('"'))
            .collect()
    }

    pub(super) fn parse_module(&self) -> ir::Module<'_> {
        ir::Module::from_text(&self.text)
    }
}
