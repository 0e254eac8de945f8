//! Emits the blocks of a program and the control flow between them, through a [`Backend`].

use std::collections::BTreeMap;

use super::backend::Backend;
use super::block_graph::{Block, BlockKey, build_blocks};
use super::emit_plan::{PlanEmitter, RegionCacheTable};
use super::emitter::Emitter;
use super::facts::Facts;
use super::frame::Label;
use super::options::CompileOptions;
use super::plan::{PlannedStep, plan_body};
use super::program::{CompiledProgram, EntryPoint, Exit};
use super::specialize::{DecisionTree, ExecutionPath, PathExit};
use super::stack_slots::has_shape;
use super::steps::Body;
use super::symbolic_scalar::ExprArena;
use super::translate::TranslationContext;
use crate::exec::ir::LoweredProgram;

/// Code that exceeds the host's caches by this much is no faster than the interpreter.
const MAX_CODE_BYTES: usize = 16 << 20;

pub fn compile_with_backend<B: Backend>(
    program: &LoweredProgram,
    options: CompileOptions,
    mut backend: B,
) -> Option<CompiledProgram> {
    let (arena, supports_function) = (&ExprArena::default(), backend.get_function_filter());
    let context = TranslationContext { program, options: &options, supports_function };
    let blocks = build_blocks(context, arena)?;
    let labels = blocks.keys().map(|&key| (key, backend.create_label())).collect();
    let emitter = Emitter::new(backend, &program.nodes);
    let mut compiler =
        Compiler { context, arena, blocks: &blocks, labels, emitter, caches: Default::default() };

    // The convergent blocks are adjacent, because a wavefront usually stays within one kind.
    let mut keys: Vec<_> = blocks.keys().copied().collect();
    keys.sort_by_key(|key| key.is_divergent);
    let mut entry_points = vec![Vec::new(); program.nodes.len()];
    for (index, key) in keys.iter().enumerate() {
        let (block, label) = (&blocks[key], compiler.labels[key]);
        entry_points[key.address as usize].push(EntryPoint { label, facts: block.facts.clone() });
        compiler.emitter.backend.bind_label(label);
        compiler.emit_block(key.address, block, keys.get(index + 1).copied());
        if compiler.emitter.backend.get_code_size() > MAX_CODE_BYTES {
            return None;
        }
    }
    compiler.emitter.emit_cold_code();
    let Emitter { backend, exits, calls, counters, .. } = compiler.emitter;
    tracing::debug!(blocks = keys.len(), bytes = backend.get_code_size(), "compiled");
    let (code, level) = (backend.finish_code()?, options.level);
    Some(CompiledProgram { code, level, entry_points, exits, counters, calls })
}

struct Compiler<'a, B> {
    context: TranslationContext<'a>,
    arena: &'a ExprArena,
    blocks: &'a BTreeMap<BlockKey, Block<'a>>,
    labels: BTreeMap<BlockKey, Label>,
    emitter: Emitter<'a, B>,
    caches: RegionCacheTable,
}

