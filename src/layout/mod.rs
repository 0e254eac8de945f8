//! Converts control flow and clauses to machine words under a workaround policy.
//!
//! The input is a flat list of [`Node`]s, which may mix structured control flow with plain
//! instructions. [`lay_out`] lowers the structured nodes to instructions with symbolic targets,
//! runs the passes on the rewritable instructions, and then assigns addresses. [`crate::stack`]
//! determines which pushes to split and which stack size to declare, from the stack depth on every
//! path.

mod error;
mod ir;
mod link;
mod optimize;
mod passes;
mod policy;

pub use error::{LayoutError, LayoutErrorKind};
use ir::Item;
pub use ir::{Clause, Inst, Node, Target};
pub use link::ClauseOrder;
pub use optimize::{Pass, PassSet};
pub use policy::Policy;

use crate::cfg::{ControlFlowGraph, Visit};
use crate::chip::Chip;
use crate::isa::CfOp;
use crate::program::{Program, Relocation, Stage};
use crate::stack::{Rule, StackValidator};

/// The options of [`lay_out`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Options {
    /// The policy that selects the pushes to split and the stack sizing rule.
    pub policy: Policy,
    /// A sizing rule that overrides the policy's rule.
    pub rule: Option<Rule>,
    /// The order of the clauses.
    pub order: ClauseOrder,
    /// Whether to fold each pop into the preceding ALU clause (`true`) or emit it separately
    /// (`false`). `None` preserves the input instructions and folds the pop of [`Node::EndIf`].
    pub fold_pops: Option<bool>,
    /// Whether to merge adjacent ALU clauses (`true`) or move each branch condition into a separate
    /// clause (`false`). `None` preserves the input clauses.
    pub merge_clauses: Option<bool>,
    /// Whether the chip was assumed. If so, the result has every split and stack entry that
    /// `policy` or [`Policy::Safe`] requires on any chip of the ISA.
    pub chip_is_assumed: bool,
    /// The passes of the optimiser. They require nodes that are all [`Node::Rewritable`].
    pub passes: PassSet,
    /// The stage of the program, for the optimiser.
    pub stage: Option<Stage>,
    /// The `NUM_GPRS` of the program, for the optimiser.
    pub gpr_count: Option<u32>,
}

/// A linked program.
#[derive(Clone, Debug, PartialEq)]
pub struct Layout {
    /// The CF instructions, then their clauses.
    pub words: Vec<u64>,
    /// The relocated literals.
    pub relocations: Vec<Relocation>,
    /// The CF address of the first instruction at or after each node.
    pub addresses: Vec<u32>,
    /// The `STACK_SIZE` to declare.
    pub stack_size: u32,
    /// The number of pushes that the policy split.
    pub split_count: usize,
}

/// A policy and sizing rule that the result must satisfy on the chip of `validator`.
struct Constraint {
    validator: StackValidator,
    policy: Policy,
    rule: Option<Rule>,
}

/// Lowers, rewrites and links `nodes` for `chip`.
pub fn lay_out(
    chip: &'static Chip,
    nodes: &[Node],
    options: &Options,
) -> Result<Layout, LayoutError> {
    let mut items = passes::lower_structured(chip.isa, nodes)?;
    passes::join_pushes(&mut items);
    let idioms = optimize::Idioms::for_program(chip, options);
    optimize::run_passes(&mut items, options.passes, idioms);
    match options.merge_clauses {
        Some(true) => passes::merge_clauses(&mut items),
        Some(false) => items = passes::separate_conditions(items),
        None => {}
    }
    match options.fold_pops {
        Some(true) => passes::fold_pops(&mut items, |_| true),
        Some(false) => items = passes::unfold_pops(items),
        None => passes::fold_pops(&mut items, |node_index| nodes[node_index] == Node::EndIf),
    }
    passes::fold_ends(&mut items, nodes);

    // Splitting a push changes no frame, so the unsplit program has the final stack depths.
    let unsplit = Program::new(chip, link::link_items(&items, nodes, options.order)?.words);
    let visits = ControlFlowGraph::build(&unsplit).visits;
    let constraints = list_constraints(&unsplit, options);
    let stack_sizes = constraints.iter().flat_map(|Constraint { validator, policy, rule }| {
        visits.iter().map(|visit| policy.get_stack_size(validator, *rule, visit.get_peak_depth()))
    });
    let addresses = link::assign_cf_addresses(&items, nodes)?;
    let must_split = select_splits(&items, &addresses, &visits, &constraints);
    let items = passes::split_pushes(items, &must_split, options.policy.get_split_pop_count());
    Ok(Layout {
        stack_size: stack_sizes.max().unwrap_or(0),
        split_count: must_split.into_iter().filter(|&is_split| is_split).count(),
        ..link::link_items(&items, nodes, options.order)?
    })
}

/// Returns the constraint for the chip of `program` and, if that chip is assumed, the constraints
/// for every chip of its ISA.
fn list_constraints(program: &Program, options: &Options) -> Vec<Constraint> {
    let Options { policy, rule, chip_is_assumed, .. } = *options;
    let validator = StackValidator::new(program, None);
    let mut constraints = vec![Constraint { validator, policy, rule }];
    for chip in program.isa().chips().filter(|_| chip_is_assumed) {
        let validator = StackValidator { chip, ..validator };
        constraints.push(Constraint { validator, policy, rule });
        constraints.push(Constraint { validator, policy: Policy::Safe, rule: None });
    }
    constraints
}

/// Returns, for each of `items`, whether it is a rewritable `ALU_PUSH_BEFORE` that any of
/// `constraints` splits. `addresses` holds the CF address of each item.
fn select_splits(
    items: &[Item],
    addresses: &[u32],
    visits: &[Visit],
    constraints: &[Constraint],
) -> Vec<bool> {
    let mut must_split = vec![false; items.len()];
    for visit in visits.iter().filter(|visit| visit.op == CfOp::ALU_PUSH_BEFORE) {
        let index = addresses.partition_point(|&address| address <= visit.cf) - 1;
        if let Some(item) = items.get(index).filter(|item| item.is_rewritable) {
            must_split[index] |=
                constraints.iter().any(|Constraint { validator, policy, .. }| {
                    policy.should_split(validator, &item.inst, visit.outer_depth)
                });
        }
    }
    must_split
}
