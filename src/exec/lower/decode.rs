//! Decodes the reachable CF instructions of a program and of its fetch shader.

use super::clause::{AluMode, ClauseBuilder, ConstantSet, build_clause_graph};
use super::context::LoweringContext;
use crate::control::ControlInst;
use crate::exec::driver::ConstantReads;
use crate::exec::error::LaunchError;
use crate::exec::ir::{Action, AluClause, CfNode, Fetch, Operation, RatWrite};
use crate::exec::support::MissingFeature;
use crate::isa::cf::clause::INDEX_MODES;
use crate::isa::{CfFlags, CfInst, CfOp, Instruction};
use crate::program::{Program, Stage};

/// The highest CF address that can execute.
const MAX_ADDRESS: usize = 1 << 18;
/// The limit on the total size of the clauses, counting a shared clause once for each use.
const MAX_CLAUSE_WORDS: usize = 1 << 21;

/// Returns the nodes of `program`, followed by those of the launch's fetch shader, and the constants
/// that they read.
pub fn decode_program(
    program: &Program,
    context: &LoweringContext,
) -> Result<(Vec<CfNode>, ConstantReads), LaunchError> {
    let (fetch_shader, fetch_shader_base) =
        (context.setup.bindings.fetch_shader.as_ref(), program.words.len() + 1);
    let mut decoder = ProgramDecoder {
        context,
        // A fetch shader runs in the mode of its caller.
        alu_mode: AluMode {
            allows_kill: program.likely_stage().is_none_or(|stage| stage == Stage::Pixel),
            clamp_keeps_nan: program.shader.clamp_keeps_nan,
        },
        call_fs_target: fetch_shader.map_or(0, |_| fetch_shader_base),
        nodes: Vec::new(),
        constant_reads: ConstantReads::new(),
        clause_word_count: 0,
    };
    decoder.decode_reachable(program, 0)?;
    if let Some(fetch_shader) = fetch_shader {
        decoder.decode_reachable(fetch_shader, fetch_shader_base)?;
    }
    Ok((decoder.nodes, decoder.constant_reads))
}

struct ProgramDecoder<'a> {
    context: &'a LoweringContext<'a>,
    alu_mode: AluMode,
    call_fs_target: usize,
    nodes: Vec<CfNode>,
    constant_reads: ConstantReads,
    clause_word_count: usize,
}

