//! Checks that an ALU clause consists of complete groups and reads no uninitialised clause state.

use super::clause::Clause;
use super::decoded::DecodedInst;
use super::indexing::IndexingChecker;
use super::{FindingCollector, check_gpr_declared, group};
use crate::chip::Isa;
use crate::finding::{Code, Finding, Severity};
use crate::isa::alu::{self, FIRST_TEMPORARY, Operand, Special};
use crate::isa::{AluFlags, AluOp, Group, Instruction, Slot, Source};
use crate::program::{Program, Stage};

/// Checks the ALU clause `clause`. `last_predicate_cf` is the CF address of the latest clause that
/// sets the predicate, and is updated if this clause sets it.
pub(super) fn check_alu_clause(
    program: &Program,
    stage: Option<Stage>,
    clause: &Clause,
    last_predicate_cf: &mut Option<u32>,
    collector: &mut FindingCollector,
) {
    let mut add_finding = |finding: Finding| collector.add_finding(finding.at(clause.cf));
    let mut checker = ClauseChecker {
        program,
        stage,
        clause,
        earlier_predicate_cf: *last_predicate_cf,
        state: ClauseState::default(),
    };
    let mut decoded_group = Vec::with_capacity(Slot::ALL.len());
    let mut indexing = IndexingChecker::default();
    for group in program.groups(clause.slots.clone()) {
        if let Some(finding) = check_truncation(group) {
            return add_finding(finding);
        }
        if group::decode_and_check_group(program, group, &mut decoded_group, &mut add_finding) {
            checker.check_group(&decoded_group, &mut add_finding);
        } else {
            checker.state.mark_initialized();
            decoded_group.clear();
        }
        indexing.check_group(program, &decoded_group, &mut add_finding);
    }
    indexing.check_waterfall(program, clause).map(&mut add_finding);
    if checker.state.has_predicate {
        *last_predicate_cf = Some(clause.cf);
    }
    checker.state.check_clause_end().for_each(add_finding);
}

/// Returns the finding for a `group` that the end of its clause truncates.
fn check_truncation(group: Group<'_>) -> Option<Finding> {
    let message = if !group.is_closed() {
        "the clause ends inside this group"
    } else if group.missing_literal_words > 0 {
        "the clause ends before this group's literals"
    } else {
        return None;
    };
    Some(Finding::error(Code::CutGroup, message).in_slot(group.address + group.words.len() - 1))
}

/// The clause state that the preceding groups have set.
#[derive(Default)]
struct ClauseState {
    /// Whether each slot of the previous group produced a result.
    previous_results: [bool; 5],
    is_past_first_group: bool,
    /// The reduction that the previous group computed.
    previous_reduction: Option<AluOp>,
    /// Whether the clause has set each CF index.
    has_set_cf_index: [bool; 2],
    has_predicate: bool,
    has_address_register: bool,
    has_clause_global: bool,
    /// Whether each clause temporary has been written, indexed by its GPR number minus
    /// [`FIRST_TEMPORARY`] and then by channel.
    written_temporaries: [[bool; 4]; 4],
    /// The number of results on the LDS output queue.
    queue_length: u32,
    /// The address of the latest instruction that added a result to that queue.
    last_enqueue_address: usize,
    mask_update_count: u32,
    /// The address of the latest `GROUP_BARRIER`.
    barrier_address: Option<usize>,
    /// An opcode of this clause that, according to LLVM, must not share a clause with a barrier.
    barrier_conflict: Option<AluOp>,
}

impl ClauseState {
    /// Marks the state as initialised after an undecodable group, so that one error causes only one
    /// finding.
    fn mark_initialized(&mut self) {
        self.previous_results = [true; 5];
        self.previous_reduction = None;
        self.is_past_first_group = true;
        self.has_address_register = true;
        self.has_clause_global = true;
        self.written_temporaries = [[true; 4]; 4];
    }

