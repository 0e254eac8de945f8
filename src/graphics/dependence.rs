//! Finds the addresses and branches of a shader that depend on the emulator's default inputs.
//!
//! This is a taint analysis over the listing. It over-approximates: it can report a dependence that
//! no execution has.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::dataflow::{Location, Operation, Usage, visit_steps};
use super::{DefaultInputs, InputSource};
use crate::cfg::Effect;
use crate::isa::{CfFlags, CfInst, CfOp};
use crate::program::Program;
use crate::stack::Frame;

/// The maximum number of passes over the listing. Each pass propagates the taint through one more
/// loop iteration.
const MAX_PASSES: usize = 16;

/// A set of default inputs: bit n represents entry n of [`DefaultInputs::options`], and the last
/// bit also represents all further entries.
type Taint = u128;

/// The default inputs that one CF instruction depends on.
#[derive(Default)]
struct InstructionTaint {
    /// The taint of the addresses of each ALU or fetch instruction, keyed by its slot. The key
    /// `None` denotes the CF instruction itself.
    addresses: BTreeMap<Option<usize>, Taint>,
    /// The taint of the conditions under which the instruction executes.
    conditions: Taint,
    /// The taint of the exit conditions of the enclosing loops.
    loop_exits: Taint,
}

/// The taint state of an open push or loop frame.
#[derive(Clone, Copy, Default)]
struct FrameTaint {
    /// The taint of the execute mask.
    mask: Taint,
    /// The address of the innermost loop's start.
    loop_start: Option<u32>,
    loop_exits: Taint,
}

/// The result of the analysis for one program and launch.
pub(crate) struct DependenceAnalysis<'a> {
    defaults: &'a DefaultInputs,
    instructions: BTreeMap<u32, InstructionTaint>,
}

impl<'a> DependenceAnalysis<'a> {
    pub fn analyze_program(program: &Program, defaults: &'a DefaultInputs) -> Self {
        let bits = (0..).map(|index: u32| 1 << index.min(Taint::BITS - 1));
        let inputs = defaults.options.keys().copied().zip(bits).collect();
        let mut analysis = TaintPropagation { inputs, ..TaintPropagation::default() };
        for _ in 0..MAX_PASSES {
            analysis.run_pass(program, defaults);
            if !analysis.has_changed {
                break;
            }
        }
        Self { defaults, instructions: analysis.instructions }
    }

    /// Returns the command-line options of the default inputs that determine whether the
    /// instruction at `cf` and `slot` executes, or which addresses it accesses.
    pub fn get_access_options(&self, cf: u32, slot: Option<usize>) -> BTreeSet<&'a str> {
        self.get_options(cf, |taint| {
            let addresses =
                taint.addresses.iter().filter(|&(&key, _)| slot.is_none() || key == slot);
            addresses.fold(taint.conditions, |union, (_, address)| union | address)
        })
    }

    /// Returns the command-line options of the default inputs that determine when the loops
    /// enclosing `cf` exit.
    pub fn get_loop_options(&self, cf: u32) -> BTreeSet<&'a str> {
        self.get_options(cf, |taint| taint.loop_exits)
    }

    fn get_options(
        &self,
        cf: u32,
        select_taint: impl Fn(&InstructionTaint) -> Taint,
    ) -> BTreeSet<&'a str> {
        let taint = self.instructions.get(&cf).map_or(0, select_taint);
        let options = (0u32..).zip(self.defaults.options.values());
        let selected = options.filter(|&(index, _)| taint >> index.min(Taint::BITS - 1) & 1 != 0);
        selected.map(|(_, option)| option.as_str()).collect()
    }
}

#[derive(Default)]
struct TaintPropagation {
    inputs: BTreeMap<InputSource, Taint>,
    /// The taint of the locations that the entry block writes, at the end of that block.
    entry_values: HashMap<Location, Taint>,
    /// The union of the taints that the later basic blocks write.
    merged_values: HashMap<Location, Taint>,
    /// The taint of the locations that the current basic block has written.
    block_values: HashMap<Location, Taint>,
    is_entry_block: bool,
    /// The taint of each loop's exit conditions, keyed by the loop's start address.
    loop_exits: HashMap<u32, Taint>,
    outer_frames: Vec<FrameTaint>,
    frame: FrameTaint,
    instructions: BTreeMap<u32, InstructionTaint>,
    has_changed: bool,
}

/// Adds `taint` to `union`, and returns whether `union` changed.
fn merge_taint(union: &mut Taint, taint: Taint) -> bool {
    let is_new = taint & !*union != 0;
    *union |= taint;
    is_new
}

impl TaintPropagation {
    fn run_pass(&mut self, program: &Program, defaults: &DefaultInputs) {
        (self.has_changed, self.is_entry_block, self.frame) = (false, true, FrameTaint::default());
        self.outer_frames.clear();
        self.entry_values.clear();
        let mut current = None;
        visit_steps(program, |cf, inst, operations| {
            if current.is_none_or(|(address, _)| address != cf) {
                if let Some((address, previous)) = current.replace((cf, inst)) {
                    self.finish_instruction(address, previous);
                }
                self.start_instruction(cf, inst);
            }
            self.apply_step(cf, operations, defaults);
        });
        self.finish_block();
    }