impl<'a, B: Backend> Compiler<'a, B> {
    fn plan_body<'b>(&self, body: &'b Body) -> Option<Vec<PlannedStep<'b, B::VectorBlock>>> {
        let (constant_pool, backend) = (&self.context.program.constant_pool, &self.emitter.backend);
        plan_body(body, constant_pool, |ops, coverage| backend.select_instructions(ops, coverage))
    }

    fn emit_plan(&mut self, block: &Block<'a>, plan: Vec<PlannedStep<B::VectorBlock>>) {
        let Self { emitter, caches, arena, context, .. } = self;
        let mut emitter =
            PlanEmitter { emitter, caches, arena, block, is_timed: context.options.is_timed };
        plan.into_iter().for_each(|step| emitter.emit_step(step));
    }

    /// Emits `block`. The code of `next_key` follows it directly.
    fn emit_block(&mut self, address: u32, block: &Block<'a>, next_key: Option<BlockKey>) {
        let body = &block.translation.body;
        let Some(plan) = self.plan_body(body) else {
            return self.emitter.emit_exit(create_deoptimization(address, &block.facts));
        };
        if !body.is_convergent {
            self.emitter.backend.emit_active_mask_store(block.lanes);
        }
        self.emit_plan(block, plan);
        self.emit_tree(block, &block.tree, B::ScalarCache::default(), next_key);
    }

    fn emit_tree(
        &mut self,
        block: &Block<'a>,
        tree: &DecisionTree<'a>,
        mut cache: B::ScalarCache<'a>,
        next_key: Option<BlockKey>,
    ) {
        let (value, [if_nonzero, if_zero]) = match tree {
            DecisionTree::Leaf(path) => return self.emit_path(block, path, cache, next_key),
            DecisionTree::Branch(value, subtrees) => (*value, &**subtrees),
        };
        // A path that repeats a loop goes first, and one that can fall through to the next block goes last.
        let rank = |tree| rank_tree(tree, block, next_key);
        let is_nonzero_last = rank(if_nonzero) > rank(if_zero);
        let (first, last) =
            if is_nonzero_last { (if_zero, if_nonzero) } else { (if_nonzero, if_zero) };
        let last_label = self.emitter.backend.create_label();
        self.emitter.backend.emit_branch(&mut cache, value, !is_nonzero_last, last_label);
        self.emit_tree(block, first, cache.clone(), None);
        self.emitter.backend.bind_label(last_label);
        self.emit_tree(block, last, cache, next_key);
    }

    fn emit_path(
        &mut self,
        block: &Block<'a>,
        path: &ExecutionPath<'a>,
        mut cache: B::ScalarCache<'a>,
        next_key: Option<BlockKey>,
    ) {
        let call =
            self.emitter.emit_counts(&mut cache, &path.counts[block.translation.committed_count..]);
        self.emitter.backend.emit_slot_updates(cache, &path.slot_updates);
        let (address, exit) = match path.exit {
            PathExit::End(pc) => (pc, Exit::End { pc }),
            PathExit::Continue(pc) | PathExit::Interpret { address: pc, .. } => {
                (pc, create_deoptimization(pc, &path.facts))
            }
        };
        let key = BlockKey::new(address, &path.facts);
        let target = self.blocks.get(&key).filter(|target| {
            matches!(path.exit, PathExit::Continue(_))
                && has_shape(&target.facts.shape, &path.facts.shape)
        });
        self.emitter.emit_safepoint_poll(address, call, target.map(|_| exit.clone()));
        let Some(target) = target else { return self.emitter.emit_exit(exit) };
        let live_gprs = self.context.program.get_liveness(address).before;
        if let Some(body) = self.context.translate_edge(&path.facts, &target.facts, &live_gprs) {
            let Some(plan) = self.plan_body(&body) else { return self.emitter.emit_exit(exit) };
            self.emit_plan(block, plan);
        }
        if next_key != Some(key) {
            self.emitter.backend.emit_jump(self.labels[&key]);
        }
    }
}

fn create_deoptimization(pc: u32, facts: &Facts) -> Exit {
    Exit::Deoptimize { pc, facts: facts.clone().into() }
}

/// Returns a lower number for a subtree of `block` that should be emitted earlier.
fn rank_tree(tree: &DecisionTree, block: &Block, next_key: Option<BlockKey>) -> i32 {
    match tree {
        DecisionTree::Branch(_, subtrees) => subtrees
            .iter()
            .map(|subtree| rank_tree(subtree, block, next_key))
            .max_by_key(|rank| rank.abs())
            .unwrap_or(0),
        DecisionTree::Leaf(path) if let PathExit::Continue(address) = path.exit => {
            let key = BlockKey::new(address, &path.facts);
            let is_backward = path.counts.last().is_some_and(|last| address <= last.address);
            match is_backward {
                true if path.facts.is_convergent() == block.facts.is_convergent() => -3,
                _ if next_key == Some(key) => 2,
                _ => -1,
            }
        }
        DecisionTree::Leaf(_) => 0,
    }
}
