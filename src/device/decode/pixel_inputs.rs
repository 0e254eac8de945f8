//! Decodes the assignment of a pixel shader's inputs to registers.

use super::textures::unpack_swizzle;
use crate::device::error::{PacketError, reject_feature};
use crate::device::fields::*;
use crate::device::registers::Registers;
use crate::graphics::{Interpolation, PixelInput, PixelInputLayout, Plane};
use crate::program::FrontFace;

const MAX_INPUT_COUNT: u32 = 32;

pub fn decode_input_layout(registers: Registers) -> Result<PixelInputLayout, PacketError> {
    reject_feature(registers.has(PERSP_PULL_MODEL_ENA), "pull-model interpolation")?;
    let semantics = registers.get_array::<8>(VS_OUT_ID).map(u32::to_le_bytes);
    let semantics = &semantics.as_flattened()[..=registers.get(VS_EXPORT_COUNT) as usize];
    let decode_input = |index| {
        let fields = registers.select_element(index, 4);
        let [color, alpha] =
            [2, 1].map(|bit| f32::from(fields.get(INPUT_DEFAULT_VAL) & bit != 0).to_bits());
        PixelInput {
            export_index: semantics
                .iter()
                .position(|&semantic| u32::from(semantic) == fields.get(INPUT_SEMANTIC)),
            default_value: [color, color, color, alpha],
            is_flat: fields.has(INPUT_FLAT_SHADE) && registers.has(FLAT_SHADE_ENA),
            interpolation: if fields.has(INPUT_SEL_LINEAR) {
                Interpolation::Linear
            } else {
                Interpolation::Perspective
            },
            is_sprite_coordinate: fields.has(INPUT_PT_SPRITE_TEX),
        }
    };
    // With one sample, the sample and the centroid are at the pixel's centre.
    let barycentrics = [
        (PERSP_SAMPLE_ENA, Interpolation::Perspective),
        (PERSP_CENTER_ENA, Interpolation::Perspective),
        (PERSP_CENTROID_ENA, Interpolation::Perspective),
        (LINEAR_SAMPLE_ENA, Interpolation::Linear),
        (LINEAR_CENTER_ENA, Interpolation::Linear),
        (LINEAR_CENTROID_ENA, Interpolation::Linear),
    ];
    let find_gpr = |enable, address| registers.has(enable).then(|| registers.get(address));
    Ok(PixelInputLayout {
        inputs: (0..registers.get(NUM_INTERP).min(MAX_INPUT_COUNT)).map(decode_input).collect(),
        barycentrics: barycentrics
            .into_iter()
            .filter(|&(field, _)| registers.has(field))
            .map(|(_, mode)| mode)
            .collect(),
        position_gpr: find_gpr(POSITION_ENA, POSITION_ADDR),
        fixed_position_gpr: find_gpr(FIXED_PT_POSITION_ENA, FIXED_PT_POSITION_ADDR),
        front_face: find_gpr(FRONT_FACE_ENA, FRONT_FACE_ADDR).map(|gpr| FrontFace {
            gpr,
            chan: registers.get(FRONT_FACE_CHAN),
            is_integer: registers.has(FRONT_FACE_ALL_BITS),
        }),
        sprite_plane: registers.has(PNT_SPRITE_ENA).then(|| decode_sprite_plane(registers)),
    })
}

/// Returns the sprite coordinates from their values at the top left, top right and bottom left corners.
fn decode_sprite_plane(registers: Registers) -> Plane {
    let top = f32::from(registers.has(PNT_SPRITE_TOP_1));
    let selects = unpack_swizzle(registers.get(PNT_SPRITE_OVRD));
    Plane::from_vertices([[0.0, top], [1.0, top], [0.0, 1.0 - top]].map(|[s, t]| {
        selects.map(|select| {
            [0.0, 1.0, s, t].get(select as usize).map_or(0, |value: &f32| value.to_bits())
        })
    }))
}
