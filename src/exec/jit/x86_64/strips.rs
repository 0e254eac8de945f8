//! Repeats a block across the lanes by strip mining.
//!
//! A strip is as many host vectors as the registers can hold the block's live values for. Their
//! instructions are interleaved, which gives the host independent work, and a loop covers the strips.

use iced_x86::Code::Jne_rel32_64;
use iced_x86::MemoryOperand;
use iced_x86::Register::{self, ECX, EDI, RAX, RDX};
use rustc_hash::FxHashSet;

use super::abi;
use super::assembler::{Assembler, emit};
use super::machine_ir::{Destination, MachineBlock, VariableKind};
use super::regalloc::{
    FIRST_LANE, MASK_ACCUMULATORS, STRIP_FRAME, STRIP_REGISTER_FILE, Strip, emit_strip,
};
use crate::exec::jit::frame::WideSlot;
use crate::exec::jit::vector_ir::{Coverage, Location, SPILL_REGISTERS};

/// The registers of each class that a bundle needs for its own intermediate values.
const WORKING_REGISTER_COUNTS: [usize; 2] = [4, 2];
/// The longest sequence that one host vector may execute before the next takes its turn.
const MAX_BUNDLE_LENGTH: usize = 12;
/// The size of a strip in instructions, beyond which unrolling costs more to compile than it saves.
const MAX_STRIP_LENGTH: usize = 192;
/// The size of a block below which a mispredicted branch costs more than the strips that it skips.
const MIN_SKIPPING_LENGTH: usize = 8;
/// The size of a strip that is skipped if it has no active lane.
const SKIPPED_LANE_COUNT: usize = 16;
/// Holds the active lanes of the strips that have not executed.
const REMAINING_LANES: Register = RDX;

/// Emits `block` for a wavefront of `lane_count` lanes. [`has_enough_spill_slots`] must hold for it.
pub fn emit_block(assembler: &mut Assembler, block: &MachineBlock, lane_count: usize) {
    let mask_slots: Vec<_> = block.iter_mask_stores().collect();
    for (index, &slot) in mask_slots.iter().enumerate() {
        match MASK_ACCUMULATORS.get(index) {
            Some(&accumulator) => emit!(assembler, Xor_r64_rm64, accumulator, accumulator),
            None => emit!(assembler, Mov_rm64_imm32, abi::get_wide_slot_address(slot), 0),
        }
    }
    // With AVX-512, a whole wavefront is too few vectors to pay for the branches.
    let skips_strips = block.coverage == Coverage::ActiveLanes
        && !block.extension.is_avx512()
        && block.insts.len() >= MIN_SKIPPING_LENGTH;
    let vector_lanes = block.extension.get_lane_count();
    let max_strip_lanes = match block.coverage {
        Coverage::OneLane => vector_lanes,
        _ if skips_strips => SKIPPED_LANE_COUNT,
        _ => lane_count,
    };
    let (vector_count, bundle_ends) = choose_bundles(block, max_strip_lanes / vector_lanes);
    let strip_lanes = vector_count * vector_lanes;
    let is_repeated = block.coverage != Coverage::OneLane && strip_lanes < lane_count;
    let strip =
        Strip { vector_count, bundle_ends: &bundle_ends, mask_slots: &mask_slots, is_repeated };
    match is_repeated {
        true if skips_strips => emit_sparse_loop(assembler, block, strip),
        true => emit_dense_loop(assembler, block, strip, lane_count),
        false => emit_strip(assembler, block, strip),
    }
    for (&slot, accumulator) in mask_slots.iter().zip(MASK_ACCUMULATORS) {
        emit!(assembler, Mov_rm64_r64, abi::get_wide_slot_address(slot), accumulator);
    }
    for &(slot, bits) in &block.constant_scalars {
        emit!(assembler, Mov_rm32_imm32, abi::get_scalar_address(slot), bits);
    }
}

fn emit_dense_loop(
    assembler: &mut Assembler,
    block: &MachineBlock,
    strip: Strip,
    lane_count: usize,
) {
    emit!(assembler, Xor_r32_rm32, ECX, ECX);
    let loop_start = assembler.bind_new_label();
    emit_iteration(assembler, block, strip);
    emit!(
        assembler,
        Add_rm32_imm8,
        ECX,
        (strip.vector_count * block.extension.get_lane_count()) as u32
    );
    emit!(assembler, Cmp_rm32_imm8, ECX, lane_count as u32);
    assembler.emit_jump(Jne_rel32_64, loop_start);
}

