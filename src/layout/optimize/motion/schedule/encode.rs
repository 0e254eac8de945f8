//! Fills the templates of scheduled operations with their registers, constants and literals.

use super::graph::{Graph, Node};
use super::placement::{PackedBlock, Placement};
use super::resources::{choose_locks, list_literals};
use crate::dataflow::{Input, Location, Template, get_index_channels};
use crate::isa::alu::{self, AluFormat, Operand, Special};
use crate::isa::cf::{self, KcacheLock, export};
use crate::isa::{CfFlags, CfInst, CfOp, FetchInst, Instruction, Source, fetch, ports};
use crate::layout::ir::{Inst, Target, encode_plain_cf};

const MAX_LITERALS: usize = 4;
/// The last bank swizzle of a vector slot that reads its first source in the first cycle.
const VEC_021: u32 = 1;

/// Returns the CF instructions of `block`, whose values are in `locations`.
pub fn encode_block(
    graph: &Graph,
    block: &PackedBlock,
    locations: &[Location],
) -> Option<Vec<Inst>> {
    let encode_clause = |groups: &Vec<Vec<Placement>>| {
        let nodes = groups.iter().flatten().map(|placement| &graph.nodes[placement.node_index]);
        let first = nodes.clone().next()?;
        Some(match first.operation.template {
            Template::Cf(template) => encode_store(first, template, locations)?.into(),
            Template::Fetch(header, _) => {
                let fetches = nodes.map(|node| Some(encode_fetch(node, locations)?.words));
                Inst::with_clause(header, fetches.collect::<Option<Vec<_>>>()?.into_flattened())
            }
            Template::Alu(_) => {
                let locks = choose_locks(nodes.map(|node| &node.operation))?;
                let header = CfInst::new(graph.isa, CfOp::ALU)?.with(cf::BARRIER, 1);
                let header =
                    (0..).zip(&locks).fold(header, |cf, (set, &lock)| cf.with_lock(set, lock));
                let groups = groups
                    .iter()
                    .map(|group| encode_group(graph, group, &locks, |value| locations[value]));
                let words = groups.collect::<Option<Vec<_>>>()?.concat();
                (words.len() <= CfInst::MAX_ALU_CLAUSE as usize)
                    .then(|| Inst::with_clause(header, words))?
            }
        })
    };
    let mut insts: Vec<Inst> = block.clauses.iter().map(encode_clause).collect::<Option<_>>()?;
    let last = insts.last_mut()?;
    match graph.final_op {
        op if last.cf.is(CfFlags::ALU_CLAUSE) => last.set_op(op),
        CfOp::ALU => {}
        op => {
            let pop_count = if op == CfOp::ALU_POP2_AFTER { 2 } else { 1 };
            insts.push(Inst::with_target(
                encode_plain_cf(graph.isa, CfOp::POP, pop_count),
                Target::Next,
            ));
        }
    }
    Some(insts)
}

fn encode_store(node: &Node, template: CfInst, locations: &[Location]) -> Option<CfInst> {
    if !template.is(CfFlags::RAT) {
        return Some(template);
    }
    let get_gpr = |read_index: usize| Some(locations[node.reads[read_index]].to_gpr()?.0);
    let data_gpr = get_gpr(get_index_channels(template).len())?;
    Some(template.with(export::INDEX_GPR, get_gpr(0)?).with(export::RW_GPR, data_gpr))
}

fn encode_fetch(node: &Node, locations: &[Location]) -> Option<FetchInst> {
    let Template::Fetch(_, template) = node.operation.template else { return None };
    let (gpr, chan) = locations[node.reads[0]].to_gpr()?;
    let inst = template.with(fetch::SRC_GPR, gpr).with(fetch::SRC_SEL_X, chan);
    node.operation.outputs.iter().zip(&node.writes).try_fold(inst, |inst, (output, &value)| {
        let (gpr, chan) = locations[value].to_gpr()?;
        Some(inst.with(fetch::DST_GPR, gpr).with(fetch::DST_SWIZZLE[chan as usize], output.select))
    })
}

/// Returns the words of an ALU group, or `None` if it needs too many literals or read ports.
pub fn encode_group(
    graph: &Graph,
    group: &[Placement],
    locks: &[KcacheLock],
    locate_value: impl Fn(usize) -> Location,
) -> Option<Vec<u64>> {
    let nodes = group.iter().map(|placement| &graph.nodes[placement.node_index]);
    let literals = list_literals(nodes.clone().map(|node| &node.operation));
    if literals.len() > MAX_LITERALS {
        return None;
    }
    let mut insts = Vec::new();
    for (placement, node) in group.iter().zip(nodes) {
        let (mut inputs, mut reads) = (node.operation.inputs.iter(), node.reads.iter());
        let templates = node.operation.get_alu_insts();
        for (select, mut inst) in (0..).zip(templates.iter().copied()) {
            for (index, source) in inst.sources().enumerate() {
                let (operand, chan) = match *inputs.next()? {
                    Input::Location(_) => {
                        let (gpr, chan) = locate_value(*reads.next()?).to_gpr()?;
                        (Operand::Gpr(gpr), chan)
                    }
                    Input::Constant { bank, index, chan } => {
                        (find_constant(locks, bank, index)?, chan)
                    }
                    Input::Literal { value, .. } => {
                        let index = literals.iter().position(|&literal| literal == value)?;
                        (Operand::Special(Special::LITERAL), index as u32)
                    }
                    Input::Special(special) => (Operand::Special(special), 0),
                };
                inst = inst.with_source(index, Source { operand, chan, ..source })?;
            }
            if templates.len() == 1 {
                inst = inst.with(alu::DST_CHAN, placement.chan);
            }
            let mut results = node.operation.outputs.iter().zip(&node.writes);
            if let Some((_, &value)) = results.find(|(output, _)| output.select == select)
                && graph.needs_register(value)
            {
                inst = inst.with(alu::DST_GPR, locate_value(value).to_gpr()?.0);
                if inst.format() == AluFormat::Op2 {
                    inst = inst.with(alu::WRITE_MASK, 1);
                }
            }
            insts.push(inst);
        }
    }
    let last = insts.last_mut()?;
    *last = last.with(alu::LAST, 1);
    // According to LLVM, the LDS queue can be read only in the first cycle.
    let is_legal = ports::choose_swizzles(&mut insts)
        && insts.iter().all(|inst| {
            inst.source(0).operand != Operand::Special(Special::LDS_OQ_A_POP)
                || inst.get(alu::BANK_SWIZZLE) <= VEC_021
        });
    let literal_words = literals
        .chunks(2)
        .map(|pair| pair.iter().rfold(0, |word, &literal| word << 32 | u64::from(literal)));
    is_legal.then(|| insts.iter().map(|inst| inst.word).chain(literal_words).collect())
}

fn find_constant(locks: &[KcacheLock], bank: u32, index: u32) -> Option<Operand> {
    (0..).zip(locks).find_map(|(set, lock)| {
        let index = index.checked_sub(lock.line * KcacheLock::LINE)?;
        (lock.bank == bank && index < lock.constants()).then_some(Operand::Kcache { set, index })
    })
}
