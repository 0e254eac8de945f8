//! A `[test]` section, which describes a launch and the expected contents of its output buffers.

use std::collections::BTreeMap;

use rand::rngs::Xoshiro256PlusPlus;
use rand::{Rng, SeedableRng};

use super::value::{self, Array, NanComparison, Tolerance, ValueError};
use crate::exec::POISON;
use crate::launch::{Access, Arg, Launch, Work, WorkRange};
use crate::program::{ParameterKind, Signature};

/// The maximum number of work-items per work-group in Mesa's OpenCL driver for these chips.
const MAX_GROUP_SIZE: u64 = 256;
/// The minimum size in bytes that piglit requests when a `NULL` buffer denotes local memory.
const HOST_POINTER_SIZE: usize = 8;

/// An invalid key or value in a section.
#[derive(Debug, thiserror::Error)]
pub(super) enum PropertyError {
    #[error("`{0}` is not a key of this section")]
    UnknownKey(String),
    #[error("expected `true` or `false`, found `{0}`")]
    InvalidBoolean(String),
    #[error("expected 1, 2 or 3 dimensions")]
    InvalidDimensions,
    #[error("expected three sizes, such as `64 0 0`, found `{0}`")]
    InvalidSizes(String),
    #[error("the global size cannot be NULL")]
    NullGlobalSize,
    #[error("expected an argument")]
    EmptyArgument,
    #[error("`{0}` is not an argument index")]
    InvalidArgumentIndex(String),
    #[error("argument {0} is specified twice")]
    DuplicateArgument(usize),
    #[error("`arg_in` and `arg_out` of argument {0} must be buffers of the same size")]
    IncompatibleInputAndOutput(usize),
    #[error("expected a type and values")]
    MissingType,
    #[error("expected TYPE[LENGTH], found `{0}`")]
    InvalidArrayType(String),
    #[error("an output must be a buffer")]
    NonBufferOutput,
    #[error(transparent)]
    Value(#[from] ValueError),
}

/// A mismatch between the arguments of a test and the signature of its kernel.
#[derive(Debug, thiserror::Error)]
pub(super) enum SignatureError {
    #[error("the kernel has no argument {0}")]
    UnknownArgument(usize),
    #[error("argument {index}, `{declaration}`, is not specified")]
    MissingArgument { index: usize, declaration: String },
}

/// The value of an `arg_in` key.
#[derive(Clone, Debug, PartialEq)]
enum Input {
    Value(Array),
    Buffer(Array),
    /// A buffer of random words with the type and length of the array.
    Random(Array),
    /// A null pointer or, for a local parameter, this number of bytes of local memory.
    Null(usize),
}

/// A `[test]` section, or the default values that `[config]` sets for all tests.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Case {
    pub name: String,
    pub kernel_name: String,
    pub expects_failure: bool,
    pub uses_images: bool,
    dimensions: u32,
    global_size: [u32; 3],
    local_size: Option<[u32; 3]>,
    global_offset: [u32; 3],
    inputs: BTreeMap<usize, Input>,
    outputs: BTreeMap<usize, (Array, Tolerance)>,
}

impl Default for Case {
    fn default() -> Self {
        Self {
            name: String::new(),
            kernel_name: String::new(),
            expects_failure: false,
            uses_images: false,
            dimensions: 1,
            global_size: [1; 3],
            local_size: None,
            global_offset: [0; 3],
            inputs: BTreeMap::new(),
            outputs: BTreeMap::new(),
        }
    }
}

impl Case {
    /// Sets a property that is valid in both `[config]` and `[test]`.
    pub fn set_property(&mut self, key: &str, value: &str) -> Result<(), PropertyError> {
        match key {
            "name" => self.name = value.into(),
            "kernel_name" => self.kernel_name = value.into(),
            "expect_test_fail" => self.expects_failure = parse_boolean(value)?,
            "dimensions" => {
                let dimensions = value.parse().ok().filter(|count| (1..=3).contains(count));
                self.dimensions = dimensions.ok_or(PropertyError::InvalidDimensions)?;
            }
            "global_size" => {
                self.global_size = parse_sizes(value)?.ok_or(PropertyError::NullGlobalSize)?;
            }
            "local_size" => self.local_size = parse_sizes(value)?,
            "global_offset" => self.global_offset = parse_sizes(value)?.unwrap_or_default(),
            _ => return Err(PropertyError::UnknownKey(key.into())),
        }
        Ok(())
    }

