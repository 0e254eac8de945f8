//! Lowers the instructions that compute addresses and access memory.

use super::body::get_local_name;
use super::{Lowering, Result, ZERO, report_unsupported};
use crate::difftest::reference::bytecode::{
    Access, Domain, Member, OpKind, Slot, Variable, region,
};
use crate::difftest::reference::float::FloatOp;
use crate::difftest::reference::integer::IntegerOp;
use crate::difftest::reference::value::{Format, Orderings, Value, extend_sign, get_mask};
use crate::toolchain::ir;

/// The maximum size of a private variable, which exceeds the capacity of the chip's registers.
const MAX_PRIVATE_BYTES: usize = 1 << 16;

fn get_alignment(operands: &[&str]) -> u32 {
    operands.iter().find_map(|operand| operand.strip_prefix("align ")?.parse().ok()).unwrap_or(1)
}

fn create_access(member: Member, alignment: u32, is_atomic: bool) -> Access {
    let alignment_log2 = alignment.max(1).ilog2() as u8;
    Access { format: member.format, offset: member.offset, alignment_log2, is_atomic }
}

impl<'a> Lowering<'a> {
    pub(super) fn define_promoted_variable(&mut self, name: &'a str, ty: &'a str) -> Result<()> {
        let (slots, undef_slots) = (self.allocate_slots(ty)?, self.lower_value(ty, "undef")?);
        self.emit_moves(&slots, &undef_slots);
        self.frame.variables.insert(name, slots);
        Ok(())
    }

