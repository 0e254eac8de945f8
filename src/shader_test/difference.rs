//! The results of a shader that differ from their expected values.

use serde::Serialize;

use crate::finding::{Code, Finding};
use crate::opengl::ScalarType;

/// The invocation or the memory that a result belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Item {
    /// The x and y of a pixel, from the bottom left.
    Pixel([u32; 2]),
    /// The index of a vertex.
    Vertex(u32),
    /// A byte offset in a storage buffer.
    Offset(usize),
}

/// One scalar result that differs.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct ValueDifference {
    /// The name of the scalar, such as `color.x` or `results[3].y`.
    pub target: String,
    /// Its pixel, vertex or offset.
    #[serde(flatten)]
    pub item: Item,
    #[serde(rename = "type")]
    pub(crate) scalar: ScalarType,
    /// The expected bits.
    pub expected: u64,
    /// The bits from the build under test.
    pub actual: u64,
}

impl ValueDifference {
    /// Describes the scalar, such as `color.x of pixel (0, 3)`.
    pub fn format_location(&self) -> String {
        match (&self.target, self.item) {
            (target, Item::Pixel([x, y])) => format!("{target} of pixel ({x}, {y})"),
            (target, Item::Vertex(index)) => format!("{target} of vertex {index}"),
            (target, Item::Offset(_)) => target.clone(),
        }
    }

    /// Formats the actual and the expected value.
    pub fn format_values(&self) -> [String; 2] {
        [self.actual, self.expected].map(|bits| self.scalar.format_value(bits))
    }
}

/// All results that differ.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ValueDifferences {
    /// Their number.
    pub count: usize,
    /// The first 256.
    pub listed: Vec<ValueDifference>,
}

impl ValueDifferences {
    pub(crate) fn add_difference(&mut self, create_difference: impl FnOnce() -> ValueDifference) {
        self.count += 1;
        if self.listed.len() < crate::difftest::Differences::MAX_LISTED {
            self.listed.push(create_difference());
        }
    }

    /// Returns the `mismatch` finding, if any result differs. `origin` follows the expected value, as
    /// in "on llvmpipe".
    pub(crate) fn to_finding(&self, origin: &str) -> Option<Finding> {
        let first = self.listed.first()?;
        let ([actual, expected], location) = (first.format_values(), first.format_location());
        let total = (self.count > 1).then(|| format!("; {} results differ", self.count));
        let message =
            format!("{location} is {actual}, but {expected} {origin}{}", total.unwrap_or_default());
        Some(Finding::error(Code::Mismatch, message))
    }
}
