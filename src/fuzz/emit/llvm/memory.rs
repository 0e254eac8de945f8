//! Emits accesses to buffers, arrays and local memory. The emitted code has no data races.

use std::fmt::{Display, Write};

use super::Emitter;
use super::ssa::{Builder, Value};
use crate::fuzz::ast::{ArrayKind, Expr};

/// Emits a load of word `index` of the input buffer.
pub fn emit_input_load(builder: &mut Builder, index: Value) -> Value {
    let address = emit_element_pointer(builder, 1, "%in", index);
    builder.emit_value(format!("load i32, {address}"))
}

/// Emits the address of word `index` of `base`, and returns it as a typed pointer operand.
fn emit_element_pointer(
    builder: &mut Builder,
    address_space: u32,
    base: impl Display,
    index: Value,
) -> String {
    let ty = format!("ptr addrspace({address_space})");
    format!("{ty} {}", builder.emit_value(format!("getelementptr i32, {ty} {base}, i32 {index}")))
}

/// Returns the initial value of element `index` of an array or table.
fn get_initial_value(index: u32) -> u32 {
    0x0101_0101 * (index + 1)
}

fn get_access_qualifier(array: ArrayKind) -> &'static str {
    if array == ArrayKind::Private { " volatile" } else { "" }
}

impl Emitter<'_> {
    pub fn emit_constant_load(&mut self, buffer: u32, word: u32) -> Value {
        let ty = format!("ptr addrspace({})", 8 + buffer);
        self.builder
            .emit_value(format!("load i32, {ty} getelementptr (i32, {ty} null, i32 {word})"))
    }

    /// Emits a store of the low `bits` bits of `value` to the lane's word in output row `row`.
    pub fn emit_output_store(&mut self, row: u32, bits: u32, mut value: Value) {
        let index = if row == 0 {
            self.lane
        } else {
            self.emit_i32_op("add", self.lane, row * self.lane_count)
        };
        let address = emit_element_pointer(&mut self.builder, 1, "%out", index);
        if bits < 32 {
            value = self.builder.emit_value(format!("trunc i32 {value} to i{bits}"));
        }
        self.builder.emit_void(format!("store i{bits} {value}, {address}"));
    }

    /// Emits the store or export of the function's `result`.
    pub fn emit_result(&mut self, result: &Expr) {
        let value = self.emit_expr(result);
        if !self.ast.is_shader() {
            return self.emit_output_store(0, 32, value);
        }
        let ty = "<4 x float>";
        let bits = self.builder.emit_value(format!("bitcast i32 {value} to float"));
        let colour = self
            .builder
            .emit_value(format!("insertelement {ty} zeroinitializer, float {bits}, i32 0"));
        self.builder
            .emit_void(format!("call void @llvm.r600.store.swizzle({ty} {colour}, i32 0, i32 0)"));
    }

    pub fn emit_barrier(&mut self) {
        self.builder.emit_void("call void @llvm.r600.group.barrier()".into());
    }

    /// Defines the function's global variable with the name suffix `suffix`, unless it already
    /// exists. Returns its name.
    fn define_global(&mut self, suffix: &str, definition: &str) -> String {
        let name = format!("@{}.{suffix}", self.function_name);
        if !self.globals.contains(&name) {
            let _ = writeln!(self.globals, "{name} = internal {definition}");
        }
        name
    }

    fn define_local_array(&mut self, suffix: &str, word_count: u32) -> String {
        self.define_global(suffix, &format!("addrspace(3) global [{word_count} x i32] undef"))
    }

    /// Emits a load from a constant table in a kernel, or from constant buffer 0 in a shader.
    pub fn emit_table_lookup(&mut self, index: &Expr) -> Value {
        let len = self.ast.array_len;
        let index = self.emit_masked_expr(index, len - 1);
        if self.ast.is_shader() {
            let address = self
                .builder
                .emit_value(format!("getelementptr <4 x i32>, ptr addrspace(8) null, i32 {index}"));
            let vector =
                self.builder.emit_value(format!("load <4 x i32>, ptr addrspace(8) {address}"));
            return self.builder.emit_value(format!("extractelement <4 x i32> {vector}, i32 1"));
        }
        let words: Vec<_> =
            (0..len).map(|index| format!("i32 {}", get_initial_value(index))).collect();
        let table = self.define_global(
            "table",
            &format!("addrspace(4) constant [{len} x i32] [{}]", words.join(", ")),
        );
        let address = emit_element_pointer(&mut self.builder, 4, table, index);
        self.builder.emit_value(format!("load i32, {address}"))
    }

    fn format_vector_type(&self) -> String {
        format!("<{} x i32>", self.ast.array_len)
    }

    /// Allocates the program's array, if it has one, and initialises each element to a distinct
    /// value.
    pub fn initialize_array(&mut self) {
        let Some(array) = self.ast.find_array_kind() else { return };
        let len = self.ast.array_len;
        if array == ArrayKind::Vector {
            let (ty, input) = (self.format_vector_type(), self.input);
            let offsets: Vec<_> = (1..=len).map(|offset| format!("i32 {offset}")).collect();
            let inserted =
                self.builder.emit_value(format!("insertelement {ty} poison, i32 {input}, i32 0"));
            let splat = self.builder.emit_value(format!(
                "shufflevector {ty} {inserted}, {ty} poison, {ty} zeroinitializer"
            ));
            let initial_value =
                self.builder.emit_value(format!("add {ty} {splat}, <{}>", offsets.join(", ")));
            self.array = Some(self.builder.declare_variable(&ty, initial_value));
            return;
        }
        if array != ArrayKind::Local {
            let address = self.builder.emit_value(format!("alloca [{len} x i32], addrspace(5)"));
            self.array = Some(self.builder.declare_variable("ptr addrspace(5)", address));
        }
        for index in 0..len {
            self.emit_array_write(
                array,
                &Expr::from_literal(index),
                &Expr::from_literal(get_initial_value(index)),
            );
        }
    }

    /// Emits the address of element `index` of the lane's array in private or local memory.
    fn emit_array_pointer(&mut self, index: Value) -> String {
        if let Some(array) = self.array {
            let base = self.builder.read_variable(array);
            return emit_element_pointer(&mut self.builder, 5, base, index);
        }
        let base = self.define_local_array("rows", self.ast.array_len * self.lane_count);
        let row_offset = self.emit_i32_op("mul", index, self.lane_count);
        let index = self.emit_i32_op("add", row_offset, self.lane);
        emit_element_pointer(&mut self.builder, 3, base, index)
    }

    pub fn emit_array_read(&mut self, array: ArrayKind, index: &Expr) -> Value {
        let index = self.emit_masked_expr(index, self.ast.array_len - 1);
        let text = match (array, self.array) {
            (ArrayKind::Vector, Some(vector)) => {
                let ty = self.format_vector_type();
                format!("extractelement {ty} {}, i32 {index}", self.builder.read_variable(vector))
            }
            _ => format!(
                "load{} i32, {}",
                get_access_qualifier(array),
                self.emit_array_pointer(index)
            ),
        };
        self.builder.emit_value(text)
    }

    pub fn emit_array_write(&mut self, array: ArrayKind, index: &Expr, value: &Expr) {
        let (index, value) =
            (self.emit_masked_expr(index, self.ast.array_len - 1), self.emit_expr(value));
        if let (ArrayKind::Vector, Some(vector)) = (array, self.array) {
            let (ty, old_vector) = (self.format_vector_type(), self.builder.read_variable(vector));
            let new_vector = self
                .builder
                .emit_value(format!("insertelement {ty} {old_vector}, i32 {value}, i32 {index}"));
            self.builder.write_variable(vector, new_vector);
        } else {
            let address = self.emit_array_pointer(index);
            self.builder
                .emit_void(format!("store{} i32 {value}, {address}", get_access_qualifier(array)));
        }
    }

    /// Emits a [`StmtKind::Exchange`](crate::fuzz::ast::StmtKind::Exchange), and returns the
    /// received value.
    pub fn emit_exchange(&mut self, atomic: Option<&str>, index: &Expr, value: &Expr) -> Value {
        let (index, value) =
            (self.emit_masked_expr(index, self.lane_count - 1), self.emit_expr(value));
        let base = self.define_local_array("shared", self.lane_count);
        let [own_pointer, other_pointer] = [self.lane, index]
            .map(|index| emit_element_pointer(&mut self.builder, 3, &base, index));
        self.builder.emit_void(format!("store i32 {value}, {own_pointer}"));
        self.emit_barrier();
        if let Some(atomic) = atomic {
            let old_value = self
                .builder
                .emit_value(format!("atomicrmw {atomic} {other_pointer}, i32 {value} monotonic"));
            self.builder.mark_live(old_value);
            self.emit_barrier();
        }
        let source = if atomic.is_some() { own_pointer } else { other_pointer };
        let result = self.builder.emit_value(format!("load i32, {source}"));
        self.emit_barrier();
        result
    }
}
