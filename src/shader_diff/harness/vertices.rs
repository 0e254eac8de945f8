//! The vertices of a launch.
//!
//! A vertex shader runs on independent points. A fragment shader runs on one right triangle in each
//! cell of a grid, so that both its flat and its interpolated inputs vary. The legs are a power of two
//! long and no edge crosses a pixel's centre, so every rasteriser computes the same inputs.

use crate::opengl::{Context, GlError, ScalarType, ValueType, Variable, call_gl};
use crate::program::Stage;
use crate::shader_diff::companion::POSITION_ATTRIBUTE;
use crate::shader_diff::inputs::InputGenerator;
use crate::shader_diff::output::FRAMEBUFFER_SIDE;
use crate::shader_test::Item;

const CELL_SIDE: usize = 4;
const CELLS_PER_ROW: usize = FRAMEBUFFER_SIDE / CELL_SIDE;
pub const VERTEX_COUNT: usize = 3 * CELLS_PER_ROW * CELLS_PER_ROW;
/// The distance of a triangle from the corner of its cell, in pixels.
const TRIANGLE_INSET: f64 = 0.25;

/// Returns the vertex of `item`. For a pixel, it is the provoking vertex.
pub fn find_vertex(item: Item) -> Option<usize> {
    match item {
        Item::Pixel([x, y]) => {
            Some(3 * (y as usize / CELL_SIDE * CELLS_PER_ROW + x as usize / CELL_SIDE) + 2)
        }
        Item::Vertex(index) => Some(index as usize),
        Item::Offset(_) => None,
    }
}

pub fn set_attributes(
    context: &mut Context,
    stage: Stage,
    attributes: &[Variable],
    inputs: &InputGenerator,
) -> Result<(), GlError> {
    context.create_vertex_array()?;
    for attribute in attributes {
        let Some(value_type) = attribute.get_value_type() else { continue };
        let column_type = ValueType::from_vector(value_type.scalar, value_type.row_count);
        let Some(location) = attribute.location else {
            set_built_in_attribute(
                context,
                &attribute.name,
                generate_column(stage, &attribute.name, column_type, inputs),
            )?;
            continue;
        };
        for index in 0..attribute.array_size * value_type.column_count {
            let name = if index == 0 {
                attribute.name.clone()
            } else {
                format!("{} {index}", attribute.name)
            };
            context.set_attribute(
                location + index as u32,
                column_type,
                generate_column(stage, &name, column_type, inputs),
            )?;
        }
    }
    Ok(())
}

/// Returns one column of `value_type` for each vertex.
pub fn generate_column(
    stage: Stage,
    name: &str,
    value_type: ValueType,
    inputs: &InputGenerator,
) -> Vec<u64> {
    let ValueType { scalar, row_count, .. } = value_type;
    if name == POSITION_ATTRIBUTE {
        return (0..VERTEX_COUNT)
            .flat_map(get_position)
            .map(|coordinate| scalar.encode_number(coordinate))
            .collect();
    }
    let mut values = inputs.generate_varying(name, scalar, VERTEX_COUNT * row_count);
    if stage == Stage::Pixel && scalar == ScalarType::Float {
        // The first two vertices differ slightly from the provoking one, which gives small gradients.
        for triangle in values.chunks_mut(3 * row_count) {
            let (others, provoking) = triangle.split_at_mut(2 * row_count);
            for (index, value) in others.iter_mut().enumerate() {
                let delta = (index % 3 + 1) as f64 / 64.0;
                *value = scalar
                    .encode_number(scalar.decode_number(provoking[index % row_count]) + delta);
            }
        }
    }
    values
}

fn get_position(vertex: usize) -> [f64; 4] {
    let (cell, corner) = (vertex / 3, [[1, 0], [0, 1], [0, 0]][vertex % 3]);
    let [x, y] = [cell % CELLS_PER_ROW + corner[0], cell / CELLS_PER_ROW + corner[1]];
    // The triangles of the last row and column would otherwise be clipped.
    let [x, y] = [x, y].map(|index| {
        2.0 * ((index * CELL_SIDE) as f64 + TRIANGLE_INSET) / (2 * FRAMEBUFFER_SIDE) as f64 - 1.0
    });
    [x, y, 0.0, 1.0]
}

/// Sets an attribute of the fixed-function pipeline. Other built-in inputs have no array.
fn set_built_in_attribute(
    context: &mut Context,
    name: &str,
    values: Vec<u64>,
) -> Result<(), GlError> {
    const VERTEX_ARRAY: u32 = 0x8074;
    let (function, array, has_size) = match name {
        "gl_Vertex" => ("glVertexPointer", VERTEX_ARRAY, true),
        "gl_Normal" => ("glNormalPointer", VERTEX_ARRAY + 1, false),
        "gl_Color" => ("glColorPointer", VERTEX_ARRAY + 2, true),
        _ if let Some(Ok(unit)) = name.strip_prefix("gl_MultiTexCoord").map(str::parse::<u32>) => {
            call_gl!(context, glClientActiveTexture(glow::TEXTURE0 + unit))?;
            ("glTexCoordPointer", VERTEX_ARRAY + 4, true)
        }
        _ => return Ok(()),
    };
    context.create_vertex_buffer(ScalarType::Float, values)?;
    let arguments = has_size.then_some(4).into_iter().chain([glow::FLOAT, 0, 0]);
    context.call_function(function, arguments.map(Into::into).collect())?;
    call_gl!(context, glEnableClientState(array)).map(drop)
}