    fn start_instruction(&mut self, cf: u32, inst: CfInst) {
        let opened_frame =
            inst.op().and_then(|op| Effect::from_instruction(op, inst, cf).pushed_frame);
        if opened_frame.is_some_and(|frame| frame != Frame::Call) {
            self.outer_frames.push(self.frame);
        }
        if opened_frame == Some(Frame::Loop) {
            let exits = self.loop_exits.get(&cf).copied().unwrap_or(0);
            self.frame.mask |= exits;
            self.frame.loop_exits |= exits;
            self.frame.loop_start = Some(cf);
        }
        let taint = self.instructions.entry(cf).or_default();
        (taint.conditions, taint.loop_exits) = (self.frame.mask, self.frame.loop_exits);
    }

    fn finish_instruction(&mut self, cf: u32, inst: CfInst) {
        let Some(op) = inst.op() else { return };
        let effect = Effect::from_instruction(op, inst, cf);
        if let Some(start) = self.frame.loop_start.filter(|_| effect.exits_iteration) {
            let exits = self.loop_exits.entry(start).or_default();
            self.has_changed |= merge_taint(exits, self.frame.mask);
        }
        for _ in 0..effect.pop_count + u32::from(op == CfOp::LOOP_END) {
            self.frame = self.outer_frames.pop().unwrap_or(self.frame);
        }
        let is_sequential = op.is(CfFlags::FETCH_CLAUSE | CfFlags::EXPORT | CfFlags::MEMORY)
            || matches!(op, CfOp::ALU | CfOp::ALU_EXTENDED | CfOp::WAIT_ACK | CfOp::CALL_FS);
        if !is_sequential || inst.ends_or_returns() {
            self.finish_block();
        }
    }

    fn finish_block(&mut self) {
        if std::mem::take(&mut self.is_entry_block) {
            std::mem::swap(&mut self.entry_values, &mut self.block_values);
        }
        for (location, taint) in self.block_values.drain() {
            self.has_changed |= merge_taint(self.merged_values.entry(location).or_default(), taint);
        }
    }

    fn get_taint(&self, location: Location, defaults: &DefaultInputs) -> Taint {
        let source = match location {
            Location::GprArray(first, chan) => {
                let gprs = (first..128).map(|gpr| Location::Gpr(gpr, chan));
                return gprs.fold(0, |union, gpr| union | self.get_taint(gpr, defaults));
            }
            Location::Constant { buffer, offset }
                if defaults.specified_constants.contains(&(buffer, offset as usize)) =>
            {
                None
            }
            Location::Constant { buffer, .. } | Location::ConstantArray { buffer, .. } => {
                Some(InputSource::Constants(buffer))
            }
            Location::Gpr(gpr, _) => Some(InputSource::Gpr(gpr)),
            Location::Parameter(index, _) => Some(InputSource::Parameter(index)),
            Location::Buffer(id) => Some(InputSource::Buffer(id)),
            Location::Texture(unit) => Some(InputSource::Texture(unit)),
            Location::Rat(id) => Some(InputSource::Rat(id)),
            _ => None,
        };
        self.block_values.get(&location).copied().unwrap_or_else(|| {
            let initial = self.entry_values.get(&location).or_else(|| self.inputs.get(&source?));
            let merged = self.merged_values.get(&location).filter(|_| !self.is_entry_block);
            initial.unwrap_or(&0) | merged.unwrap_or(&0)
        })
    }

    fn apply_step(&mut self, cf: u32, operations: &[Operation], defaults: &DefaultInputs) {
        let mut writes = Vec::new();
        for operation in operations {
            let (mut value, mut address) = (self.frame.mask, 0);
            if operation.is_predicated {
                address = self.get_taint(Location::Predicate, defaults);
            }
            for &(location, usage) in &operation.sources {
                let taint = self.get_taint(location, defaults);
                value |= taint;
                // The size of a default buffer is also a default value.
                if usage == Usage::Address || matches!(location, Location::Buffer(_)) {
                    address |= taint;
                }
            }
            value |= address;
            let addresses = &mut self.instructions.entry(cf).or_default().addresses;
            *addresses.entry(operation.slot).or_default() |= address;
            for &destination in &operation.destinations {
                match destination {
                    Location::GprArray(first, chan) => writes
                        .extend((first..128).map(|gpr| (Location::Gpr(gpr, chan), value, true))),
                    // Each of these locations represents several registers or words.
                    Location::Memory | Location::IndexRegister => {
                        writes.push((destination, value, true))
                    }
                    _ => writes.push((destination, value, operation.is_predicated)),
                }
            }
        }
        for (location, mut taint, keeps_old_value) in writes {
            if keeps_old_value {
                taint |= self.get_taint(location, defaults);
            }
            if location == Location::Predicate {
                self.frame.mask |= taint;
            }
            self.block_values.insert(location, taint);
        }
    }
}
