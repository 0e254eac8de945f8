//! Runs the operations of one work-item.

use super::Cause;
use super::bytecode::{Bytecode, Domain, Op, OpKind};
use super::float::FloatUnit;
use super::integer;
use super::memory::{AccessError, Memory, Region, Sharing};
use super::value::{Orderings, Value, extend_sign, get_mask};
use crate::exec::Export;
use crate::launch::Buffer;
use crate::program::Scalar;

/// The state of a work-item that has started.
pub struct WorkItem {
    pub slots: Vec<Value>,
    /// An index that is unique among the unfinished work-items. It selects the private regions.
    pub pool_index: u32,
    pub pc: usize,
    pub iteration_count: u32,
    /// A hash of the executed iterations of loops that contain a barrier.
    pub iteration_hash: u64,
    pub is_killed: bool,
}

/// The reason why a work-item stopped without a fault.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Exit {
    Yielded,
    AtBarrier,
    Finished,
}

/// The operands that one comparison site had during a run.
#[derive(Clone, Copy, Debug)]
pub struct Observation {
    pub orderings: Orderings,
    /// The unequal pair of operands with the smallest difference between their bit patterns.
    pub closest_operands: [u64; 2],
    distance: u64,
    /// The value of the operands when they were last equal.
    pub equal_value: u64,
}

impl Default for Observation {
    fn default() -> Self {
        Self {
            orderings: Orderings::empty(),
            closest_operands: [0; 2],
            distance: u64::MAX,
            equal_value: 0,
        }
    }
}

/// The values written to one export target.
pub struct ExportState {
    pub values: Export,
    /// For each lane, a mask of the undefined channels.
    pub undefined_channels: Vec<u8>,
}

/// The state that all work-items of a run share.
pub struct Interpreter<'a> {
    pub bytecode: &'a Bytecode,
    pub memory: Memory,
    pub float_unit: FloatUnit,
    pub exports: Vec<ExportState>,
    pub observations: Vec<Observation>,
    pub step_count: u64,
    pub step_limit: u64,
    pub iteration_limit: u32,
}

impl From<Cause> for AccessError {
    fn from(kind: Cause) -> Self {
        Self::Fault(kind, Value::default())
    }
}

fn require_defined(value: Value) -> Result<u128, Cause> {
    if value.is_defined() { Ok(value.bits) } else { Err(Cause::UndefinedValue) }
}