    /// Parses `text` as the value of `arg_out` if `is_output` is `true`, and otherwise of `arg_in`.
    pub fn add_argument(&mut self, text: &str, is_output: bool) -> Result<(), PropertyError> {
        let tokens: Vec<_> = text.split_whitespace().collect();
        let (&index, definition) = tokens.split_first().ok_or(PropertyError::EmptyArgument)?;
        let index = index.parse().map_err(|_| PropertyError::InvalidArgumentIndex(index.into()))?;
        let is_duplicate = match definition {
            ["image" | "sampler", ..] => {
                self.uses_images = true;
                false
            }
            _ if is_output => self.outputs.insert(index, parse_output(definition)?).is_some(),
            _ => self.inputs.insert(index, parse_input(definition)?).is_some(),
        };
        match (self.inputs.get(&index), self.outputs.get(&index)) {
            _ if is_duplicate => Err(PropertyError::DuplicateArgument(index)),
            (Some(Input::Buffer(input) | Input::Random(input)), Some((output, _)))
                if input.get_byte_size() == output.get_byte_size() =>
            {
                Ok(())
            }
            (Some(_), Some(_)) => Err(PropertyError::IncompatibleInputAndOutput(index)),
            _ => Ok(()),
        }
    }

    /// Returns the reason for which piglit would skip this test on these chips, if there is one.
    pub fn get_skip_reason(&self) -> Option<String> {
        let local_size = self.get_work_range().local.unwrap_or([1; 3]).map(u64::from);
        if self.uses_images {
            Some("the test requires image support".into())
        } else if local_size.into_iter().fold(1, u64::saturating_mul) > MAX_GROUP_SIZE {
            Some(format!("the work-group size exceeds {MAX_GROUP_SIZE} work-items"))
        } else {
            None
        }
    }

    fn get_work_range(&self) -> WorkRange {
        let fill_unused_dimensions = |mut sizes: [u32; 3], value| {
            sizes[self.dimensions as usize..].fill(value);
            sizes
        };
        WorkRange {
            dimensions: self.dimensions,
            global: fill_unused_dimensions(self.global_size, 1),
            local: self.local_size.map(|local_size| fill_unused_dimensions(local_size, 1)),
            offset: fill_unused_dimensions(self.global_offset, 0),
        }
    }

    /// Builds the launch of this test for a kernel with `signature`.
    pub fn build_launch(&self, signature: &Signature) -> Result<Launch, SignatureError> {
        let mut indices = self.inputs.keys().chain(self.outputs.keys());
        if let Some(&index) = indices.find(|&&index| index >= signature.parameters.len()) {
            return Err(SignatureError::UnknownArgument(index));
        }
        let args = signature.parameters.iter().enumerate().map(|(index, parameter)| {
            self.build_argument(index, parameter.kind).ok_or_else(|| {
                SignatureError::MissingArgument {
                    index,
                    declaration: parameter.declaration.clone(),
                }
            })
        });
        let args = args.collect::<Result<_, _>>()?;
        Ok(Launch { work: Work::Range(self.get_work_range()), args, ..Launch::default() })
    }

    /// Builds argument `index` for a parameter of `kind`. Returns `None` if the test omits it.
    fn build_argument(&self, index: usize, kind: ParameterKind) -> Option<Arg> {
        let Some(input) = self.inputs.get(&index) else {
            // Fill the output with a poison value. Zeros would hide a missing store of zero.
            let (expected, _) = self.outputs.get(&index)?;
            return Some(Arg::Buffer(Access::Out, expected.create_buffer(|| POISON)));
        };
        Some(match (input, kind) {
            (Input::Value(value), _) => {
                let align = match kind {
                    ParameterKind::Value { align, .. } => align,
                    _ => value.get_byte_size(),
                };
                Arg::Value { bytes: value.to_buffer().bytes().into(), align }
            }
            (Input::Buffer(array), _) => Arg::Buffer(Access::InOut, array.to_buffer()),
            (Input::Random(array), _) => {
                let mut rng = Xoshiro256PlusPlus::seed_from_u64(index as u64);
                Arg::Buffer(Access::InOut, array.create_buffer(|| rng.next_u32()))
            }
            (Input::Null(size), ParameterKind::Local) => Arg::Local(*size as u32),
            (Input::Null(_), _) => Arg::u32(0),
        })
    }

