//! The buffers and exports after a run, and the differences between two runs.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::Range;

use crate::data::Element;
use crate::exec::{self, Export, Hooks, Observer, Outcome, RunError};
use crate::finding::{Code, Finding, Severity};
use crate::launch::{Arg, Buffer, Launch};
use crate::program::{Program, Scalar};

/// The size of one lane of an export, in bytes.
const LANE_BYTES: usize = 16;

/// The buffers and exports after a run.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Results {
    /// The buffers, by argument index.
    pub buffers: BTreeMap<usize, Buffer>,
    /// The exports, by target name.
    pub exports: BTreeMap<String, Export>,
}

/// Identifies a buffer or an export target. Both are addressed by byte offset.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum OutputId {
    Argument(usize),
    Export(String),
}

/// One scalar of an output. Its type is the one that the source stored, which may differ from the
/// buffer's element type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Field {
    pub offset: usize,
    pub size: usize,
    pub is_float: bool,
    /// The bits that are excluded from comparisons.
    pub undefined_mask: u64,
    pub is_written: bool,
    /// Whether every bit other than padding is defined.
    pub is_defined: bool,
}

impl Field {
    pub fn get_range(self) -> Range<usize> {
        self.offset..self.offset + self.size
    }
}

/// The location of one element in [`Results`].
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(untagged)]
pub enum ElementLocation {
    /// An element of a buffer.
    Buffer {
        /// The argument index.
        arg: usize,
        /// The element index.
        index: usize,
    },
    /// A channel of an export.
    Export {
        /// The target name, such as `pixel0`.
        target: String,
        /// The lane index in the launch.
        lane: usize,
        /// The channel index, from 0 to 3.
        chan: usize,
    },
}

/// An element whose value differs between two runs.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
pub struct Difference {
    /// The location of the element.
    #[serde(flatten)]
    pub location: ElementLocation,
    /// The type of the element.
    #[serde(rename = "type")]
    pub element: Scalar,
    /// The bits from the host reference or the other build, or `None` if the lane did not export.
    pub expected: Option<u64>,
    /// The bits from the program under test, or `None` if the lane did not export.
    pub actual: Option<u64>,
    /// The output and the field that contain the difference.
    #[serde(skip)]
    pub(super) origin: (OutputId, Field),
}

/// The elements whose values differ between two runs.
#[derive(Clone, Debug, Default)]
pub struct Differences {
    /// The total number of differing elements.
    pub count: usize,
    /// The first [`Self::MAX_LISTED`] differences, in order of output and offset.
    pub listed: Vec<Difference>,
    /// The output and the byte offset of the most recently added element.
    last_element: Option<(OutputId, usize)>,
}

/// Returns the unsigned integer that the little-endian `bytes` encode.
#[inline]
pub(super) fn decode_le_bytes(bytes: impl DoubleEndedIterator<Item = u8>) -> u128 {
    bytes.rev().fold(0, |bits, byte| bits << 8 | u128::from(byte))
}

impl Results {
    /// Returns results that consist of the buffers in `args`.
    pub(super) fn from_args(args: Vec<Arg>) -> Self {
        let buffers = args.into_iter().enumerate().filter_map(|(index, arg)| match arg {
            Arg::Buffer(_, buffer) => Some((index, buffer)),
            _ => None,
        });
        Self { buffers: buffers.collect(), exports: BTreeMap::new() }
    }

    /// Runs `program`, then restores the arguments of `launch`. The exports are moved from the
    /// returned outcome to the results, and the findings of the sanitizers become warnings.
    pub(super) fn run_program(
        program: &Program,
        launch: &mut Launch,
        options: &exec::Options,
        observer: Option<&mut dyn Observer>,
    ) -> Result<(Self, Outcome), RunError> {
        let initial_args = launch.args.clone();
        let outcome = exec::run(program, launch, options, Hooks { observer, ..Hooks::default() });
        let results = Self::from_args(std::mem::replace(&mut launch.args, initial_args));
        let mut outcome = outcome?;
        for finding in outcome.findings.iter_mut().filter(|finding| finding.is_from_sanitizer()) {
            finding.severity = Severity::Warning;
        }
        Ok((Self { exports: std::mem::take(&mut outcome.exports), ..results }, outcome))
    }

