//! Emits the sections of the `.shader_test` file, whose probes are the results of the evaluator.
//!
//! A graphics shader runs on one point or patch for each lane, and its result is the point's colour.

use std::fmt::Write;

use super::declarations::{
    EVALUATION_INTERFACE, POSITION_COPY, UNPACK_FUNCTION, Usage, emit_tested_shader,
};
use crate::fuzz::Feature;
use crate::fuzz::ast::{Ast, UNIFORM_VALUE};
use crate::fuzz::evaluate::{evaluate_program, get_constant, get_lane_inputs};
use crate::program::Stage;

/// The width and the height of the window, which has one pixel for each lane.
const WINDOW_SIDE: u32 = 8;
/// The colour of a pixel that is discarded.
const CLEAR_COLOR: u32 = 0x3333_3333;

/// Returns the shader sections of `ast`.
pub fn emit_shaders(ast: &Ast) -> String {
    let tested = emit_tested_shader(ast).join("\n");
    let format_vertex_shader = |output: &str| {
        format!(
            "[vertex shader]\nin vec4 position; in uvec2 inputs; flat out uvec2 {output};\n\
             void main() {{ gl_Position = position; {output} = inputs; }}\n\n"
        )
    };
    let earlier_sections = match (ast.stage, ast.is_control) {
        (Stage::Pixel, _) => {
            return format!("{}[fragment shader]\n{tested}\n", format_vertex_shader("v"));
        }
        (Stage::Vertex, _) => format!("[vertex shader]\n{tested}"),
        (Stage::Geometry, _) => {
            format!("{}[geometry shader]\n{tested}", format_vertex_shader("pair"))
        }
        (Stage::Tessellation, true) => format!(
            "{}[tessellation control shader]\n{tested}\n\n[tessellation evaluation shader]\n\
             {EVALUATION_INTERFACE} patch in uint patch_result;\n\
             void main() {{ {POSITION_COPY} result = patch_result; }}",
            format_vertex_shader("pair")
        ),
        (Stage::Tessellation, false) => {
            format!("{}[tessellation evaluation shader]\n{tested}", format_vertex_shader("pair"))
        }
        _ => return format!("[compute shader]\n{tested}\n"),
    };
    format!(
        "{earlier_sections}\n\n[fragment shader]\nflat in uint result; out vec4 color;\n\
         {UNPACK_FUNCTION}\nvoid main() {{ color = unpack(result); }}\n"
    )
}

/// Returns the whole file. It sets only the uniforms that `is_active` accepts, because piglit fails a
/// test that sets one which the compiler has removed.
pub fn emit_script(ast: &Ast, is_active: &dyn Fn(&str) -> bool) -> String {
    let version = match ast.stage {
        Stage::Compute => "4.30",
        Stage::Tessellation => "4.00",
        _ if ast.list_special_features().contains(&Feature::Intrinsics) => "4.00",
        _ => "3.30",
    };
    let mut text = format!(
        "[require]\nGLSL >= {version}\nSIZE {WINDOW_SIDE} {WINDOW_SIDE}\n\n{}\n",
        emit_shaders(ast)
    );
    if ast.stage != Stage::Compute {
        text += &format_vertex_data(ast);
    }
    text += "[test]\n";
    let usage = Usage::from_ast(ast);
    if usage.has_uniform && is_active("u") {
        let _ = writeln!(text, "uniform uint u {UNIFORM_VALUE:#x}");
    }
    for &(buffer, index) in &usage.constants {
        let name = format!("k{buffer}[{index}]");
        if is_active(&name) {
            let words = (0..4)
                .map(|component| format!(" {:#x}", get_constant(buffer, 4 * index + component)));
            let _ = writeln!(text, "uniform uvec4 {name}{}", words.collect::<String>());
        }
    }
    text + &if ast.stage == Stage::Compute {
        format_dispatch(ast, &usage)
    } else {
        format_draw(ast)
    }
}

fn format_vertex_data(ast: &Ast) -> String {
    let name = if ast.stage == Stage::Vertex { "v" } else { "inputs" };
    let mut text = format!("[vertex data]\nposition/float/2 {name}/uint/2\n");
    for lane in 0..ast.get_lane_count() {
        let [x, y] = [lane % WINDOW_SIDE, lane / WINDOW_SIDE]
            .map(|pixel| f64::from(2 * pixel + 1) / f64::from(WINDOW_SIDE) - 1.0);
        let [first, second] = get_lane_inputs(ast, lane);
        let _ = writeln!(text, "{x:6} {y:6} {first:#010x} {second:#010x}");
    }
    text + "\n"
}

fn format_draw(ast: &Ast) -> String {
    let format_color = |word: u32| {
        word.to_le_bytes().map(|byte| format!("{:.4}", f64::from(byte) / 255.0)).join(" ")
    };
    let (color, count) = (format_color(CLEAR_COLOR), ast.get_lane_count());
    let draw = match ast.stage {
        Stage::Tessellation => "patch parameter vertices 1\ndraw arrays GL_PATCHES",
        _ => "draw arrays GL_POINTS",
    };
    let mut text = format!(
        "clear color {color}\nclear\n{draw} 0 {count}\ntolerance 0.001 0.001 0.001 0.001\n"
    );
    for (lane, rows) in (0..).zip(evaluate_program(ast)) {
        let color = format_color(rows.map_or(CLEAR_COLOR, |rows| rows[0]));
        let _ = writeln!(text, "probe rgba {} {} {color}", lane % WINDOW_SIDE, lane / WINDOW_SIDE);
    }
    text
}

fn format_dispatch(ast: &Ast, usage: &Usage) -> String {
    let count = ast.get_lane_count();
    let row_count = usage.output_rows.last().map_or(1, |row| row + 1);
    let mut text = format!("ssbo 0 {}\n", 4 * count * row_count);
    // piglit does not initialise a buffer.
    for (row, lane) in
        usage.output_rows.range(1..).flat_map(|row| (0..count).map(move |lane| (row, lane)))
    {
        let _ = writeln!(text, "ssbo 0 subdata int {} 0", 4 * (row * count + lane));
    }
    let _ = writeln!(text, "ssbo 1 {}", 4 * count);
    for lane in 0..count {
        let _ = writeln!(
            text,
            "ssbo 1 subdata int {} {}",
            4 * lane,
            get_lane_inputs(ast, lane)[0].cast_signed()
        );
    }
    text += "compute 1 1 1\n";
    let results = evaluate_program(ast);
    for &row in &usage.output_rows {
        for (lane, rows) in (0..).zip(results.iter().flatten()) {
            let _ = writeln!(
                text,
                "probe ssbo uint 0 {} == {:#x}",
                4 * (row * count + lane),
                rows[row as usize]
            );
        }
    }
    text
}