/// Emits a loop over the strips that have an active lane. If there is none, it executes the first.
fn emit_sparse_loop(assembler: &mut Assembler, block: &MachineBlock, strip: Strip) {
    let strip_lanes = (strip.vector_count * block.extension.get_lane_count()) as u32;
    emit!(assembler, Mov_r64_rm64, REMAINING_LANES, abi::get_wide_slot_address(WideSlot::ACTIVE));
    let loop_start = assembler.bind_new_label();
    emit!(assembler, Tzcnt_r64_rm64, FIRST_LANE, REMAINING_LANES);
    emit!(assembler, And_rm32_imm8, ECX, 64 - strip_lanes);
    emit!(assembler, Mov_r64_imm64, RAX, u64::MAX << strip_lanes);
    emit!(assembler, VEX_Shlx_r64_rm64_r64, RAX, RAX, FIRST_LANE);
    emit!(assembler, And_r64_rm64, REMAINING_LANES, RAX);
    emit_iteration(assembler, block, strip);
    emit!(assembler, Test_rm64_r64, REMAINING_LANES, REMAINING_LANES);
    assembler.emit_jump(Jne_rel32_64, loop_start);
}

/// Emits the strip that starts at [`FIRST_LANE`].
fn emit_iteration(assembler: &mut Assembler, block: &MachineBlock, strip: Strip) {
    let first_word = MemoryOperand::with_base_index_scale(abi::REGISTER_FILE, FIRST_LANE, 4);
    emit!(assembler, Lea_r64_m, STRIP_REGISTER_FILE, first_word);
    if block.variables.iter().any(|kind| matches!(kind, VariableKind::Input(Location::Mask(_)))) {
        // The lane is a multiple of 8, so this rotation divides it.
        emit!(assembler, VEX_Rorx_r32_rm32_imm8, EDI, ECX, 3);
        emit!(assembler, Add_r64_rm64, STRIP_FRAME, abi::FRAME);
    }
    emit_strip(assembler, block, strip);
}

/// Returns whether every value that is live at once in `block` could be spilled.
pub fn has_enough_spill_slots(block: &MachineBlock) -> bool {
    if block.variables.len() < SPILL_REGISTERS.len() {
        return true;
    }
    let (mut overwritten, mut read_after_overwrite) = (FxHashSet::default(), FxHashSet::default());
    for inst in &block.insts {
        for variable in inst.operands.into_iter().flatten() {
            if let VariableKind::Input(location) = block.variables[variable as usize]
                && overwritten.contains(&location)
            {
                read_after_overwrite.insert(location);
            }
        }
        if let Destination::Memory(location) = inst.destination {
            overwritten.insert(location);
        }
    }
    let max_live =
        count_live_results(block).into_iter().map(|[vectors, masks]| vectors + masks).max();
    max_live.unwrap_or(0) + read_after_overwrite.len() < SPILL_REGISTERS.len()
}

/// Returns the number of results of each register class that are live after each instruction.
fn count_live_results(block: &MachineBlock) -> Vec<[usize; 2]> {
    let mut is_live = vec![false; block.variables.len()];
    let (mut live_counts, mut counts_after) = ([0; 2], vec![[0; 2]; block.insts.len()]);
    for (inst, counts) in block.insts.iter().zip(&mut counts_after).rev() {
        *counts = live_counts;
        if let Destination::Variable(variable) = inst.destination {
            live_counts[block.get_register_class(variable) as usize] -= 1;
        }
        for variable in inst.operands.into_iter().flatten() {
            let is_result = matches!(
                block.variables[variable as usize],
                VariableKind::Vector | VariableKind::Mask
            );
            if is_result && !std::mem::replace(&mut is_live[variable as usize], true) {
                live_counts[block.get_register_class(variable) as usize] += 1;
            }
        }
    }
    counts_after
}

/// Returns the largest number of host vectors, up to `max_count`, that can be interleaved in the registers.
/// Also returns the end index of each bundle: a sequence that is emitted for one vector before the next.
fn choose_bundles(block: &MachineBlock, max_count: usize) -> (usize, Vec<usize>) {
    let (length, register_counts) = (block.insts.len(), block.get_register_counts());
    let live_counts = if max_count > 1 { count_live_results(block) } else { Vec::new() };
    let try_count = |vector_count: usize| {
        let fits_in_registers = |counts: [usize; 2]| {
            (0..2).all(|class| {
                counts[class] == 0
                    || counts[class] * vector_count + WORKING_REGISTER_COUNTS[class]
                        <= register_counts[class]
            })
        };
        let ends: Vec<_> =
            (1..=length).filter(|&end| fits_in_registers(live_counts[end - 1])).collect();
        let starts = [0].iter().chain(&ends);
        let is_interleaved = starts.zip(&ends).all(|(start, end)| end - start <= MAX_BUNDLE_LENGTH);
        is_interleaved.then_some((vector_count, ends))
    };
    let is_candidate =
        |&count: &usize| count <= max_count && (count == 2 || count * length <= MAX_STRIP_LENGTH);
    [8, 4, 2]
        .into_iter()
        .filter(is_candidate)
        .find_map(try_count)
        .unwrap_or_else(|| (1, vec![length]))
}
