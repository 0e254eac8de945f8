//! Decodes a sampler's descriptor.

use crate::chip::Isa;
use crate::device::error::PacketError;
use crate::device::fields::*;
use crate::device::registers::{RegisterField, Registers};
use crate::graphics::{AddressMode, CompareFunction, Edge, Filter, SamplerState};

/// `fields` is the sampler's element of `registers`, and `register_color` is the border colour that
/// the driver has set for it.
pub fn decode_sampler(
    registers: Registers,
    fields: Registers,
    register_color: [u32; 4],
) -> Result<SamplerState, PacketError> {
    let lod_scale = if fields.is_evergreen_or_later() { 256.0 } else { 64.0 };
    let decode_filter =
        |field: RegisterField| match (fields.get(field), fields.is_evergreen_or_later()) {
            // The higher of the two codes for each filter is its anisotropic form.
            (0 | 2, true) | (0 | 4, false) => Ok(Filter::Point),
            (1 | 3, true) | (1 | 5, false) => Ok(Filter::Bilinear),
            (code, _) => Err(PacketError::from_reserved_value(field, code)),
        };
    let cube_fields = if fields.is_evergreen_or_later() { fields } else { registers };
    let one = 1f32.to_bits();
    Ok(SamplerState {
        address_modes: [0, 3, 6]
            .map(|shift| decode_address_mode(fields.get(CLAMP_MODES) >> shift & 7)),
        is_seamless: !cube_fields.has(DISABLE_CUBE_WRAP),
        magnification: decode_filter(XY_MAG_FILTER)?,
        minification: decode_filter(XY_MIN_FILTER)?,
        mip_filter: match fields.get(MIP_FILTER) {
            0 => None,
            1 => Some(Filter::Point),
            _ => Some(Filter::Bilinear),
        },
        min_lod: fields.get(MIN_LOD) as f32 / lod_scale,
        max_lod: fields.get(MAX_LOD) as f32 / lod_scale,
        lod_bias: fields.get_signed(LOD_BIAS) as f32 / lod_scale,
        comparison: CompareFunction(fields.get(DEPTH_COMPARE_FUNCTION)),
        border_color: match fields.get(BORDER_COLOR_TYPE) {
            0 => [0; 4],
            1 => [0, 0, 0, one],
            2 => [one; 4],
            _ => register_color,
        },
        // Mesa divides integer border colours by their maximum on every chip but Cayman.
        has_normalised_border: fields.get_isa() != Isa::Cayman,
    })
}

fn decode_address_mode(code: u32) -> AddressMode {
    let edge = match code {
        0 => Edge::Wrap,
        1 => Edge::Mirror,
        2 | 3 => Edge::Clamp,
        _ => Edge::Border,
    };
    AddressMode {
        edge,
        mirrors_once: matches!(code, 3 | 5 | 7),
        has_half_border: matches!(code, 4 | 5),
    }
}
