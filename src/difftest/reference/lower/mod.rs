//! Lowers a kernel or shader to bytecode, scalarising vectors and aggregates and inlining calls.
//!
//! The input is a valid module as LLVM prints it, so an unrecognised construct is reported as
//! unsupported rather than as a syntax error.

mod arithmetic;
mod body;
mod control;
mod intrinsics;
mod memory;
mod types;

use std::collections::HashMap;
use std::rc::Rc;

use body::{Body, get_local_name};
use control::{Call, Edge};
pub use types::list_members;

use super::ReferenceError;
use super::bytecode::{Binding, Builtin, Bytecode, Label, Member, Op, OpKind, Slot, region};
use super::float::FastMath;
use super::value::Value;
use crate::program::Stage;
use crate::toolchain::ir::{self, Function, Module};
use crate::toolchain::{Entry, parse_by_reference_type};

/// The maximum number of operations after inlining.
const MAX_OPS: usize = 1 << 23;
/// Tags a slot as an index into the constants, until the number of non-constant slots is known.
const CONSTANT_BIT: Slot = 1 << 31;
/// The slot of the first constant, whose value is 0.
const ZERO: Slot = CONSTANT_BIT;

type Result<T> = std::result::Result<T, ReferenceError>;

fn report_unsupported<T>(feature: impl Into<String>) -> Result<T> {
    Err(ReferenceError::Unsupported(feature.into()))
}

/// Returns the fast-math flags that `name` enables. `name` is a function attribute or an `-enable-`
/// option of `llc`, such as `no-nans-fp-math`.
pub fn parse_fast_math_option(name: &str) -> FastMath {
    match name.trim_end_matches("=true").trim_end_matches("=1") {
        "no-nans-fp-math" => FastMath::NNAN,
        "no-infs-fp-math" => FastMath::NINF,
        "no-signed-zeros-fp-math" => FastMath::NSZ,
        "unsafe-fp-math" => FastMath::NSZ | FastMath::CONTRACT | FastMath::REASSOC,
        _ => FastMath::empty(),
    }
}

/// Returns the flags whose names appear in `keywords`. Other words are ignored.
fn parse_flags<F: bitflags::Flags + FromIterator<F>>(keywords: &str) -> F {
    keywords
        .split_whitespace()
        .filter_map(|word| F::from_name(&word.to_ascii_uppercase()))
        .collect()
}

/// The state for one inlined copy of a function.
#[derive(Default)]
struct Frame<'a> {
    /// The slots of each local value.
    values: HashMap<&'a str, Vec<Slot>>,
    /// The slots of each promoted variable.
    variables: HashMap<&'a str, Vec<Slot>>,
    /// Maps the result of each `ptrtoint` to its pointer operand.
    pointers_by_integer: HashMap<Slot, Slot>,
    edges: Vec<Edge>,
    calls: Vec<Call<'a>>,
}

/// The state for lowering one entry function.
struct Lowering<'a> {
    module: &'a Module<'a>,
    bytecode: Bytecode,
    parameter_count: usize,
    /// The fast-math flags that the kernel's attributes and the compiler's options enable for every
    /// operation.
    fast_math: FastMath,
    frame: Frame<'a>,
    next_slot: Slot,
    slot_count: Slot,
    constants: Vec<Value>,
    constant_slots: HashMap<Value, Slot>,
    variable_regions: HashMap<&'a str, u32>,
    /// The index, type and initializer text of each variable whose initializer is not yet parsed.
    pending_initializers: Vec<(usize, &'a str, &'a str)>,
    member_cache: HashMap<&'a str, Rc<[Member]>>,
    body_cache: HashMap<&'a str, Rc<Body<'a>>>,
}

