//! Checks the dependences between CF instructions that require a `BARRIER` bit or a `WAIT_ACK`.
//!
//! Both checks follow only the fall-through path.

use super::FindingCollector;
use super::fetch::{get_read_channels, get_written_channels};
use crate::cfg::ControlFlowGraph;
use crate::chip::Isa;
use crate::finding::{Code, Finding};
use crate::isa::alu::{self, FIRST_TEMPORARY, Operand};
use crate::isa::cf::{BARRIER, export};
use crate::isa::{CfFlags, CfInst, CfOp, FetchOp, Group, Instruction, Slot, fetch};
use crate::program::Program;

/// The classes of instruction that can execute concurrently, with their names. Two instructions of
/// one class never overlap.
const UNITS: [(CfFlags, &str); 3] = [
    (CfFlags::ALU_CLAUSE, "ALU clause"),
    (CfFlags::FETCH_CLAUSE, "fetch clause"),
    (CfFlags::EXPORT.union(CfFlags::MEMORY), "export or memory write"),
];

/// The GPRs that are read and written, as one bit set of GPR numbers for each channel.
#[derive(Clone, Copy, Default)]
struct GprAccesses {
    reads: [u128; 4],
    writes: [u128; 4],
}

/// Adds the channels of `gpr` that `channel_mask` selects to `set`.
fn insert_channels(set: &mut [u128; 4], gpr: u32, channel_mask: u8) {
    for chan in (0..4).filter(|chan| channel_mask >> chan & 1 != 0 && gpr < FIRST_TEMPORARY) {
        set[chan] |= 1 << gpr;
    }
}

impl GprAccesses {
    /// Adds the accesses of `inst` and its clause. A relative access counts as one to its base.
    fn add_instruction(&mut self, program: &Program, inst: CfInst) {
        let Self { reads, writes } = self;
        let slots = inst.clause().unwrap_or_default();
        if inst.is(CfFlags::ALU_CLAUSE) {
            for inst in program.groups(slots).flat_map(Group::insts) {
                for source in inst.sources().filter(|&source| !inst.reads_global_gpr(source)) {
                    if let Operand::Gpr(gpr) = source.operand {
                        insert_channels(reads, gpr, 1 << source.chan);
                    }
                }
                let channel_mask = u8::from(inst.writes_private_gpr()) << inst.get(alu::DST_CHAN);
                insert_channels(writes, inst.get(alu::DST_GPR), channel_mask);
            }
        } else if inst.is(CfFlags::FETCH_CLAUSE) {
            for (_, inst) in program.fetches(slots) {
                insert_channels(reads, inst.get(fetch::SRC_GPR), get_read_channels(inst));
                insert_channels(writes, inst.get(fetch::DST_GPR), get_written_channels(inst));
            }
        } else {
            let channel_mask = match inst.is(CfFlags::EXPORT) {
                true => {
                    export::SWIZZLE.iter().fold(0, |mask, &select| mask | 1 << inst.get(select))
                }
                false => inst.get(export::COMP_MASK) as u8,
            };
            if inst.is(CfFlags::MEMORY) && inst.get(export::TYPE) & 1 != 0 {
                insert_channels(reads, inst.get(export::INDEX_GPR), 1);
            }
            let data = if inst.reads_memory() { writes } else { reads };
            for burst in 0..=inst.get(export::BURST_COUNT) {
                insert_channels(data, inst.get(export::RW_GPR) + burst, channel_mask);
            }
        }
    }

    /// Returns a GPR and channel that either `self` or `earlier` writes and the other accesses.
    fn find_conflict(&self, earlier: &Self) -> Option<(u32, Slot)> {
        (0..4).find_map(|chan| {
            let gprs = self.reads[chan] & earlier.writes[chan]
                | self.writes[chan] & (earlier.reads[chan] | earlier.writes[chan]);
            (gprs != 0).then(|| (gprs.trailing_zeros(), Slot::ALL[chan]))
        })
    }

