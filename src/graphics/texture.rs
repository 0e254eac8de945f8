//! The memory layout of a texture.

use std::array::from_fn;

use super::block_compression::{BLOCK_SIZE, BlockFormat};
use super::cube::FACE_COUNT;
use super::element::ElementFormat;
use super::memory::{Address, SharedBuffer};
use super::sampler::SamplerState;
use crate::lane_mask::Lanes;

/// The dimensions of a texture, and the meaning of its layers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString)]
#[strum(ascii_case_insensitive)]
pub enum TextureKind {
    /// One row.
    #[strum(to_string = "1d")]
    Texture1d,
    /// One image.
    #[strum(to_string = "2d")]
    Texture2d,
    /// A volume, which is also filtered between its slices.
    #[strum(to_string = "3d")]
    Texture3d,
    /// Six square faces, or a multiple of six for an array of cube maps.
    #[strum(to_string = "cube", serialize = "cube-array")]
    Cube,
    /// An array of rows.
    #[strum(to_string = "1d-array")]
    Array1d,
    /// An array of images.
    #[strum(to_string = "2d-array", serialize = "array")]
    Array2d,
}

impl TextureKind {
    /// Returns the number of coordinates that are filtered.
    pub(crate) fn count_axes(self) -> usize {
        match self {
            Self::Texture1d | Self::Array1d => 1,
            Self::Texture2d | Self::Array2d | Self::Cube => 2,
            Self::Texture3d => 3,
        }
    }
}

/// The conversion from a texture's memory to the channels of a result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct TexelEncoding {
    /// The format of a texel, after any decompression.
    pub format: ElementFormat,
    pub block_format: Option<BlockFormat>,
    pub swizzle: [u32; 4],
}

impl TexelEncoding {
    /// Returns the encoding of uncompressed texels without a swizzle.
    pub fn from_format(format: ElementFormat) -> Self {
        Self { format, block_format: None, swizzle: [0, 1, 2, 3] }
    }

    /// Returns the size in bytes of an element, which is a texel or a compressed block, and its side
    /// length in texels.
    pub fn measure_element(self) -> (u32, u32) {
        match self.block_format {
            Some(format) => (format.get_block_size(), BLOCK_SIZE),
            None => (self.format.get_size() as u32, 1),
        }
    }
}

/// The kind and the size of a texture whose levels are stored without padding.
#[derive(Clone, Copy, Debug)]
pub(crate) struct TextureShape {
    pub kind: TextureKind,
    /// The width, the height and the number of slices of level 0. A slice is a layer, a face, or a
    /// plane of a volume.
    pub size: [u32; 3],
}

impl TextureShape {
    /// Returns the width, the height and the number of slices of level `index`.
    pub fn get_level_size(self, index: u32) -> [u32; 3] {
        from_fn(|axis| match axis < self.kind.count_axes() {
            true => self.size[axis].unbounded_shr(index).max(1),
            false => self.size[axis],
        })
    }

    /// Returns the number of levels down to a single texel.
    pub fn count_possible_levels(self) -> u32 {
        let lengths = self.size.into_iter().take(self.kind.count_axes());
        lengths.fold(1, u32::max).ilog2() + 1
    }

    /// Returns level `index` if it starts at `offset`, and the number of bytes that it occupies.
    pub fn locate_level(
        self,
        encoding: TexelEncoding,
        index: u32,
        offset: u32,
    ) -> (TextureLevel, u32) {
        let (element_size, element_length) = encoding.measure_element();
        let [width, height, slice_count] = self.get_level_size(index);
        let row_size = width.div_ceil(element_length) * element_size;
        let slice_size = height.div_ceil(element_length) * row_size;
        let size =
            [width, height, if self.kind == TextureKind::Texture3d { slice_count } else { 1 }];
        let level = TextureLevel { size, offset, strides: [element_size, row_size, slice_size] };
        (level, slice_size * slice_count)
    }
}

/// An image that a shader can sample. Row 0 is at the coordinate 0.
#[derive(Clone, Debug, Eq)]
pub struct Texture {
    pub(crate) buffer: SharedBuffer,
    /// A copy of a texture of floats that has one word for each texel, if four normalised bytes
    /// represent each exactly. Samples are faster from the copy.
    pub(crate) byte_texels: Option<SharedBuffer>,
    /// The format of a texel, after any decompression.
    pub(crate) format: ElementFormat,
    pub(crate) block_format: Option<BlockFormat>,
    /// The source of each result channel: a component, 4 for zero or 5 for one.
    pub(crate) swizzle: [u32; 4],
    /// The number of coordinates that are filtered, from 1 to 3.
    pub(crate) axis_count: usize,
    /// The number of layers, if a further coordinate selects one.
    pub(crate) layer_count: Option<u32>,
    /// Whether the layers are the faces of one or more cubes.
    pub(crate) is_cube: bool,
    /// The levels that the shader can access, largest first. There is at least one.
    pub(crate) levels: Vec<TextureLevel>,
}

impl PartialEq for Texture {
    /// Ignores `byte_texels`, which repeats the contents of `buffer`.
    fn eq(&self, other: &Self) -> bool {
        let list_fields = |texture: &Self| {
            let Self { format, block_format, swizzle, axis_count, layer_count, is_cube, .. } =
                *texture;
            (format, block_format, swizzle, axis_count, layer_count, is_cube)
        };
        list_fields(self) == list_fields(other)
            && self.levels == other.levels
            && self.buffer == other.buffer
    }
}

