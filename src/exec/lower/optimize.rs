//! Runs the passes that turn a program into a [`LoweredProgram`].

use super::context::LoweringContext;
use super::decode::decode_program;
use super::liveness::{self, LiveGprs};
use crate::exec::driver::ConstantReads;
use crate::exec::error::LaunchError;
use crate::exec::ir::{
    Action, BarrierKind, CfNode, ClauseGraph, ConstantPool, LoweredProgram, Operation, Value,
};
use crate::exec::occupancy::count_resident_groups;
use crate::exec::registers::GprSet;
use crate::isa::alu::Special;
use crate::program::Program;

/// Lowers `program` and the fetch shader of the launch. Also returns the constants that they read.
pub fn lower_program(
    program: &Program,
    context: &LoweringContext,
) -> Result<(LoweredProgram, ConstantReads), LaunchError> {
    let (mut nodes, constant_reads) = decode_program(program, context)?;
    let is_analyzable = !context.is_observed && !context.is_manual_push;
    let liveness = is_analyzable
        .then(|| liveness::analyze_liveness(&nodes, context.setup.stage.has_partial_quad()))
        .flatten();
    tracing::debug!(instructions = nodes.len(), optimised = liveness.is_some(), "lowered");
    let live_gprs = match &liveness {
        Some(liveness) => liveness.at_entry,
        None if context.is_observed => GprSet::ALL,
        None => liveness::collect_all_reads(&nodes),
    };
    if let Some(liveness) = &liveness {
        nodes
            .iter_mut()
            .zip(&liveness.by_address)
            .for_each(|(node, live)| apply_liveness(node, live));
    }

    let iter_graphs =
        || nodes.iter().filter_map(CfNode::get_alu_clause).map(|clause| &clause.graph);
    let has_action =
        |matches: fn(Action) -> bool| iter_graphs().any(|graph| graph.has_action(matches));
    let mut constant_pool = ConstantPool::default();
    iter_graphs().for_each(|graph| collect_constants(graph, &mut constant_pool));
    let is_poisoned = |&register: &_| !context.setup.is_always_initialized(register);
    let has_sequence =
        has_action(|action| matches!(action, Action::Barrier(kind) if kind != BarrierKind::Group));
    let has_wave_sync = nodes.iter().any(|node| matches!(node.operation, Operation::WaveSync));
    let lowered = LoweredProgram {
        resident_group_count: match has_wave_sync {
            true => Some(count_resident_groups(program, context.setup.size)),
            false => has_sequence.then_some(1),
        },
        has_barrier: has_action(|action| matches!(action, Action::Barrier(_))),
        has_lds: has_action(|action| matches!(action, Action::Lds { .. })),
        has_global_gprs: has_action(|action| matches!(action, Action::AccessGlobalGpr { .. })),
        sets_lds_size: has_action(|action| matches!(action, Action::SetLdsSize)),
        reads_parameter_base: has_action(|action| {
            matches!(action, Action::ReadState(Special::PARAM_BASE_ADDR))
        }),
        poisoned_gprs: live_gprs.iter().filter(is_poisoned).collect(),
        live_gprs,
        liveness: liveness
            .iter()
            .flat_map(|all| &all.by_address)
            .map(LiveGprs::merge_lanes)
            .collect(),
        constant_pool,
        nodes,
    };
    Ok((lowered, constant_reads))
}

/// Removes the dead stores of `node`, and lets the others overwrite dead values in inactive lanes.
fn apply_liveness(node: &mut CfNode, live: &LiveGprs) {
    match &mut node.operation {
        Operation::FetchClause(fetches) => {
            fetches.iter_mut().for_each(|fetch| fetch.preserve_only(&live.in_inactive_lanes));
        }
        Operation::AluClause(clause) => {
            let final_stores = &mut clause.graph.get_last_segment().stores;
            final_stores.retain(|store| live.after.contains(store.register));
            for store in clause.graph.segments.iter_mut().flat_map(|segment| &mut segment.stores) {
                store.preserves_inactive_lanes = live.in_inactive_lanes.contains(store.register);
            }
        }
        _ => {}
    }
}

/// Adds the constant operands of the live nodes, effects and stores of `graph` to `pool`.
fn collect_constants(graph: &ClauseGraph, pool: &mut ConstantPool) {
    let live_nodes = graph.nodes.iter().zip(graph.count_uses()).filter(|&(_, count)| count > 0);
    let operands = live_nodes
        .flat_map(|(node, _)| node.get_value_operands())
        .chain(graph.iter_effects().flat_map(|guarded| &guarded.effect.inputs))
        .chain(graph.iter_stores().map(|store| &store.value));
    for &operand in operands {
        if let Value::Constant(bits) = operand {
            pool.add_constant(bits);
        }
    }
}
