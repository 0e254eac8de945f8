//! Executes the effects of an ALU clause.

use fearless_simd::Simd;

use super::global_gpr::access_global_gpr;
use super::lds::execute_lds_op;
use super::parameters::{PARAMETER_BASE, compute_new_primitive_mask};
use super::relative_gpr::access_relative_gpr;
use crate::exec::driver::Bindings;
use crate::exec::ir::{Action, ConstantSpace, Effect, LaneExit};
use crate::exec::registers::VReg;
use crate::exec::state::{Halt, Wavefront, Worker};
use crate::finding::{Code, Finding};
use crate::isa::alu::Special;
use crate::isa::cf::KcacheLock;
use crate::lane_mask::LaneMask;
use crate::semantics::MultiSlotInput;

/// The result of reading a constant outside its buffer.
const OUT_OF_RANGE_CONSTANT: u32 = 0x7fff_ffff;
/// A CF index does not apply to this bank or to those above it.
const FIRST_UNINDEXED_BANK: u32 = 14;

/// Executes `effect` on `lanes`. A barrier is the engine's responsibility, and does nothing here.
#[inline(always)]
pub fn execute_effect<S: Simd>(
    simd: S,
    worker: &mut Worker,
    wavefront: &mut Wavefront,
    effect: &Effect<VReg>,
    lanes: LaneMask,
) -> Result<(), Halt> {
    match effect.action {
        Action::EndGroup => worker.notify_observer(wavefront, |observer, view| {
            observer.alu_group(view, wavefront.progress.pc, effect.slot)
        }),
        _ if lanes.is_empty() => {}
        Action::Lds { op, offset } => {
            execute_lds_op(simd, worker, wavefront, effect, op, offset, lanes)
        }
        Action::ReadGpr(array) | Action::WriteGpr(array) => simd.vectorize(
            #[inline(always)]
            || access_relative_gpr(simd, worker, wavefront, effect, array, lanes),
        ),
        _ => execute_scalar_effect(worker, wavefront, effect, lanes)?,
    }
    Ok(())
}

/// Executes an effect that has no vectorised implementation.
#[inline(never)]
fn execute_scalar_effect(
    worker: &mut Worker,
    wavefront: &mut Wavefront,
    effect: &Effect<VReg>,
    lanes: LaneMask,
) -> Result<(), Halt> {
    let (Effect { inputs, outputs, slot, .. }, registers) = (effect, &wavefront.registers);
    let results = match effect.action {
        Action::ReadState(special) => [read_state(worker, wavefront, special); 64],
        Action::ReadLaneIndex { is_group_relative } => {
            let wavefront_index =
                if is_group_relative { wavefront.position.index_in_group } else { 0 };
            std::array::from_fn(|lane| wavefront_index * worker.setup.chip.lanes + lane as u32)
        }
        Action::AccessGlobalGpr { base_gpr, channel } => {
            access_global_gpr(worker, wavefront, effect, base_gpr, channel, lanes);
            return Ok(());
        }
        Action::ReadLowerLanes { is_high_half } => std::array::from_fn(|lane| {
            (LaneMask::from_count(lane as u32).0 >> (32 * u32::from(is_high_half))) as u32
        }),
        Action::ReadConstant { space, index, channel } => registers[inputs[0]].map(|offset| {
            let bindings = &worker.setup.bindings;
            read_indexed_constant(bindings, wavefront, space, index.wrapping_add(offset), channel)
                .unwrap_or(OUT_OF_RANGE_CONSTANT)
        }),
        Action::Joint { function, channel, modifiers, modes } => {
            let mut results = [0; 64];
            for lane in lanes.iter() {
                let sources = std::array::from_fn(|slot| {
                    std::array::from_fn(|source| registers[inputs[slot * 3 + source]][lane])
                });
                results[lane] =
                    function(&MultiSlotInput { chan: channel, sources, modifiers, modes });
            }
            results
        }
        Action::ApplyInMode(function, mode) => std::array::from_fn(|lane| {
            mode.evaluate_function(function, [0, 1, 2].map(|index| registers[inputs[index]][lane]))
        }),
        Action::CompareInMode(comparison, mode) => std::array::from_fn(|lane| {
            let [a, b] = [0, 1].map(|index| registers[inputs[index]][lane]);
            mode.evaluate_comparison(comparison, a, b).into()
        }),
        Action::ReportUndefined(Some(op)) => {
            worker.diagnostics.report_undefined(wavefront, lanes, || format!("{op} runs"));
            [worker.options.poison; 64]
        }
        Action::ReportUndefined(None) => {
            worker.diagnostics.report_finding(wavefront, Code::ReservedEncoding, lanes, |code| {
                Finding::error(code, "the ALU opcode is reserved on this chip").in_slot(*slot)
            });
            [worker.options.poison; 64]
        }
        Action::ReportReserved(field) => {
            worker.diagnostics.report_finding(wavefront, Code::ReservedEncoding, lanes, |code| {
                Finding::error(code, format!("the value of {field} is reserved on this chip"))
                    .in_slot(*slot)
            });
            return Ok(());
        }
        Action::ReportUnsupported(feature) => {
            return Err(worker.diagnostics.report_unsupported(wavefront, feature));
        }
        Action::SetCfIndex(index) => {
            let value = registers[inputs[0]][lanes.get_first_lane()];
            wavefront.cf_indices[index] = (value as i32).clamp(0, 255) as u32;
            return Ok(());
        }
        Action::SetClauseGlobal { mask } => {
            let value = registers[inputs[0]][lanes.get_first_lane()];
            wavefront.clause_global = wavefront.clause_global & !mask | value & mask;
            return Ok(());
        }
        Action::SetLdsSize => {
            let [size, mode] = [0, 1].map(|index| registers[inputs[index]][lanes.get_first_lane()]);
            wavefront.lds_size = size;
            if mode != 0 {
                let describe_cause = || "SET_LDS_SIZE selects the global mode".to_owned();
                worker.diagnostics.report_undefined(wavefront, lanes, describe_cause);
            }
            return Ok(());
        }
        Action::ExitLanes(exit) => {
            match exit {
                LaneExit::Break => wavefront.lane_exits.breaking |= lanes,
                LaneExit::Continue => wavefront.lane_exits.continuing |= lanes,
                LaneExit::Kill => wavefront.lane_exits.killed |= lanes,
            }
            return Ok(());
        }
        Action::Lds { .. }
        | Action::ReadGpr(_)
        | Action::WriteGpr(_)
        | Action::Barrier(_)
        | Action::EndGroup => return Ok(()),
    };
    wavefront.registers[outputs[0]] = results;
    Ok(())
}

