//! Decodes a texture's descriptor, and locates its mipmap levels.
//!
//! A tiled surface is stored in row-major order, with the padding of its tiling mode. The driver only
//! accesses such a surface through the GPU, so the order of its texels is not observable.

use crate::chip::Isa;
use crate::device::error::{PacketError, reject_feature};
use crate::device::fields::*;
use crate::device::packet::check_range;
use crate::device::registers::Registers;
use crate::graphics::{
    BlockFormat, ElementFormat, FACE_COUNT, FormatFields, TexelEncoding, Texture, TextureKind,
    TextureLevel,
};

/// The size of a memory channel's interleave in bytes, which the drm-shim reports to the driver.
const GROUP_BYTES: u32 = 256;
const TILE_SIZE: u32 = 8;

/// Returns the four selects of a swizzle that has three bits for each.
pub fn unpack_swizzle(bits: u32) -> [u32; 4] {
    [0, 3, 6, 9].map(|shift| bits >> shift & 7)
}

pub fn decode_texture(fields: Registers) -> Result<Texture, PacketError> {
    let kind = match fields.get(TEX_DIM) {
        0 => TextureKind::Texture1d,
        1 => TextureKind::Texture2d,
        2 => TextureKind::Texture3d,
        3 => TextureKind::Cube,
        4 => TextureKind::Array1d,
        5 => TextureKind::Array2d,
        _ => return Err(PacketError::from_feature("multisampling")),
    };
    let is_signed = fields.get(TEX_FORMAT_COMP) & 3 == 1;
    let block_format = BlockFormat::from_data_format(fields.get(TEX_DATA_FORMAT), is_signed);
    let encoding = TexelEncoding {
        format: decode_format(fields, block_format)?,
        block_format,
        swizzle: unpack_swizzle(fields.get(TEX_DST_SEL)),
    };
    let base = fields.get_address(TEX_BASE_ADDRESS, 256);
    let base = base.ok_or_else(|| PacketError::from_missing_relocation(TEX_BASE_ADDRESS))?;
    let first_level = fields.get(TEX_BASE_LEVEL) as usize;
    let last_level = (fields.get(TEX_LAST_LEVEL) as usize).max(first_level);
    let mip_address = fields
        .get_address(TEX_MIP_ADDRESS, 256)
        .filter(|mip| mip.buffer.is_same_buffer(&base.buffer));
    reject_feature(last_level > 0 && mip_address.is_none(), "mipmaps in a separate buffer")?;

    let (element_size, element_length) = encoding.measure_element();
    let layout = MipLayout::new(fields, kind, element_size, element_length, last_level > 0)?;
    let (mut levels, mut next_offset) = (Vec::new(), mip_address.map_or(0, |mip| mip.offset));
    for index in 0..=last_level as u32 {
        let (level, byte_count) =
            layout.locate_level(index, if index == 0 { base.offset } else { next_offset });
        next_offset = next_offset.wrapping_add(if index == 0 { 0 } else { byte_count });
        levels.push(level);
    }
    let [width, height, _] =
        levels[0].size.map(|length| u64::from(length.div_ceil(element_length)));
    let [element_size, row_size, _] = levels[0].strides.map(u64::from);
    let base = check_range(base, (height - 1) * row_size + width * element_size, "a texture")?;

    levels.drain(..first_level);
    let first_layer = if kind == TextureKind::Texture3d { 0 } else { fields.get(TEX_BASE_ARRAY) };
    for level in &mut levels {
        level.offset = level.offset.wrapping_add(first_layer.wrapping_mul(level.strides[2]));
    }
    let layer_count = fields.get(TEX_LAST_ARRAY).saturating_sub(first_layer) + 1;
    Ok(Texture::from_levels(base.buffer, encoding, kind, layer_count, levels))
}

