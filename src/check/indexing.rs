//! Checks relative GPR addressing for hazards between adjacent ALU groups and for the R6xx errata.

use super::clause::Clause;
use super::decoded::DecodedInst;
use crate::chip::{Isa, Traits};
use crate::finding::{Code, Finding};
use crate::isa::alu::{FIRST_TEMPORARY, Operand};
use crate::isa::cf::clause::USES_WATERFALL;
use crate::isa::{AluFlags, AluOp, Instruction, Slot};
use crate::program::Program;

/// Returns whether a relative access from GPR `base` can reach `gpr`. Indices are assumed not to
/// be negative, and clause temporaries cannot be indexed.
pub(super) fn can_reach_gpr(program: &Program, base: u32, gpr: u32) -> bool {
    (base..FIRST_TEMPORARY.max(program.gprs.unwrap_or(0))).contains(&gpr)
}

/// The state of relative addressing within one clause.
#[derive(Default)]
pub(super) struct IndexingChecker {
    previous_group: Vec<DecodedInst>,
    /// The latest `MOVA*`. It is cleared once a finding has reported it.
    address_load: Option<DecodedInst>,
    /// The first `MOVA*` that needs `USES_WATERFALL`.
    waterfall_op: Option<AluOp>,
}

impl IndexingChecker {
    /// Checks the next group of the clause. `group` is empty if it could not be decoded.
    pub fn check_group(
        &mut self,
        program: &Program,
        group: &[DecodedInst],
        add_finding: &mut impl FnMut(Finding),
    ) {
        for reader in group {
            let mut writers = self.previous_group.iter();
            if let Some(message) =
                writers.find_map(|writer| describe_hazard(program, writer, reader))
            {
                let finding = Finding::warning(Code::Hazard, message).in_slot(reader.address);
                add_finding(
                    finding.help("insert a group with one NOP between the write and the read"),
                );
            }
            if has_r6xx_erratum(program)
                && reader.uses_address_register()
                && indexes_gpr(reader)
                && let Some(load) = self.address_load.take_if(|load| load.op != AluOp::MOVA_GPR_INT)
            {
                let message = format!(
                    "on {}, Mesa found that {} does not load a usable GPR index",
                    program.chip, load.op
                );
                add_finding(
                    Finding::warning(Code::Hazard, message)
                        .in_slot(load.address)
                        .help("use MOVA_GPR_INT"),
                );
            }
        }
        for load in group.iter().filter(|load| load.op.is(AluFlags::MOVA)) {
            self.address_load = Some(*load);
            self.waterfall_op =
                self.waterfall_op.or((load.op != AluOp::MOVA_GPR_INT).then_some(load.op));
        }
        group.clone_into(&mut self.previous_group);
    }

    /// Returns the finding for an R600 clause that loads the address register without `USES_WATERFALL`.
    pub fn check_waterfall(&self, program: &Program, clause: &Clause) -> Option<Finding> {
        let op = self.waterfall_op.filter(|_| program.isa() == Isa::R600)?;
        let message = format!("on R600, a clause with {op} must have USES_WATERFALL set");
        (!program.cf(clause.cf)?.has(USES_WATERFALL))
            .then(|| Finding::warning(Code::Undefined, message))
    }
}

/// Returns whether the chip forwards `PV` by base GPR, without regard to the index.
fn has_r6xx_erratum(program: &Program) -> bool {
    program.isa() == Isa::R600 && program.chip.has(Traits::RELATIVE_WRITE_ERRATUM)
}

fn indexes_gpr(decoded: &DecodedInst) -> bool {
    decoded.writes_relative()
        || decoded
            .iter_sources()
            .any(|source| source.relative && matches!(source.operand, Operand::Gpr(_)))
}

/// Returns the message for the hazard, if any, when `reader` is in the group after `writer`.
fn describe_hazard(
    program: &Program,
    writer: &DecodedInst,
    reader: &DecodedInst,
) -> Option<String> {
    let (chip, (written_gpr, chan)) = (program.chip, writer.get_destination()?);
    let chan_name = Slot::ALL[chan as usize];
    reader.iter_private_sources().filter(|source| source.chan == chan).find_map(|source| {
        let Operand::Gpr(read_gpr) = source.operand else { return None };
        if writer.writes_relative() {
            let is_hazard = match chip.has(Traits::RELATIVE_WRITE_ERRATUM) {
                true => source.relative || can_reach_gpr(program, written_gpr, read_gpr),
                false => !source.relative && read_gpr == written_gpr,
            };
            is_hazard.then(|| format!("on {chip}, R{read_gpr}.{chan_name} may still hold its old value in the group after a relative write"))
        } else if !source.relative || !has_r6xx_erratum(program) {
            None
        } else if read_gpr == written_gpr {
            Some(format!("on {chip}, this relative read returns the previous group's result for R{read_gpr}.{chan_name}, regardless of the index"))
        } else {
            can_reach_gpr(program, read_gpr, written_gpr).then(|| format!("on {chip}, this relative read may return the old value of R{written_gpr}.{chan_name}, which the previous group writes"))
        }
    })
}