/// Lowers the kernel or shader `name` of `module`. `fast_math` applies to every operation.
pub fn lower_entry<'a>(
    module: &'a Module<'a>,
    name: &str,
    fast_math: FastMath,
) -> Result<Bytecode> {
    let function = module.find_function(name);
    let entry =
        function.and_then(|function| Entry::from_function(module, function)).filter(|entry| {
            entry.signature.is_some() || matches!(entry.stage, Stage::Pixel | Stage::Vertex)
        });
    let Some((function, entry)) = function.zip(entry) else {
        return report_unsupported(format!(
            "`{name}`, which is not a kernel, a pixel shader or a vertex shader"
        ));
    };
    let enabled_attributes =
        module.list_string_attributes(function).filter(|&(_, value)| value == "true");
    let mut lowering = Lowering {
        module,
        bytecode: Bytecode {
            entry,
            ops: Vec::new(),
            labels: Vec::new(),
            initial_slots: Vec::new(),
            parameters: Vec::new(),
            variables: Vec::new(),
            private_variables: Vec::new(),
            export_targets: Vec::new(),
            sites: Vec::new(),
        },
        parameter_count: function.parameters.len(),
        fast_math: fast_math
            | enabled_attributes.map(|(name, _)| parse_fast_math_option(name)).collect(),
        frame: Frame::default(),
        next_slot: Builtin::SLOT_COUNT,
        slot_count: Builtin::SLOT_COUNT,
        constants: Vec::new(),
        constant_slots: HashMap::new(),
        variable_regions: HashMap::new(),
        pending_initializers: Vec::new(),
        member_cache: HashMap::new(),
        body_cache: HashMap::new(),
    };
    lowering.intern_constant(Value::default());
    let arguments = lowering.lower_parameters(function)?;
    lowering.lower_call_tree(function, arguments)?;
    lowering.parse_initializers()?;
    Ok(lowering.finish())
}

impl<'a> Lowering<'a> {
    /// Records the binding of each parameter of the entry `function`, and returns the slots of each
    /// argument.
    fn lower_parameters(&mut self, function: &Function<'a>) -> Result<Vec<Vec<Slot>>> {
        let mut arguments = Vec::new();
        for (region_id, &parameter) in (region::FIRST_ARGUMENT..).zip(&function.parameters) {
            let (ty, attributes) = ir::split_type(parameter);
            let (binding, slots) =
                match (parse_by_reference_type(attributes), ir::parse_address_space(ty)) {
                    _ if self.bytecode.entry.stage != Stage::Compute => {
                        let slots = self.allocate_slots(ty)?;
                        match (slots[..].try_into(), self.get_size(ty)?) {
                            (Ok(channels), 16) => (Binding::Register(channels), slots),
                            _ => {
                                return report_unsupported(format!(
                                    "the shader parameter `{parameter}`"
                                ));
                            }
                        }
                    }
                    (Some(pointee), _) => {
                        let address = self.intern_constant(Value::new_pointer(region_id, 0));
                        (Binding::Value { size: self.get_size(pointee)? }, vec![address])
                    }
                    (None, None) => {
                        let address = self.intern_constant(Value::new_pointer(region_id, 0));
                        let slots = self.emit_load(ty, address, 1, false)?;
                        (Binding::Value { size: self.get_size(ty)? }, slots)
                    }
                    (None, Some(space)) => {
                        let slots = self.allocate_slots(ty)?;
                        let binding = match space {
                            1 | 4 => Binding::Buffer(slots[0]),
                            3 => Binding::Local(slots[0]),
                            _ => Binding::Unavailable,
                        };
                        (binding, slots)
                    }
                };
            self.bytecode.parameters.push(binding);
            arguments.push(slots);
        }
        Ok(arguments)
    }

    /// Assigns the constants to the slots after all others, and returns the bytecode.
    fn finish(mut self) -> Bytecode {
        let operands = self.bytecode.ops.iter_mut().flat_map(|op| &mut op.operands);
        for operand in operands.filter(|operand| **operand >= CONSTANT_BIT) {
            *operand = *operand - CONSTANT_BIT + self.slot_count;
        }
        self.bytecode.initial_slots = vec![Value::default(); self.slot_count as usize];
        self.bytecode.initial_slots.extend(self.constants);
        self.bytecode
    }

    fn allocate_slot(&mut self) -> Slot {
        self.next_slot += 1;
        self.slot_count = self.slot_count.max(self.next_slot);
        self.next_slot - 1
    }

    fn allocate_slots(&mut self, ty: &'a str) -> Result<Vec<Slot>> {
        Ok(self.get_members(ty)?.iter().map(|_| self.allocate_slot()).collect())
    }

    fn intern_constant(&mut self, value: Value) -> Slot {
        *self.constant_slots.entry(value).or_insert_with(|| {
            self.constants.push(value);
            CONSTANT_BIT + self.constants.len() as Slot - 1
        })
    }

