//! Decodes the colour buffers, blending and the alpha test.

use strum::VariantArray;

use super::depth::decode_depth_stencil;
use super::surface::{SurfaceFields, decode_surface};
use crate::device::error::{PacketError, reject_feature};
use crate::device::fields::*;
use crate::device::registers::{RegisterField, Registers};
use crate::device::state::{COLOR_TARGET_COUNT, select_color_target};
use crate::graphics::{CompareFunction, ElementFormat, FormatFields, NumberFormat};
use crate::pipeline::{
    AlphaTest, Blend, BlendEquation, BlendFactor, BlendFunction, ColorTarget, OutputState,
};

pub const COLOR_SURFACE: SurfaceFields = SurfaceFields {
    name: "a colour buffer",
    base: COLOR_BASE,
    pitch_tile_max: COLOR_PITCH_TILE_MAX,
    slice_tile_max: COLOR_SLICE_TILE_MAX,
    slice_start: COLOR_SLICE_START,
    slice_max: COLOR_SLICE_MAX,
};
const ROP3_COPY: u32 = 0xcc;
const NUMBER_SRGB: u32 = 6;
const EXPORT_4C_16BPC: u32 = 1;
/// The bits of a float that remain in a 16-bit export. Mesa truncates the alpha reference to them.
const HALF_PRECISION_MASK: u32 = !0x1fff;

/// For formats of one to four components and for each `COMP_SWAP`, the channel of each component.
const COMPONENT_CHANNELS: [[[usize; 4]; 4]; 4] = [
    [[0; 4], [1; 4], [2; 4], [3; 4]],
    [[0, 1, 0, 0], [0, 3, 0, 0], [1, 0, 0, 0], [3, 0, 0, 0]],
    [[0, 1, 2, 0], [0, 1, 3, 0], [2, 1, 0, 0], [3, 1, 0, 0]],
    [[0, 1, 2, 3], [2, 1, 0, 3], [3, 2, 1, 0], [3, 0, 1, 2]],
];

pub fn decode_output_state(registers: Registers) -> Result<OutputState, PacketError> {
    reject_feature(registers.has(MSAA_NUM_SAMPLES), "multisampling")?;
    reject_feature(registers.has(ALPHA_TO_MASK_ENABLE), "alpha to coverage")?;
    let writes_color = match (registers.get(COLOR_MODE), registers.is_evergreen_or_later()) {
        (0, false) | (1, true) => true,
        (1, false) | (0, true) => false,
        _ => return Err(PacketError::from_feature("multisampling and compressed colour buffers")),
    };
    let mut color_targets = Vec::new();
    for index in (0..COLOR_TARGET_COUNT).filter(|_| writes_color) {
        color_targets.extend(decode_color_target(registers, index)?);
    }
    let alpha_test = AlphaTest {
        function: CompareFunction(registers.get(ALPHA_FUNC)),
        reference: registers.get_float(ALPHA_REF),
        precision_mask: if registers.get(COLOR_SOURCE_FORMAT) == EXPORT_4C_16BPC {
            HALF_PRECISION_MASK
        } else {
            u32::MAX
        },
    };
    Ok(OutputState {
        color_targets,
        alpha_test: (registers.has(ALPHA_TEST_ENABLE) && !registers.has(ALPHA_TEST_BYPASS))
            .then_some(alpha_test),
        depth_stencil: decode_depth_stencil(registers)?,
        uses_depth_export: [Z_EXPORT_ENABLE, STENCIL_EXPORT_ENABLE, MASK_EXPORT_ENABLE]
            .map(|field| registers.has(field)),
        copies_depth_stencil: registers.has(DEPTH_STENCIL_COPY),
        counts_passed_pixels: !registers.has(ZPASS_INCREMENT_DISABLE),
        tests_before_shader: registers.has(DEPTH_BEFORE_SHADER),
    })
}