    pub(super) fn list_outputs(&self) -> Vec<OutputId> {
        let buffers = self.buffers.keys().copied().map(OutputId::Argument);
        buffers.chain(self.exports.keys().cloned().map(OutputId::Export)).collect()
    }

    fn get_element_type(&self, output: &OutputId) -> Scalar {
        match output {
            OutputId::Argument(index) => self.buffers[index].element,
            OutputId::Export(_) => Scalar::F32,
        }
    }

    /// Returns the element of `output` that contains the byte at `offset`, as an unwritten field.
    pub(super) fn get_element(&self, output: &OutputId, offset: usize) -> Field {
        let element = self.get_element_type(output);
        let (size, is_float) = (element.size(), element.is_float());
        let offset = offset - offset % size;
        Field { offset, size, is_float, undefined_mask: 0, is_written: false, is_defined: true }
    }

    /// Returns the bits of `field` in `output`, or `None` if its lane did not export.
    pub(super) fn read(&self, output: &OutputId, field: Field) -> Option<u64> {
        match output {
            OutputId::Argument(index) => {
                let bytes = self.buffers.get(index)?.bytes().get(field.offset..)?.iter();
                Some(decode_le_bytes(bytes.take(field.size).copied()) as u64)
            }
            OutputId::Export(target) => {
                let channels = (*self.exports.get(target)?.get(field.offset / LANE_BYTES)?)?;
                Some(channels[field.offset / 4 % 4].into())
            }
        }
    }

    /// Returns the first byte offset, at or after `start`, at which `output` differs between `self`
    /// and `other`.
    fn find_difference(&self, other: &Self, output: &OutputId, start: usize) -> Option<usize> {
        const CHUNK_BYTES: usize = 64;
        match output {
            OutputId::Argument(index) => {
                let [left, right] = [self, other].map(|results| results.buffers.get(index));
                let (left, right) = (left?.bytes().get(start..)?, right?.bytes().get(start..)?);
                let mut chunks = left.chunks(CHUNK_BYTES).zip(right.chunks(CHUNK_BYTES));
                let chunk_offset = CHUNK_BYTES * chunks.position(|(left, right)| left != right)?;
                let mut bytes = left[chunk_offset..].iter().zip(&right[chunk_offset..]);
                Some(start + chunk_offset + bytes.position(|(left, right)| left != right)?)
            }
            OutputId::Export(target) => {
                let exports = [self, other]
                    .map(|results| results.exports.get(target).map_or(&[][..], Vec::as_slice));
                let is_different = |word_index: &usize| {
                    let [left, right] =
                        exports.map(|lanes| Some((*lanes.get(word_index / 4)?)?[word_index % 4]));
                    left != right
                };
                let word_count = 4 * exports[0].len().max(exports[1].len());
                (start / 4..word_count).find(is_different).map(|word_index| 4 * word_index)
            }
        }
    }

    /// Returns the fields of `output` whose defined bits differ between `self` and `other`.
    /// `get_field` maps a byte offset to the field that contains it.
    pub(super) fn find_differing_fields<'a>(
        &'a self,
        other: &'a Self,
        output: &'a OutputId,
        get_field: impl Fn(&OutputId, usize) -> Field + 'a,
    ) -> impl Iterator<Item = Field> + 'a {
        let mut start = 0;
        let fields = std::iter::from_fn(move || {
            let field = get_field(output, self.find_difference(other, output, start)?);
            start = field.get_range().end;
            Some(field)
        });
        fields.filter(move |&field| {
            let [left, right] = [self, other].map(|results| results.read(output, field));
            let is_fully_undefined = field.undefined_mask.count_ones() as usize == 8 * field.size;
            !is_fully_undefined
                && left.map(|bits| bits | field.undefined_mask)
                    != right.map(|bits| bits | field.undefined_mask)
        })
    }

    /// Returns the elements of `self` whose bits differ in `actual`.
    pub fn list_differences(&self, actual: &Self) -> Differences {
        let mut differences = Differences::default();
        for output in self.list_outputs() {
            let get_element = |output: &OutputId, offset| self.get_element(output, offset);
            for field in self.find_differing_fields(actual, &output, get_element) {
                differences.add(&output, field, self, actual);
            }
        }
        differences
    }
}

