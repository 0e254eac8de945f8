//! Decodes the depth and stencil buffers and their tests.

use strum::VariantArray;

use super::surface::{SurfaceFields, decode_surface};
use crate::device::error::{PacketError, reject_feature};
use crate::device::fields::*;
use crate::device::registers::Registers;
use crate::graphics::{CompareFunction, ElementFormat, FormatFields, NumberFormat};
use crate::pipeline::{
    DepthStencilState, DepthTest, StencilFace, StencilOperation, SurfaceComponent,
};

/// The data formats with the same layouts as the depth and stencil formats.
const FMT_8: u32 = 1;
const FMT_16: u32 = 5;
const FMT_32_FLOAT: u32 = 14;
const FMT_8_24: u32 = 17;
const FMT_X24_8_32_FLOAT: u32 = 28;

const DEPTH_SURFACE: SurfaceFields = SurfaceFields {
    name: "the depth buffer",
    base: DEPTH_BASE,
    pitch_tile_max: DEPTH_PITCH_TILE_MAX,
    slice_tile_max: DEPTH_SLICE_TILE_MAX,
    slice_start: DEPTH_SLICE_START,
    slice_max: DEPTH_SLICE_MAX,
};
const STENCIL_SURFACE: SurfaceFields =
    SurfaceFields { name: "the stencil buffer", base: STENCIL_BASE, ..DEPTH_SURFACE };

pub fn decode_depth_stencil(registers: Registers) -> Result<DepthStencilState, PacketError> {
    // Before Evergreen, the stencil value is the second component of the depth surface.
    let (data_format, has_stencil_component) =
        match (registers.get(DEPTH_FORMAT), registers.is_evergreen_or_later()) {
            (0, _) => return Ok(DepthStencilState::default()),
            (1, _) => (FMT_16, false),
            (2, _) => (FMT_8_24, false),
            (3, false) => (FMT_8_24, true),
            (3, true) | (6, false) => (FMT_32_FLOAT, false),
            (7, false) => (FMT_X24_8_32_FLOAT, true),
            (code, _) => return Err(PacketError::from_reserved_value(DEPTH_FORMAT, code)),
        };
    reject_feature(
        registers.has(DEPTH_TILE_SURFACE_ENABLE),
        "HyperZ, which R600_DEBUG=nohyperz disables",
    )?;
    let decode_component = |fields, data_format, index, number_format: Option<NumberFormat>| {
        let format =
            ElementFormat::from_fields(FormatFields { data_format, ..FormatFields::default() });
        let format = format.expect("each depth and stencil format has a layout");
        let format = number_format
            .map_or(format, |number_format| format.with_number_format(index, number_format));
        let surface = decode_surface(registers, fields, format);
        surface.map(|surface| SurfaceComponent { surface, component: format.get_component(index) })
    };
    let stencil_layout = match registers.has(STENCIL_FORMAT) {
        true => Some((STENCIL_SURFACE, FMT_8, 0)),
        false => has_stencil_component.then_some((DEPTH_SURFACE, data_format, 1)),
    };
    let stencil = stencil_layout.map(|(fields, data_format, index)| {
        decode_component(fields, data_format, index, Some(NumberFormat::Integer))
    });

    let front = decode_stencil_face(registers.get(STENCIL_CONTROL), registers.get(STENCILREFMASK));
    let back = match registers.has(BACKFACE_ENABLE) {
        true => {
            decode_stencil_face(registers.get(STENCIL_CONTROL_BF), registers.get(STENCILREFMASK_BF))
        }
        false => front,
    };
    let depth_test = DepthTest {
        function: CompareFunction(registers.get(ZFUNC)),
        writes_depth: registers.has(Z_WRITE_ENABLE),
    };
    Ok(DepthStencilState {
        depth: Some(decode_component(DEPTH_SURFACE, data_format, 0, None)?),
        stencil: stencil.transpose()?,
        depth_test: registers.has(Z_ENABLE).then_some(depth_test),
        stencil_test: registers.has(STENCIL_ENABLE).then_some([back, front]),
    })
}

fn decode_stencil_face(control: u32, masks: u32) -> StencilFace {
    let [reference, compare_mask, write_mask, _] = masks.to_le_bytes();
    StencilFace {
        function: CompareFunction(control & 7),
        operations: [3, 9, 6]
            .map(|shift| StencilOperation::VARIANTS[control as usize >> shift & 7]),
        reference,
        compare_mask,
        write_mask,
    }
}