/// Returns `channel` of constant `index` in `space`, or `None` if it is out of range.
fn read_indexed_constant(
    bindings: &Bindings,
    wavefront: &Wavefront,
    space: ConstantSpace,
    index: u32,
    channel: u32,
) -> Option<u32> {
    let (bank, index) = match space {
        ConstantSpace::File => (None, index),
        ConstantSpace::Cache { lock, .. } if index >= lock.constants() => return None,
        ConstantSpace::Cache { lock, index_mode } => {
            let is_loop_indexed = lock.mode == KcacheLock::LOOP_INDEXED;
            let loop_index = if is_loop_indexed { wavefront.control.get_loop_index() } else { 0 };
            let line = lock.line + loop_index as u32 / KcacheLock::LINE;
            let index_mode = if lock.bank < FIRST_UNINDEXED_BANK { index_mode } else { 0 };
            let bank = lock.bank + wavefront.get_index_offset(index_mode);
            (Some(bank), line.wrapping_mul(KcacheLock::LINE).wrapping_add(index))
        }
    };
    bindings.get_constant(bank, index.checked_mul(4)? + channel)
}

fn read_state(worker: &Worker, wavefront: &Wavefront, special: Special) -> u32 {
    match special {
        Special::LOOP_IDX => wavefront.control.get_loop_index() as u32,
        Special::MASK_LO => wavefront.control.active.0 as u32,
        Special::MASK_HI => (wavefront.control.active.0 >> 32) as u32,
        Special::CLAUSE_GLOBAL => wavefront.clause_global,
        Special::PARAM_BASE_ADDR => PARAMETER_BASE,
        Special::NEW_PRIM_MASK => compute_new_primitive_mask(worker.setup, wavefront.position),
        Special::WAVE_ID_IN_GRP => wavefront.position.index_in_group,
        Special::NUM_THREADGRP_WAVES => worker.setup.size.wavefronts_per_group,
        // Results must not depend on the cycle model. Each work-group therefore appears to be alone
        // on the first SIMD, and the clock counts the wavefront's own ALU groups.
        Special::HW_WAVE_ID => wavefront.position.index_in_group,
        Special::SIMD_ID | Special::SE_ID | Special::HW_THREADGRP_ID | Special::HW_ALU_ODD => 0,
        Special::TIME_LO => wavefront.progress.alu_group_count as u32,
        Special::TIME_HI => worker
            .setup
            .bindings
            .clock_epoch
            .wrapping_add((wavefront.progress.alu_group_count >> 32) as u32),
        _ => unreachable!("the source {special} is a constant or a missing feature"),
    }
}
