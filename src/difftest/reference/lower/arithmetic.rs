//! Lowers the instructions that compute values.

use super::{Lowering, Result, ZERO, parse_flags, report_unsupported};
use crate::difftest::reference::Cause;
use crate::difftest::reference::bytecode::{ComparisonSite, Domain, OpKind, Slot};
use crate::difftest::reference::float::{Conversion, FastMath};
use crate::difftest::reference::integer::{IntegerFlags, IntegerOp};
use crate::difftest::reference::value::{Format, Orderings, Value};
use crate::toolchain::ir;

impl<'a> Lowering<'a> {
    /// Lowers an instruction or constant expression that neither branches nor calls.
    pub(super) fn lower_operation(
        &mut self,
        opcode: &str,
        keywords: &str,
        operands: &[&'a str],
    ) -> Result<Vec<Slot>> {
        match (opcode, operands) {
            ("getelementptr", [_, _, ..]) => Ok(vec![self.lower_element_pointer(operands)?]),
            ("load", [_, _, ..]) => self.lower_load(keywords, operands),
            ("store", [_, _, ..]) => self.lower_store(keywords, operands).map(|()| Vec::new()),
            ("atomicrmw", [_, _, ..]) | ("cmpxchg", [_, _, _, ..]) => {
                self.lower_atomic(opcode, keywords, operands)
            }
            ("icmp" | "fcmp", &[left, right]) => self.lower_comparison(keywords, left, right),
            ("select", &[condition, if_true, if_false]) => {
                let lower_slots = |operand| Ok(self.lower_operand(operand)?.1);
                let operands = [condition, if_true, if_false].into_iter().map(lower_slots);
                let operands = operands.collect::<Result<Vec<_>>>()?;
                Ok(self.emit_elementwise(OpKind::Select, 1, &operands))
            }
            ("freeze", &[operand]) => {
                let (ty, slots) = self.lower_operand(operand)?;
                let members = self.get_members(ty)?;
                Ok(members
                    .iter()
                    .zip(slots)
                    .map(|(member, slot)| self.emit(OpKind::Freeze, member.width, &[slot]))
                    .collect())
            }
            ("extractelement", &[vector, index]) => self.lower_element_access(vector, None, index),
            ("insertelement", &[vector, element, index]) => {
                self.lower_element_access(vector, Some(element), index)
            }
            ("shufflevector", &[first, second, mask]) => {
                let elements =
                    [self.lower_operand(first)?.1, self.lower_operand(second)?.1].concat();
                let (mask_type, mask) = ir::split_type(mask);
                let poison = self.intern_constant(Value::POISON);
                let select_element = |index: Value| {
                    elements.get(index.bits as usize).filter(|_| index.is_defined()).copied()
                };
                Ok(self
                    .parse_constant(mask_type, mask)?
                    .into_iter()
                    .map(|index| select_element(index).unwrap_or(poison))
                    .collect())
            }
            ("extractvalue", [aggregate, indices @ ..]) => {
                let (ty, slots) = self.lower_operand(aggregate)?;
                Ok(slots[self.find_aggregate_members(ty, indices)?].to_vec())
            }
            ("insertvalue", [aggregate, element, indices @ ..]) => {
                let (ty, mut slots) = self.lower_operand(aggregate)?;
                let range = self.find_aggregate_members(ty, indices)?;
                slots.splice(range, self.lower_operand(element)?.1);
                Ok(slots)
            }
            (_, &[operand]) if opcode != "fneg" => self.lower_cast(opcode, keywords, operand),
            (_, [_] | [_, _]) => self.lower_arithmetic(opcode, keywords, operands),
            _ => report_unsupported(format!("`{opcode}`")),
        }
    }

    /// Returns the union of the fast-math flags in `keywords` and those of the entire kernel.
    pub(super) fn get_fast_math(&self, keywords: &str) -> FastMath {
        self.fast_math | parse_flags(keywords)
    }

    pub(super) fn emit_integer(&mut self, op: IntegerOp, width: u8, operands: &[Slot]) -> Slot {
        self.emit(OpKind::Integer(op, IntegerFlags::empty()), width, operands)
    }

    /// Zero-extends or truncates `slot` from `source_width` to `width` bits.
    pub(super) fn emit_resize(&mut self, slot: Slot, source_width: u8, width: u8) -> Slot {
        let kind = OpKind::Resize { source_width, is_signed: false, flags: IntegerFlags::empty() };
        if source_width == width { slot } else { self.emit(kind, width, &[slot]) }
    }

    pub(super) fn emit_comparison(
        &mut self,
        domain: Domain,
        accepted: Orderings,
        width: u8,
        operands: [Slot; 2],
    ) -> Slot {
        let constants = operands.map(|slot| self.get_constant(slot));
        let is_site =
            constants.contains(&None) && !matches!(domain, Domain::Pointer { .. }) && width <= 64;
        let site = is_site.then(|| {
            let constant = constants[0].or(constants[1]).map(|value| value.bits as u64);
            self.bytecode.sites.push(ComparisonSite {
                width,
                is_float: matches!(domain, Domain::Float(_)),
                constant,
            });
            self.bytecode.sites.len() as u32 - 1
        });
        self.emit(OpKind::Compare { domain, accepted, site }, width, &operands)
    }

    /// Lowers `operands` that all have the type of the first. An instruction omits the type of its
    /// second operand; a constant expression includes it.
    fn lower_uniform_operands(
        &mut self,
        operands: &[&'a str],
    ) -> Result<(&'a str, Vec<Vec<Slot>>)> {
        let ty = ir::split_type(operands[0]).0;
        let lower_slots = |operand: &&'a str| {
            self.lower_value(
                ty,
                operand
                    .strip_prefix(ty)
                    .filter(|value| value.starts_with(' '))
                    .unwrap_or(operand)
                    .trim_start(),
            )
        };
        Ok((ty, operands.iter().map(lower_slots).collect::<Result<_>>()?))
    }

    fn lower_arithmetic(
        &mut self,
        opcode: &str,
        keywords: &str,
        operands: &[&'a str],
    ) -> Result<Vec<Slot>> {
        let kind = match (opcode.parse(), opcode.parse()) {
            (Ok(op), _) => OpKind::Integer(op, parse_flags(keywords)),
            (_, Ok(op)) => OpKind::Float(op, self.get_fast_math(keywords)),
            _ => return report_unsupported(format!("`{opcode}`")),
        };
        let (ty, operands) = self.lower_uniform_operands(operands)?;
        let width = self.get_scalar(ty)?.width;
        let get_pointer =
            |slots: &Vec<Slot>| self.frame.pointers_by_integer.get(slots.first()?).copied();
        if (opcode, ty) == ("sub", "i32")
            && let Some(pointers) = operands.iter().map(get_pointer).collect::<Option<Vec<_>>>()
        {
            return Ok(vec![self.emit(OpKind::PointerDifference, width, &pointers)]);
        }
        Ok(self.emit_elementwise(kind, width, &operands))
    }

    fn lower_comparison(
        &mut self,
        keywords: &str,
        left: &'a str,
        right: &'a str,
    ) -> Result<Vec<Slot>> {
        let (ty, operands) = self.lower_uniform_operands(&[left, right])?;
        let member = self.get_scalar(ty)?;
        let predicate = keywords.split_whitespace().last().unwrap_or_default();
        let domain = match member.format {
            Format::Float => Domain::Float(self.get_fast_math(keywords)),
            Format::Pointer => Domain::Pointer {
                null_is_address: !matches!(ir::parse_address_space(ty), Some(1 | 4)),
            },
            Format::Integer if keywords.contains("samesign") => Domain::SameSign,
            Format::Integer if predicate.starts_with('s') => Domain::Signed,
            Format::Integer => Domain::Unsigned,
        };
        let (less, equal, greater) = (Orderings::LESS, Orderings::EQUAL, Orderings::GREATER);
        let mut accepted = match &predicate[predicate.len().saturating_sub(2)..] {
            _ if matches!(predicate, "ord" | "true") => less | equal | greater,
            "eq" => equal,
            "ne" => less | greater,
            "lt" => less,
            "le" => less | equal,
            "gt" => greater,
            "ge" => greater | equal,
            _ => Orderings::empty(),
        };
        // Pointers to different objects are unordered.
        let is_float = member.format == Format::Float;
        accepted.set(
            Orderings::UNORDERED,
            matches!(predicate, "ne" | "true") || is_float && predicate.starts_with('u'),
        );
        let pairs = operands[0].iter().zip(&operands[1]);
        Ok(pairs
            .map(|(&left, &right)| {
                self.emit_comparison(domain, accepted, member.width, [left, right])
            })
            .collect())
    }

    fn lower_cast(&mut self, opcode: &str, keywords: &str, text: &'a str) -> Result<Vec<Slot>> {
        let Some((operand, result_type)) = text.rsplit_once(" to ") else {
            return report_unsupported(format!("`{opcode}`"));
        };
        let (ty, slots) = self.lower_operand(operand)?;
        let (source_width, width) =
            (self.get_scalar(ty)?.width, self.get_scalar(result_type)?.width);
        let create_conversion = |conversion| OpKind::Convert { conversion, source_width };
        let kind = match opcode {
            "trunc" | "zext" | "sext" | "inttoptr" => OpKind::Resize {
                source_width,
                is_signed: opcode == "sext",
                flags: parse_flags(keywords),
            },
            "fptrunc" | "fpext" => create_conversion(Conversion::FloatToFloat),
            "fptosi" | "fptoui" => create_conversion(Conversion::FloatToInteger {
                is_signed: opcode == "fptosi",
                saturates: false,
            }),
            "sitofp" | "uitofp" => {
                create_conversion(Conversion::IntegerToFloat { is_signed: opcode == "sitofp" })
            }
            "bitcast" => return Ok(self.emit_bitcast(&slots, source_width, width)),
            "addrspacecast" if slots == [ZERO] => {
                return report_unsupported(
                    "casting a null pointer, whose bits depend on the target",
                );
            }
            "addrspacecast" => return Ok(slots),
            "ptrtoint" | "ptrtoaddr" => {
                let convert_pointer = |pointer| {
                    let integer = self.emit(OpKind::PointerToInteger, 32, &[pointer]);
                    self.frame.pointers_by_integer.insert(integer, pointer);
                    self.emit_resize(integer, 32, width)
                };
                return Ok(slots.into_iter().map(convert_pointer).collect());
            }
            _ => return report_unsupported(format!("`{opcode}`")),
        };
        Ok(self.emit_elementwise(kind, width, &[slots]))
    }

    /// Reinterprets `slots`, which have `source_width` bits each, as elements of `width` bits.
    pub(super) fn emit_bitcast(
        &mut self,
        slots: &[Slot],
        source_width: u8,
        width: u8,
    ) -> Vec<Slot> {
        let (source_bits, result_bits) = (usize::from(source_width), usize::from(width));
        let assemble_element = |start: usize| {
            let mut element = None;
            let indices = start / source_bits..(start + result_bits).div_ceil(source_bits);
            for (index, &slot) in indices.clone().zip(&slots[indices]) {
                let (mut part, part_start) = (slot, index * source_bits);
                if part_start < start {
                    let count = self.intern_integer((start - part_start) as u64);
                    part = self.emit_integer(IntegerOp::LShr, source_width, &[part, count]);
                }
                part = self.emit_resize(part, source_width, width);
                if let Some(low_part) = element {
                    let count = self.intern_integer((part_start - start) as u64);
                    part = self.emit_integer(IntegerOp::Shl, width, &[part, count]);
                    part = self.emit_integer(IntegerOp::Or, width, &[part, low_part]);
                }
                element = Some(part);
            }
            element.unwrap_or(ZERO)
        };
        (0..slots.len() * source_bits).step_by(result_bits).map(assemble_element).collect()
    }

    /// Extracts element `index` of `vector` if `element` is `None`, and otherwise replaces it.
    fn lower_element_access(
        &mut self,
        vector: &'a str,
        element: Option<&'a str>,
        index: &'a str,
    ) -> Result<Vec<Slot>> {
        let (_, mut slots) = self.lower_operand(vector)?;
        let element = element.map(|text| self.lower_scalar(text)).transpose()?;
        let index_width = self.get_scalar(ir::split_type(index).0)?.width;
        let index = self.lower_scalar(index)?;
        let mut extracted = self.intern_constant(Value::POISON);
        if let Some(constant) = self.get_constant(index) {
            match (slots.get_mut(constant.bits as usize).filter(|_| constant.is_defined()), element)
            {
                (Some(slot), Some(element)) => *slot = element,
                (Some(slot), None) => extracted = *slot,
                (None, _) => slots.fill(extracted),
            }
        } else {
            // An out-of-range index is only poison in LLVM, but is a fault here because the chip's
            // relative addressing would access registers outside the vector.
            let count = self.intern_integer(slots.len() as u64);
            let is_valid = self.emit_comparison(
                Domain::Unsigned,
                Orderings::LESS,
                index_width,
                [index, count],
            );
            self.emit_effect(OpKind::Require(Cause::InvalidVectorIndex), &[is_valid]);
            for (position, slot) in (0u32..).zip(&mut slots) {
                let position = self.intern_integer(position);
                let is_selected = self.emit_comparison(
                    Domain::Unsigned,
                    Orderings::EQUAL,
                    index_width,
                    [index, position],
                );
                match element {
                    Some(element) => {
                        *slot = self.emit(OpKind::Select, 1, &[is_selected, element, *slot])
                    }
                    None => {
                        extracted = self.emit(OpKind::Select, 1, &[is_selected, *slot, extracted])
                    }
                }
            }
        }
        Ok(if element.is_some() { slots } else { vec![extracted] })
    }

    /// Returns the range of the flattened members of `ty` that `indices` select.
    fn find_aggregate_members(
        &mut self,
        mut ty: &'a str,
        indices: &[&str],
    ) -> Result<std::ops::Range<usize>> {
        let mut start = 0;
        for index in indices.iter().filter_map(|index| index.parse::<usize>().ok()) {
            if let Some(fields) = self.module.list_fields(ty) {
                for &(_, preceding_type) in &fields[..index] {
                    start += self.get_members(preceding_type)?.len();
                }
                ty = fields[index].1;
            } else {
                ty = ir::parse_sequence_type(ty).unwrap_or_default().1;
                start += index * self.get_members(ty)?.len();
            }
        }
        Ok(start..start + self.get_members(ty)?.len())
    }
}
