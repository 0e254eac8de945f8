//! The results of one launch on one driver.

use std::collections::BTreeMap;

use crate::opengl::ValueType;
use crate::shader_test::{Item, ValueDifference};

/// The width and the height of the framebuffer of a fragment shader.
pub const FRAMEBUFFER_SIDE: usize = 32;

/// The outputs and the members of storage blocks, by name.
pub type Outputs = BTreeMap<String, Output>;

/// The values of one variable in every pixel, vertex or array element.
pub struct Output {
    pub value_type: ValueType,
    pub values: Vec<u64>,
    /// The values before the launch.
    pub initial_values: Vec<u64>,
    pub layout: OutputLayout,
}

pub enum OutputLayout {
    Pixels,
    Vertices,
    Buffer {
        /// The byte offset of each value.
        offsets: Vec<usize>,
        /// The size of the variable's own array, if it is one. An array of structures can enclose it.
        array_size: Option<usize>,
    },
}

impl Output {
    pub fn get_item(&self, index: usize) -> Item {
        let item_index = index / self.value_type.count_components();
        match &self.layout {
            OutputLayout::Pixels => Item::Pixel(
                [item_index % FRAMEBUFFER_SIDE, item_index / FRAMEBUFFER_SIDE]
                    .map(|coordinate| coordinate as u32),
            ),
            OutputLayout::Vertices => Item::Vertex(item_index as u32),
            OutputLayout::Buffer { offsets, .. } => Item::Offset(offsets[index]),
        }
    }

    /// Describes value `index` of this output, which has `name`, as different from `expected`.
    pub fn create_difference(&self, name: &str, index: usize, expected: u64) -> ValueDifference {
        let ValueType { scalar, row_count, column_count } = self.value_type;
        let (element, component) =
            (index / (row_count * column_count), index % (row_count * column_count));
        let mut target = name.to_owned();
        if let OutputLayout::Buffer { array_size, .. } = self.layout {
            let inner_count = array_size.unwrap_or(1);
            target = target.replacen("[0]", &format!("[{}]", element / inner_count), 1);
            target.extend(array_size.map(|_| format!("[{}]", element % inner_count)));
        }
        target.extend((column_count > 1).then(|| format!("[{}]", component / row_count)));
        target.extend((row_count > 1).then(|| [".x", ".y", ".z", ".w"][component % row_count]));
        ValueDifference {
            target,
            item: self.get_item(index),
            scalar,
            expected,
            actual: self.values[index],
        }
    }
}

/// Returns the number of values that the launch has changed.
pub fn count_written_results(outputs: &Outputs) -> usize {
    let pairs =
        outputs.values().flat_map(|output| output.values.iter().zip(&output.initial_values));
    pairs.filter(|(value, initial_value)| value != initial_value).count()
}