impl Differences {
    /// The maximum length of [`Self::listed`].
    pub const MAX_LISTED: usize = 256;

    /// Adds the element in which `field` differs between `expected` and `actual`, unless it is the
    /// most recently added element.
    pub(super) fn add(
        &mut self,
        output: &OutputId,
        field: Field,
        expected: &Results,
        actual: &Results,
    ) {
        let [expected_bits, actual_bits] =
            [expected, actual].map(|results| results.read(output, field));
        let changed_bits = expected_bits.zip(actual_bits).map_or(1, |(left, right)| left ^ right);
        let changed_byte = (changed_bits & !field.undefined_mask).trailing_zeros() as usize / 8;
        let element = expected.get_element(output, field.offset + changed_byte.min(field.size - 1));
        match &mut self.last_element {
            Some((last_output, offset)) if last_output == output && *offset == element.offset => {
                return;
            }
            Some((last_output, offset)) if last_output == output => *offset = element.offset,
            last => *last = Some((output.clone(), element.offset)),
        }
        self.count += 1;
        if self.listed.len() == Self::MAX_LISTED {
            return;
        }
        let index = element.offset / element.size;
        let location = match output.clone() {
            OutputId::Argument(arg) => ElementLocation::Buffer { arg, index },
            OutputId::Export(target) => {
                ElementLocation::Export { target, lane: index / 4, chan: index % 4 }
            }
        };
        // Report a `float` member of a structure as `F32`, regardless of the buffer's element type.
        let is_stored_float =
            field.is_float && field.size == 4 && field.get_range() == element.get_range();
        self.listed.push(Difference {
            location,
            element: if is_stored_float { Scalar::F32 } else { expected.get_element_type(output) },
            expected: expected.read(output, element),
            actual: actual.read(output, element),
            origin: (output.clone(), field),
        });
    }

    /// Returns the `mismatch` finding. `expected_side` describes the origin of the expected values.
    pub(super) fn to_finding(&self, expected_side: &str) -> Finding {
        let count_suffix = match self.count {
            1 => String::new(),
            count => format!("; {count} elements differ"),
        };
        Finding::error(Code::Mismatch, self.listed[0].describe(expected_side) + &count_suffix)
    }
}

impl fmt::Display for ElementLocation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Buffer { arg, index } => write!(f, "element {index} of argument {arg}"),
            Self::Export { target, lane, chan } => {
                write!(f, "{target}.{} of lane {lane}", ['x', 'y', 'z', 'w'][chan % 4])
            }
        }
    }
}

impl Difference {
    /// Formats `bits` as a value of this element's type.
    pub fn format_value(&self, bits: Option<u64>) -> String {
        let Some(bits) = bits else { return "not exported".into() };
        // Exports are untyped. Most integers are subnormal as floats, so format those as integers.
        let mut values = [self.expected, self.actual].into_iter().flatten();
        let is_integer = matches!(self.location, ElementLocation::Export { .. })
            && values.any(|bits| f32::from_bits(bits as u32).is_subnormal());
        let element = if is_integer { Scalar::U32 } else { self.element };
        let value = Element::new(element, bits);
        if bits < 1 << 16 && !element.is_float() {
            value.to_string()
        } else {
            format!("{value} ({bits:#x})")
        }
    }

    /// Returns the bits of this element in `results`.
    pub(super) fn read_from(&self, results: &Results) -> Option<u64> {
        let (output, field) = &self.origin;
        let offset = match self.location {
            ElementLocation::Buffer { index, .. } => index * self.element.size(),
            ElementLocation::Export { .. } => field.offset,
        };
        results.read(output, Field { offset, size: self.element.size(), ..*field })
    }

    pub(super) fn describe(&self, expected_side: &str) -> String {
        let [actual, expected] = [self.actual, self.expected].map(|bits| self.format_value(bits));
        format!("{} is {actual}, but {expected} on {expected_side}", self.location)
    }
}
