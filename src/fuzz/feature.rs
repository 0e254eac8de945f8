//! The language features that generated programs can contain.

/// A construct that a generated program can contain. A campaign can disable each feature.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    serde::Serialize,
    strum::Display,
    strum::VariantArray,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub enum Feature {
    /// Pixel shaders
    Shaders,
    /// Vertex shaders (Mesa only)
    VertexShaders,
    /// Geometry shaders (Mesa only)
    GeometryShaders,
    /// Tessellation control and evaluation shaders (Mesa only)
    TessellationShaders,
    /// Compute kernels or compute shaders
    Kernels,
    /// If statements with divergent conditions
    Ifs,
    /// Else branches
    Elses,
    /// Switch statements, with fall-through
    Switches,
    /// Loops with divergent trip counts
    Loops,
    /// Break statements in the innermost loop
    Breaks,
    /// Continue statements in the innermost loop
    Continues,
    /// One chain of statements nested up to the maximum depth
    DeepNests,
    /// Shifts
    Shifts,
    /// Selects, and comparisons used as values
    Selects,
    /// Global loads at computed addresses
    Loads,
    /// Global stores inside control flow
    Stores,
    /// Reads from several constant buffers
    Constants,
    /// Long sequences of arithmetic on literals
    LongClauses,
    /// Multiple return statements
    Returns,
    /// Forward gotos that keep the control-flow graph reducible
    Gotos,
    /// Gotos into loops
    Irreducible,
    /// A private array that stays in memory, indexed at run time
    PrivateArrays,
    /// A vector, or a private array that LLVM may promote to a vector, indexed at run time
    Vectors,
    /// Local memory, with barriers and atomics
    LocalMemory,
    /// A barrier as a kernel's last operation
    FinalBarrier,
    /// The loops that `loop-idiom` rewrites, compiled with and without that pass
    Idioms,
    /// Division and remainder
    Division,
    /// Bit counts, rotates, byte swaps, minimum and maximum
    Intrinsics,
    /// 8-bit and 16-bit arithmetic and stores
    Narrow,
    /// 64-bit arithmetic
    Wide,
    /// Floating-point arithmetic that needs no rounding
    Floats,
    /// Constants indexed at run time: a kernel's own table, or a shader's constant buffer
    Tables,
    /// Killed pixels
    Kills,
    /// Kernel arguments of 1, 8 and 16 bits, with and without `zeroext` or `signext`
    NarrowArguments,
    /// Bit counts of 8 to 64 bits, with and without a select for a zero operand
    BitCounts,
    /// Conversions of exact floats, with fractions, to integers of 1 to 16 bits
    FloatConversions,
    /// Functions with `inout` parameters (Mesa only)
    Functions,
    /// An array of 32 to 128 elements, indexed at run time (Mesa only)
    LargeArrays,
}

impl Feature {
    /// Returns whether the feature is special. A failure can be attributed to a special feature,
    /// because ordinary code can replace it.
    pub fn is_special(self) -> bool {
        self >= Self::LongClauses
    }
}

/// A set of features.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Features(u64);

impl Features {
    /// Returns the set of all features except those in `disabled`.
    pub fn from_disabled(disabled: &[Feature]) -> Self {
        Self(!disabled.iter().copied().collect::<Self>().0)
    }

    /// Returns a copy of the set without `feature`.
    pub fn with_disabled(self, feature: Feature) -> Self {
        Self(self.0 & !(1 << feature as u32))
    }

    /// Returns whether the set contains `feature`.
    pub fn is_enabled(self, feature: Feature) -> bool {
        self.0 >> feature as u32 & 1 != 0
    }
}

impl FromIterator<Feature> for Features {
    fn from_iter<I: IntoIterator<Item = Feature>>(features: I) -> Self {
        Self(features.into_iter().fold(0, |bits, feature| bits | 1 << feature as u32))
    }
}
