//! Scratch memory and the reduction buffer. Each is a private array of four-word elements for each lane.

use super::fetch_result::write_fetch_result;
use crate::chip::Isa;
use crate::exec::registers::VReg;
use crate::exec::simd::Lanes;
use crate::exec::state::{Wavefront, Worker};
use crate::finding::{Code, Finding};
use crate::isa::cf::export;
use crate::isa::fetch::{self, memory_read};
use crate::isa::{CfInst, CfOp, FetchInst, FetchOp, Instruction};
use crate::lane_mask::{LaneMask, iter_set_bits};

/// The elements that one GPR of a burst accesses.
struct ScratchAccess {
    /// Selects the reduction buffer instead of scratch memory.
    is_reduction: bool,
    /// `ARRAY_BASE` plus the index of the GPR in the burst.
    base_element: u32,
    max_index: u32,
    indices: Lanes,
    /// The word address of the instruction, if it is in a fetch clause.
    slot: Option<usize>,
}

impl ScratchAccess {
    /// Returns the element of `lane`, or `None` if its index is out of bounds.
    fn get_element(&self, lane: usize) -> Option<usize> {
        let index = self.indices[lane];
        (index <= self.max_index).then(|| (self.base_element + index) as usize)
    }
}

/// Executes `MEM_SCRATCH` or `MEM_REDUCTION`. Bit 1 of `TYPE` selects a read on R600, and an
/// acknowledged write later.
pub fn execute_scratch_access(
    worker: &mut Worker,
    wavefront: &mut Wavefront,
    inst: CfInst,
    lanes: LaneMask,
) {
    let is_indexed = inst.get(export::TYPE) & 1 != 0;
    let is_read = inst.get(export::TYPE) & 2 != 0 && inst.isa() == Isa::R600;
    let index_register = VReg::from_gpr(inst.get(export::INDEX_GPR), 0);
    let indices = if is_indexed { wavefront.registers[index_register] } else { [0; 64] };
    for burst_index in 0..=inst.get(export::BURST_COUNT) {
        let access = ScratchAccess {
            is_reduction: inst.op() == Some(CfOp::MEM_REDUCTION),
            base_element: inst.get(export::ARRAY_BASE) + burst_index,
            max_index: inst.get(export::ARRAY_SIZE),
            indices,
            slot: None,
        };
        let gpr =
            wavefront.resolve_gpr(inst.get(export::RW_GPR) + burst_index, inst.has(export::RW_REL));
        if is_read {
            let values = read_elements(worker, wavefront, &access, lanes);
            for lane in lanes.iter() {
                wavefront.registers.write_vec4(VReg::from_gpr(gpr, 0), lane, values[lane]);
            }
        } else {
            write_elements(worker, wavefront, &access, gpr, inst.get(export::COMP_MASK), lanes);
        }
    }
}

/// Executes `READ_SCRATCH` or `READ_REDUCTION`, the instruction at word address `slot`.
pub fn execute_scratch_read(
    worker: &mut Worker,
    wavefront: &mut Wavefront,
    inst: FetchInst,
    slot: usize,
    lanes: LaneMask,
) {
    let source_gpr = wavefront.resolve_gpr(inst.get(fetch::SRC_GPR), inst.has(fetch::SRC_REL));
    let index_register = VReg::from_gpr(source_gpr, inst.get(fetch::SRC_SEL_X));
    let indices =
        if inst.has(memory_read::INDEXED) { wavefront.registers[index_register] } else { [0; 64] };
    for burst_index in 0..=inst.get(memory_read::BURST_COUNT) {
        let access = ScratchAccess {
            is_reduction: inst.op() == Some(FetchOp::READ_REDUCTION),
            base_element: inst.get(memory_read::ARRAY_BASE) + burst_index,
            max_index: inst.get(memory_read::ARRAY_SIZE),
            indices,
            slot: Some(slot),
        };
        let values = read_elements(worker, wavefront, &access, lanes);
        let components = std::array::from_fn(|channel| values.map(|value| value[channel]));
        write_fetch_result(wavefront, inst, burst_index, lanes, &components);
    }
}

fn read_elements(
    worker: &mut Worker,
    wavefront: &Wavefront,
    access: &ScratchAccess,
    lanes: LaneMask,
) -> [[u32; 4]; 64] {
    check_bounds(worker, wavefront, access, lanes);
    let elements = &wavefront.scratch[usize::from(access.is_reduction)];
    std::array::from_fn(|lane| match access.get_element(lane) {
        Some(element) if let Some(values) = elements.get(element) => values[lane],
        Some(_) => [worker.options.poison; 4],
        None => [0; 4],
    })
}

/// Writes the `channels` of `gpr` to the element of each of `lanes`.
fn write_elements(
    worker: &mut Worker,
    wavefront: &mut Wavefront,
    access: &ScratchAccess,
    gpr: u32,
    channels: u32,
    lanes: LaneMask,
) {
    check_bounds(worker, wavefront, access, lanes);
    let elements = &mut wavefront.scratch[usize::from(access.is_reduction)];
    for lane in lanes.iter() {
        let Some(element) = access.get_element(lane) else { continue };
        if elements.len() <= element {
            elements.resize(element + 1, [[worker.options.poison; 4]; 64]);
        }
        for channel in iter_set_bits(channels.into()) {
            elements[element][lane][channel] =
                wavefront.registers[VReg::from_gpr(gpr, channel as u32)][lane];
        }
    }
}

fn check_bounds(
    worker: &mut Worker,
    wavefront: &Wavefront,
    access: &ScratchAccess,
    lanes: LaneMask,
) {
    let valid_lanes = (lanes & wavefront.control.valid).iter();
    let out_of_bounds: LaneMask =
        valid_lanes.filter(|&lane| access.get_element(lane).is_none()).collect();
    let Some(lane) = out_of_bounds.iter().next() else { return };
    worker.diagnostics.report_finding(wavefront, Code::OutOfBounds, out_of_bounds, |code| {
        let (index, length) = (access.indices[lane], access.max_index + 1);
        let name = if access.is_reduction { "reduction" } else { "scratch" };
        let message = format!("lane {lane} uses element {index} of a {name} array of {length}");
        let help = "check the index; such a read returns 0 and such a write is discarded";
        Finding { slot: access.slot, ..Finding::error(code, message).help(help) }
    });
}
