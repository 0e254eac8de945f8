//! Decodes the state of clipping, viewports and rasterisation.

use std::array::from_fn;

use crate::device::error::{PacketError, reject_feature};
use crate::device::fields::*;
use crate::device::registers::{RegisterField, Registers};
use crate::pipeline::{
    ClipState, FaceState, OutputState, PolygonMode, PolygonOffset, RasterState, Rectangle,
    Topology, VertexLayout, Viewport,
};

const VIEWPORT_COUNT: u32 = 16;
const USER_PLANE_COUNT: u32 = 6;
/// Sizes are in units of 1/16 pixel, and so is the slope in a polygon offset.
const SIZE_SCALE: f32 = 16.0;
/// The rule that passes a pixel for every set of clip rectangles.
const CLIPRECT_ALWAYS: u32 = 0xffff;

pub fn decode_raster_state(
    registers: Registers,
    topology: Topology,
    output: &OutputState,
) -> Result<RasterState, PacketError> {
    let draws_lines = topology.count_corners() == 2 || registers.has(POLY_MODE);
    reject_feature(draws_lines && registers.has(LINE_STIPPLE_ENABLE), "line stipple")?;
    reject_feature(registers.has(USE_VTX_KILL_FLAG), "vertex kill flags")?;
    let get_size = |field| registers.get(field) as f32 / SIZE_SCALE;
    let vertex_layout = decode_vertex_layout(registers);
    let viewport_count = if vertex_layout.uses_misc[3] { VIEWPORT_COUNT } else { 1 };
    let bounds = find_target_bounds(registers, output);
    let clip_rule = registers.get(CLIPRECT_RULE);
    Ok(RasterState {
        vertex_layout,
        clipping: (!registers.has(CLIP_DISABLE)).then(|| decode_clip_state(registers)),
        divides_by_w: [VTX_XY_FMT, VTX_Z_FMT].map(|field| !registers.has(field)),
        has_inverse_w: !registers.has(VTX_W0_FMT),
        viewports: (0..viewport_count)
            .map(|index| decode_viewport(registers, index, bounds))
            .collect(),
        clip_rectangles: (clip_rule != CLIPRECT_ALWAYS).then(|| {
            (
                from_fn(|index| {
                    decode_rectangle(registers.select_element(index as u32, 8), CLIPRECT)
                }),
                clip_rule as u16,
            )
        }),
        is_clockwise_front: registers.has(FACE),
        faces: [
            decode_face(registers, [CULL_BACK, POLYMODE_BACK_PTYPE, POLY_OFFSET_BACK_ENABLE], 1),
            decode_face(registers, [CULL_FRONT, POLYMODE_FRONT_PTYPE, POLY_OFFSET_FRONT_ENABLE], 0),
        ],
        point_radius: [POINT_WIDTH, POINT_HEIGHT].map(get_size),
        point_radius_range: [POINT_MIN_SIZE, POINT_MAX_SIZE].map(get_size),
        half_line_width: get_size(LINE_WIDTH),
    })
}

/// Decodes the scissor or the clip rectangle whose top-left register is `field`.
pub fn decode_rectangle(registers: Registers, field: RegisterField) -> Rectangle {
    let [min, max] =
        registers.get_array(field).map(|corner| [corner & 0x7fff, corner >> 16 & 0x7fff]);
    Rectangle { min, max }
}

/// Returns whether the first viewport puts the top of an OpenGL image in row 0, as for a window.
pub fn is_y_axis_flipped(registers: Registers) -> bool {
    registers.select_element(2, 4).get_float(VPORT_XSCALE) < 0.0
}

/// Returns the pixels that are inside every render target and every scissor but the viewport's.
fn find_target_bounds(registers: Registers, output: &OutputState) -> Rectangle {
    let color_surfaces = output.color_targets.iter().map(|target| &target.surface);
    let surfaces =
        color_surfaces.chain(output.depth_stencil.depth.iter().map(|depth| &depth.surface));
    let scissors =
        [WINDOW_SCISSOR, GENERIC_SCISSOR].map(|field| decode_rectangle(registers, field));
    let rectangles =
        surfaces.map(|surface| Rectangle { min: [0, 0], max: surface.size }).chain(scissors);
    rectangles.fold(decode_rectangle(registers, SCREEN_SCISSOR), Rectangle::intersect_with)
}

