//! Finds the reachable blocks of a program, and the facts that hold before each, by iteration to a fixed
//! point.

use std::collections::{BTreeMap, BTreeSet};

use super::facts::{Facts, Form};
use super::lane_logic::TruthTables;
use super::progress::CountUpdate;
use super::specialize::{DecisionTree, PathExit, Specializer};
use super::stack_slots::{ACTIVE_SLOT, VALID_SLOT, has_shape};
use super::symbolic_scalar::{ALL_LANES, ExprArena, SymbolicScalar};
use super::translate::{Translation, TranslationContext};
use crate::exec::ir::Operation;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct BlockKey {
    pub address: u32,
    /// Whether some present lanes may be inactive.
    pub is_divergent: bool,
}

impl BlockKey {
    pub fn new(address: u32, facts: &Facts) -> Self {
        Self { address, is_divergent: !facts.is_convergent() }
    }
}

pub struct Block<'a> {
    /// The facts that hold whenever the block starts.
    pub facts: Facts,
    /// The lanes on which the work executes.
    pub lanes: SymbolicScalar<'a>,
    pub work_counts: Vec<CountUpdate<'a>>,
    pub translation: Translation,
    pub tree: DecisionTree<'a>,
}

pub fn build_blocks<'a>(
    context: TranslationContext,
    arena: &'a ExprArena,
) -> BTreeMap<BlockKey, Block<'a>> {
    let TranslationContext { program, options, .. } = context;
    let mut is_branch_target = vec![false; program.nodes.len()];
    for node in program.nodes.iter().filter(|node| matches!(node.operation, Operation::Branch)) {
        if let Some(is_target) = is_branch_target.get_mut(node.control.target as usize) {
            *is_target = true;
        }
    }
    let mut analysis = Analysis { context, facts: BTreeMap::new(), worklist: BTreeSet::new() };
    let valid_slot = options.are_all_lanes_valid.then_some(VALID_SLOT);
    analysis.reach_address(
        0,
        Facts {
            constant_slots: valid_slot
                .into_iter()
                .chain([ACTIVE_SLOT])
                .map(|slot| (slot, ALL_LANES))
                .collect(),
            gpr_forms: options
                .affine_gprs
                .iter()
                .map(|&(gpr, form)| (gpr, Form::Affine(form)))
                .collect(),
            ..Facts::default()
        },
    );
    let mut blocks = BTreeMap::new();
    while let Some(key) = analysis.worklist.pop_first() {
        let (address, facts) = (key.address, analysis.facts[&key].clone());
        let (tables, nodes) = (&TruthTables::default(), &program.nodes[..]);
        let is_branch_target = &is_branch_target[..];
        let specializer =
            Specializer { arena, tables, nodes, is_branch_target, options, address, facts: &facts };
        let work = specializer.begin_work();
        let live_gprs = match work.nodes.last() {
            Some(node) => program.get_liveness(node.control.address).after,
            None => program.get_liveness(address).before,
        };
        let translation =
            context.translate_block(work.nodes, &facts, work.lanes == ALL_LANES.into(), &live_gprs);
        let mut tree = specializer.build_decision_tree(&work, translation.clause_outputs);
        analysis.reach_successors(&mut tree, &translation);
        let (lanes, work_counts) = (work.lanes, work.path.counts);
        blocks.insert(key, Block { facts, lanes, work_counts, translation, tree });
    }
    blocks
}

struct Analysis<'a> {
    context: TranslationContext<'a>,
    facts: BTreeMap<BlockKey, Facts>,
    /// The blocks whose facts have changed since they were translated.
    worklist: BTreeSet<BlockKey>,
}

impl Analysis<'_> {
    /// Completes the facts of each leaf of `tree`, and merges them into its successor.
    fn reach_successors(&mut self, tree: &mut DecisionTree, translation: &Translation) {
        let path = match tree {
            DecisionTree::Branch(_, subtrees) => {
                return subtrees
                    .iter_mut()
                    .for_each(|subtree| self.reach_successors(subtree, translation));
            }
            DecisionTree::Leaf(path) => path,
        };
        path.facts.gpr_forms.clone_from(&translation.gpr_forms);
        match &path.exit {
            PathExit::Continue(address) => self.reach_address(*address, path.facts.clone()),
            PathExit::Interpret { continuation: Some((address, shape)), .. } => {
                for constant_slots in [vec![(ACTIVE_SLOT, ALL_LANES)], Vec::new()] {
                    self.reach_address(
                        *address,
                        Facts { shape: shape.clone(), constant_slots, gpr_forms: Vec::new() },
                    );
                }
            }
            PathExit::Interpret { .. } | PathExit::End(_) => {}
        }
    }

    /// Records that `address` is reached with `facts`, unless its block has another stack shape.
    fn reach_address(&mut self, address: u32, mut facts: Facts) {
        facts.retain_live_gprs(&self.context.program.get_liveness(address).before);
        let key = BlockKey::new(address, &facts);
        let has_changed = match self.facts.get_mut(&key) {
            Some(known) => has_shape(&known.shape, &facts.shape) && known.merge_with(&facts),
            None => self.facts.insert(key, facts).is_none(),
        };
        self.worklist.extend(has_changed.then_some(key));
    }
}