impl ProgramDecoder<'_> {
    /// Decodes the reachable instructions of `program`, relocating its address 0 to `base`.
    fn decode_reachable(&mut self, program: &Program, base: usize) -> Result<(), LaunchError> {
        let ranges = program.find_cf_ranges();
        // The address after each range stays a missing node, which stops any wavefront that reaches it.
        let find_range_end = |address| {
            ranges.get(ranges.partition_point(|range| range.end < address)).map(|range| range.end)
        };
        let invalid_target = ranges[0].end;
        let mut worklist = vec![0, invalid_target];
        while let Some(address) = worklist.pop() {
            if address > MAX_ADDRESS || self.clause_word_count > MAX_CLAUSE_WORDS {
                return Err(LaunchError::ProgramTooLarge {
                    max_instructions: MAX_ADDRESS,
                    max_clause_words: MAX_CLAUSE_WORDS,
                });
            }
            let node_index = base + address;
            self.add_missing_nodes(program, node_index);
            let range_end = find_range_end(address);
            let is_new = matches!(self.nodes[node_index].operation, Operation::Missing);
            let inst = program.cf(address as u32).filter(|_| is_new && Some(address) != range_end);
            let Some(inst) = inst else { continue };

            let target = inst.target().map(|target| match target as usize {
                target if target < program.words.len() => target,
                _ => invalid_target,
            });
            let relocated_target = match inst.op() {
                Some(CfOp::CALL_FS) => self.call_fs_target,
                _ => base + target.unwrap_or(0),
            };
            let operation = self.decode_operation(program, address as u32, inst);
            self.nodes[node_index] =
                self.create_node(inst, node_index, relocated_target, operation);

            let successor_count = match inst.op() {
                _ if inst.ends_program() => 0,
                Some(CfOp::JUMPTABLE) => {
                    CfInst::JUMP_TABLE_ENTRIES.min(range_end.map_or(0, |end| end - address))
                }
                _ => 1,
            };
            worklist.extend((address + 1..=address + successor_count).chain(target));
        }
        Ok(())
    }

    /// Extends the nodes up to and including `last_index`.
    fn add_missing_nodes(&mut self, program: &Program, last_index: usize) {
        let nop = CfInst::decode(program.isa(), 0);
        for index in self.nodes.len()..=last_index {
            self.nodes.push(self.create_node(nop, index, 0, Operation::Missing));
        }
    }

    fn create_node(
        &self,
        inst: CfInst,
        address: usize,
        target: usize,
        operation: Operation,
    ) -> CfNode {
        let constants = &self.context.setup.control_constants;
        let control = ControlInst::decode(inst, address as u32, target as u32, constants);
        CfNode { inst, control, operation }
    }

    fn decode_operation(&mut self, program: &Program, address: u32, inst: CfInst) -> Operation {
        let (setup, clause_words) = (self.context.setup, inst.clause().unwrap_or_default());
        self.clause_word_count += clause_words.len();
        match inst.op() {
            None => Operation::Reserved,
            _ if let Some(feature) = MissingFeature::find_in_cf(inst) => {
                Operation::Unsupported(feature)
            }
            Some(op) if op.is(CfFlags::ALU_CLAUSE) => {
                Operation::AluClause(self.decode_alu_clause(program, address, inst))
            }
            Some(op) if op.is(CfFlags::FETCH_CLAUSE) => {
                let decode = |(slot, inst)| Fetch::decode(inst, slot, setup.chip, &setup.bindings);
                Operation::FetchClause(program.fetches(clause_words).map(decode).collect())
            }
            Some(op) if op.is(CfFlags::RAT) => {
                Operation::RatWrite(RatWrite::decode(inst, &setup.bindings).into())
            }
            Some(CfOp::GLOBAL_WAVE_SYNC) => Operation::WaveSync,
            Some(CfOp::MEM_SCRATCH | CfOp::MEM_REDUCTION) => Operation::ScratchAccess,
            Some(CfOp::MEM_EXPORT | CfOp::MEM_EXPORT_COMBINED) => Operation::ScatterAccess,
            _ if inst.get_ring_index().is_some() => Operation::RingWrite,
            _ if inst.is_emit_or_cut() => Operation::Emit,
            Some(op) if op.is(CfFlags::EXPORT | CfFlags::MEMORY) => Operation::Export,
            Some(_) => Operation::Branch,
        }
    }

    fn decode_alu_clause(&mut self, program: &Program, address: u32, inst: CfInst) -> AluClause {
        let previous = address.checked_sub(1).and_then(|previous| program.cf(previous));
        let prefix = previous.filter(|previous| previous.op() == Some(CfOp::ALU_EXTENDED));
        let locks = [inst.locks(), prefix.map(CfInst::locks).unwrap_or_default()];
        let constant_sets = std::array::from_fn(|set| ConstantSet {
            lock: locks[set / 2][set % 2],
            index_mode: prefix.map_or(0, |prefix| prefix.get(INDEX_MODES[set])),
        });
        let groups = program.groups(inst.clause().unwrap_or_default());
        let builder = ClauseBuilder::new(
            self.context,
            &mut self.constant_reads,
            constant_sets,
            program.gprs,
            self.alu_mode,
        );
        let graph = build_clause_graph(builder, groups.clone());
        AluClause {
            has_lane_exits: graph.has_action(|action| matches!(action, Action::ExitLanes(_))),
            group_count: groups.clone().count() as u32,
            instruction_count: groups.map(|group| group.words.len() as u32).sum(),
            graph,
        }
    }
}
