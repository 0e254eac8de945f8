//! Parses a function into basic blocks, and analyses it once for all its inlined copies.

use std::collections::{HashMap, HashSet};

use crate::toolchain::ir::{self, Function, Instruction, Module};

pub struct Block<'a> {
    /// The block's label; empty for an unlabelled entry block.
    pub label: &'a str,
    pub instructions: Vec<Instruction<'a>>,
}

pub struct Body<'a> {
    pub blocks: Vec<Block<'a>>,
    block_indices: HashMap<&'a str, usize>,
    /// The `alloca`s that are only loaded and stored as a whole. They are promoted to slots, which
    /// are faster than memory.
    pub promoted_variables: HashSet<&'a str>,
    /// The back edges, as block indices, of the loops that contain a barrier.
    pub barrier_loops: HashSet<(usize, usize)>,
}

/// Returns the name, without its sigil, of the local value at the start of `text`.
pub fn get_local_name(text: &str) -> Option<&str> {
    text.strip_prefix('%').map(ir::parse_name)
}

impl<'a> Body<'a> {
    pub fn parse(module: &Module<'a>, function: &Function<'a>) -> Self {
        let mut blocks = vec![Block { label: "", instructions: Vec::new() }];
        let mut text = function.body.trim_start();
        while !text.is_empty() {
            // The cases of a `switch` are in brackets, so they are part of its logical line.
            let (line, remainder) =
                text.split_at(ir::find_top_level(text, b'\n').unwrap_or(text.len()));
            text = remainder.trim_start();
            let (label, last_index) = (ir::parse_name(line), blocks.len() - 1);
            if !line[label.len()..].starts_with(':') {
                let line = &line[..ir::find_top_level(line, b';').unwrap_or(line.len())];
                blocks[last_index].instructions.extend(Instruction::from_line(line));
            } else if blocks[last_index].instructions.is_empty() {
                blocks[last_index].label = label;
            } else {
                blocks.push(Block { label, instructions: Vec::new() });
            }
        }
        let block_indices =
            blocks.iter().zip(0..).map(|(block, index)| (block.label, index)).collect();
        let promoted_variables = find_promotable_variables(&blocks);
        let mut body =
            Self { blocks, block_indices, promoted_variables, barrier_loops: HashSet::new() };
        body.barrier_loops = body.find_barrier_loops(module);
        body
    }

    /// Returns the index of the block whose label `text` references. An unknown label refers to the
    /// entry block, which is the only one that can be unlabelled.
    pub fn find_block(&self, text: &str) -> usize {
        let label = ir::find_names(text, '%').next();
        label.and_then(|label| self.block_indices.get(label).copied()).unwrap_or(0)
    }

    fn find_barrier_loops(&self, module: &Module<'a>) -> HashSet<(usize, usize)> {
        let has_barrier = |block: &Block<'a>| {
            let callees = block
                .instructions
                .iter()
                .flat_map(|instruction| ir::find_names(instruction.operand_text, '@'));
            module.list_reachable_names(callees, |_| false).contains("llvm.r600.group.barrier")
        };
        let mut predecessors = vec![Vec::new(); self.blocks.len()];
        let mut back_edges = Vec::new();
        for (source, block) in self.blocks.iter().enumerate() {
            let terminator =
                block.instructions.last().map_or("", |instruction| instruction.operand_text);
            for target in terminator.split("label ").skip(1).map(|text| self.find_block(text)) {
                predecessors[target].push(source);
                back_edges.extend((target <= source).then_some((source, target)));
            }
        }
        if back_edges.is_empty() {
            return HashSet::new();
        }
        let barrier_blocks: HashSet<_> =
            (0..self.blocks.len()).filter(|&index| has_barrier(&self.blocks[index])).collect();
        let loop_has_barrier = |&(latch, header): &(usize, usize)| {
            let (mut loop_blocks, mut worklist) = (HashSet::from([header]), vec![latch]);
            while let Some(index) = worklist.pop() {
                if loop_blocks.insert(index) {
                    worklist.extend(&predecessors[index]);
                }
            }
            // If the entry block is reached, the edge is backward in the text but forms no loop.
            !loop_blocks.contains(&0) && !loop_blocks.is_disjoint(&barrier_blocks)
        };
        back_edges
            .into_iter()
            .filter(|edge| !barrier_blocks.is_empty() && loop_has_barrier(edge))
            .collect()
    }
}

fn find_promotable_variables<'a>(blocks: &[Block<'a>]) -> HashSet<&'a str> {
    let is_single_variable = |instruction: &&Instruction| {
        instruction.opcode == "alloca"
            && instruction.list_operands().iter().skip(1).all(|operand| !operand.starts_with('i'))
    };
    let instructions = || blocks.iter().flat_map(|block| &block.instructions);
    let mut types: HashMap<_, _> = instructions()
        .filter(is_single_variable)
        .filter_map(|instruction| {
            Some((get_local_name(instruction.result?)?, ir::split_type(instruction.operand_text).0))
        })
        .filter(|(_, ty)| !ty.starts_with(['[', '%', '{']))
        .collect();
    for instruction in
        instructions().filter(|instruction| !instruction.operand_text.contains("@llvm.lifetime."))
    {
        let access = instruction
            .get_memory_access()
            .filter(|_| matches!(instruction.opcode, "load" | "store"));
        let mut accessed = access.and_then(|access| {
            let name = get_local_name(ir::split_type(access.pointer).1)?;
            (types.get(name) == Some(&access.ty)).then_some(name)
        });
        for name in ir::find_names(instruction.operand_text, '%') {
            if accessed.take_if(|accessed| *accessed == name).is_none() {
                types.remove(name);
            }
        }
    }
    types.into_keys().collect()
}
