//! Translates fetch clauses, stores and exports to steps.

use super::translator::Translator;
use crate::exec::ir::{CfNode, Fetch, Operation, RatWrite};
use crate::exec::jit::affine::AffineValue;
use crate::exec::jit::memory_access::{AccessOperation, IndexPattern, MemoryAccess};
use crate::exec::jit::steps::{Step, StepAction};
use crate::exec::jit::symbolic_vector::{SymbolicMask, SymbolicVector};
use crate::exec::jit::touched_gprs::{find_fetch_destinations, find_instruction_gprs};
use crate::exec::jit::vector_ir::{Location, VectorOp};
use crate::exec::registers::{GprSet, VReg};

const ALL_LANES: SymbolicMask = SymbolicMask::Constant(true);

/// Appends `node`, which has no ALU clause, to the block.
pub fn translate_memory_instruction(translator: &mut Translator, node: &CfNode) {
    let live = translator.program.get_liveness(node.control.address).before;
    let is_static = |fetch: &Fetch| fetch.static_fetch.is_some() && !fetch.fetches_whole_quads;
    translator.commit_progress_if_timed();
    let action = match &node.operation {
        Operation::FetchClause(fetches) if fetches.iter().all(is_static) => {
            fetches.iter().for_each(|fetch| translate_fetch(translator, fetch));
            if translator.is_timed {
                let action = StepAction::EndFetchClause(fetches.len());
                translator.push_step(Step { action, ..Step::default() });
            }
            return;
        }
        Operation::RatWrite(write) if write.get_single_word_addressing().is_some() => {
            return translate_word_store(translator, write);
        }
        Operation::RatWrite(write) if !write.is_relative => StepAction::RatWrite(write.clone()),
        _ => StepAction::Instruction,
    };
    translator.push_gpr_step(action, find_instruction_gprs(node), &live);
}

fn translate_fetch(translator: &mut Translator, fetch: &Fetch) {
    let Some(vertex_fetch) = &fetch.static_fetch else { return };
    let index = translator.gprs.read_register(vertex_fetch.index_register);
    let operation =
        AccessOperation::Fetch { inst: fetch.inst, slot: fetch.slot, fetch: *vertex_fetch };
    if let Some(destination) = vertex_fetch.scalar_destination
        && let Some(value) = translate_access(translator, operation, index, None, ALL_LANES)
    {
        return translator.gprs.write_register(
            destination,
            value,
            vertex_fetch.preserves_inactive_lanes,
        );
    }
    // The record of a wide read for the cycle model depends on checks that only its unit makes.
    if !translator.is_timed
        && let Some(words) = translate_wide_read(translator, operation, index)
    {
        let channels = (vertex_fetch.destination.0..).map(VReg).zip(vertex_fetch.selects);
        for (gpr, select) in channels {
            let value = match select {
                0..4 => words[select as usize],
                4 => 0.into(),
                5 => vertex_fetch.format.get_constant_one().into(),
                _ => continue,
            };
            translator.gprs.write_register(gpr, value, true);
        }
        return;
    }
    let (action, gprs) =
        (StepAction::Fetch((*fetch).into()), find_fetch_destinations(vertex_fetch));
    // Only inactive lanes can read the old content of a destination.
    let live = if translator.gprs.is_convergent() { GprSet::default() } else { GprSet::ALL };
    translator.push_gpr_step(action, gprs, &live).inputs.push(index.to_operand());
}

/// Returns the four words at `index`. If compiled code cannot attempt `operation`, it appends nothing.
fn translate_wide_read<'a>(
    translator: &mut Translator<'a>,
    operation: AccessOperation,
    index: SymbolicVector<'a>,
) -> Option<[SymbolicVector<'a>; 4]> {
    let access = MemoryAccess {
        operation,
        format: operation.find_format()?,
        pattern: IndexPattern::Unknown,
    };
    let (action, inputs) = (StepAction::Access(access.into()), vec![index.to_operand()]);
    translator.push_step(Step { action, inputs, ..Step::default() });
    Some(std::array::from_fn(|_| translator.add_output()))
}

fn translate_word_store(translator: &mut Translator, write: &RatWrite) {
    let index = translator.gprs.read_register(write.index_register);
    // The unit, which executes the store if the inline code declines it, reads the data from its GPR.
    let data_register = VReg::from_gpr(write.data_gpr, 0);
    translator.push_gpr_step(StepAction::None, GprSet::from_iter([data_register]), &GprSet::ALL);
    let data = translator.gprs.read_register(data_register);
    translate_access(translator, AccessOperation::RatWrite(*write), index, Some(data), ALL_LANES);
}

/// Appends an access to the element at `index` in the active lanes of `mask`, which writes `data` if there
/// is any. Returns the result of a read. If compiled code cannot attempt `operation`, it appends nothing.
pub fn translate_access<'a>(
    translator: &mut Translator<'a>,
    operation: AccessOperation,
    index: SymbolicVector<'a>,
    data: Option<SymbolicVector<'a>>,
    mask: SymbolicMask<'a>,
) -> Option<SymbolicVector<'a>> {
    let (format, builder) = (operation.find_format()?, translator.builder);
    let mut inputs: Vec<_> = data.iter().map(|data| data.to_operand()).collect();
    let pattern = match AffineValue::from_operand(builder, index.to_operand()) {
        Some(AffineValue { base, stride: 0 }) if !format.is_write => IndexPattern::Uniform {
            base: translator.store_scalar(base),
            result: translator.slots.allocate_scalar(),
        },
        Some(AffineValue { base, stride: stride @ 1.. }) if stride == format.get_index_stride() => {
            let is_word_read = !format.is_write && format.element_bytes == 4;
            let pointer = is_word_read.then(|| translator.slots.allocate_wide());
            IndexPattern::Contiguous { base: translator.store_scalar(base), pointer }
        }
        _ => {
            translator.commit_progress_if_timed();
            inputs.push(index.to_operand());
            IndexPattern::Unknown
        }
    };
    let predicate = translator.store_mask(mask).condition;
    let action = StepAction::Access(MemoryAccess { operation, format, pattern }.into());
    translator.push_step(Step { action, predicate, inputs, ..Step::default() });
    let add_load = |location| builder.add_leaf(VectorOp::Load(location), 0);
    let words = match pattern {
        _ if format.is_write => return None,
        IndexPattern::Uniform { result, .. } => {
            SymbolicVector::Op(add_load(Location::Scalar(result)), builder)
        }
        IndexPattern::Contiguous { pointer: Some(pointer), .. } => {
            translator.add_output();
            let id = add_load(Location::Indirect(pointer));
            translator.get_last_step().indirect_load = Some(id);
            SymbolicVector::Op(id, builder)
        }
        _ => translator.add_output(),
    };
    Some(words & u32::MAX >> (32 - 8 * format.element_bytes))
}