/// Returns the format of a texel after any decompression.
fn decode_format(
    fields: Registers,
    block_format: Option<BlockFormat>,
) -> Result<ElementFormat, PacketError> {
    let data_format =
        block_format.map_or(fields.get(TEX_DATA_FORMAT), BlockFormat::get_texel_data_format);
    reject_feature(fields.has(TEX_ENDIAN_SWAP), "byte-swapped textures")?;
    let signs = [0, 2, 4, 6].map(|shift| fields.get(TEX_FORMAT_COMP) >> shift & 3);
    reject_feature(signs.iter().any(|&sign| sign > 1), "biased texture components")?;
    let format = ElementFormat::from_fields(FormatFields {
        data_format,
        num_format: fields.get(TEX_NUM_FORMAT_ALL),
        is_signed: signs.map(|sign| sign == 1),
        has_no_zero: fields.has(TEX_SRF_MODE_ALL),
        endian_swap: 0,
    });
    let format = format.filter(|format| format.get_size().is_power_of_two());
    let format =
        format.ok_or_else(|| PacketError::from_reserved_value(TEX_DATA_FORMAT, data_format))?;
    Ok(if fields.has(TEX_FORCE_DEGAMMA) { format.with_srgb_colors() } else { format })
}

/// The sizes from which the position of each level follows, as in Mesa's `radeon_surface.c`.
struct MipLayout {
    size: [u32; 3],
    /// The number of layers for which each level has space, or 1 for a volume.
    allocated_layer_count: u32,
    base_pitch: u32,
    /// The size in bytes of an element, which is a texel or a compressed block.
    element_size: u32,
    /// The width and the height of an element in texels.
    element_length: u32,
    /// The multiples to which the width and the height of a level are padded, in elements.
    alignment: [u32; 2],
}

impl MipLayout {
    fn new(
        fields: Registers,
        kind: TextureKind,
        element_size: u32,
        element_length: u32,
        has_mipmaps: bool,
    ) -> Result<Self, PacketError> {
        let alignment = match fields.get(TEX_ARRAY_MODE) {
            0 | 1 => [(GROUP_BYTES / element_size).max(64), 1],
            2 => [(GROUP_BYTES / (TILE_SIZE * element_size)).max(TILE_SIZE), TILE_SIZE],
            _ if has_mipmaps => return Err(PacketError::from_feature("mipmaps with macro tiling")),
            _ => [TILE_SIZE; 2],
        };
        let [width, height, depth] =
            [TEX_WIDTH, TEX_HEIGHT, TEX_DEPTH].map(|field| fields.get(field) + 1);
        let axis_count = kind.count_axes();
        let allocated_layer_count = match kind {
            TextureKind::Texture3d => 1,
            // `TEX_DEPTH` counts cubes. Their faces are padded from R700 on.
            TextureKind::Cube if fields.get_isa() == Isa::R600 => FACE_COUNT * depth,
            TextureKind::Cube => (FACE_COUNT * depth).next_power_of_two(),
            _ => depth.next_power_of_two(),
        };
        Ok(Self {
            size: [
                width,
                if axis_count > 1 { height } else { 1 },
                if axis_count > 2 { depth } else { 1 },
            ],
            allocated_layer_count,
            base_pitch: (fields.get(TEX_PITCH) + 1) * TILE_SIZE / element_length,
            element_size,
            element_length,
            alignment,
        })
    }

    /// Returns level `index` if it starts at `offset`, and the number of bytes that it occupies.
    fn locate_level(&self, index: u32, offset: u32) -> (TextureLevel, u32) {
        let size = self.size.map(|length| (length >> index).max(1));
        let [width, height, depth] =
            if index == 0 { size } else { size.map(u32::next_power_of_two) };
        let [width, height] = [width, height].map(|length| length.div_ceil(self.element_length));
        let pitch =
            if index == 0 { self.base_pitch } else { width.next_multiple_of(self.alignment[0]) };
        let row_size = pitch * self.element_size;
        let slice_size = row_size.wrapping_mul(height.next_multiple_of(self.alignment[1]));
        let level =
            TextureLevel { size, offset, strides: [self.element_size, row_size, slice_size] };
        (level, slice_size.wrapping_mul(depth * self.allocated_layer_count))
    }
}