/// The enabled vectors occupy consecutive position exports.
fn decode_vertex_layout(registers: Registers) -> VertexLayout {
    let mut export_count = 0;
    let [misc_export, low_distances, high_distances] =
        [VS_OUT_MISC_VEC_ENA, VS_OUT_CCDIST0_VEC_ENA, VS_OUT_CCDIST1_VEC_ENA].map(|field| {
            export_count += registers.get(field) as usize;
            registers.has(field).then_some(export_count)
        });
    VertexLayout {
        misc_export,
        uses_misc: from_fn(|channel| registers.get(USE_VTX_MISC) >> channel & 1 != 0),
        distance_exports: [low_distances, high_distances],
    }
}

/// Primitives are clipped to the guard band in x and y. The viewport's scissor removes the rest.
fn decode_clip_state(registers: Registers) -> ClipState {
    let [x_limit, y_limit] = [GB_HORZ_CLIP_ADJ, GB_VERT_CLIP_ADJ]
        .map(|field| registers.get_float(field).max(1.0).into());
    let mut planes = vec![
        [1.0, 0.0, 0.0, x_limit],
        [-1.0, 0.0, 0.0, x_limit],
        [0.0, 1.0, 0.0, y_limit],
        [0.0, -1.0, 0.0, y_limit],
    ];
    if !registers.has(ZCLIP_NEAR_DISABLE) {
        planes.push([0.0, 0.0, 1.0, f64::from(!registers.has(DX_CLIP_SPACE_DEF))]);
    }
    if !registers.has(ZCLIP_FAR_DISABLE) {
        planes.push([0.0, 0.0, -1.0, 1.0]);
    }
    let user_planes =
        (0..USER_PLANE_COUNT).filter(|index| registers.get(UCP_ENA) >> index & 1 != 0);
    planes.extend(user_planes.map(|index| {
        registers
            .select_element(index, 16)
            .get_array(UCP_X)
            .map(|bits| f64::from(f32::from_bits(bits)))
    }));
    ClipState {
        planes,
        clip_distance_mask: registers.get(CLIP_DIST_ENA) as u8,
        cull_distance_mask: registers.get(CULL_DIST_ENA) as u8,
    }
}

fn decode_viewport(registers: Registers, index: u32, bounds: Rectangle) -> Viewport {
    let terms: [u32; 6] = registers.select_element(index, 24).get_array(VPORT_XSCALE);
    let get_term = |term: usize, default: f32| match registers.get(VPORT_ENA) >> term & 1 {
        0 => default,
        _ => f32::from_bits(terms[term]),
    };
    let center_offset = if registers.has(PIX_CENTER_HALF) { 0.0 } else { 0.5 };
    let fields = registers.select_element(index, 8);
    let has_scissor =
        registers.has(VPORT_SCISSOR_ENABLE) || !VPORT_SCISSOR_ENABLE.exists_on(registers.get_isa());
    Viewport {
        scale: [0, 2, 4].map(|term| get_term(term, 1.0)),
        offset: [
            get_term(1, 0.0) + center_offset,
            get_term(3, 0.0) + center_offset,
            get_term(5, 0.0),
        ],
        scissor: if has_scissor {
            bounds.intersect_with(decode_rectangle(fields, VPORT_SCISSOR))
        } else {
            bounds
        },
        depth_range: match registers.has(DISABLE_VIEWPORT_CLAMP) {
            true => [f32::NEG_INFINITY, f32::INFINITY],
            false => fields.get_array(VPORT_ZMIN).map(f32::from_bits),
        },
    }
}

/// `offset_index` is 0 for the polygon offset of front faces, and 1 for that of back faces.
fn decode_face(
    registers: Registers,
    [cull, mode, enables_offset]: [RegisterField; 3],
    offset_index: u32,
) -> FaceState {
    let [scale, units] = registers
        .select_element(offset_index, 8)
        .get_array(POLY_OFFSET_FRONT_SCALE)
        .map(f32::from_bits);
    FaceState {
        is_culled: registers.has(cull),
        mode: match (registers.has(POLY_MODE), registers.get(mode)) {
            (true, 0) => PolygonMode::Points,
            (true, 1) => PolygonMode::Lines,
            _ => PolygonMode::Fill,
        },
        offset: registers.has(enables_offset).then(|| PolygonOffset {
            scale: scale / SIZE_SCALE,
            units,
            unit_exponent: registers.get_signed(POLY_OFFSET_NEG_NUM_DB_BITS),
            is_float: registers.has(POLY_OFFSET_DB_IS_FLOAT_FMT),
            clamp: registers.get_float(POLY_OFFSET_CLAMP),
        }),
    }
}