    fn add_accesses(&mut self, other: &Self) {
        for chan in 0..4 {
            self.reads[chan] |= other.reads[chan];
            self.writes[chan] |= other.writes[chan];
        }
    }
}

/// Reports each instruction without `BARRIER` that depends on a GPR access of another unit.
pub(super) fn check_barriers(
    program: &Program,
    graph: &ControlFlowGraph,
    collector: &mut FindingCollector,
) {
    let reachable: Vec<_> = graph.iter_reachable().collect();
    let can_overlap = |&(cf, first): &(u32, CfInst), &(next_cf, next): &(u32, CfInst)| {
        let transfers_control =
            first.ends_or_returns() || matches!(first.op(), Some(CfOp::CALL | CfOp::CALL_FS));
        next_cf == cf + 1 && !transfers_control && !next.has(BARRIER)
    };
    for overlapping in reachable.chunk_by(can_overlap).filter(|insts| insts.len() > 1) {
        let mut in_flight = [GprAccesses::default(); UNITS.len()];
        for &(cf, inst) in overlapping {
            let Some(unit) = UNITS.iter().position(|&(flags, _)| inst.is(flags)) else { continue };
            let mut accesses = GprAccesses::default();
            accesses.add_instruction(program, inst);
            let mut others = (0..UNITS.len()).filter(|&other| other != unit);
            let conflict =
                others.find_map(|other| Some((accesses.find_conflict(&in_flight[other])?, other)));
            if let Some(((gpr, chan), other)) = conflict {
                let message = format!(
                    "BARRIER is clear, so this instruction can execute while an earlier {} still uses R{gpr}.{chan}",
                    UNITS[other].1
                );
                collector.add_finding(
                    Finding::warning(Code::MissingSync, message).at(cf).help("set BARRIER"),
                );
            }
            in_flight[unit].add_accesses(&accesses);
        }
    }
}

/// Reports each fetch clause that reads memory which an unacknowledged write may still change.
pub(super) fn check_acknowledgements(
    program: &Program,
    graph: &ControlFlowGraph,
    collector: &mut FindingCollector,
) {
    const WRITES_AND_READS: [(CfOp, FetchOp); 3] = [
        (CfOp::MEM_SCRATCH, FetchOp::READ_SCRATCH),
        (CfOp::MEM_REDUCTION, FetchOp::READ_REDUCTION),
        (CfOp::MEM_EXPORT, FetchOp::READ_SCATTER),
    ];
    for (write_op, read_op) in WRITES_AND_READS.into_iter().filter(|_| program.isa() >= Isa::R700) {
        // The last write that `WAIT_ACK` would wait for, and the last that requested no acknowledgement.
        let (mut awaitable, mut unacknowledged) = (None, None);
        for (cf, inst) in graph.iter_reachable() {
            let has_read = || {
                let slots = inst.clause().filter(|_| inst.is(CfFlags::FETCH_CLAUSE));
                program
                    .fetches(slots.unwrap_or_default())
                    .any(|(_, fetch)| fetch.op() == Some(read_op))
            };
            if inst.op() == Some(write_op) {
                let requests_ack = inst.get(export::TYPE) & 2 != 0 || inst.has(export::MARK);
                *(if requests_ack { &mut awaitable } else { &mut unacknowledged }) = Some(cf);
            } else if inst.op() == Some(CfOp::WAIT_ACK) {
                awaitable = None;
            } else if let Some(write) = awaitable.max(unacknowledged).filter(|_| has_read()) {
                let message = format!(
                    "no WAIT_ACK waits for an earlier {write_op}, so {read_op} can read the old value"
                );
                let finding = Finding::warning(Code::MissingSync, message).help(
                    "request an acknowledgement in the write, and put WAIT_ACK before this clause",
                );
                collector.add_finding(
                    finding.at(cf).related(write, "this write may not have completed"),
                );
                (awaitable, unacknowledged) = (None, None);
            }
            if inst.ends_or_returns() || inst.op() == Some(CfOp::ELSE) {
                (awaitable, unacknowledged) = (None, None);
            }
        }
    }
}