    pub(super) fn lower_alloca(&mut self, operands: &[&'a str]) -> Result<Slot> {
        match operands.get(1).filter(|operand| operand.starts_with('i')) {
            None => self.emit_allocation(operands[0], 1),
            Some(count) => match ir::split_type(count).1.parse() {
                Ok(count) => self.emit_allocation(operands[0], count),
                Err(_) => report_unsupported("an `alloca` of a variable size"),
            },
        }
    }

    fn emit_allocation(&mut self, ty: &str, count: usize) -> Result<Slot> {
        let size = self.get_size(ty)?.saturating_mul(count);
        if size > MAX_PRIVATE_BYTES {
            return report_unsupported(format!("a private variable of {size} bytes"));
        }
        let variables = &mut self.bytecode.private_variables;
        let index = variables.len() as u32;
        variables.push(Variable {
            name: format!("a private `{ty}`"),
            size,
            is_local: false,
            initializer: Vec::new(),
        });
        Ok(self.emit(OpKind::Allocate(index), 32, &[]))
    }

    /// Returns a pointer to a private copy of the `ty` at `source`.
    pub(super) fn emit_private_copy(&mut self, ty: &str, source: Slot) -> Result<Slot> {
        let (copy, size) = (self.emit_allocation(ty, 1)?, self.get_size(ty)?);
        let size = self.intern_integer(size as u64);
        self.emit_effect(OpKind::CopyMemory, &[copy, source, size]);
        Ok(copy)
    }

    pub(super) fn lower_element_pointer(&mut self, operands: &[&'a str]) -> Result<Slot> {
        let (mut ty, mut pointer) = (operands[0], self.lower_scalar(operands[1])?);
        let mut constant_offset = 0u32;
        for (position, &operand) in operands[2..].iter().enumerate() {
            let width = self.get_scalar(ir::split_type(operand).0)?.width;
            let index = self.lower_scalar(operand)?;
            let constant = self.get_constant(index).filter(|value| value.is_defined());
            let constant = constant.map(|value| extend_sign(value.bits, width) as u32);
            if position > 0 {
                let find_field = |fields: Vec<_>| fields.get(constant? as usize).copied();
                if let Some((offset, field_type)) = self.module.list_fields(ty).and_then(find_field)
                {
                    (constant_offset, ty) =
                        (constant_offset.wrapping_add(offset as u32), field_type);
                    continue;
                }
                ty = ir::parse_sequence_type(ty).unwrap_or_default().1;
            }
            let stride = self.get_size(ty)? as u32;
            match constant {
                Some(index) => {
                    constant_offset = constant_offset.wrapping_add(index.wrapping_mul(stride))
                }
                None => pointer = self.emit(OpKind::Index { stride }, width, &[pointer, index]),
            }
        }
        if constant_offset == 0 {
            return Ok(pointer);
        }
        let offset = self.intern_integer(constant_offset);
        Ok(self.emit(OpKind::Index { stride: 1 }, 32, &[pointer, offset]))
    }

    /// Returns the slot of the pointer `operand`. A constant buffer starts at the null pointer of
    /// its address space.
    pub(super) fn lower_address(&mut self, operand: &'a str) -> Result<Slot> {
        let pointer = self.lower_scalar(operand)?;
        let constant_spaces = region::FIRST_CONSTANT_BUFFER..region::FIRST_ARGUMENT;
        let space = ir::parse_address_space(ir::split_type(operand).0);
        let Some(space) = space.filter(|space| constant_spaces.contains(space)) else {
            return Ok(pointer);
        };
        let (offset, base) = (
            self.emit(OpKind::PointerToInteger, 32, &[pointer]),
            self.intern_constant(Value::new_pointer(space, 0)),
        );
        Ok(self.emit(OpKind::Index { stride: 1 }, 32, &[base, offset]))
    }

    fn find_promoted_variable(&self, pointer: &str) -> Option<Vec<Slot>> {
        self.frame.variables.get(get_local_name(ir::split_type(pointer).1)?).cloned()
    }

    /// Returns the integer that represents `ty` in memory if it is a vector whose element width is
    /// not a multiple of 8, and otherwise `None`.
    fn get_packed_member(&mut self, ty: &'a str) -> Result<Option<Member>> {
        let members = self.get_members(ty)?;
        let is_packed =
            ty.starts_with('<') && !ty.starts_with("<{") && !members[0].width.is_multiple_of(8);
        if !is_packed && members.array_windows().all(|[first, second]| first.offset < second.offset)
        {
            return Ok(None);
        }
        match u8::try_from(members.len() * usize::from(members[0].width)) {
            Ok(width @ ..=128) if is_packed => {
                Ok(Some(Member { offset: 0, format: Format::Integer, width }))
            }
            _ => report_unsupported(format!("the packed type `{ty}` in memory")),
        }
    }

    pub(super) fn lower_load(&mut self, keywords: &str, operands: &[&'a str]) -> Result<Vec<Slot>> {
        if let Some(slots) = self.find_promoted_variable(operands[1]) {
            return Ok(self.emit_elementwise(OpKind::Move, 1, &[slots]));
        }
        let pointer = self.lower_address(operands[1])?;
        self.emit_load(operands[0], pointer, get_alignment(operands), keywords.contains("atomic"))
    }

    pub(super) fn emit_load(
        &mut self,
        ty: &'a str,
        pointer: Slot,
        alignment: u32,
        is_atomic: bool,
    ) -> Result<Vec<Slot>> {
        if is_atomic {
            self.emit_effect(OpKind::Yield, &[]);
        }
        let (members, packed) = (self.get_members(ty)?, self.get_packed_member(ty)?);
        let mut load_member = |member: Member| {
            self.emit(
                OpKind::Load(create_access(member, alignment, is_atomic)),
                member.width,
                &[pointer],
            )
        };
        let Some(packed) = packed else {
            return Ok(members.iter().copied().map(load_member).collect());
        };
        let integer = load_member(packed);
        Ok(self.emit_bitcast(&[integer], packed.width, members[0].width))
    }

    pub(super) fn lower_store(&mut self, keywords: &str, operands: &[&'a str]) -> Result<()> {
        let (ty, mut values) = self.lower_operand(operands[0])?;
        if let Some(slots) = self.find_promoted_variable(operands[1]) {
            self.emit_moves(&slots, &values);
            return Ok(());
        }
        let (pointer, is_atomic) = (self.lower_address(operands[1])?, keywords.contains("atomic"));
        if is_atomic {
            self.emit_effect(OpKind::Yield, &[]);
        }
        let mut members = self.get_members(ty)?;
        if let Some(packed) = self.get_packed_member(ty)? {
            values = self.emit_bitcast(&values, members[0].width, packed.width);
            members = [packed].into();
        }
        for (&member, value) in members.iter().zip(values) {
            let access = create_access(member, get_alignment(operands), is_atomic);
            self.emit_to(0, OpKind::Store(access), member.width, &[pointer, value]);
        }
        // The padding of a structure becomes undefined, and a compiler may write it.
        let ends = members.iter().map(|member| member.offset + u32::from(member.width).div_ceil(8));
        let size = if ty.starts_with(['%', '{', '[']) { self.get_size(ty)? as u32 } else { 0 };
        let next_starts = members.iter().skip(1).map(|member| member.offset).chain([size]);
        for offset in ends.zip(next_starts).flat_map(|(end, next_start)| end..next_start) {
            let access =
                create_access(Member { offset, format: Format::Integer, width: 8 }, 1, false);
            let undef_slot = self.intern_constant(Value::new_undefined(8));
            self.emit_to(0, OpKind::Store(access), 8, &[pointer, undef_slot]);
        }
        Ok(())
    }

    /// Lowers `atomicrmw` or `cmpxchg` to a load and a store, between which no other work-item runs.
    pub(super) fn lower_atomic(
        &mut self,
        opcode: &str,
        keywords: &str,
        operands: &[&'a str],
    ) -> Result<Vec<Slot>> {
        let (pointer, operand) =
            (self.lower_address(operands[0])?, self.lower_scalar(operands[1])?);
        let (ty, alignment) = (ir::split_type(operands[1]).0, get_alignment(operands));
        let (member, old_value) =
            (self.get_scalar(ty)?, self.emit_load(ty, pointer, alignment, true)?[0]);
        let (width, mut results) = (member.width, vec![old_value]);
        let operation = keywords.split_whitespace().last().unwrap_or_default();
        let new_value = match operation {
            _ if opcode == "cmpxchg" => {
                let replacement = self.lower_scalar(operands[2])?;
                results.push(self.emit_comparison(
                    Domain::Unsigned,
                    Orderings::EQUAL,
                    width,
                    [old_value, operand],
                ));
                self.emit(OpKind::Select, width, &[results[1], replacement, old_value])
            }
            "xchg" => operand,
            "min" => self.emit_integer(IntegerOp::SMin, width, &[old_value, operand]),
            "max" => self.emit_integer(IntegerOp::SMax, width, &[old_value, operand]),
            "nand" => {
                let conjunction = self.emit_integer(IntegerOp::And, width, &[old_value, operand]);
                let ones = self.intern_integer(get_mask(width));
                self.emit_integer(IntegerOp::Xor, width, &[conjunction, ones])
            }
            "uinc_wrap" => {
                let one = self.intern_integer(1u8);
                let next = self.emit_integer(IntegerOp::Add, width, &[old_value, one]);
                let is_below = self.emit_comparison(
                    Domain::Unsigned,
                    Orderings::LESS,
                    width,
                    [old_value, operand],
                );
                self.emit(OpKind::Select, width, &[is_below, next, ZERO])
            }
            "udec_wrap" => {
                let one = self.intern_integer(1u8);
                let previous = self.emit_integer(IntegerOp::Sub, width, &[old_value, one]);
                self.emit_integer(IntegerOp::UMin, width, &[previous, operand])
            }
            _ => match (operation.parse::<IntegerOp>(), operation.parse::<FloatOp>()) {
                (Ok(op), _) => self.emit_integer(op, width, &[old_value, operand]),
                (_, Ok(op)) => {
                    self.emit(OpKind::Float(op, self.fast_math), width, &[old_value, operand])
                }
                _ => return report_unsupported(format!("`atomicrmw {operation}`")),
            },
        };
        self.emit_to(
            0,
            OpKind::Store(create_access(member, alignment, true)),
            width,
            &[pointer, new_value],
        );
        Ok(results)
    }

    /// Returns copies of `slots` that are poison outside the ranges in the `!range` metadata
    /// `node`.
    pub(super) fn apply_range_metadata(
        &mut self,
        node: &str,
        mut slots: Vec<Slot>,
    ) -> Result<Vec<Slot>> {
        let bounds = self.module.list_metadata_items(node);
        for slot in &mut slots {
            let mut restricted = self.intern_constant(Value::POISON);
            for &[low, high] in bounds.as_chunks().0 {
                let width = self.get_scalar(ir::split_type(low).0)?.width;
                let (low, high) = (self.lower_scalar(low)?, self.lower_scalar(high)?);
                let distances =
                    [*slot, high].map(|end| self.emit_integer(IntegerOp::Sub, width, &[end, low]));
                let is_inside =
                    self.emit_comparison(Domain::Unsigned, Orderings::LESS, width, distances);
                restricted = self.emit(OpKind::Select, width, &[is_inside, *slot, restricted]);
            }
            *slot = restricted;
        }
        Ok(slots)
    }
}
