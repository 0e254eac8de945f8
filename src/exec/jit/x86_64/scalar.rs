//! Evaluates symbolic masks and counters in general-purpose registers.

use std::mem::offset_of;

use iced_x86::Register::{self, R8, R9, R10, R11, RAX, RCX, RDI, RSI};
use iced_x86::{Code, Instruction, MemoryOperand};

use super::abi;
use super::assembler::{Assembler, HostOperand, create_address, emit};
use crate::exec::jit::frame::FrameState;
use crate::exec::jit::progress::CountUpdate;
use crate::exec::jit::stack_slots::{ACTIVE_SLOT, PRESENT_SLOT};
use crate::exec::jit::symbolic_scalar::{ALL_LANES, Expr, SymbolicScalar};
use crate::exec::state::ExecutionCounter;

/// The caller-saved registers that hold values.
const VALUE_REGISTERS: [Register; 6] = [RCX, RSI, RDI, R8, R9, R10];
/// The caller-saved registers that a sequence may use without allocating them.
const TEMPORARY_REGISTERS: [Register; 2] = [RAX, R11];

/// Records where the values are that have been computed, so that each is computed once.
#[derive(Clone, Default)]
pub struct ScalarCache<'a> {
    /// The values in registers, the least recently used first.
    registers: Vec<(SymbolicScalar<'a>, Register)>,
    /// The values in the spill slots of the frame.
    spilled: Vec<SymbolicScalar<'a>>,
}

/// Emits `code` with the one or two `registers` as its leading operands, followed by `source`.
fn emit_with_source(
    assembler: &mut Assembler,
    code: Code,
    registers: &[Register],
    source: HostOperand,
) {
    assembler.push_instruction(match (registers, source) {
        (&[a, b], HostOperand::Register(c)) => Instruction::with3(code, a, b, c),
        (&[a, b], HostOperand::Memory(c)) => Instruction::with3(code, a, b, c),
        (_, HostOperand::Register(b)) => Instruction::with2(code, registers[0], b),
        (_, HostOperand::Memory(b)) => Instruction::with2(code, registers[0], b),
    });
}

impl<'a> ScalarCache<'a> {
    /// Returns a register for `value`. It never evicts one of the two most recently used values.
    fn allocate_register(
        &mut self,
        assembler: &mut Assembler,
        value: SymbolicScalar<'a>,
    ) -> Register {
        let register = VALUE_REGISTERS.get(self.registers.len()).copied().unwrap_or_else(|| {
            let (evicted, register) = self.registers.remove(0);
            if !self.spilled.contains(&evicted) {
                emit!(
                    assembler,
                    Mov_rm64_r64,
                    abi::get_expr_spill_address(self.spilled.len()),
                    register
                );
                self.spilled.push(evicted);
            }
            register
        });
        self.registers.push((value, register));
        register
    }

    /// Returns the location of `value` if it needs no computation.
    fn find_location(&mut self, value: SymbolicScalar<'a>) -> Option<HostOperand> {
        if let Some(index) = self.registers.iter().position(|(cached, _)| *cached == value) {
            self.registers[index..].rotate_left(1);
            return self.registers.last().map(|&(_, register)| HostOperand::Register(register));
        }
        let address =
            match (self.spilled.iter().position(|spilled| *spilled == value), value.get_expr()) {
                (Some(index), _) => abi::get_expr_spill_address(index),
                (_, Some(Expr::StackSlot(ACTIVE_SLOT))) => {
                    return Some(HostOperand::Register(abi::ACTIVE_MASK));
                }
                (_, Some(Expr::StackSlot(slot))) => abi::get_stack_slot_address(slot),
                _ if value == ALL_LANES.into() => abi::get_stack_slot_address(PRESENT_SLOT),
                _ => return None,
            };
        Some(HostOperand::Memory(address))
    }

    /// Returns the location of `value`, which is valid until the next but one value is computed.
    pub fn emit_operand(
        &mut self,
        assembler: &mut Assembler,
        value: SymbolicScalar<'a>,
    ) -> HostOperand {
        self.find_location(value)
            .unwrap_or_else(|| HostOperand::Register(self.emit_value(assembler, value)))
    }

    /// Like [`Self::emit_operand`], but returns a register.
    pub fn emit_in_register(
        &mut self,
        assembler: &mut Assembler,
        value: SymbolicScalar<'a>,
    ) -> Register {
        match self.emit_operand(assembler, value) {
            HostOperand::Register(register) => register,
            source => {
                let register = self.allocate_register(assembler, value);
                emit_with_source(assembler, Code::Mov_r64_rm64, &[register], source);
                register
            }
        }
    }

