//! The errors of parsing, reading and allocating data.

#![allow(missing_docs, reason = "the message of each variant documents it and its fields")]

use std::path::PathBuf;
use std::{fmt, io};

use strum::VariantNames;

use super::MAX_BUFFER_BYTES;
use crate::files::{FileError, Utf16Error};
use crate::graphics::{MAX_PIXELS, TextureKind};
use crate::program::Scalar;

/// An error in parsing or loading data.
#[derive(Debug, thiserror::Error)]
pub enum DataError {
    #[error(transparent)]
    Spec(#[from] SpecError),
    #[error(transparent)]
    Allocation(#[from] AllocationError),
    #[error(transparent)]
    File(#[from] FileError),
    #[error("{}: {problem}", path.display())]
    Content { path: PathBuf, problem: ContentError },
}

/// An error in the specification of data or of a kernel argument.
#[derive(Debug, thiserror::Error)]
pub enum SpecError {
    #[error(
        "`{spec}` is not data; write u32:1,2,3, u32:@FILE, u32:zeros:N, u32:iota:N or u32:random:N"
    )]
    InvalidData { spec: String },
    #[error(
        "`{spec}` is not an argument; write u32:200, f32x4:1,2,3,4, in:DATA, inout:DATA, \
         out:TYPE:N or local:BYTES"
    )]
    InvalidArgument { spec: String },
    #[error("an output buffer needs a type and an element count, as in out:u32:4096")]
    InvalidOutput,
    #[error("`{name}` is not a type; the types are {}", Scalar::VARIANTS.join(", "))]
    UnknownType { name: String },
    #[error("`{name}` is not a vector type; the widths are 2, 3, 4, 8 and 16")]
    InvalidVectorWidth { name: String },
    #[error("`{text}` is not a count of 1 or more")]
    InvalidCount { text: String },
    #[error("for a buffer, write in:{scalar}:{values}")]
    MissingAccessMode { scalar: Scalar, values: String },
    #[error(
        "{type_name} requires {expected_count} values, not {actual_count}; for a buffer, write \
         in:{scalar}:{values}"
    )]
    WrongValueCount {
        type_name: String,
        expected_count: usize,
        actual_count: usize,
        scalar: Scalar,
        values: String,
    },
    #[error("there are no values")]
    NoValues,
    #[error(transparent)]
    Row(#[from] RowError),
    #[error(transparent)]
    Allocation(#[from] AllocationError),
}

/// An error in allocating a buffer.
#[derive(Debug, thiserror::Error)]
pub enum AllocationError {
    #[error(
        "{count} elements of {scalar} are over the limit of {} MiB for a buffer",
        MAX_BUFFER_BYTES >> 20
    )]
    TooLarge { scalar: Scalar, count: u64 },
    #[error("there is not enough memory for a buffer of {} MiB", byte_count >> 20)]
    OutOfMemory { byte_count: usize },
}

/// An error in parsing a number, or in converting it to an element type.
#[derive(Debug, PartialEq, thiserror::Error)]
pub enum ElementError {
    #[error("`{text}` is not a number")]
    NotANumber { text: Excerpt },
    #[error("{text} does not fit {scalar}")]
    LiteralOverflow { text: Excerpt, scalar: Scalar },
    #[error("{value} does not fit {scalar}, which holds {min} to {max}")]
    IntegerOverflow { value: i128, scalar: Scalar, min: i64, max: u64 },
    #[error("{value:?} does not fit {scalar}")]
    FloatOverflow { value: f64, scalar: Scalar },
    #[error("{value:?} is not an exact integer, as {scalar} requires")]
    NotAnInteger { value: f64, scalar: Scalar },
}