    fn intern_integer(&mut self, bits: impl Into<u128>) -> Slot {
        self.intern_constant(Value::new(bits))
    }

    fn get_constant(&self, slot: Slot) -> Option<Value> {
        Some(self.constants[slot.checked_sub(CONSTANT_BIT)? as usize])
    }

    fn create_label(&mut self) -> Label {
        self.bytecode.labels.push(0);
        self.bytecode.labels.len() as Label - 1
    }

    fn bind_label(&mut self, label: Label) {
        self.bytecode.labels[label as usize] = self.bytecode.ops.len() as u32;
    }

    fn emit_to(&mut self, result: Slot, kind: OpKind, width: u8, operands: &[Slot]) {
        let operands = std::array::from_fn(|index| operands.get(index).copied().unwrap_or(ZERO));
        self.bytecode.ops.push(Op { kind, width, result, operands });
    }

    /// Emits an operation, and returns the new slot that holds its result.
    fn emit(&mut self, kind: OpKind, width: u8, operands: &[Slot]) -> Slot {
        let result = self.allocate_slot();
        self.emit_to(result, kind, width, operands);
        result
    }

    /// Emits an operation that has no result.
    fn emit_effect(&mut self, kind: OpKind, operands: &[Slot]) {
        self.emit_to(0, kind, 1, operands);
    }

    /// Emits one operation for each vector element. A scalar operand is broadcast to every element.
    fn emit_elementwise(&mut self, kind: OpKind, width: u8, operands: &[Vec<Slot>]) -> Vec<Slot> {
        let count = operands.iter().map(Vec::len).max().unwrap_or(0);
        let emit_element = |index: usize| {
            let get_element = |slots: &Vec<Slot>| slots.get(index).or(slots.first()).copied();
            let slots: Vec<_> = operands.iter().filter_map(get_element).collect();
            self.emit(kind, width, &slots)
        };
        (0..count).map(emit_element).collect()
    }

    fn emit_moves(&mut self, destinations: &[Slot], sources: &[Slot]) {
        for (&destination, &source) in destinations.iter().zip(sources) {
            self.emit_to(destination, OpKind::Move, 1, &[source]);
        }
    }

    /// Returns the slots of the value of type `ty` at the start of `text`.
    fn lower_value(&mut self, ty: &'a str, text: &'a str) -> Result<Vec<Slot>> {
        if let Some(name) = get_local_name(text) {
            if !self.frame.values.contains_key(name) {
                let slots = self.allocate_slots(ty)?;
                self.frame.values.insert(name, slots);
            }
            return Ok(self.frame.values[name].clone());
        }
        let opcode = ir::parse_name(text);
        let is_expression =
            "getelementptr bitcast addrspacecast inttoptr ptrtoint trunc add sub xor"
                .split(' ')
                .any(|name| name == opcode);
        if let Some(parenthesis_offset) = text.find('(').filter(|_| is_expression) {
            let operands = ir::split_list(
                ir::split_bracketed(&text[parenthesis_offset..]).unwrap_or_default().0,
            );
            return self.lower_operation(
                opcode,
                &text[opcode.len()..parenthesis_offset],
                &operands,
            );
        }
        let values = self.parse_constant(ty, text)?;
        Ok(values.into_iter().map(|value| self.intern_constant(value)).collect())
    }

    /// Returns the type and the slots of the typed operand `text`.
    fn lower_operand(&mut self, text: &'a str) -> Result<(&'a str, Vec<Slot>)> {
        let (ty, value) = ir::split_typed_value(text);
        Ok((ty, self.lower_value(ty, value)?))
    }

    /// Returns the slot of the typed operand `text`, or an error if it is not a scalar.
    fn lower_scalar(&mut self, text: &'a str) -> Result<Slot> {
        match self.lower_operand(text)? {
            (_, slots) if slots.len() == 1 => Ok(slots[0]),
            (ty, _) => report_unsupported(format!("`{ty}` where a scalar is expected")),
        }
    }

    fn define_value(&mut self, name: &'a str, slots: Vec<Slot>) {
        if let Some(reserved_slots) = self.frame.values.get(name).cloned() {
            // A forward reference from an earlier block has already allocated slots.
            self.emit_moves(&reserved_slots, &slots);
        } else {
            self.frame.values.insert(name, slots);
        }
    }
}