    /// Records the state that `decoded` sets.
    fn record_instruction(&mut self, decoded: &DecodedInst) {
        self.previous_results[decoded.slot as usize] = decoded.op != AluOp::NOP;
        self.has_predicate |= decoded.updates_predicate();
        match decoded.inst.get_clause_global_byte() {
            Some(_) => self.has_clause_global = true,
            None => self.has_address_register |= decoded.op.is(AluFlags::MOVA),
        }
        if let Some((gpr @ FIRST_TEMPORARY.., chan)) = decoded.get_destination()
            && !decoded.writes_relative()
        {
            self.written_temporaries[(gpr - FIRST_TEMPORARY) as usize][chan as usize] = true;
        }
        if decoded.op.is(AluFlags::REDUCTION) {
            self.previous_reduction = Some(decoded.op);
        }
        if let Some(index) = decoded.inst.get_written_cf_index() {
            self.has_set_cf_index[index] = true;
        }
        if decoded.op.is(AluFlags::FILLS_QUEUE_A) {
            self.queue_length += 1;
            self.last_enqueue_address = decoded.address;
        }
        if decoded.op == AluOp::GROUP_BARRIER {
            self.barrier_address = Some(decoded.address);
        } else if decoded.op.is(AluFlags::KILL | AluFlags::INTERP)
            || decoded.updates_predicate()
            || decoded.inst.updates_mask()
            || decoded.uses_address_register()
        {
            self.barrier_conflict = Some(decoded.op);
        }
    }

    /// Returns the findings for the state at the end of the clause.
    fn check_clause_end(&self) -> impl Iterator<Item = Finding> {
        let queue_finding = (self.queue_length > 0).then(|| {
            let message = "the clause ends with a result still on the local-memory queue";
            Finding::warning(Code::ClauseState, message).in_slot(self.last_enqueue_address)
        });
        let barrier_finding = self.barrier_address.zip(self.barrier_conflict).map(|(barrier_address, conflicting_op)| {
            let message = format!(
                "GROUP_BARRIER should not share a clause with a kill, interpolation, predicate or indexed access, such as this clause's {conflicting_op}"
            );
            Finding::warning(Code::Hazard, message).in_slot(barrier_address)
        });
        queue_finding.into_iter().chain(barrier_finding)
    }
}

/// Checks the groups of one clause in order.
struct ClauseChecker<'a> {
    program: &'a Program,
    stage: Option<Stage>,
    clause: &'a Clause,
    /// The CF address of the latest earlier clause that sets the predicate.
    earlier_predicate_cf: Option<u32>,
    state: ClauseState,
}