/// An error in one row of values.
#[derive(Debug, thiserror::Error)]
pub enum RowError {
    #[error(
        "a {mark} may be part of a number here; write decimals with a point, and no separator \
         between thousands"
    )]
    AmbiguousMark { mark: &'static str },
    #[error(
        "`{word}` has a leading zero, so it may be hexadecimal, octal or part of a longer number; \
         write hexadecimal with 0x, and decimal with no padding or thousands mark"
    )]
    LeadingZero { word: Excerpt },
    #[error("value {column} is missing")]
    MissingValue { column: usize },
    #[error(transparent)]
    Element(#[from] ElementError),
    #[error(transparent)]
    Allocation(#[from] AllocationError),
}

/// An error in a text table. Line numbers are 1-based.
#[derive(Debug, thiserror::Error)]
pub enum TableError {
    #[error("the file is UTF-16 or binary; save text as UTF-8, or name raw data .bin")]
    NotText,
    #[error("line {line}: {error}")]
    Row { line: usize, error: RowError },
    #[error("line {line}: a cell is empty, where another row has {expected_count} values")]
    EmptyCell { line: usize, expected_count: usize },
    #[error("line {line}: `{text}` may be a heading or data; start a heading with #, or {advice}")]
    AmbiguousHeading { line: usize, text: Excerpt, advice: &'static str },
    #[error("line {line}: column 1 has no name, so it may be a row index; remove or name it")]
    UnnamedColumn { line: usize },
    #[error(
        "line {line}: `{text}` is ambiguous: it may be several values, or one with {mark}; \
         separate values with `;`, and write decimals with a point and no thousands mark"
    )]
    AmbiguousNumber { line: usize, text: Excerpt, mark: &'static str },
}

/// An error in a `.npy` file.
#[derive(Debug, thiserror::Error)]
pub enum NpyError {
    #[error("the file does not start with the .npy magic number")]
    MissingMagic,
    #[error("invalid .npy header: {0}")]
    Header(io::Error),
    #[error("the array's type, {descr}, is not a plain number")]
    UnsupportedType { descr: String },
    #[error("the array is in Fortran order; save np.ascontiguousarray of it")]
    FortranOrder,
    #[error("cannot read its {count} elements: {error}")]
    Read { count: u64, error: io::Error },
    #[error("element {index}: {error}")]
    Element { index: usize, error: ElementError },
    #[error(transparent)]
    Allocation(#[from] AllocationError),
}

/// An error in a texture file.
#[derive(Debug, thiserror::Error)]
pub enum TextureError {
    #[error("a texture must be a PNG or .npy file, or one KTX2 file without a kind before it")]
    UnknownFormat,
    #[error("the PNG file is damaged: {0}")]
    Png(png::DecodingError),
    #[error(transparent)]
    Npy(#[from] NpyError),
    #[error("the image is {width}x{height}; a texture has 1 to {MAX_PIXELS} texels")]
    InvalidSize { width: u64, height: u64 },
    #[error("the array's shape is {shape:?}, not height, width and at most 4 channels")]
    InvalidShape { shape: Vec<u64> },
    #[error("a file name is empty")]
    EmptyPath,
    #[error("the layers of level 0 have more than {MAX_PIXELS} texels in total")]
    TooManyTexels,
    #[error("the texture has more levels than the {max_count} that its size allows")]
    TooManyLevels { max_count: u32 },
    #[error("a {kind} texture has one layer, not {layer_count}; use the kind {kind}-array")]
    UnexpectedLayers { kind: TextureKind, layer_count: u32 },
    #[error("a cube map has 6 square faces for each cube, not {face_count} of {width}x{height}")]
    InvalidCube { width: u32, height: u32, face_count: u32 },
    #[error(
        "the image is {}x{}, but level {level} requires {}x{}",
        size[0], size[1], expected[0], expected[1]
    )]
    ImageSize { size: [u32; 2], level: u32, expected: [u32; 2] },
    #[error("the list ends within level {level}, which requires {image_count} images")]
    IncompleteLevel { level: u32, image_count: u32 },
    #[error("the texture mixes images of integers and of floats")]
    MixedTexelTypes,
    #[error("the KTX2 file is damaged: {0}")]
    Ktx2(ktx2::ParseError),
    #[error("the KTX2 file is damaged: level {level} does not have {expected} bytes")]
    LevelSize { level: u32, expected: usize },
    #[error("the KTX2 file is damaged: {0}")]
    Decompression(io::Error),
    #[error("the KTX2 file has the unsupported {feature}")]
    UnsupportedKtx2 { feature: String },
}

impl From<ktx2::ParseError> for TextureError {
    fn from(error: ktx2::ParseError) -> Self {
        Self::Ktx2(error)
    }
}

/// An error in the content of a data file.
#[derive(Debug, thiserror::Error)]
pub enum ContentError {
    #[error("the file contains no values")]
    NoValues,
    #[error(
        "the file looks like text; name the file .txt or .csv to parse it, or .bin for its bytes"
    )]
    UnexpectedText,
    #[error(
        "its {byte_count} bytes are not a whole number of {scalar}; text needs a name that ends in \
         .txt or .csv"
    )]
    PartialElement { byte_count: u64, scalar: Scalar },
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error(transparent)]
    Utf16(#[from] Utf16Error),
    #[error(transparent)]
    Allocation(#[from] AllocationError),
    #[error(transparent)]
    Table(#[from] TableError),
    #[error(transparent)]
    Npy(#[from] NpyError),
    #[error(transparent)]
    Texture(#[from] TextureError),
}

/// Input text that is truncated and escaped for an error message.
#[derive(Debug, PartialEq, Eq)]
pub struct Excerpt(String);

impl Excerpt {
    const MAX_CHARS: usize = 40;

    pub(super) fn new(text: &str) -> Self {
        let mut chars = text.chars();
        let prefix: String = chars.by_ref().take(Self::MAX_CHARS).collect();
        let ellipsis = if chars.next().is_some() { "..." } else { "" };
        Self(format!("{}{ellipsis}", prefix.escape_debug()))
    }
}

impl fmt::Display for Excerpt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
