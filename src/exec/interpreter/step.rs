//! Executes any CF instruction, without specialisation.

use fearless_simd::Simd;

use super::alu::execute_ops_out_of_line;
use super::bytecode::{ClauseBytecode, MaskId, Terminator};
use super::domain::ConcreteDomain;
use super::frame::{InterpreterFrame, ResumePoint};
use super::program::{BytecodeInst, BytecodeProgram};
use super::shadow::execute_shadowed_ops;
use crate::control::{self, ClauseResult, ControlInst, Flow};
use crate::exec::counted_control::begin_counted_instruction;
use crate::exec::ir::{Action, Operation};
use crate::exec::state::{Halt, Wavefront, Worker};
use crate::exec::units;
use crate::lane_mask::LaneMask;
use crate::program::Convention;

/// Executes the current instruction of `wavefront`, and returns the address of the next.
#[inline(never)]
pub fn execute_general_instruction<S: Simd>(
    simd: S,
    program: &BytecodeProgram,
    worker: &mut Worker,
    wavefront: &mut Wavefront,
    frame: &mut InterpreterFrame,
) -> Result<u32, Halt> {
    let node = worker.get_current_node(wavefront);
    if !node.is_instruction() {
        return Err(units::report_invalid_instruction(worker, wavefront));
    }
    if let Some(profiler) = &worker.profiler {
        profiler.record_path_step(wavefront);
    }
    let lanes = begin_counted_instruction(&mut ConcreteDomain { worker, wavefront }, node.control)?;
    if node.get_alu_clause().is_some() {
        let inst = &program.instructions[wavefront.progress.pc as usize];
        begin_clause(wavefront, frame, &inst.clause, lanes);
        return complete_clause(simd, inst, worker, wavefront, frame, 0, lanes);
    }
    if matches!(node.operation, Operation::WaveSync) {
        // The instruction completes like an empty clause when the wavefront resumes.
        frame.resume_point = Some(ResumePoint { block_index: 0, lanes, yields: false });
        return Err(Halt::WaveSync);
    }
    units::execute_memory_instruction(simd, worker, wavefront, lanes)?;
    let flow =
        control::execute_branch(&mut ConcreteDomain { worker, wavefront }, node.control, lanes)?;
    finish_instruction(worker, wavefront, node.control, flow, lanes)
}

/// Continues the clause that a barrier suspended at `point`, and returns the address of the next
/// instruction.
#[inline(always)]
pub fn resume_clause<S: Simd>(
    simd: S,
    program: &BytecodeProgram,
    worker: &mut Worker,
    wavefront: &mut Wavefront,
    frame: &mut InterpreterFrame,
    point: ResumePoint,
) -> Result<u32, Halt> {
    let inst = &program.instructions[wavefront.progress.pc as usize];
    let pc = complete_clause(simd, inst, worker, wavefront, frame, point.block_index, point.lanes)?;
    wavefront.progress.pc = pc;
    if point.yields { Err(Halt::Yield) } else { Ok(pc) }
}

/// Prepares to execute `clause` on `lanes`.
#[inline(always)]
pub fn begin_clause(
    wavefront: &mut Wavefront,
    frame: &mut InterpreterFrame,
    clause: &ClauseBytecode,
    lanes: LaneMask,
) {
    wavefront.progress.alu_group_count += u64::from(clause.group_count);
    frame.masks[MaskId::ACTIVE] = lanes | !wavefront.control.present;
}

