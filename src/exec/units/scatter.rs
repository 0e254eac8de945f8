//! The scatter buffer: linear memory that every lane addresses in dwords (the ISA manuals' `MEM_EXPORT`
//! page and section 7.1). A launch binds its first buffer argument to it.

use fearless_simd::Simd;

use super::bounds::{AccessKind, report_out_of_bounds};
use super::fetch_result::write_fetch_result;
use super::observed_writes::notify_write;
use super::sanitize::{check_access, check_stored_word};
use crate::exec::error::LaunchError;
use crate::exec::memory::{Addressing, Scope};
use crate::exec::registers::VReg;
use crate::exec::sanitizer::{AccessMode, MemoryAccess, MemorySpace};
use crate::exec::simd::Lanes;
use crate::exec::state::{Halt, Wavefront, Worker};
use crate::exec::trace::LINE_BYTES;
use crate::isa::cf::export;
use crate::isa::fetch::{self, memory_read};
use crate::isa::{CfInst, CfOp, FetchInst, Instruction};
use crate::lane_mask::{LaneMask, iter_set_bits};

/// The region of the first buffer argument.
const REGION_INDEX: usize = 0;
const SPACE: MemorySpace = MemorySpace::Region(REGION_INDEX);

/// Executes `MEM_EXPORT` or `MEM_EXPORT_COMBINED`.
#[inline(never)]
pub fn execute_scatter_access<S: Simd>(
    simd: S,
    worker: &mut Worker,
    wavefront: &mut Wavefront,
    inst: CfInst,
    lanes: LaneMask,
) -> Result<(), Halt> {
    if lanes.is_empty() {
        return Ok(());
    }
    check_binding(worker, wavefront)?;
    let element_words = inst.get(export::ELEM_SIZE) + 1;
    let resolve_gpr = |wavefront: &Wavefront, burst_index| {
        wavefront.resolve_gpr(inst.get(export::RW_GPR) + burst_index, inst.has(export::RW_REL))
    };
    let (indices, channel_count) = if inst.op() == Some(CfOp::MEM_EXPORT_COMBINED) {
        (wavefront.registers[VReg::from_gpr(resolve_gpr(wavefront, 0), 3)], 2)
    } else if inst.get(export::TYPE) & 1 != 0 {
        (wavefront.registers[VReg::from_gpr(inst.get(export::INDEX_GPR), 0)], element_words)
    } else {
        ([0; 64], element_words)
    };
    let channels = inst.get(export::COMP_MASK) & ((1 << channel_count) - 1);
    for burst_index in 0..=inst.get(export::BURST_COUNT) {
        let gpr = resolve_gpr(wavefront, burst_index);
        let offset = inst.get(export::ARRAY_BASE) + burst_index * element_words;
        if inst.reads_memory() {
            let slot = wavefront.progress.pc as usize;
            let components =
                read_element(worker, wavefront, slot, &indices, offset, element_words, lanes);
            for (channel, values) in (0..element_words).zip(components) {
                let register = &mut wavefront.registers[VReg::from_gpr(gpr, channel)];
                lanes.for_each_lane(|lane| register[lane] = values[lane]);
            }
            continue;
        }
        for channel in iter_set_bits(channels.into()).map(|channel| channel as u32) {
            let (words, lanes) = resolve_words(
                worker,
                wavefront,
                AccessKind::Write,
                &indices,
                offset + channel,
                lanes,
            );
            let register = VReg::from_gpr(gpr, channel);
            let values = &wavefront.registers[register];
            check_stored_word(worker, wavefront, register, lanes);
            check_words(worker, wavefront, None, &words, lanes, Some(values));
            worker.memory.buffers[REGION_INDEX].scatter_words(&words, 0, values, lanes);
            if wavefront.is_observed {
                notify_write(worker, wavefront, SPACE, lanes, &|lane| (words[lane], u32::MAX));
            }
            // The channels of an element share their cache lines.
            if let Some(profiler) = &worker.profiler
                && channel == channels.trailing_zeros()
            {
                profiler.record_scatter(simd, &mut wavefront.recorder, &words, lanes, false);
            }
        }
    }
    Ok(())
}

