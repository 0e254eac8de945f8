//! Specialised handlers for the most common CF instructions.
//!
//! Each calls the same stack machine as the general case, with a [`ControlInst`] whose opcode,
//! condition test and end bit are constants. Inlining then removes the other cases.

use fearless_simd::Simd;

use super::alu::execute_ops;
use super::bytecode::Block;
use super::domain::ConcreteDomain;
use super::frame::InterpreterFrame;
use super::program::{BytecodeInst, BytecodeProgram, FastPath};
use super::step::{begin_clause, execute_blocks, execute_general_instruction};
use crate::control::{self, ClauseResult, ControlInst};
use crate::exec::counted_control::{
    CONDITIONAL_BREAK_LENGTH, begin_counted_instruction, try_conditional_break,
};
use crate::exec::state::{Halt, Wavefront, Worker};
use crate::exec::units;
use crate::isa::CfOp;

/// Executes the instruction at `pc`, the current address of `wavefront`, and returns the next address.
#[inline(always)]
pub fn execute_instruction<S: Simd>(
    simd: S,
    program: &BytecodeProgram,
    worker: &mut Worker,
    wavefront: &mut Wavefront,
    frame: &mut InterpreterFrame,
    pc: u32,
) -> Result<u32, Halt> {
    let inst = &program.instructions[pc as usize];
    let Some(fast_path) = inst.fast_path else {
        return execute_general_instruction(simd, program, worker, wavefront, frame);
    };
    let domain = &mut ConcreteDomain { worker, wavefront };
    match fast_path {
        FastPath::AluClause => execute_alu_clause(simd, inst, domain, frame, pc),
        FastPath::FetchClause => {
            let lanes = begin_counted_instruction(domain, specialize_inst(inst, CfOp::TEX, pc))?;
            let fetches = worker.get_current_node(wavefront).get_fetches();
            units::execute_fetch_clause(simd, worker, wavefront, fetches, lanes).map(|()| pc + 1)
        }
        FastPath::ConditionalBreak if try_conditional_break(domain, pc) => {
            Ok(pc + CONDITIONAL_BREAK_LENGTH)
        }
        FastPath::Jump | FastPath::ConditionalBreak => execute_branch(domain, inst, CfOp::JUMP, pc),
        FastPath::Pop => execute_branch(domain, inst, CfOp::POP, pc),
        FastPath::LoopBreak => execute_branch(domain, inst, CfOp::LOOP_BREAK, pc),
        FastPath::LoopEnd => execute_branch(domain, inst, CfOp::LOOP_END, pc),
    }
}

/// Returns the control fields of `inst`, with those that a fast path implies replaced by constants.
#[inline(always)]
fn specialize_inst(inst: &BytecodeInst, op: CfOp, address: u32) -> ControlInst {
    ControlInst { op, address, test: None, ends_program: false, ..inst.control }
}

#[inline(always)]
fn execute_branch(
    domain: &mut ConcreteDomain,
    inst: &BytecodeInst,
    op: CfOp,
    pc: u32,
) -> Result<u32, Halt> {
    let control = specialize_inst(inst, op, pc);
    let lanes = begin_counted_instruction(domain, control)?;
    let flow = control::execute_branch(domain, control, lanes)?;
    control.get_next_address(flow).ok_or(Halt::EndWavefront)
}

#[inline(always)]
fn execute_alu_clause<S: Simd>(
    simd: S,
    inst: &BytecodeInst,
    domain: &mut ConcreteDomain,
    frame: &mut InterpreterFrame,
    pc: u32,
) -> Result<u32, Halt> {
    let (control, clause) = (specialize_inst(inst, inst.control.op, pc), &inst.clause);
    let lanes = begin_counted_instruction(domain, control)?;
    begin_clause(domain.wavefront, frame, clause, lanes);
    match &clause.blocks[..] {
        [] => {}
        // A second copy of the inner loop saves a call, but is not worth the time of a debug build.
        [Block { ops, terminator: None }] if !cfg!(debug_assertions) => {
            execute_ops(simd, ops, domain.wavefront.registers.reborrow(), &mut frame.masks)
        }
        _ => execute_blocks(simd, clause, domain.worker, domain.wavefront, frame, 0, lanes)?,
    }
    let exec_mask_update = Some(frame.masks.evaluate_condition(clause.exec_mask_update));
    control::finish_alu_clause(
        domain,
        control,
        lanes,
        ClauseResult { exec_mask_update, exits: None },
    );
    Ok(pc + 1)
}