/// Executes the clause of `inst` from `first_block_index`, and then the rest of `inst`. Returns the
/// address of the next instruction.
#[inline(always)]
fn complete_clause<S: Simd>(
    simd: S,
    inst: &BytecodeInst,
    worker: &mut Worker,
    wavefront: &mut Wavefront,
    frame: &mut InterpreterFrame,
    first_block_index: usize,
    lanes: LaneMask,
) -> Result<u32, Halt> {
    execute_blocks(simd, &inst.clause, worker, wavefront, frame, first_block_index, lanes)?;
    let update = inst.clause.exec_mask_update;
    if wavefront.shadow.is_some() {
        finish_sanitized_clause(worker, wavefront, update.mask, lanes);
    }
    let result = ClauseResult {
        exec_mask_update: (update != Default::default())
            .then(|| frame.masks.evaluate_condition(update)),
        exits: Some(std::mem::take(&mut wavefront.lane_exits)),
    };
    control::finish_alu_clause(
        &mut ConcreteDomain { worker, wavefront },
        inst.control,
        lanes,
        result,
    );
    finish_instruction(worker, wavefront, inst.control, Flow::Next, lanes)
}

/// Executes the blocks of `clause` from `first_block_index` up to its end or its next barrier.
#[inline(never)]
pub fn execute_blocks<S: Simd>(
    simd: S,
    clause: &ClauseBytecode,
    worker: &mut Worker,
    wavefront: &mut Wavefront,
    frame: &mut InterpreterFrame,
    first_block_index: usize,
    lanes: LaneMask,
) -> Result<(), Halt> {
    simd.vectorize(
        #[inline(always)]
        || {
            for (index, block) in (first_block_index..).zip(&clause.blocks[first_block_index..]) {
                let (ops, registers) = (&*block.ops, wavefront.registers.reborrow());
                match &mut wavefront.shadow {
                    _ if ops.is_empty() => {}
                    None => execute_ops_out_of_line(simd, ops, registers, &mut frame.masks),
                    Some(shadow) => {
                        execute_shadowed_ops(simd, ops, registers, &mut frame.masks, shadow, lanes)
                    }
                }
                match block.terminator {
                    Some(Terminator::Effect(condition, ref effect)) => {
                        let selected = lanes & frame.masks.evaluate_condition(condition);
                        if wavefront.shadow.is_some() {
                            if matches!(effect.action, Action::ExitLanes(_) | Action::Lds { .. }) {
                                units::check_branch(worker, wavefront, condition.mask.0, lanes);
                            }
                            units::check_effect(simd, worker, wavefront, effect, selected);
                        }
                        units::execute_effect(simd, worker, wavefront, effect, selected)?;
                    }
                    Some(Terminator::Barrier { kind, yields }) => {
                        if let Some(shadow) = &mut wavefront.shadow {
                            shadow.phase += 1;
                            // Only Mesa relies on the wavefronts finishing this clause together.
                            shadow.synchronizes_at_clause_end =
                                yields && worker.setup.convention == Convention::Mesa;
                        }
                        frame.resume_point =
                            Some(ResumePoint { block_index: index + 1, lanes, yields });
                        return Err(Halt::Barrier(kind));
                    }
                    None => {}
                }
            }
            Ok(())
        },
    )
}

/// Checks the `mask` with which the clause updates the active `lanes`, and discards its masks' shadows.
#[inline(never)]
fn finish_sanitized_clause(
    worker: &mut Worker,
    wavefront: &mut Wavefront,
    mask: MaskId,
    lanes: LaneMask,
) {
    units::check_branch(worker, wavefront, mask.0, lanes);
    if let Some(shadow) = &mut wavefront.shadow {
        shadow.masks.clear_all();
        shadow.phase += u64::from(std::mem::take(&mut shadow.synchronizes_at_clause_end));
    }
}

/// Notifies the observer that `inst` has executed on `lanes`. Returns the address of the next
/// instruction, or ends the wavefront.
#[inline(always)]
fn finish_instruction(
    worker: &mut Worker,
    wavefront: &mut Wavefront,
    inst: ControlInst,
    flow: Flow,
    lanes: LaneMask,
) -> Result<u32, Halt> {
    worker.notify_observer(wavefront, |observer, view| observer.step(view, inst.address, lanes.0));
    let Some(address) = inst.get_next_address(flow) else {
        units::check_stack_is_empty(worker, wavefront);
        units::check_exports_are_done(worker, wavefront);
        return Err(Halt::EndWavefront);
    };
    wavefront.step_index += 1;
    Ok(address)
}
