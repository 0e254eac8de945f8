//! Emits the shader under test: its interface, the variables that it uses, and its functions.

use std::collections::{BTreeMap, BTreeSet};

use super::{Emitter, get_array_name, get_variable_name, indent_lines};
use crate::fuzz::ast::{ArrayKind, Ast, CONSTANT_BUFFER_WORDS, Op, StmtKind};
use crate::program::Stage;

/// The function that converts a result to the colour whose bytes it consists of.
pub const UNPACK_FUNCTION: &str =
    "vec4 unpack(uint x) { return vec4(uvec4(x) >> uvec4(0, 8, 16, 24) & 255u) / 255.0; }";

/// The interface of an evaluation shader that turns each patch into points at one position.
pub const EVALUATION_INTERFACE: &str = "layout(isolines, point_mode) in; flat out uint result;";
pub const POSITION_COPY: &str = "gl_Position = gl_in[0].gl_Position;";

/// The variables and inputs that a program mentions.
#[derive(Default)]
pub struct Usage {
    pub has_uniform: bool,
    /// The buffer and the index of each constant vector.
    pub constants: BTreeSet<(u32, u32)>,
    pub output_rows: BTreeSet<u32>,
    variables: BTreeSet<u8>,
    arrays: BTreeMap<&'static str, ArrayKind>,
    has_exchange: bool,
}

impl Usage {
    pub fn from_ast(ast: &Ast) -> Self {
        let (mut usage, mut root) =
            (Self { output_rows: [0].into(), ..Self::default() }, ast.root.clone());
        root.visit_stmts(&mut |stmt| match stmt.kind {
            StmtKind::Assign(variable) | StmtKind::Call(variable) => {
                usage.variables.extend([variable])
            }
            StmtKind::Exchange { variable, .. } => {
                usage.variables.insert(variable);
                usage.has_exchange = true;
            }
            StmtKind::WriteArray(array) => usage.add_array(array),
            StmtKind::UpdateVector { .. } => usage.add_array(ArrayKind::Vector),
            StmtKind::Store { row, .. } => usage.output_rows.extend([row]),
            _ => {}
        });
        root.visit_exprs(&mut |expr| match expr.op {
            Op::Variable(variable) => usage.variables.extend([variable]),
            Op::Uniform => usage.has_uniform = true,
            Op::Constant { buffer, word } => usage.constants.extend([(buffer, word / 4)]),
            Op::Table => usage.constants.extend((0..ast.array_len).map(|index| (0, index))),
            Op::ReadArray(array) => usage.add_array(array),
            _ => {}
        });
        usage
    }

    fn add_array(&mut self, array: ArrayKind) {
        self.arrays.insert(get_array_name(array), array);
    }

    fn format_uniforms(&self) -> Vec<String> {
        let buffers: BTreeSet<_> = self.constants.iter().map(|&(buffer, _)| buffer).collect();
        // piglit ignores the index of an array in the default block if the program has other blocks.
        let has_blocks = buffers.last() > Some(&0);
        let format_buffer = |buffer| match (buffer, CONSTANT_BUFFER_WORDS / 4) {
            (0, len) if !has_blocks => format!("uniform uvec4 k0[{len}];"),
            (_, len) => {
                format!("layout(std140) uniform Block{buffer} {{ uvec4 k{buffer}[{len}]; }};")
            }
        };
        self.has_uniform
            .then(|| "uniform uint u;".into())
            .into_iter()
            .chain(buffers.into_iter().map(format_buffer))
            .collect()
    }
}