impl ClauseChecker<'_> {
    fn check_group(
        &mut self,
        decoded_group: &[DecodedInst],
        add_finding: &mut impl FnMut(Finding),
    ) {
        let mut pops_queue = false;
        for decoded in decoded_group {
            let mut add_finding = |finding: Finding| add_finding(finding.in_slot(decoded.address));
            for source in decoded.iter_private_sources() {
                self.check_source(source).map(&mut add_finding);
                pops_queue |= matches!(
                    source.operand,
                    Operand::Special(Special::LDS_OQ_A_POP | Special::LDS_OQ_B_POP)
                );
            }
            self.check_predicate(decoded).map(&mut add_finding);
            self.check_address_register(decoded, decoded_group).map(&mut add_finding);
            self.check_kill_stage(decoded).map(&mut add_finding);
        }
        let state = &mut self.state;
        if let Some(decoded) = decoded_group.iter().find(|decoded| decoded.inst.updates_mask()) {
            state.mask_update_count += 1;
            if state.mask_update_count == 2 {
                let message = "this is the clause's second update of the execute mask, and no manual specifies how two updates combine";
                add_finding(Finding::warning(Code::Hazard, message).in_slot(decoded.address));
            }
        }
        state.queue_length = state.queue_length.saturating_sub(pops_queue.into());
        (state.previous_results, state.previous_reduction) = Default::default();
        state.is_past_first_group = true;
        decoded_group.iter().for_each(|decoded| state.record_instruction(decoded));
    }

    fn check_source(&self, source: Source) -> Option<Finding> {
        use Special::{LDS_OQ_A, LDS_OQ_A_POP, LDS_OQ_B, LDS_OQ_B_POP, PS, PV};
        let chan = Slot::ALL[source.chan as usize];
        match source.operand {
            Operand::Gpr(gpr @ FIRST_TEMPORARY..) => {
                let is_set =
                    self.state.written_temporaries[(gpr - FIRST_TEMPORARY) as usize][chan as usize];
                (!is_set && self.program.gprs.is_some_and(|gpr_count| gpr >= gpr_count)).then(|| {
                    build_state_error(format!(
                        "the clause temporary R{gpr}.{chan} is read before this clause writes it"
                    ))
                })
            }
            Operand::Gpr(gpr) => check_gpr_declared(self.program, gpr),
            Operand::Kcache { set, index } => {
                let locked_count = self.clause.locks[set as usize].constants();
                (index >= locked_count).then(|| {
                    let message = format!("KC{set}[{index}] is read, but the clause locks {locked_count} constants in that set");
                    Finding::error(Code::UnlockedConstant, message)
                }).or_else(|| self.check_cf_index_order(set))
            }
            Operand::Special(Special::CLAUSE_GLOBAL) if !self.state.has_clause_global => {
                Some(build_state_error(
                    "CLAUSE_GLOBAL is read before a MOVA_INT in this clause writes it".into(),
                ))
            }
            Operand::Special(PV) => {
                self.check_forwarded_read(chan).or_else(|| self.check_reduction_read(chan))
            }
            Operand::Special(PS) if self.program.isa().has_trans_slot() => {
                self.check_forwarded_read(Slot::T)
            }
            Operand::Special(LDS_OQ_A | LDS_OQ_B | LDS_OQ_A_POP | LDS_OQ_B_POP)
                if self.state.queue_length == 0 =>
            {
                Some(build_state_error(
                    "the local-memory queue is read, but this clause has no result on it".into(),
                ))
            }
            _ => None,
        }
    }

    /// Returns the finding for reading `PV` or `PS` if the previous group has no result in `slot`.
    fn check_forwarded_read(&self, slot: Slot) -> Option<Finding> {
        (!self.state.previous_results[slot as usize]).then(|| {
            let name = if slot == Slot::T { "PS".to_owned() } else { format!("PV.{slot}") };
            build_state_error(match self.state.is_past_first_group {
                true => {
                    format!("{name} is read, but the previous group has no result in slot {slot}")
                }
                false => format!("{name} is read in the first group of a clause"),
            })
        })
    }

    fn check_predicate(&self, decoded: &DecodedInst) -> Option<Finding> {
        if decoded.inst.get(alu::PRED_SEL) < 2 || self.state.has_predicate {
            return None;
        }
        let message =
            format!("{} is predicated, but this clause has not set the predicate", decoded.op);
        Some(match self.earlier_predicate_cf {
            Some(cf) => build_state_error(message)
                .related(cf, "the predicate set here ends with its clause"),
            None => Finding::warning(Code::ClauseState, message),
        })
    }

    fn check_address_register(
        &self,
        decoded: &DecodedInst,
        decoded_group: &[DecodedInst],
    ) -> Option<Finding> {
        let sets_index = matches!(decoded.op, AluOp::SET_CF_IDX0 | AluOp::SET_CF_IDX1);
        let is_unset =
            (sets_index || decoded.uses_address_register()) && !self.state.has_address_register;
        // The group check reports a `MOVA` in the same group.
        (is_unset && !decoded_group.iter().any(|other| other.op.is(AluFlags::MOVA))).then(|| {
            build_state_error(
                "the address register is used before a MOVA in this clause loads it".into(),
            )
        })
    }

    /// Returns the finding for reading `PV.chan` after a reduction, whose result is in `PV.x`.
    fn check_reduction_read(&self, chan: Slot) -> Option<Finding> {
        let op = self.state.previous_reduction.filter(|_| chan != Slot::X)?;
        let (severity, evidence) = match self.program.isa() {
            Isa::R600 | Isa::R700 => (Severity::Error, "and Mesa found that it fails on RV770"),
            _ => (Severity::Warning, "though Mesa found that it works on Evergreen"),
        };
        let message = format!(
            "PV.{chan} is read after {op}; the manuals put the result in PV.x only, {evidence}"
        );
        Some(Finding::new(severity, Code::ClauseState, message).help("read PV.x"))
    }

    /// Returns the finding for reading the constant-cache `set` after the clause has set its index.
    fn check_cf_index_order(&self, set: u32) -> Option<Finding> {
        let index = self.clause.index_modes[set as usize].checked_sub(1)?;
        self.state.has_set_cf_index.get(index as usize)?.then(|| {
            let message = format!("KC{set} was locked when the clause started, so it ignores the CF_IDX{index} that this clause sets");
            Finding::warning(Code::Hazard, message).help("start a new clause before this group")
        })
    }

    fn check_kill_stage(&self, decoded: &DecodedInst) -> Option<Finding> {
        let stage =
            self.stage.filter(|&stage| stage != Stage::Pixel && decoded.op.is(AluFlags::KILL))?;
        let message = format!(
            "{} is in a {stage} shader; the manuals describe that as both illegal and ignored, and the emulator ignores it",
            decoded.op
        );
        Some(Finding::warning(Code::Undefined, message))
    }
}

fn build_state_error(message: String) -> Finding {
    Finding::error(Code::ClauseState, message)
}
