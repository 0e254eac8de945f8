//! Emits an AST as LLVM IR. The IR is valid for LLVM 14 to 22 and has no undefined behaviour.

mod expr;
mod memory;
mod mixed_width;
mod ssa;
mod stmt;

use std::collections::HashMap;
use std::fmt::Write;

use self::ssa::{Builder, Label, Value, Variable};
use crate::fuzz::ast::{Ast, VARIABLE_COUNT};
use crate::fuzz::mixed_width::{BitCount, Parameter};

/// The return type, name and parameters of each intrinsic that a module may call, except the bit
/// counts.
const DECLARATIONS: &[[&str; 3]] = &[
    ["i32", "@llvm.r600.read.tidig.x(", ")"],
    ["void", "@llvm.r600.group.barrier(", ")"],
    ["void", "@llvm.r600.store.swizzle(", "<4 x float>, i32, i32)"],
    ["void", "@llvm.r600.kill(", "float)"],
    ["i32", "@llvm.bswap.i32(", "i32)"],
    ["i32", "@llvm.abs.i32(", "i32, i1)"],
    ["i32", "@llvm.umin.i32(", "i32, i32)"],
    ["i32", "@llvm.umax.i32(", "i32, i32)"],
    ["i32", "@llvm.smin.i32(", "i32, i32)"],
    ["i32", "@llvm.smax.i32(", "i32, i32)"],
    ["i32", "@llvm.fshl.i32(", "i32, i32, i32)"],
    ["i32", "@llvm.fshr.i32(", "i32, i32, i32)"],
];

/// Returns the bit count intrinsics of each width, in the format of [`DECLARATIONS`].
fn list_bit_count_declarations() -> impl Iterator<Item = [String; 3]> {
    BitCount::WIDTHS.into_iter().flat_map(|bits| {
        BitCount::NAMES.map(|name| {
            let flag = if has_poison_flag(name) { ", i1" } else { "" };
            [format!("i{bits}"), format!("@llvm.{name}.i{bits}("), format!("i{bits}{flag})")]
        })
    })
}

/// Returns whether the intrinsic `name` has a final `i1` parameter that makes the result poison for
/// one operand value.
fn has_poison_flag(name: &str) -> bool {
    matches!(name, "ctlz" | "cttz" | "abs")
}

/// Returns a module that contains `functions` and declares the intrinsics that they call.
pub fn emit_module<'a>(functions: impl IntoIterator<Item = &'a str>) -> String {
    let functions: String = functions.into_iter().flat_map(|text| ["\n", text]).collect();
    let mut header = String::from("target triple = \"r600--\"\n\n");
    let declarations = DECLARATIONS.iter().map(|declaration| declaration.map(String::from));
    for [return_type, name, parameters] in declarations.chain(list_bit_count_declarations()) {
        if functions.contains(&name) {
            let _ = writeln!(header, "declare {return_type} {name}{parameters}");
        }
    }
    header + &functions
}

/// Returns the IR of `ast` as a function called `name`, preceded by the globals that it uses.
pub fn emit_function(ast: &Ast, name: &str) -> String {
    let mut emitter = Emitter::new(ast, name);
    emitter.emit_stmt(&ast.root);
    let signature = if ast.is_shader() {
        format!("amdgpu_ps void @{name}(<4 x float> inreg %r0)")
    } else {
        let mut parameters = String::from("ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %n");
        for (index, parameter) in emitter.parameters.iter().enumerate() {
            let _ = write!(parameters, ", {} %arg{index}", parameter.format_type());
        }
        format!("amdgpu_kernel void @{name}({parameters})")
    };
    format!("{}define {signature} {{\n{}}}\n", emitter.globals, emitter.builder.into_text())
}

/// Returns the number of instructions in `function`, which is the output of [`emit_function`].
pub fn count_instructions(function: &str) -> usize {
    function.lines().filter(|line| line.starts_with("  ")).count()
}

/// A loop that encloses the statement being emitted.
struct LoopContext {
    counter: Variable,
    exit: Label,
    /// The target of a continue statement. It is created on first use.
    latch: Option<Label>,
}

/// The state for emitting one function.
struct Emitter<'a> {
    ast: &'a Ast,
    function_name: &'a str,
    builder: Builder,
    /// The definitions of the global variables that the function uses.
    globals: String,
    lane_count: u32,
    lane: Value,
    input: Value,
    variables: Vec<Variable>,
    /// The variable that holds the address of a private array, or the value of a vector.
    array: Option<Variable>,
    loop_stack: Vec<LoopContext>,
    /// The labels that are not yet emitted. The block of a label is created by its first goto.
    pending_labels: HashMap<u8, Option<Label>>,
    has_final_barrier: bool,
    /// The narrow kernel parameters. Parameter `i` is named `%arg{i}`.
    parameters: Vec<Parameter>,
}

impl<'a> Emitter<'a> {
    fn new(ast: &'a Ast, function_name: &'a str) -> Self {
        let mut builder = Builder::new();
        let [input, lane] = if ast.is_shader() {
            [0, 1].map(|channel| {
                let bits =
                    builder.emit_value(format!("extractelement <4 x float> %r0, i32 {channel}"));
                builder.emit_value(format!("bitcast float {bits} to i32"))
            })
        } else {
            let lane = builder.emit_value("call i32 @llvm.r600.read.tidig.x()".into());
            [memory::emit_input_load(&mut builder, lane), lane]
        };
        let mut emitter = Self {
            ast,
            function_name,
            variables: (0..VARIABLE_COUNT)
                .map(|_| builder.declare_variable("i32", input))
                .collect(),
            builder,
            globals: String::new(),
            lane_count: ast.get_lane_count(),
            lane,
            input,
            array: None,
            loop_stack: Vec::new(),
            pending_labels: stmt::collect_labels(&ast.root)
                .into_iter()
                .map(|label| (label, None))
                .collect(),
            has_final_barrier: false,
            parameters: ast.collect_parameters(),
        };
        emitter.initialize_array();
        emitter
    }

    /// Emits the `i32` instruction `opcode` with the operands `lhs` and `rhs`.
    fn emit_i32_op(&mut self, opcode: &str, lhs: Value, rhs: impl std::fmt::Display) -> Value {
        self.builder.emit_value(format!("{opcode} i32 {lhs}, {rhs}"))
    }
}