    /// Compares the buffers of `launch`, which must have run, with the expected outputs. Returns a
    /// description of the first mismatch, if there is one.
    pub fn find_mismatch(&self, launch: &Launch, nan_comparison: NanComparison) -> Option<String> {
        self.outputs.iter().find_map(|(&index, (expected, tolerance))| {
            let actual = launch.args[index].buffer()?.bytes();
            let mismatch = expected.find_mismatch(actual, *tolerance, nan_comparison)?;
            Some(format!("argument {index}: {mismatch}"))
        })
    }
}

pub(super) fn parse_boolean(text: &str) -> Result<bool, PropertyError> {
    match text.to_ascii_lowercase().as_str() {
        "true" | "1" => Ok(true),
        "false" | "0" => Ok(false),
        _ => Err(PropertyError::InvalidBoolean(text.into())),
    }
}

fn is_null(token: &str) -> bool {
    token.eq_ignore_ascii_case("null")
}

/// Parses three sizes. Returns `None` for `NULL`.
fn parse_sizes(text: &str) -> Result<Option<[u32; 3]>, PropertyError> {
    let parse_size = |token| u32::try_from(value::parse_integer(token).ok()?).ok();
    let sizes: Option<Vec<_>> = text.split_whitespace().map(parse_size).collect();
    match sizes.as_deref() {
        Some(&[x, y, z]) => Ok(Some([x, y, z])),
        _ if is_null(text) => Ok(None),
        _ => Err(PropertyError::InvalidSizes(text.into())),
    }
}

/// Parses the `tokens` that follow the argument index in `arg_in`.
fn parse_input(tokens: &[&str]) -> Result<Input, PropertyError> {
    Ok(match tokens {
        ["buffer", array_type, token] if is_null(token) => {
            Input::Null(parse_array_type(array_type)?.get_byte_size().max(HOST_POINTER_SIZE))
        }
        ["buffer", array_type, token] if token.eq_ignore_ascii_case("random") => {
            Input::Random(parse_array_type(array_type)?)
        }
        ["buffer", array_type, values @ ..] => Input::Buffer(parse_array(array_type, values)?),
        [value_type, token] if is_null(token) => {
            Input::Null(Array::new(value_type.parse()?, 1)?.get_byte_size())
        }
        [value_type, values @ ..] => {
            Input::Value(Array::new(value_type.parse()?, 1)?.with_values(values, false)?)
        }
        [] => return Err(PropertyError::MissingType),
    })
}

/// Parses the `tokens` that follow the argument index in `arg_out`.
fn parse_output(tokens: &[&str]) -> Result<(Array, Tolerance), PropertyError> {
    let ["buffer", array_type, contents @ ..] = tokens else {
        return Err(PropertyError::NonBufferOutput);
    };
    let (values, amount, is_in_ulps) = match contents {
        [values @ .., "tolerance", amount, "ulp"] => (values, value::parse_float(amount)?, true),
        [values @ .., "tolerance", amount] => (values, value::parse_float(amount)?, false),
        values => (values, 0.0, false),
    };
    Ok((parse_array(array_type, values)?, Tolerance { amount, is_in_ulps }))
}

/// Parses `TYPE[LENGTH]` as an array without values.
fn parse_array_type(text: &str) -> Result<Array, PropertyError> {
    let (element_type, length) = text
        .strip_suffix(']')
        .and_then(|text| text.split_once('['))
        .ok_or_else(|| PropertyError::InvalidArrayType(text.into()))?;
    let element_type = element_type.parse()?;
    let length = value::parse_integer(length)?.try_into().unwrap_or(usize::MAX);
    Ok(Array::new(element_type, length)?)
}

/// Parses an array of `array_type` from `tokens`, which may start with the keyword `repeat`.
fn parse_array(array_type: &str, tokens: &[&str]) -> Result<Array, PropertyError> {
    let (values, is_repeated) = match tokens {
        [keyword, values @ ..] if keyword.eq_ignore_ascii_case("repeat") => (values, true),
        values => (values, false),
    };
    Ok(parse_array_type(array_type)?.with_values(values, is_repeated)?)
}
