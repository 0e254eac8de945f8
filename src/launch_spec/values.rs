//! The types of option values, with their parsers and printers.

use std::fmt::{self, Display};
use std::ops::Deref;
use std::str::FromStr;

use crate::data::Element;
use crate::program::Scalar;

/// An error from parsing an option or its value.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ParseError {
    /// The text does not have the syntax that the payload describes.
    #[error("expected {0}")]
    Syntax(&'static str),
    /// An index is not less than the number of entries, which is the payload.
    #[error("the index must be from 0 to {}", .0 - 1)]
    IndexOutOfRange(u32),
    /// A size has more than three dimensions.
    #[error("there are at most three dimensions")]
    TooManyDimensions,
    /// The option name is not recognised.
    #[error("unknown option")]
    UnknownOption,
    /// The value's own parser failed with this message.
    #[error("{0}")]
    InvalidValue(String),
}

/// Parses `text` with the [`FromStr`] implementation of `T`.
pub(crate) fn parse_value<T: FromStr<Err: Display>>(text: &str) -> Result<T, ParseError> {
    text.parse().map_err(|error: T::Err| ParseError::InvalidValue(error.to_string()))
}

/// Parses the major component of an LLVM version such as `19` or `19.1.7`.
pub fn parse_major_version(text: &str) -> Result<u32, ParseError> {
    let major = text.split('.').next().and_then(|major| major.parse().ok());
    major.ok_or(ParseError::Syntax("a version such as 19"))
}

/// A parsed value that is displayed as the text from which it was parsed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Verbatim<T> {
    text: String,
    value: T,
}

impl<T: FromStr> FromStr for Verbatim<T> {
    type Err = T::Err;

    fn from_str(text: &str) -> Result<Self, T::Err> {
        Ok(Self { text: text.into(), value: text.parse()? })
    }
}

impl<T> Display for Verbatim<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl<T> Deref for Verbatim<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

/// A value of the form `INDEX=VALUE`, where `INDEX` is less than `COUNT`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Indexed<T, const COUNT: u32> {
    /// The number before `=`.
    pub index: u32,
    /// The value after `=`.
    pub value: T,
}

impl<T: FromStr<Err: Display>, const COUNT: u32> FromStr for Indexed<T, COUNT> {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let (index, value) =
            text.split_once('=').ok_or(ParseError::Syntax("a number, `=` and a value"))?;
        let Word(index) = index.parse()?;
        if index >= COUNT {
            return Err(ParseError::IndexOutOfRange(COUNT));
        }
        Ok(Self { index, value: parse_value(value)? })
    }
}

impl<T: Display, const COUNT: u32> Display for Indexed<T, COUNT> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}={}", self.index, self.value)
    }
}

/// A value of the form `NAME=VALUE`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Named<T> {
    /// The text before `=`, without surrounding whitespace.
    pub name: String,
    /// The value after `=`.
    pub value: T,
}

impl<T: FromStr<Err: Display>> FromStr for Named<T> {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let (name, value) =
            text.split_once('=').ok_or(ParseError::Syntax("a number or name, `=` and a value"))?;
        Ok(Self { name: name.trim().into(), value: parse_value(value)? })
    }
}

impl<T: Display> Display for Named<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}={}", self.name, self.value)
    }
}

/// A 32-bit number, written in decimal or in hexadecimal with the prefix `0x`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Word(pub u32);

impl FromStr for Word {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let element = Element::from_text(Scalar::U32, text.trim())
            .map_err(|error| ParseError::InvalidValue(error.to_string()))?;
        Ok(Self(element.to_bits() as u32))
    }
}

impl Display for Word {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// One to three comma-separated numbers, one for each dimension of a work range.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Dimensions(pub(super) Vec<u32>);

impl Dimensions {
    /// Returns three values, using `default` for the omitted dimensions.
    pub(super) fn to_array(&self, default: u32) -> [u32; 3] {
        std::array::from_fn(|axis| self.0.get(axis).copied().unwrap_or(default))
    }
}

impl FromStr for Dimensions {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let values = text.split(',').map(|value| value.parse().map(|Word(value)| value));
        let values = values.collect::<Result<Vec<_>, _>>()?;
        if values.len() > 3 { Err(ParseError::TooManyDimensions) } else { Ok(Self(values)) }
    }
}

impl Display for Dimensions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.iter().map(u32::to_string).collect::<Vec<_>>().join(","))
    }
}

/// The size of an image, written as `WIDTHxHEIGHT`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct GridSize {
    /// The width in pixels.
    pub width: u32,
    /// The height in pixels.
    pub height: u32,
}

impl FromStr for GridSize {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let parse_size = || {
            let (width, height) = text.split_once(['x', 'X', '×', ','])?;
            Some(Self { width: width.trim().parse().ok()?, height: height.trim().parse().ok()? })
        };
        parse_size().ok_or(ParseError::Syntax("a width and a height, such as 256x256"))
    }
}

impl Display for GridSize {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}x{}", self.width, self.height)
    }
}
