//! Checks the restrictions on memory instructions that apply to individual chips.

use crate::finding::{Code, Finding, Severity};
use crate::isa::cf::{BARRIER, export};
use crate::isa::fetch::memory_read;
use crate::isa::{CfFlags, CfInst, FetchFormat, FetchInst, Instruction};
use crate::program::Program;

/// Returns the finding for an erratum of section 6.1.3 of AMD's R6xx/R7xx 3D guide.
pub(super) fn check_memory_export(program: &Program, inst: CfInst) -> Option<Finding> {
    let op = inst.op().filter(|op| op.is(CfFlags::MEMORY))?;
    let is_indexed_read = inst.reads_memory() && inst.get(export::TYPE) & 1 != 0;
    let requirement = match program.chip.name {
        "r600" | "rv610" | "rv630" if !inst.has(BARRIER) => "must have BARRIER set",
        "rv670" if is_indexed_read && !inst.has(export::COMP_MASK) => {
            "must have a nonzero COMP_MASK when it is an indexed read"
        }
        _ => return None,
    };
    Some(build_finding(program, &format!("{op} {requirement}")))
}

/// Returns the finding for a burst read on a chip that does not support it (R700 ISA manual,
/// section 7.3).
pub(super) fn check_burst_read(program: &Program, inst: FetchInst) -> Option<Finding> {
    let op = inst.op().filter(|op| op.format() == FetchFormat::MemoryRead)?;
    (program.chip.name == "rv770" && inst.has(memory_read::BURST_COUNT))
        .then(|| build_finding(program, &format!("{op} must have a BURST_COUNT of 0")))
}

/// Builds the finding for a violated `requirement`. Other chips of the ISA accept the instruction,
/// so it is an error only if the chip was specified.
fn build_finding(program: &Program, requirement: &str) -> Finding {
    let severity = if program.chip_is_assumed() { Severity::Warning } else { Severity::Error };
    Finding::new(severity, Code::Erratum, format!("on {}, {requirement}", program.chip))
}
