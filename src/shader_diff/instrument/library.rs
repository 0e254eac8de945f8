//! The GLSL functions that the rewritten expressions call.
//!
//! The rewriting knows no types, so each function has an overload for every type that can reach it.

use std::fmt::Write;

use super::{FLAG_COUNT, FLAGS_BINDING, Flags, SampleKind};
use crate::opengl::{ScalarType, ValueType};
use crate::program::Stage;
use crate::shader_diff::output::FRAMEBUFFER_SIDE;

/// The limit on the loop iterations of one invocation. llvmpipe silently ends loops after 65,535.
const MAX_ITERATIONS: u32 = 10_000;

const COMMON: &str = include_str!("common.glsl");
const FLOAT_TEMPLATE: &str = include_str!("float.glsl");
const INTEGER_TEMPLATE: &str = include_str!("integer.glsl");
const POWER_TEMPLATE: &str = include_str!("power.glsl");
const DERIVATIVE_TEMPLATE: &str = include_str!("derivative.glsl");
const ORDER_PROLOGUE: &str = include_str!("order.glsl");

/// The functions that return their first argument for a type to which they do not apply, and their
/// other parameters.
const UNARY_FUNCTIONS: [(&str, &str); 7] = [
    ("round", ""),
    ("approximate", ", float relative, float absolute"),
    ("to_int", ""),
    ("to_uint", ""),
    ("divisor", ""),
    ("natural", ""),
    ("shift", ""),
];

pub fn generate_library(stage: Stage) -> String {
    let flag_index = match stage {
        Stage::Pixel => {
            format!("int(gl_FragCoord.y) / 2 * {FRAMEBUFFER_SIDE} + int(gl_FragCoord.x) / 2")
        }
        Stage::Vertex => "gl_VertexID".into(),
        _ => "0".into(),
    };
    let mut text = format!("#define R600EMU_FLAG_INDEX (({flag_index}) % {FLAG_COUNT})\n");
    for (name, value) in [
        ("FLAG_COUNT", FLAG_COUNT as u32),
        ("FLAGS_BINDING", FLAGS_BINDING as u32),
        ("MAX_ITERATIONS", MAX_ITERATIONS),
        ("UNDEFINED_BEHAVIOUR", Flags::UNDEFINED_BEHAVIOUR.bits()),
        ("LONG_LOOP", Flags::LONG_LOOP.bits()),
        ("UNDEFINED_VALUES", SampleKind::UndefinedValues as u32),
        ("ROUNDING", SampleKind::Rounding as u32),
        ("ORDER", SampleKind::Order as u32),
    ] {
        let _ = writeln!(text, "#define R600EMU_{name} {value}u");
    }
    text += COMMON;
    // The vectors precede the matrices, whose overloads call theirs.
    for value_type in ValueType::iter_types() {
        let overloads = generate_overloads(value_type, stage);
        for (name, parameters) in UNARY_FUNCTIONS {
            if !overloads.contains(&format!("{value_type} r600emu_{name}(")) {
                let _ = writeln!(
                    text,
                    "{value_type} r600emu_{name}({value_type} x{parameters}) {{ return x; }}"
                );
            }
        }
        text += &overloads;
    }
    text
}

fn generate_overloads(value_type: ValueType, stage: Stage) -> String {
    let mut template = match value_type.scalar {
        // A product with a matrix has inexact sums, even if its operands have few significant bits.
        _ if value_type.column_count > 1 => format!(
            "$T r600emu_round($T x) {{ {} return x; }}\n",
            (0..value_type.column_count)
                .map(|index| format!(
                    "x[{index}] *= 1.0 + r600emu_noise(x[{index}], {index}u) * 3.0 * $EPSILON;"
                ))
                .collect::<String>()
        ),
        ScalarType::Float if stage == Stage::Pixel => {
            [FLOAT_TEMPLATE, POWER_TEMPLATE, DERIVATIVE_TEMPLATE].concat()
        }
        ScalarType::Float => [FLOAT_TEMPLATE, POWER_TEMPLATE].concat(),
        ScalarType::Double => FLOAT_TEMPLATE.into(),
        ScalarType::Int | ScalarType::Uint => INTEGER_TEMPLATE.into(),
        ScalarType::Bool => String::new(),
    };
    if value_type.column_count == 1
        && value_type.row_count > 1
        && value_type.scalar != ScalarType::Bool
    {
        template += "$T r600emu_clamp($T x, $S low, $S high) { return r600emu_clamp(x, $T(low), $T(high)); }\n";
        if value_type.scalar.is_float() {
            template += "$T r600emu_mod($T x, $S y) { return r600emu_mod(x, $T(y)); }\n\
                $T r600emu_smoothstep($S low, $S high, $T x) { return r600emu_smoothstep($T(low), $T(high), x); }\n";
        }
    }
    let get_vector_type = |scalar| ValueType::from_vector(scalar, value_type.row_count).to_string();
    let is_double = value_type.scalar == ScalarType::Double;
    template
        .replace("$T", &value_type.to_string())
        .replace("$S", &value_type.scalar.to_string())
        .replace("$F", &get_vector_type(ScalarType::Float))
        .replace("$U", &get_vector_type(ScalarType::Uint))
        .replace("$B", &get_vector_type(ScalarType::Bool))
        .replace("$WIDEN", ["xxxx", "xyyy", "xyzz", "xyzw"][value_type.row_count - 1])
        .replace("$EPSILON", if is_double { "1e-15lf" } else { "1.1920929e-7" })
}

/// Returns the `main` that runs `prologue` and then the shader's own.
pub fn generate_entry_point(stage: Stage, prologue: &str) -> String {
    let order = if stage == Stage::Compute { ORDER_PROLOGUE } else { "" };
    format!("\nvoid main() {{\n{order}{prologue}\nr600emu_main();\nr600emu_finish();\n}}\n")
}