/// Returns colour buffer `index`, or `None` if the draw does not write to it.
pub fn decode_color_target(
    registers: Registers,
    index: u32,
) -> Result<Option<ColorTarget>, PacketError> {
    let fields = select_color_target(registers, index);
    let write_mask = (registers.get(TARGET_MASK) & registers.get(SHADER_MASK)) >> (4 * index) & 0xf;
    if write_mask == 0 || !fields.has(COLOR_FORMAT) || fields.has(COLOR_RAT) {
        return Ok(None);
    }
    reject_feature(
        fields.has(COLOR_COMPRESSION),
        "compressed colour buffers, which R600_DEBUG=notiling disables",
    )?;
    reject_feature(fields.has(COLOR_ENDIAN), "byte-swapped colour buffers")?;
    let (format, channels) = decode_color_format(fields)?;
    let logic_operation =
        Some(registers.get(ROP3)).filter(|&rop| rop != ROP3_COPY).map(|rop| rop & 0xf);
    let is_blended = match registers.is_evergreen_or_later() {
        true => registers.select_element(index, 4).has(BLEND_ENABLE),
        false => registers.get(TARGET_BLEND_ENABLE) >> index & 1 != 0,
    };
    let mut blend = None;
    if is_blended && !fields.has(COLOR_BLEND_BYPASS) {
        let min = if format.get_component(0).is_signed { -1.0 } else { 0.0 };
        blend = Some(decode_blend(
            registers,
            index,
            fields.has(COLOR_BLEND_CLAMP).then_some([min, 1.0]),
        )?);
    }
    Ok(Some(ColorTarget {
        export_index: if registers.has(MULTIWRITE_ENABLE) { 0 } else { index },
        surface: decode_surface(fields, COLOR_SURFACE, format)?,
        channels,
        write_mask,
        blend,
        ignores_stored_alpha: fields.has(COLOR_FORCE_DST_ALPHA_1),
        logic_operation,
    }))
}

/// Returns the format of a colour buffer, and the channel that each of its components stores.
pub fn decode_color_format(fields: Registers) -> Result<(ElementFormat, [usize; 4]), PacketError> {
    let (data_format, number_type) = (fields.get(COLOR_FORMAT), fields.get(COLOR_NUMBER_TYPE));
    let format = ElementFormat::from_fields(FormatFields {
        data_format,
        // The number types are pairs, unsigned and signed: normalised, scaled and integer.
        num_format: [0, 2, 1, 0][number_type as usize / 2],
        is_signed: [matches!(number_type, 1 | 3 | 5); 4],
        ..FormatFields::default()
    });
    let format = format.filter(|format| format.get_size().is_power_of_two());
    let mut format =
        format.ok_or_else(|| PacketError::from_reserved_value(COLOR_FORMAT, data_format))?;
    let channels = COMPONENT_CHANNELS[format.iter_components().count() - 1]
        [fields.get(COLOR_COMP_SWAP) as usize];
    let has_stencil = format.iter_components().any(|component| component.width == 24);
    for (index, component) in format.iter_components().enumerate() {
        if has_stencil && component.width == 8 {
            format = format.with_number_format(index, NumberFormat::Integer);
        } else if number_type == NUMBER_SRGB && channels[index] != 3 {
            format = format.with_number_format(index, NumberFormat::Srgb);
        }
    }
    Ok((format, channels))
}

fn decode_blend(
    registers: Registers,
    index: u32,
    input_range: Option<[f32; 2]>,
) -> Result<Blend, PacketError> {
    let isa = registers.get_isa();
    let fields = match COMMON_BLEND_CONTROL.exists_on(isa) && !registers.has(PER_MRT_BLEND) {
        true => registers.select_element(
            1,
            COMMON_BLEND_CONTROL.get_address(isa) - COLOR_BLEND_EQUATION.get_address(isa),
        ),
        false => registers.select_element(index, 4),
    };
    let decode_equation = |field: RegisterField| {
        let bits = fields.get(field);
        let function = BlendFunction::VARIANTS.get(bits as usize >> 5 & 7);
        match (function, BlendFactor::from_code(bits & 0x1f), BlendFactor::from_code(bits >> 8)) {
            (Some(&function), Some(source), Some(destination)) => {
                Ok(BlendEquation { function, factors: [source, destination] })
            }
            _ => Err(PacketError::from_reserved_value(field, bits)),
        }
    };
    let alpha_field =
        if fields.has(SEPARATE_ALPHA_BLEND) { ALPHA_BLEND_EQUATION } else { COLOR_BLEND_EQUATION };
    Ok(Blend {
        color: decode_equation(COLOR_BLEND_EQUATION)?,
        alpha: decode_equation(alpha_field)?,
        constant: registers.get_array(BLEND_RED).map(f32::from_bits),
        input_range,
    })
}
