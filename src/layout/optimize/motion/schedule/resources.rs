//! The limits on the operations that can share a clause.

use super::graph::Node;
use crate::chip::Isa;
use crate::dataflow::{Effect, Input, Operation, Template};
use crate::isa::cf::KcacheLock;
use crate::isa::{AluFlags, CfInst};

/// Returns whether one CF instruction can execute all of `nodes`. If `exits_loop`, the condition of
/// the block is in an `ALU_BREAK` or `ALU_CONTINUE`.
pub fn can_share_clause(isa: Isa, nodes: &[&Node], exits_loop: bool) -> bool {
    let operations = nodes.iter().map(|node| &node.operation);
    match nodes[0].operation.template {
        Template::Cf(_) => nodes.len() == 1,
        Template::Fetch(header, _) => {
            nodes.len() <= isa.max_fetch_clause() as usize
                && operations.into_iter().all(
                    |operation| matches!(operation.template, Template::Fetch(other, _) if other == header),
                )
        }
        Template::Alu(_) => {
            let find_effect = |effect| nodes.iter().find(|node| node.operation.effect == Some(effect));
            let mut tests = nodes.iter().filter(|node| is_test(&node.operation));
            let has_condition = find_effect(Effect::Condition).is_some();
            // LLVM's source forbids a predicate in the clause of a barrier, but LLVM emits such clauses.
            let has_barrier_hazard = find_effect(Effect::Barrier).is_some_and(|barrier| {
                has_condition || tests.clone().any(|test| test.inst_index != barrier.inst_index)
            });
            let has_implicit_exit = exits_loop && has_condition && tests.nth(1).is_some();
            !has_barrier_hazard
                && !has_implicit_exit
                && operations.clone().map(count_slots).sum::<usize>() <= CfInst::MAX_ALU_CLAUSE as usize
                && choose_locks(operations).is_some()
        }
    }
}

pub fn is_test(operation: &Operation) -> bool {
    operation.get_alu_insts().iter().any(|inst| inst.is(AluFlags::PRED_SET))
}

/// Returns the number of slots that `operation` occupies if it shares no literal.
fn count_slots(operation: &Operation) -> usize {
    operation.get_alu_insts().len() + list_literals([operation]).len().div_ceil(2)
}

/// Returns the distinct literals of `operations`.
pub fn list_literals<'a>(operations: impl IntoIterator<Item = &'a Operation>) -> Vec<u32> {
    let mut literals = Vec::new();
    for &input in operations.into_iter().flat_map(|operation| &operation.inputs) {
        if let Input::Literal { value, .. } = input
            && !literals.contains(&value)
        {
            literals.push(value);
        }
    }
    literals
}

/// Returns locks that cover the constants of `operations`, or `None` if two are not enough.
pub fn choose_locks<'a>(
    operations: impl Iterator<Item = &'a Operation>,
) -> Option<Vec<KcacheLock>> {
    let inputs = operations.flat_map(|operation| &operation.inputs);
    let lines = inputs.filter_map(|&input| match input {
        Input::Constant { bank, index, .. } => Some((bank, index / KcacheLock::LINE)),
        _ => None,
    });
    let mut locks = Vec::<KcacheLock>::new();
    for (bank, line) in lines.collect::<std::collections::BTreeSet<_>>() {
        match locks.last_mut() {
            Some(lock) if (lock.bank, lock.line + 1) == (bank, line) => lock.mode = 2,
            _ => locks.push(KcacheLock { bank, mode: 1, line }),
        }
    }
    (locks.len() <= 2 && locks.iter().all(|lock| lock.line <= u8::MAX.into())).then_some(locks)
}
