//! Finds the GPRs that a call to the runtime may read or write in the register file.

use crate::exec::ir::{CfNode, GprArray, Operation, VertexFetch};
use crate::exec::registers::{GprSet, VReg};
use crate::isa::cf::export;
use crate::isa::{CfFlags, FetchFormat, Instruction, fetch};

/// Returns the GPRs that the fetch clause, memory access or export of `node` may access.
pub fn find_instruction_gprs(node: &CfNode) -> GprSet {
    let (inst, mut gprs) = (node.inst, Vec::new());
    match &node.operation {
        Operation::Emit => {}
        Operation::FetchClause(fetches) => {
            for inst in fetches.iter().map(|fetch| fetch.inst) {
                let has_fixed_gprs =
                    matches!(inst.format(), FetchFormat::Texture | FetchFormat::Vertex)
                        && !inst.has(fetch::SRC_REL)
                        && !inst.has(fetch::DST_REL);
                if !has_fixed_gprs {
                    return GprSet::ALL;
                }
                gprs.extend([inst.get(fetch::SRC_GPR), inst.get(fetch::DST_GPR)]);
            }
        }
        _ if inst.has(export::RW_REL) => return GprSet::ALL,
        _ => {
            let first_gpr = inst.get(export::RW_GPR);
            gprs.extend(first_gpr..=first_gpr + inst.get(export::BURST_COUNT));
            gprs.extend(inst.is(CfFlags::MEMORY).then(|| inst.get(export::INDEX_GPR)));
        }
    }
    // A GPR beyond the last one selects R0.
    let gprs = gprs.into_iter().map(|gpr| if gpr < VReg::GPR_COUNT { gpr } else { 0 });
    gprs.flat_map(|gpr| (0..4).map(move |channel| VReg::from_gpr(gpr, channel))).collect()
}

/// Returns the GPRs that `fetch` writes.
pub fn find_fetch_destinations(fetch: &VertexFetch) -> GprSet {
    let channels = (fetch.destination.0..).map(VReg).zip(fetch.selects);
    channels.filter(|&(_, select)| select < 6).map(|(gpr, _)| gpr).collect()
}

/// Returns the GPRs that a relative operand can address.
pub fn find_array_gprs(array: GprArray) -> GprSet {
    (0..VReg::GPR_COUNT).map(|gpr| VReg::from_gpr(gpr, array.channel)).collect()
}
