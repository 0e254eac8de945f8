//! The layout of a random-access target (RAT) whose elements have a format.

use super::element::ElementFormat;
use super::texture::{Texture, TextureLevel};

#[derive(Clone, Copy, Debug)]
pub(crate) struct RatImage {
    pub format: ElementFormat,
    /// The channel that each component of the format stores.
    pub channels: [usize; 4],
    /// The number of elements on each axis.
    pub size: [u32; 3],
    /// The number of elements from one coordinate to the next. It is 0 for an axis that the image lacks.
    pub strides: [u32; 3],
}

impl RatImage {
    /// Returns the layout of level 0 of `texture`, or `None` if a RAT cannot have its format.
    pub fn from_texture(texture: &Texture) -> Option<Self> {
        let (TextureLevel { size: [width, height, depth], strides, .. }, element_size) =
            (texture.levels[0], texture.format.get_size() as u32);
        let has_axis =
            [true, texture.axis_count > 1, texture.axis_count > 2 || texture.layer_count.is_some()];
        let find_channel =
            |component| texture.swizzle.iter().position(|&source| source as usize == component);
        (texture.block_format.is_none() && element_size.is_power_of_two()).then(|| Self {
            format: texture.format,
            channels: std::array::from_fn(|component| find_channel(component).unwrap_or(component)),
            size: [width, height, texture.layer_count.unwrap_or(depth)],
            strides: std::array::from_fn(|axis| {
                u32::from(has_axis[axis]) * strides[axis] / element_size
            }),
        })
    }

    /// Returns the byte offset of the element at `coordinates`, or `None` if it is outside the image.
    pub fn find_offset(&self, coordinates: [u32; 3]) -> Option<u32> {
        let mut axes = (0..3).filter(|&axis| self.strides[axis] != 0);
        let index = axes.try_fold(0u32, |index, axis| {
            let coordinate = Some(coordinates[axis]).filter(|&value| value < self.size[axis])?;
            index.checked_add(coordinate.checked_mul(self.strides[axis])?)
        })?;
        index.checked_mul(self.format.get_size() as u32)
    }

    /// Returns the words of the element that stores the red, green, blue and alpha in `color`.
    pub fn encode_color(&self, color: [u32; 4]) -> [u32; 4] {
        let mut words = [0; 4];
        for (component, channel) in self.format.iter_components().zip(self.channels) {
            words[component.word_index] |= component.encode_value(color[channel]);
        }
        words
    }
}
