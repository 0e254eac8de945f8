//! The settings of a run that are not inputs of the program.

use crate::stack::Rule;

/// The default content of registers, local memory and scratch memory that have not been written.
pub const POISON: u32 = 0xdead_beef;

/// A set of the host's vector instructions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub enum SimdLevel {
    /// The instructions that every processor of the target has: SSE2 or NEON.
    Baseline,
    /// AVX2.
    Avx2,
    /// AVX-512. Before Ice Lake and Zen 4, only compiled code uses it.
    Avx512,
}

/// Selects between the interpreter and the JIT. No result depends on the choice.
///
/// The JIT requires x86-64 with AVX2, and is never used with an observer or the sanitizers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub enum Engine {
    /// Compile when the estimated remaining work exceeds the cost of compiling.
    #[default]
    Auto,
    /// Never compile.
    Interpret,
    /// Compile before the first wavefront.
    Compile,
}

/// The order in which the wavefronts of a work-group run. It affects only programs with a race.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub enum WavefrontOrder {
    /// From the first to the last, between each pair of barriers.
    #[default]
    Forward,
    /// From the last to the first.
    Reverse,
}

/// The launches that the `data-race` and `uninitialized` sanitizers check. Such a launch is interpreted
/// on one thread, and its results do not change.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum SanitizerMode {
    /// No launch.
    #[default]
    Off,
    /// Those with at most [`Self::MAX_SMALL_ITEM_COUNT`] work-items, vertices or pixels.
    SmallLaunches,
    /// Every launch.
    Always,
}

impl SanitizerMode {
    /// The size of the largest launch that [`Self::SmallLaunches`] selects.
    pub const MAX_SMALL_ITEM_COUNT: usize = 4096;

    pub(super) fn applies_to(self, item_count: usize) -> bool {
        match self {
            Self::Off => false,
            Self::SmallLaunches => item_count <= Self::MAX_SMALL_ITEM_COUNT,
            Self::Always => true,
        }
    }
}

/// The settings of the engine.
#[derive(Clone, Debug)]
pub struct Options {
    /// The number of host threads, or 0 for one per core.
    pub threads: usize,
    /// The maximum number of CF instructions that one wavefront may execute.
    pub max_steps: u64,
    /// The only sizing rule to validate the stack against, or `None` for all rules.
    pub rule: Option<Rule>,
    /// The vector instructions to use, or `None` for the highest level that the host supports.
    pub simd: Option<SimdLevel>,
    /// Whether to use the JIT.
    pub engine: Engine,
    /// Whether a `PUSH` with no active lane never pushes, as the manuals specify.
    pub manual_push: bool,
    /// The content of uninitialised state. A result that changes with it depends on such state.
    pub poison: u32,
    /// The order of the wavefronts of each work-group.
    pub wavefront_order: WavefrontOrder,
    /// Whether to mix the layer, depth and level of detail of each texture fetch into its result.
    /// Textures have neither layers nor levels, so only this shows which results depend on them.
    pub hashes_texture_operands: bool,
    /// Selects the launches to check for data races and uninitialised values.
    pub sanitizers: SanitizerMode,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            threads: 0,
            max_steps: 10_000_000,
            rule: None,
            simd: None,
            engine: Engine::Auto,
            manual_push: false,
            poison: POISON,
            wavefront_order: WavefrontOrder::Forward,
            hashes_texture_operands: false,
            sanitizers: SanitizerMode::Off,
        }
    }
}
