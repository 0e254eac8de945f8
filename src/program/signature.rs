//! The parameters of a kernel, as its source declares them.

/// The type of one element of a buffer or argument.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Hash,
    serde::Serialize,
    strum::Display,
    strum::EnumString,
    strum::VariantNames,
)]
#[serde(rename_all = "lowercase")]
#[strum(ascii_case_insensitive, serialize_all = "lowercase")]
#[allow(missing_docs, reason = "named as in Rust")]
pub enum Scalar {
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    I64,
    U64,
    F16,
    F32,
    F64,
}

impl Scalar {
    /// Returns the scalar type whose OpenCL C name is `name`.
    pub(crate) fn from_opencl_name(name: &str) -> Option<Self> {
        Some(match name {
            "char" => Self::I8,
            "uchar" => Self::U8,
            "short" => Self::I16,
            "ushort" => Self::U16,
            "int" => Self::I32,
            "uint" => Self::U32,
            "long" => Self::I64,
            "ulong" => Self::U64,
            "half" => Self::F16,
            "float" => Self::F32,
            "double" => Self::F64,
            _ => return None,
        })
    }

    /// Returns the size in bytes.
    pub fn size(self) -> usize {
        match self {
            Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 | Self::F16 => 2,
            Self::I32 | Self::U32 | Self::F32 => 4,
            Self::I64 | Self::U64 | Self::F64 => 8,
        }
    }

    /// Returns whether this is a floating-point type.
    pub fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::F32 | Self::F64)
    }
}

/// The explicit parameters of a kernel.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Signature {
    /// The parameters, in declaration order.
    pub parameters: Vec<Parameter>,
}

/// One parameter of a kernel.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Parameter {
    /// The parameter's name and type as written in the source, for use in messages.
    pub declaration: String,
    /// The way in which the argument is passed.
    pub kind: ParameterKind,
    /// The element type of the value or of the memory that it points to, if known.
    pub element: Option<Scalar>,
}

/// The way in which an argument is passed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ParameterKind {
    /// A value that is passed directly.
    Value {
        /// The size in bytes. A 3-component vector has the size of a 4-component vector.
        size: usize,
        /// The alignment in bytes.
        align: usize,
    },
    /// A pointer to global or constant memory.
    Buffer {
        /// Whether the kernel may write through the pointer.
        writable: bool,
    },
    /// A pointer to local memory.
    Local,
}
