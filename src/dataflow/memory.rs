//! Decodes vertex fetches and RAT writes.

use std::ops::Range;

use super::{Effect, Input, Location, LocationSet, Operation, OperationGroup, Output, Template};
use crate::isa::cf::{self, export, plain};
use crate::isa::fetch::{self, vertex};
use crate::isa::{CfInst, CfOp, FetchInst, FetchOp, Instruction, MASKED, RatOp};

/// Returns one group for each fetch in `words`, the clause of `inst`.
pub fn decode_fetch_clause(inst: CfInst, words: &[u64]) -> Option<Vec<OperationGroup>> {
    let header = [plain::ADDR, plain::COUNT, plain::COUNT_3, cf::END_OF_PROGRAM]
        .into_iter()
        .fold(inst, |header, field| header.with(field, 0));
    let mut written = LocationSet::default();
    let decode_group = |&words: &[u64; 2]| {
        let operation = decode_fetch(header, FetchInst::decode(inst.isa(), words))?;
        // The hardware may read an address before an earlier fetch of the clause has returned.
        if operation.iter_reads().any(|address| written.contains(address)) {
            return None;
        }
        written = written | operation.outputs.iter().flat_map(|out| out.destination).collect();
        Some(vec![operation])
    };
    words.as_chunks().0.iter().map(decode_group).collect()
}

fn decode_fetch(header: CfInst, inst: FetchInst) -> Option<Operation> {
    let unsupported_fields = [
        fetch::FETCH_WHOLE_QUAD,
        fetch::SRC_REL,
        fetch::DST_REL,
        vertex::STRUCTURED_READ,
        vertex::LDS_REQ,
        vertex::COALESCED_READ,
        vertex::BUFFER_INDEX_MODE,
    ];
    if inst.op()? != FetchOp::VFETCH
        || header.has(plain::COND)
        || unsupported_fields.into_iter().any(|field| inst.has(field))
    {
        return None;
    }
    let address = Location::from_gpr(inst.get(fetch::SRC_GPR), inst.get(fetch::SRC_SEL_X));
    let outputs = (0..).zip(fetch::DST_SWIZZLE).map(|(chan, &field)| Output {
        select: inst.get(field),
        destination: Some(Location::from_gpr(inst.get(fetch::DST_GPR), chan)),
        forwarded: None,
    });
    let cleared = inst.with(fetch::SRC_GPR, 0).with(fetch::SRC_SEL_X, 0).with(fetch::DST_GPR, 0);
    let template = fetch::DST_SWIZZLE.iter().fold(cleared, |inst, &field| inst.with(field, MASKED));
    Some(Operation::new(
        Template::Fetch(header, template),
        [address, Location::MEMORY].map(Input::Location).into(),
        outputs.filter(|output| output.select != MASKED).collect(),
        None,
    ))
}

/// Decodes a RAT write, whose inputs are its index and then its data, or a `WAIT_ACK`.
pub fn decode_memory_instruction(inst: CfInst) -> Option<Operation> {
    let (mut template, mut inputs) = (inst.with(cf::END_OF_PROGRAM, 0), Vec::new());
    if inst.op() != Some(CfOp::WAIT_ACK) {
        let unsupported_fields = [export::RW_REL, export::BURST_COUNT, export::RAT_INDEX_MODE];
        if unsupported_fields.into_iter().any(|field| inst.has(field)) {
            return None;
        }
        let data_mask = if is_raw_store(inst) { inst.get(export::COMP_MASK) } else { 0b1111 };
        let index = get_index_channels(inst).map(|chan| (export::INDEX_GPR, chan));
        let data = (0..4).filter(|chan| data_mask >> chan & 1 != 0);
        let reads = index.chain(data.map(|chan| (export::RW_GPR, chan)));
        inputs.extend(
            reads.map(|(field, chan)| Input::Location(Location::from_gpr(inst.get(field), chan))),
        );
        template = template.with(export::INDEX_GPR, 0).with(export::RW_GPR, 0);
    }
    Some(Operation::new(Template::Cf(template), inputs, Vec::new(), Some(Effect::GlobalMemory)))
}

fn is_raw_store(inst: CfInst) -> bool {
    matches!(inst.rat_op(), Some(RatOp::STORE_RAW | RatOp::STORE_DWORD))
}

/// Returns the channels of `INDEX_GPR` that the RAT write `inst` may read. An image has three
/// coordinates.
pub fn get_index_channels(inst: CfInst) -> Range<u32> {
    0..if is_raw_store(inst) { 1 } else { 3 }
}