/// One mipmap level. Its texels are in row-major order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, bytemuck::Zeroable)]
pub(crate) struct TextureLevel {
    /// The width, height and depth in texels. Each is at least 1.
    pub size: [u32; 3],
    /// The byte offset of the first layer in the buffer.
    pub offset: u32,
    /// The distance in bytes between texels or blocks, between their rows, and between slices.
    pub strides: [u32; 3],
}

impl Texture {
    /// Creates a float texture with `width` texels per row. Returns `None` unless `texels` holds
    /// one or more complete rows.
    pub fn of_floats(width: u32, texels: Vec<[f32; 4]>) -> Option<Self> {
        let integers = Self::of_integers(width, bytemuck::cast_vec(texels))?;
        Some(Self { format: ElementFormat::FLOAT4, ..integers })
    }

    /// Creates an integer texture with `width` texels per row. Returns `None` unless `texels` holds
    /// one or more complete rows.
    pub fn of_integers(width: u32, texels: Vec<[u32; 4]>) -> Option<Self> {
        let height = u32::try_from(texels.len().checked_div(width as usize)?).ok()?;
        u32::try_from(size_of_val(&texels[..])).ok()?;
        let has_complete_rows = height > 0 && texels.len().is_multiple_of(width as usize);
        let shape = TextureShape { kind: TextureKind::Texture2d, size: [width, height, 1] };
        let encoding = TexelEncoding::from_format(ElementFormat::INTEGER4);
        has_complete_rows
            .then(|| Self::from_packed_levels(texels.into_flattened(), encoding, shape, 1))
    }

    /// Returns the four components of each texel of level 0 in row-major order, and whether they are
    /// integers. The texels must be uncompressed and have no padding.
    pub(crate) fn decode_texels(&self) -> (Vec<[u32; 4]>, bool) {
        let TextureLevel { size: [.., depth], strides: [.., slice_size], offset } = self.levels[0];
        let byte_count = slice_size as usize * self.layer_count.unwrap_or(depth) as usize;
        let bytes = Address { buffer: self.buffer.clone(), offset }.read_bytes(byte_count);
        let texels = bytes
            .chunks_exact(self.format.get_size())
            .map(|texel| self.format.decode_element(texel));
        (texels.collect(), self.format.get_constant_one() == 1)
    }

    /// Creates a texture from `words`, which hold `level_count` consecutive levels of `shape`.
    pub(crate) fn from_packed_levels(
        words: Vec<u32>,
        encoding: TexelEncoding,
        shape: TextureShape,
        level_count: u32,
    ) -> Self {
        let levels = (0..level_count).scan(0, |offset, index| {
            let (level, byte_count) = shape.locate_level(encoding, index, *offset);
            *offset += byte_count;
            Some(level)
        });
        let buffer = SharedBuffer::from_words(words);
        Self::from_levels(buffer, encoding, shape.kind, shape.size[2], levels.collect())
    }

    /// Creates a texture from its `levels` in `buffer`. `layer_count` applies to arrays, and to cube
    /// maps, for which it is rounded to whole cubes.
    pub(crate) fn from_levels(
        buffer: SharedBuffer,
        TexelEncoding { format, block_format, swizzle }: TexelEncoding,
        kind: TextureKind,
        layer_count: u32,
        levels: Vec<TextureLevel>,
    ) -> Self {
        let layer_count = match kind {
            TextureKind::Array1d | TextureKind::Array2d => Some(layer_count),
            TextureKind::Cube => Some((layer_count / FACE_COUNT).max(1) * FACE_COUNT),
            _ => None,
        };
        let (axis_count, is_cube) = (kind.count_axes(), kind == TextureKind::Cube);
        Self {
            buffer,
            byte_texels: None,
            format,
            block_format,
            swizzle,
            axis_count,
            layer_count,
            is_cube,
            levels,
        }
    }

    /// Returns the width and height in texels.
    pub fn size(&self) -> [u32; 2] {
        let [width, height, _] = self.levels[0].size;
        [width, height]
    }

    /// Returns level `index`, or the last level if there are fewer.
    #[inline(always)]
    pub(crate) fn get_level(&self, index: u32) -> &TextureLevel {
        &self.levels[(index as usize).min(self.levels.len() - 1)]
    }

    /// Returns whether a sample with `sampler` is filtered across the edges of a cube's faces.
    pub(super) fn is_seamless(&self, sampler: &SamplerState) -> bool {
        self.is_cube && sampler.is_seamless
    }

    /// Returns a buffer in which each texel is a word of four normalised bytes, if there is one, and
    /// the right shift that converts a texel's byte offset to its index there.
    pub(super) fn get_byte_texels(&self) -> Option<(&SharedBuffer, u32)> {
        match &self.byte_texels {
            Some(buffer) => Some((buffer, size_of::<[f32; 4]>().ilog2())),
            None => (self.format.is_normalised_bytes() && self.block_format.is_none())
                .then_some((&self.buffer, size_of::<u32>().ilog2())),
        }
    }

    /// Returns result `channel` for the `components` of a texel.
    pub(super) fn select_channel<'a>(
        &self,
        components: &'a [Lanes; 4],
        channel: usize,
    ) -> &'a Lanes {
        match self.swizzle[channel] {
            select @ 0..=3 => &components[select as usize],
            5 if self.format.is_integer() => &[1; 64],
            5 => const { &[1f32.to_bits(); 64] },
            _ => &[0; 64],
        }
    }
}
