//! The control-flow graph: every path through the CF instructions, with the stack on that path.
//!
//! In a well-formed program the stack depends only on the CF address, so each instruction is
//! visited once, and every later path to it must have the same stack as the first. Fall-through
//! edges are traversed first, so that a mismatch is reported at the branch. A subroutine is
//! traversed once for each distinct stack depth at which it is called, and is assumed to return
//! with the stack unchanged.
//!
//! The analysis does not track lanes or constants: it assumes that every condition can be true or
//! false.

mod builder;
mod effect;
#[cfg(test)]
mod effect_tests;
mod frames;
mod targets;

use std::collections::HashSet;
use std::ops::Range;

use builder::CfgBuilder;
pub(crate) use effect::{Branch, Effect};
use frames::{FrameTree, StackId};

use crate::finding::{Code, Finding};
use crate::isa::{CfInst, CfOp};
use crate::program::Program;
use crate::stack::{Frame, Nest};

/// The maximum number of visits in addition to one per instruction. Only subroutines are revisited.
const MAX_REVISITS: usize = 1 << 20;

/// One CF instruction, reached in one calling context.
#[derive(Clone, Copy, Debug)]
pub struct Visit {
    /// The CF address of the instruction.
    pub cf: u32,
    /// The opcode of the instruction.
    pub op: CfOp,
    /// The stack depth at which the instruction pushes its frame or executes its clause.
    pub outer_depth: Nest,
    /// The frame that the instruction pushes.
    pub pushed_frame: Option<Frame>,
    stack: StackId,
}

impl Visit {
    /// Returns the maximum stack depth while the instruction executes.
    pub fn get_peak_depth(&self) -> Nest {
        self.pushed_frame.map_or(self.outer_depth, |frame| self.outer_depth.open(frame))
    }
}

/// The reachable CF instructions of a program, their stacks, and the errors on the paths to them.
#[derive(Debug)]
pub struct ControlFlowGraph {
    /// The CF instructions, indexed by address. A word between two `cf_ranges` is stored as a
    /// `NOP`.
    pub insts: Vec<CfInst>,
    /// See [`Program::find_cf_ranges`].
    pub cf_ranges: Vec<Range<usize>>,
    /// Whether any path reaches the instruction at each address.
    pub is_reachable: Vec<bool>,
    /// Every reachable instruction with a known opcode.
    pub visits: Vec<Visit>,
    /// The findings for joins, pops, branch targets and program ends. Stack sizes and errata are
    /// validated elsewhere.
    pub findings: Vec<Finding>,
    frames: FrameTree,
}

/// A subroutine or the main program, with its stack on entry.
#[derive(Clone, Copy, Debug)]
struct Routine {
    entry: u32,
    stack: StackId,
    /// The sum of the `CALL_COUNT` fields of the calls that lead to the routine.
    call_depth: u32,
}

impl ControlFlowGraph {
    /// Builds the graph of `program` by traversing every path from address 0.
    pub fn build(program: &Program) -> Self {
        let (cf_ranges, mut insts) = (program.find_cf_ranges(), Vec::new());
        let decode = |&word: &u64| CfInst::decode(program.isa(), word);
        for range in &cf_ranges {
            insts.resize(range.start, decode(&0));
            insts.extend(program.words[range.clone()].iter().map(decode));
        }
        let mut graph = Self {
            is_reachable: vec![false; insts.len()],
            visits: Vec::with_capacity(insts.len()),
            insts,
            cf_ranges,
            findings: Vec::new(),
            frames: FrameTree::default(),
        };
        if graph.insts.is_empty() {
            graph.findings.push(Finding::error(Code::MissingEnd, "the program is empty"));
            return graph;
        }
        let max_visits = graph.insts.len() + MAX_REVISITS;
        let mut builder = CfgBuilder::new(&mut graph, program);
        let mut routines = vec![Routine { entry: 0, stack: StackId::EMPTY, call_depth: 0 }];
        let mut traversed = HashSet::new();
        while let Some(routine) = routines.pop() {
            let depth = builder.graph.frames.get_depth(routine.stack);
            if !traversed.insert((routine.entry, depth, routine.call_depth)) {
                continue;
            }
            let reason = if u32::from(depth.calls) > CfInst::MAX_CALL_DEPTH {
                "the call depth exceeds 32 here, and no CALL_COUNT limits it"
            } else if builder.graph.visits.len() > max_visits {
                "this subroutine is called at too many distinct stack depths to analyse them all"
            } else {
                routines.extend(builder.traverse_routine(routine));
                continue;
            };
            let message = format!("{reason}, so the stack sizes shown may be too small");
            builder.graph.findings.push(Finding::warning(Code::Runaway, message).at(routine.entry));
        }
        graph
    }

    /// Returns whether any word in `addresses` is a CF instruction.
    pub fn overlaps_instructions(&self, addresses: Range<usize>) -> bool {
        let index = self.cf_ranges.partition_point(|range| range.end <= addresses.start);
        self.cf_ranges.get(index).is_some_and(|range| range.start < addresses.end)
    }

    /// Returns the CF instruction at `address`, if that word is one.
    fn get_instruction(&self, address: u32) -> Option<CfInst> {
        let address = address as usize;
        self.insts
            .get(address)
            .copied()
            .filter(|_| self.overlaps_instructions(address..address + 1))
    }

    /// Returns the reachable instructions with their addresses, in address order.
    pub fn iter_reachable(&self) -> impl Iterator<Item = (u32, CfInst)> + '_ {
        (0..).zip(self.insts.iter().copied()).filter(|&(cf, _)| self.is_reachable[cf as usize])
    }

    /// Returns the frames that enclose `visit`, outermost first, each with the CF address that
    /// pushes it.
    pub fn list_enclosing_frames(&self, visit: &Visit) -> Vec<(u32, Frame)> {
        let frames = self.frames.iter_from_top(visit.stack);
        let mut frames: Vec<_> = frames.map(|frame| (frame.push_address, frame.kind)).collect();
        frames.reverse();
        frames
    }
}

/// Returns whether `inst` can affect a result other than through the stack.
pub(crate) fn has_side_effects(inst: CfInst) -> bool {
    !matches!(inst.op(), Some(CfOp::NOP | CfOp::END | CfOp::POP | CfOp::POP_WQM))
}