/// Executes `READ_SCATTER`, the instruction at word address `slot`.
pub fn execute_scatter_read(
    worker: &mut Worker,
    wavefront: &mut Wavefront,
    inst: FetchInst,
    slot: usize,
    lanes: LaneMask,
) -> Result<(), Halt> {
    check_binding(worker, wavefront)?;
    let source_gpr = wavefront.resolve_gpr(inst.get(fetch::SRC_GPR), inst.has(fetch::SRC_REL));
    let index_register = VReg::from_gpr(source_gpr, inst.get(fetch::SRC_SEL_X));
    let indices =
        if inst.has(memory_read::INDEXED) { wavefront.registers[index_register] } else { [0; 64] };
    // `ELEM_SIZE` only spaces the elements of a burst, so the swizzle determines the words to read.
    let selects = fetch::DST_SWIZZLE.iter().map(|&select| inst.get(select));
    let word_count = selects.filter(|&select| select < 4).max().map_or(0, |last| last + 1);
    for burst_index in 0..=inst.get(memory_read::BURST_COUNT) {
        let offset = inst.get(memory_read::ARRAY_BASE)
            + burst_index * (inst.get(memory_read::ELEM_SIZE) + 1);
        let components = read_element(worker, wavefront, slot, &indices, offset, word_count, lanes);
        write_fetch_result(wavefront, inst, burst_index, lanes, &components);
    }
    Ok(())
}

/// Passes a write of `values` to the sanitizers if there are any, or a read for `None`.
fn check_words(
    worker: &mut Worker,
    wavefront: &Wavefront,
    slot: Option<usize>,
    words: &Lanes,
    lanes: LaneMask,
    values: Option<&Lanes>,
) {
    if wavefront.shadow.is_some() {
        let mode = if values.is_some() { AccessMode::Write } else { AccessMode::Read };
        let offsets = &words.map(|word| word.wrapping_mul(4));
        let access = MemoryAccess { space: SPACE, mode, lanes, offsets, byte_count: 4 };
        check_access(worker, wavefront, slot, access, values);
    }
}

fn check_binding(worker: &mut Worker, wavefront: &Wavefront) -> Result<(), Halt> {
    let region = worker.memory.regions.get(REGION_INDEX);
    let is_argument = region.is_some_and(|region| region.argument_index.is_some());
    if is_argument && !worker.setup.bindings.is_from_registers() {
        return Ok(());
    }
    let error = LaunchError::UnboundScatterBuffer { cf: wavefront.progress.pc };
    Err(worker.diagnostics.report_error(error))
}

/// Returns the `word_count` words from `indices` plus `offset` for each of `lanes`. `slot` is the word
/// address of the instruction.
fn read_element(
    worker: &mut Worker,
    wavefront: &mut Wavefront,
    slot: usize,
    indices: &Lanes,
    offset: u32,
    word_count: u32,
    lanes: LaneMask,
) -> [Lanes; 4] {
    let kind = AccessKind::Read { slot };
    let base_line = worker.memory.regions[REGION_INDEX].base_address / LINE_BYTES;
    let mut components = [[0; 64]; 4];
    for (offset, values) in (offset..offset + word_count).zip(&mut components) {
        let (words, lanes) = resolve_words(worker, wavefront, kind, indices, offset, lanes);
        check_words(worker, wavefront, Some(slot), &words, lanes, None);
        let buffer = worker.memory.buffers[REGION_INDEX];
        lanes.for_each_lane(|lane| values[lane] = buffer.read_word(words[lane]));
        if let Some(profiler) = &mut worker.profiler {
            let lines = lanes.iter().map(|lane| base_line + words[lane] / (LINE_BYTES / 4));
            profiler.record_line_reads(&mut wavefront.recorder, lines);
        }
    }
    components
}

/// Returns `indices` plus `offset`, and those of `lanes` for which that word is inside the buffer.
/// Reports the other lanes.
fn resolve_words(
    worker: &mut Worker,
    wavefront: &Wavefront,
    kind: AccessKind,
    indices: &Lanes,
    offset: u32,
    lanes: LaneMask,
) -> (Lanes, LaneMask) {
    let words = indices.map(|index| index.wrapping_add(offset));
    let word_count = worker.memory.regions[REGION_INDEX].byte_count / 4;
    let out_of_bounds: LaneMask = lanes.iter().filter(|&lane| words[lane] >= word_count).collect();
    if !out_of_bounds.is_empty() {
        let addressing =
            Addressing { scope: Scope::Region(REGION_INDEX), stride: 4, offset: 0, byte_count: 4 };
        let addresses = words.map(|word| word.saturating_mul(4));
        report_out_of_bounds(worker, wavefront, kind, addressing, &addresses, out_of_bounds);
    }
    (words, lanes & !out_of_bounds)
}