/// Returns the lines of the shader under test.
pub fn emit_tested_shader(ast: &Ast) -> Vec<String> {
    let usage = Usage::from_ast(ast);
    let mut emitter = Emitter {
        ast,
        variables: usage.variables.iter().copied().map(get_variable_name).collect(),
        lines: Vec::new(),
        functions: Vec::new(),
        cyclic_counters: Vec::new(),
        breakables: Vec::new(),
        is_in_main: true,
        name_count: 0,
    };
    emitter.emit_stmt(&ast.root);
    let Emitter { variables, lines, functions, cyclic_counters, .. } = emitter;

    let (mut globals, mut prologue) = format_interface(ast);
    globals.extend(usage.format_uniforms());
    globals.extend(
        usage.has_exchange.then(|| format!("shared uint cells[{}];", ast.get_lane_count())),
    );
    // Functions access the arrays and the cyclic counters as global variables.
    let is_global = !functions.is_empty();
    let mut scalars: Vec<_> = variables.iter().map(|name| format!("{name} = v.x")).collect();
    if is_global && !cyclic_counters.is_empty() {
        globals.push(format!("uint {};", cyclic_counters.join(", ")));
        prologue.push(format!("{} = v.y;", cyclic_counters.join(" = ")));
    } else {
        scalars.extend(cyclic_counters.iter().map(|name| format!("{name} = v.y")));
    }
    prologue.extend((!scalars.is_empty()).then(|| format!("uint {};", scalars.join(", "))));
    for &array in usage.arrays.values() {
        let [declaration, initialization] = format_array(ast, array);
        let scope =
            if is_global || array == ArrayKind::Local { &mut globals } else { &mut prologue };
        scope.push(declaration);
        prologue.push(initialization);
    }
    let body = indent_lines([prologue, lines].concat());
    globals
        .into_iter()
        .chain(functions)
        .chain(["void main() {".into()])
        .chain(body)
        .chain(["}".into()])
        .collect()
}

/// Returns the declarations of the stage's inputs and outputs, and the first statements of `main`.
fn format_interface(ast: &Ast) -> (Vec<String>, Vec<String>) {
    match ast.stage {
        Stage::Pixel => {
            (vec!["flat in uvec2 v; out vec4 color;".into(), UNPACK_FUNCTION.into()], Vec::new())
        }
        Stage::Vertex => (
            vec!["in vec4 position; in uvec2 v; flat out uint result;".into()],
            vec!["gl_Position = position;".into()],
        ),
        Stage::Geometry | Stage::Tessellation => {
            let (declarations, statements) = match (ast.stage, ast.is_control) {
                (Stage::Geometry, _) => (
                    "layout(points) in; layout(points, max_vertices = 1) out; flat out uint result;",
                    POSITION_COPY,
                ),
                (_, true) => (
                    "layout(vertices = 1) out; patch out uint patch_result;",
                    "gl_out[gl_InvocationID].gl_Position = gl_in[0].gl_Position; gl_TessLevelOuter = float[](1, 1, 1, 1);",
                ),
                (_, false) => (EVALUATION_INTERFACE, POSITION_COPY),
            };
            (
                vec![format!("{declarations} flat in uvec2 pair[]; uvec2 v;")],
                vec![format!("{statements} v = pair[0];")],
            )
        }
        _ => (
            vec![
                format!("layout(local_size_x = {}) in;", ast.get_lane_count()),
                "layout(std430, binding = 0) buffer Results { uint results[]; };".into(),
                "layout(std430, binding = 1) buffer Inputs { uint inputs[]; };".into(),
                "uvec2 v;".into(),
            ],
            vec!["v = uvec2(inputs[gl_LocalInvocationIndex], gl_LocalInvocationIndex);".into()],
        ),
    }
}

/// Returns the declaration and the initialisation of `array`.
fn format_array(ast: &Ast, array: ArrayKind) -> [String; 2] {
    let (name, len, lane_count) =
        (get_array_name(array), ast.get_glsl_array_len(array), ast.get_lane_count());
    let header = format!("for (uint j = 0u; j < {len}u; j++)");
    match array {
        ArrayKind::Vector => {
            [format!("uvec4 {name};"), format!("{name} = v.x + uvec4(0, 7, 14, 21);")]
        }
        ArrayKind::Pairs { .. } => {
            [format!("uvec2 {name}[{len}];"), format!("{header} {name}[j] = j * 7u + v;")]
        }
        ArrayKind::Local => [
            format!("shared uint {name}[{}];", len * lane_count),
            format!("{header} {name}[j * {lane_count}u + v.y] = j * 7u + v.x;"),
        ],
        _ => [format!("uint {name}[{len}];"), format!("{header} {name}[j] = j * 7u + v.x;")],
    }
}