    /// Computes `value`, which has no location.
    fn emit_value(&mut self, assembler: &mut Assembler, value: SymbolicScalar<'a>) -> Register {
        let all_lanes = ALL_LANES.into();
        let expr = match value {
            SymbolicScalar::Constant(bits) => {
                let target = self.allocate_register(assembler, value);
                emit!(assembler, Mov_r64_imm64, target, bits);
                return target;
            }
            _ => value.get_expr().expect("only a constant has no expression"),
        };
        match expr {
            Expr::ClauseMask(slot) => {
                let target = self.allocate_register(assembler, value);
                emit!(assembler, Mov_r64_rm64, target, abi::get_wide_slot_address(slot));
                emit!(assembler, And_r64_rm64, target, abi::get_stack_slot_address(PRESENT_SLOT));
                target
            }
            Expr::Not(a) => {
                self.emit_binary(assembler, Code::VEX_Andn_r64_r64_rm64, value, [a, all_lanes])
            }
            Expr::And(a, b) => match (a.strip_negation(), b.strip_negation()) {
                (_, Some(excluded)) => {
                    self.emit_binary(assembler, Code::VEX_Andn_r64_r64_rm64, value, [excluded, a])
                }
                (Some(excluded), _) => {
                    self.emit_binary(assembler, Code::VEX_Andn_r64_r64_rm64, value, [excluded, b])
                }
                _ => self.emit_binary(assembler, Code::And_r64_rm64, value, [a, b]),
            },
            Expr::Or(a, b) => self.emit_binary(assembler, Code::Or_r64_rm64, value, [a, b]),
            Expr::Add(operand, increment) => {
                let source = self.emit_operand(assembler, operand);
                let target = self.allocate_register(assembler, value);
                emit_with_source(assembler, Code::Mov_r64_rm64, &[target], source);
                emit!(assembler, Add_rm64_imm32, target, increment);
                target
            }
            Expr::IsNonzero(operand) => {
                let source = self.emit_in_register(assembler, operand);
                let target = self.allocate_register(assembler, value);
                emit!(assembler, Cmp_rm64_imm8, source, 1);
                emit!(assembler, Mov_rm64_imm32, target, 1);
                emit!(assembler, Sbb_rm64_imm8, target, 0);
                target
            }
            Expr::StackSlot(_) => unreachable!("a slot has a location"),
        }
    }

    /// Computes `value` by applying `code` to `a` and `b`.
    fn emit_binary(
        &mut self,
        assembler: &mut Assembler,
        code: Code,
        value: SymbolicScalar<'a>,
        [a, b]: [SymbolicScalar<'a>; 2],
    ) -> Register {
        // Computing one operand can spill the other, so both are located only once both exist.
        self.emit_operand(assembler, a);
        self.emit_operand(assembler, b);
        let is_three_operand = code == Code::VEX_Andn_r64_r64_rm64;
        let first = match is_three_operand {
            true => HostOperand::Register(self.emit_in_register(assembler, a)),
            false => self.emit_operand(assembler, a),
        };
        let second = self.emit_operand(assembler, b);
        let target = self.allocate_register(assembler, value);
        match first {
            HostOperand::Register(first) if is_three_operand => {
                emit_with_source(assembler, code, &[target, first], second)
            }
            _ => {
                emit_with_source(assembler, Code::Mov_r64_rm64, &[target], first);
                emit_with_source(assembler, code, &[target], second);
            }
        }
        target
    }

    /// Copies `value` to `target`, which the cache does not allocate.
    pub fn emit_move(
        &mut self,
        assembler: &mut Assembler,
        target: Register,
        value: SymbolicScalar<'a>,
    ) {
        let source = self.emit_operand(assembler, value);
        emit_with_source(assembler, Code::Mov_r64_rm64, &[target], source);
    }

    pub fn emit_store(
        &mut self,
        assembler: &mut Assembler,
        address: MemoryOperand,
        value: SymbolicScalar<'a>,
    ) {
        if value == 0.into() {
            return emit!(assembler, Mov_rm64_imm32, address, 0);
        }
        let source = self.emit_in_register(assembler, value);
        emit!(assembler, Mov_rm64_r64, address, source);
    }

    pub fn emit_count_update(
        &mut self,
        assembler: &mut Assembler,
        counter_index: usize,
        update: CountUpdate<'a>,
    ) {
        const SHIFT: u32 = ExecutionCounter::EXECUTION_SHIFT;
        let (CountUpdate { execution_count, lanes, .. }, [packed, shifted]) =
            (update, TEMPORARY_REGISTERS);
        if execution_count == 1.into() && lanes == ALL_LANES.into() {
            emit!(
                assembler,
                Mov_r64_rm64,
                packed,
                create_address(abi::FRAME, offset_of!(FrameState, full_count))
            );
        } else {
            let source = self.emit_operand(assembler, lanes);
            emit_with_source(assembler, Code::Popcnt_r64_rm64, &[packed], source);
            if execution_count == 1.into() {
                emit!(assembler, Bts_rm64_imm8, packed, SHIFT);
            } else {
                let execution_count = self.emit_in_register(assembler, execution_count);
                emit!(assembler, VEX_Rorx_r64_rm64_imm8, shifted, execution_count, 64 - SHIFT);
                emit!(assembler, Or_r64_rm64, packed, shifted);
            }
        }
        emit!(assembler, Add_rm64_r64, abi::get_counter_address(counter_index), packed);
    }

    /// Computes all values of `updates`, and then stores each in its stack slot.
    pub fn emit_slot_updates(
        mut self,
        assembler: &mut Assembler,
        updates: &[(usize, SymbolicScalar<'a>)],
    ) {
        for &(_, value) in updates.iter().filter(|(_, value)| value.get_expr().is_some()) {
            self.emit_in_register(assembler, value);
        }
        // The active mask is listed first. It goes last, because other values may be read from its register.
        for &(slot, value) in updates.iter().rev() {
            match slot {
                ACTIVE_SLOT => self.emit_move(assembler, abi::ACTIVE_MASK, value),
                _ => self.emit_store(assembler, abi::get_stack_slot_address(slot), value),
            }
        }
    }
}
