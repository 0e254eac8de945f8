//! Textual specifications of data and of kernel arguments.

use std::path::{Path, PathBuf};
use std::str::FromStr;

use super::allocation::{allocate_buffer, check_buffer_size};
use super::{
    AllocationError, DataError, Element, RandomStreamId, SpecError, random, read_buffer, text,
};
use crate::launch::{Access, Arg, Buffer};
use crate::program::Scalar;

/// A specification of typed values: `TYPE:1,2,3`, `TYPE:@FILE`, `TYPE:zeros:N`, `TYPE:iota:N` or
/// `TYPE:random:N`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DataSpec {
    /// The element type.
    pub element: Scalar,
    content: Content,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Content {
    Literal(Vec<u8>),
    File(PathBuf),
    Zeros(u64),
    Iota(u64),
    Random(u64),
}

impl FromStr for DataSpec {
    type Err = DataError;

    fn from_str(spec: &str) -> Result<Self, DataError> {
        let (type_name, values) =
            spec.split_once(':').ok_or_else(|| SpecError::InvalidData { spec: spec.into() })?;
        let element = parse_scalar(type_name)?;
        if let Some(path) = values.strip_prefix('@') {
            return Ok(Self { element, content: Content::File(path.into()) });
        }
        let (generator, count) = values.split_once(':').unwrap_or((values, ""));
        let content = match generator.to_ascii_lowercase().as_str() {
            "zeros" => Content::Zeros(parse_count(element, count)?),
            "iota" => Content::Iota(parse_count(element, count)?),
            "random" => Content::Random(parse_count(element, count)?),
            _ => Content::Literal(parse_values(element, values)?),
        };
        Ok(Self { element, content })
    }
}

impl DataSpec {
    /// Returns the values as a buffer. Only random values depend on `seed` and `stream_id`.
    pub fn load_buffer(&self, seed: u64, stream_id: RandomStreamId) -> Result<Buffer, DataError> {
        let scalar = self.element;
        Ok(match self.content {
            Content::Literal(ref bytes) => Buffer::from_bytes(scalar, bytes),
            Content::File(ref path) => read_buffer(path, scalar)?,
            Content::Zeros(count) => allocate_buffer(scalar, count)?,
            Content::Iota(count) => {
                generate_buffer(scalar, count, |index| match scalar.is_float() {
                    true => Element::from_f64_rounded(scalar, index as f64),
                    false => Element::new(scalar, index),
                })?
            }
            Content::Random(count) => {
                let mut rng = stream_id.create_rng(seed);
                generate_buffer(scalar, count, |_| random::generate_element(scalar, &mut rng))?
            }
        })
    }

    /// Returns the path of the file that the values are read from, if any.
    pub fn get_path(&self) -> Option<&Path> {
        match &self.content {
            Content::File(path) => Some(path),
            _ => None,
        }
    }

    /// Returns the size of the values in bytes, or `None` if they are in a file.
    pub fn get_byte_count(&self) -> Option<u64> {
        match self.content {
            Content::Literal(ref bytes) => Some(bytes.len() as u64),
            Content::File(_) => None,
            Content::Zeros(count) | Content::Iota(count) | Content::Random(count) => {
                Some(count * self.element.size() as u64)
            }
        }
    }
}

/// A kernel argument: `u32:200`, `f32x4:1,2,3,4`, `in:DATA`, `inout:DATA`, `out:TYPE:N` or
/// `local:BYTES`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ArgSpec {
    /// A value or a local memory size.
    Immediate(Arg),
    /// A buffer whose data has not been loaded yet.
    Buffer(Access, DataSpec),
}

impl FromStr for ArgSpec {
    type Err = DataError;

    fn from_str(spec: &str) -> Result<Self, DataError> {
        let (kind, value) =
            spec.split_once(':').ok_or_else(|| SpecError::InvalidArgument { spec: spec.into() })?;
        Ok(match kind.trim().to_ascii_lowercase().as_str() {
            "in" => Self::Buffer(Access::In, value.parse()?),
            "inout" => Self::Buffer(Access::InOut, value.parse()?),
            "out" => {
                let (type_name, count) = value.split_once(':').ok_or(SpecError::InvalidOutput)?;
                let element = parse_scalar(type_name)?;
                let content = Content::Zeros(parse_count(element, count)?);
                Self::Buffer(Access::Out, DataSpec { element, content })
            }
            "local" => Self::Immediate(Arg::Local(parse_count(Scalar::U8, value)? as u32)),
            type_name => Self::Immediate(parse_value_argument(type_name, value)?),
        })
    }
}

impl ArgSpec {
    /// Returns the argument with index `arg_index`. Only random data depends on `seed` and
    /// `arg_index`.
    pub fn load_argument(&self, seed: u64, arg_index: u32) -> Result<Arg, DataError> {
        match self {
            Self::Immediate(arg) => Ok(arg.clone()),
            Self::Buffer(access, data) => {
                Ok(Arg::Buffer(*access, data.load_buffer(seed, RandomStreamId::Arg(arg_index))?))
            }
        }
    }
}

/// Parses a scalar or vector argument that is passed by value, such as `f32x2` with `1,2`.
fn parse_value_argument(type_name: &str, values: &str) -> Result<Arg, SpecError> {
    let (scalar_name, width) = type_name.split_once('x').unwrap_or((type_name, "1"));
    let scalar = parse_scalar(scalar_name)?;
    let Ok(width @ (1..=4 | 8 | 16)) = width.parse::<usize>() else {
        return Err(SpecError::InvalidVectorWidth { name: type_name.into() });
    };
    if values.starts_with('@') || values.contains(':') {
        return Err(SpecError::MissingAccessMode { scalar, values: values.into() });
    }
    let mut bytes = parse_values(scalar, values)?;
    let actual_count = bytes.len() / scalar.size();
    if actual_count != width {
        return Err(SpecError::WrongValueCount {
            type_name: type_name.into(),
            expected_count: width,
            actual_count,
            scalar,
            values: values.into(),
        });
    }
    bytes.resize(bytes.len().next_power_of_two(), 0);
    Ok(Arg::Value { align: bytes.len(), bytes })
}

/// Parses the non-empty list `values`, and returns the little-endian bytes of its elements.
fn parse_values(scalar: Scalar, values: &str) -> Result<Vec<u8>, SpecError> {
    let mut bytes = Vec::new();
    text::parse_row(scalar, values, &mut bytes)?;
    if bytes.is_empty() { Err(SpecError::NoValues) } else { Ok(bytes) }
}

fn parse_scalar(name: &str) -> Result<Scalar, SpecError> {
    name.trim().parse().map_err(|_| SpecError::UnknownType { name: name.into() })
}

/// Parses a positive number of elements of type `scalar` that fits in a buffer.
fn parse_count(scalar: Scalar, text: &str) -> Result<u64, SpecError> {
    let Ok(count @ 1..) = Element::from_text(Scalar::U64, text.trim()).map(Element::to_bits) else {
        return Err(SpecError::InvalidCount { text: text.into() });
    };
    check_buffer_size(scalar, count)?;
    Ok(count)
}

/// Returns a buffer of `count` elements, each computed from its index by `get_element`.
fn generate_buffer(
    scalar: Scalar,
    count: u64,
    mut get_element: impl FnMut(u64) -> Element,
) -> Result<Buffer, AllocationError> {
    let mut buffer = allocate_buffer(scalar, count)?;
    for (index, bytes) in (0..).zip(buffer.bytes_mut().chunks_exact_mut(scalar.size())) {
        get_element(index).write_le_bytes(bytes);
    }
    Ok(buffer)
}
