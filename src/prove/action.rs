//! Converts instructions to actions, whose labels are independent of the layout.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::clause_state::find_part_starts;
use crate::dataflow::{Effect, Location, Output};
use crate::isa::alu::{self, MaskOp, Operand};
use crate::isa::cf::{self, KcacheLock};
use crate::isa::{AluFlags, AluInst, AluOp, CfFlags, CfInst, CfOp, Group, Instruction};
use crate::program::{Program, Relocation};
use crate::semantics::invert_condition;

/// An uninterpreted operation on the active lanes.
#[derive(Default)]
pub struct Action {
    /// Two actions with the same label have the same effect on the same state.
    pub label: u32,
    /// Whether the action has an effect even if no lane is active.
    pub affects_wavefront: bool,
    /// The conditions that the action evaluates. The label determines their number and their values.
    pub conditions: Vec<Condition>,
    pub role: Role,
}

/// What the prover knows about the values of an action.
#[derive(Default)]
pub enum Role {
    /// The label includes the registers, so equal actions keep all registers equal.
    #[default]
    Opaque,
    /// The label omits the registers. Both programs must have equal values in their `operands`.
    Effect { effect: Effect, operands: Vec<Location> },
    /// A group that changes only the locations of its own lane. It is not an event.
    Computation(Vec<Assignment>),
}

/// An operation whose label covers all of its inputs other than `reads`.
pub struct Assignment {
    pub label: u32,
    pub reads: Vec<Location>,
    pub outputs: Vec<Output>,
}

/// A condition that removes lanes at the end of its clause.
#[derive(Clone, Copy)]
pub struct Condition {
    /// The operation on the lanes that fail.
    pub op: MaskOp,
    /// Whether the instruction evaluates the complement of the condition in the label.
    pub is_inverted: bool,
}

/// Assigns the same number to equal descriptions of actions.
#[derive(Default)]
pub struct LabelTable(FxHashMap<Vec<u64>, u32>);

/// Builds the actions of one program.
pub struct ActionBuilder<'a> {
    program: &'a Program,
    labels: &'a mut LabelTable,
    relocations: FxHashMap<usize, &'a Relocation>,
}

impl<'a> ActionBuilder<'a> {
    pub fn new(program: &'a Program, labels: &'a mut LabelTable) -> Self {
        let relocations = program.relocations.iter();
        let relocations = relocations.map(|relocation| (relocation.dword, relocation)).collect();
        Self { program, labels, relocations }
    }

    pub fn intern_label(&mut self, description: Vec<u64>) -> u32 {
        let next_label = self.labels.0.len() as u32;
        *self.labels.0.entry(description).or_insert(next_label)
    }

    pub fn get_words(&self, slots: Range<usize>) -> Option<&[u64]> {
        self.program.words.get(slots)
    }

    /// Returns the action of `inst`, which has no ALU clause.
    pub fn build_cf_action(&mut self, inst: CfInst) -> Action {
        let mut header = inst.with(cf::END_OF_PROGRAM, 0);
        if inst.is(CfFlags::BRANCH | CfFlags::FETCH_CLAUSE) {
            header = header.with(cf::plain::ADDR, 0).with(cf::plain::POP_COUNT, 0);
        }
        let mut description = vec![0, header.word];
        for address in inst.clause().unwrap_or_default() {
            self.describe_word(address, &mut description);
        }
        let is_per_lane = inst.is(CfFlags::FETCH_CLAUSE | CfFlags::MEMORY | CfFlags::BRANCH)
            || inst.op() == Some(CfOp::CALL_FS);
        let label = self.intern_label(description);
        Action { label, affects_wavefront: !is_per_lane, ..Action::default() }
    }

    /// Returns one action for each independent part of `groups`, the clause of `inst`. `prefix` is
    /// the `ALU_EXTENDED` before it.
    pub fn build_alu_actions(
        &mut self,
        inst: CfInst,
        prefix: Option<CfInst>,
        groups: &[Group],
    ) -> Vec<Action> {
        use cf::clause::{ALT_CONST, INDEX_MODES, USES_WATERFALL, WHOLE_QUAD_MODE};
        let locks = [inst.locks(), prefix.map(CfInst::locks).unwrap_or_default()];
        let sets: [ConstantSet; 4] = std::array::from_fn(|set| ConstantSet {
            lock: locks.as_flattened()[set],
            index_mode: prefix.map_or(0, |prefix| prefix.get(INDEX_MODES[set])),
        });
        let starts = find_part_starts(groups, sets.iter().any(|set| set.index_mode != 0));
        let ends = starts.iter().copied().skip(1).chain([groups.len()]);
        let build_action = |(&start, end): (&usize, usize)| {
            let waits_for_earlier_clauses = start > 0 || inst.has(cf::BARRIER);
            let flags = [WHOLE_QUAD_MODE, ALT_CONST, USES_WATERFALL].map(|field| inst.has(field));
            let flags =
                flags.into_iter().chain([inst.valid_pixel_mode(), waits_for_earlier_clauses]);
            let header = flags.fold(1, |bits, flag| bits << 1 | u64::from(flag));
            self.build_part_action(&groups[start..end], &sets, vec![header])
        };
        starts.iter().zip(ends).map(build_action).collect()
    }