impl Interpreter<'_> {
    /// Runs `item` until it yields, reaches a barrier or finishes. Its exports are written to
    /// `lane`.
    pub fn run_item(&mut self, item: &mut WorkItem, lane: usize) -> Result<Exit, AccessError> {
        let Bytecode { ops, labels, .. } = self.bytecode;
        let mut pc = item.pc;
        let exit = loop {
            let Op { kind, width, result, ref operands } = ops[pc];
            let get_operand = |index: usize| item.slots[operands[index] as usize];
            let first = get_operand(0);
            pc += 1;
            self.step_count += 1;
            let value = match kind {
                OpKind::Move => first,
                OpKind::Freeze => {
                    Value { undefined_mask: first.undefined_mask & get_mask(width), ..first }
                }
                OpKind::Select if !first.is_defined() => Value::POISON,
                OpKind::Select => get_operand(if first.bits != 0 { 1 } else { 2 }),
                OpKind::Integer(op, flags) => {
                    integer::evaluate_op(op, flags, width, [first, get_operand(1), get_operand(2)])?
                }
                OpKind::Resize { source_width, is_signed, flags } => {
                    integer::resize_value(first, source_width, width, is_signed, flags)
                }
                OpKind::Compare { domain, accepted, site } => self
                    .compare(domain, width, first, get_operand(1), site)
                    .map_or(Value::POISON, |ordering| Value::new(accepted.contains(ordering))),
                OpKind::Float(op, flags) => self.float_unit.evaluate_op(
                    op,
                    flags,
                    width,
                    [first, get_operand(1), get_operand(2)],
                ),
                OpKind::Convert { conversion, source_width } => {
                    self.float_unit.convert(conversion, source_width, width, first)
                }
                OpKind::Index { stride } => add_index(first, get_operand(1), width, stride),
                OpKind::PointerToInteger if first.split_pointer().0 == 0 => first,
                OpKind::PointerToInteger => Value::new_undefined(width),
                OpKind::PointerDifference => subtract_pointers(first, get_operand(1)),
                OpKind::Allocate(index) => self.allocate_private(item.pool_index, index),
                OpKind::Load(access) => self.memory.load(first, access, width)?,
                OpKind::Store(access) => {
                    self.memory.store(first, access, width, get_operand(1))?;
                    continue;
                }
                OpKind::CopyMemory | OpKind::FillMemory => {
                    let size =
                        usize::try_from(require_defined(get_operand(2))?).unwrap_or(usize::MAX);
                    match kind {
                        _ if size == 0 => {}
                        OpKind::CopyMemory => self.memory.copy(first, get_operand(1), size)?,
                        _ => self.memory.fill(first, get_operand(1), size)?,
                    }
                    self.step_count += size as u64 / 4;
                    continue;
                }
                OpKind::Export { target, channel } => {
                    let export = &mut self.exports[target as usize];
                    export.values[lane].get_or_insert_default()[usize::from(channel)] =
                        first.bits as u32;
                    export.undefined_channels[lane] &= !(1 << channel);
                    export.undefined_channels[lane] |= u8::from(!first.is_defined()) << channel;
                    continue;
                }
                OpKind::KillIf => {
                    item.is_killed |= require_defined(first)? != 0;
                    continue;
                }
                OpKind::Require(kind) if require_defined(first)? == 0 => return Err(kind.into()),
                OpKind::Require(_) => continue,
                OpKind::Jump(label) => {
                    pc = labels[label as usize] as usize;
                    continue;
                }
                OpKind::Branch { if_true, if_false } => {
                    let label = if require_defined(first)? != 0 { if_true } else { if_false };
                    pc = labels[label as usize] as usize;
                    continue;
                }
                OpKind::CountIteration { has_barrier } => {
                    if item.iteration_count >= self.iteration_limit {
                        return Err(Cause::IterationLimit.into());
                    } else if self.step_count > self.step_limit {
                        return Err(Cause::StepLimit.into());
                    } else if has_barrier {
                        item.iteration_hash =
                            item.iteration_hash.wrapping_mul(31).wrapping_add(pc as u64);
                    }
                    item.iteration_count += 1;
                    continue;
                }
                OpKind::Yield => break Exit::Yielded,
                OpKind::Barrier => break Exit::AtBarrier,
                OpKind::Return => break Exit::Finished,
            };
            item.slots[result as usize] = value;
        };
        item.pc = pc;
        Ok(exit)
    }

    /// Returns the ordering of `left` and `right`, or `None` if it is undefined. Records the
    /// operands in the observation for `site`.
    #[inline]
    fn compare(
        &mut self,
        domain: Domain,
        width: u8,
        left: Value,
        right: Value,
        site: Option<u32>,
    ) -> Option<Orderings> {
        if left.undefined_mask | right.undefined_mask != 0 {
            return None;
        }
        let to_signed = |value: Value| extend_sign(value.bits, width);
        let ordering = match domain {
            Domain::SameSign if (to_signed(left) < 0) != (to_signed(right) < 0) => return None,
            Domain::Unsigned | Domain::SameSign => left.bits.partial_cmp(&right.bits).into(),
            Domain::Signed => to_signed(left).partial_cmp(&to_signed(right)).into(),
            Domain::Float(flags) => {
                self.float_unit.compare(flags, width, [left.bits, right.bits])?
            }
            Domain::Pointer { null_is_address } => {
                let [(left_id, left), (right_id, right)] = [left, right].map(Value::split_pointer);
                match left_id == right_id {
                    true => left.cast_signed().partial_cmp(&right.cast_signed()).into(),
                    false if null_is_address && left_id.min(right_id) == 0 => return None,
                    false => Orderings::UNORDERED,
                }
            }
        };
        if let Some(site) = site {
            let observation = &mut self.observations[site as usize];
            let pair = [left.bits as u64, right.bits as u64];
            let distance = pair[0].abs_diff(pair[1]).wrapping_sub(1);
            observation.orderings |= ordering;
            if distance < observation.distance {
                (observation.closest_operands, observation.distance) = (pair, distance);
            } else if pair[0] == pair[1] {
                observation.equal_value = pair[0];
            }
        }
        Some(ordering)
    }

    /// Returns a pointer to an uninitialized instance of private variable `variable_index` for the
    /// work-item with `pool_index`.
    fn allocate_private(&mut self, pool_index: u32, variable_index: u32) -> Value {
        let (variables, regions) = (&self.bytecode.private_variables, &mut self.memory.regions);
        let first_id = self.bytecode.get_first_private_region();
        let region_id = first_id + pool_index * variables.len() as u32 + variable_index;
        while regions.len() <= region_id as usize {
            let variable = &variables[(regions.len() - first_id as usize) % variables.len()];
            regions.push(Region::new(Buffer::zeroed(Scalar::U8, variable.size), Sharing::Private));
        }
        regions[region_id as usize].reset();
        self.step_count += variables[variable_index as usize].size as u64 / 16;
        Value::new_pointer(region_id, 0)
    }
}

#[inline]
fn add_index(pointer: Value, index: Value, index_width: u8, stride: u32) -> Value {
    let (region_id, offset) = pointer.split_pointer();
    let displacement = extend_sign(index.bits, index_width).wrapping_mul(stride.into());
    // LLVM indexes registers without wrapping, even if the IR defines a wrapped offset.
    let overflows = i32::try_from(displacement).is_err();
    if pointer.undefined_mask | index.undefined_mask != 0 || overflows {
        return Value::POISON;
    }
    Value::new_pointer(region_id, offset.wrapping_add(displacement as u32))
}

fn subtract_pointers(left: Value, right: Value) -> Value {
    let [(left_id, left_offset), (right_id, right_offset)] =
        [left, right].map(Value::split_pointer);
    if left_id == right_id && left.is_defined() && right.is_defined() {
        Value::new(left_offset.wrapping_sub(right_offset))
    } else {
        Value::new_undefined(32)
    }
}