    fn build_part_action(
        &mut self,
        groups: &[Group],
        sets: &[ConstantSet; 4],
        mut description: Vec<u64>,
    ) -> Action {
        let (mut conditions, mut affects_wavefront) = (Vec::new(), false);
        for (index, &group) in groups.iter().enumerate() {
            for original in group.insts() {
                let (inst, is_inverted) =
                    normalize_condition(group, original, index + 1 == groups.len());
                description.push(inst.with(alu::BANK_SWIZZLE, 0).word);
                for source in inst.sources() {
                    if let Operand::Kcache { set, index } = source.operand {
                        description.push(sets[set as usize].describe_read(index, source.relative));
                    }
                }
                conditions.extend(original.get_mask_op().map(|op| Condition { op, is_inverted }));
                affects_wavefront |= original.op().is_some_and(AluOp::is_barrier);
            }
            let literal_start = group.address + group.words.len();
            (literal_start..group.end())
                .for_each(|slot| self.describe_word(slot, &mut description));
        }
        if groups.iter().flat_map(|group| group.insts()).any(|inst| inst.is(AluFlags::KILL)) {
            conditions.push(Condition { op: MaskOp::Kill, is_inverted: false });
        }
        let label = self.intern_label(description);
        Action { label, affects_wavefront, conditions, role: Role::Opaque }
    }

    fn describe_word(&self, address: usize, description: &mut Vec<u64>) {
        description.extend([0, 1].map(|half| self.describe_dword(2 * address + half)));
    }

    /// Returns the dword at offset `dword`. A relocated one is described by its offset in the constant
    /// data, which moves when the size of the code changes.
    pub fn describe_dword(&self, dword: usize) -> u64 {
        let value = (self.program.words[dword / 2] >> (dword % 2 * 32)) as u32;
        match self.relocations.contains_key(&dword) {
            true => 1 << 32 | u64::from(value.wrapping_sub(self.program.object.data_start)),
            false => value.into(),
        }
    }
}

/// One set of the constant cache, with its `KCACHE_BANK_INDEX_MODE`.
struct ConstantSet {
    lock: KcacheLock,
    index_mode: u32,
}

impl ConstantSet {
    /// Encodes the parts of the lock on which a read of constant `index` depends. A direct read does
    /// not depend on whether one line or two are locked.
    fn describe_read(&self, index: u32, is_relative: bool) -> u64 {
        let KcacheLock { bank, mode, line } = self.lock;
        let is_direct =
            !is_relative && index < self.lock.constants() && mode != KcacheLock::LOOP_INDEXED;
        let mode = if is_direct { u32::from(u8::MAX) } else { mode };
        [bank, line, mode, self.index_mode]
            .iter()
            .fold(0, |bits, &field| bits << 8 | u64::from(field))
    }
}

/// Returns the form of `inst` in a label, and whether that has the opposite condition. A mask update
/// loses its operation. In the last group of a part, no later group reads its predicate or its `PV`,
/// so it also loses its polarity.
pub fn normalize_condition(
    group: Group,
    mut inst: AluInst,
    is_last_group: bool,
) -> (AluInst, bool) {
    let Some(op) = inst.get_mask_op().filter(|&op| op != MaskOp::Kill) else {
        return (inst, false);
    };
    if op != MaskOp::Deactivate {
        inst = inst.with(alu::OMOD, 0);
    }
    if !is_last_group {
        return (inst, false);
    }
    inst = inst.with(alu::UPDATE_PRED, 0);
    match invert_condition(group, inst) {
        Some(inverted) if inverted.get(alu::OP2_INST) < inst.get(alu::OP2_INST) => (inverted, true),
        _ => (inst, false),
    }
}
