//! The `.r600emu` section, which stores properties that `llc`'s format cannot represent: a chip
//! that is unknown to LLVM or only assumed, and the launch convention and inputs of a Mesa or Wii U
//! shader.
//!
//! The section contains assembly, with a `NOP` as the stub for each program's code. It is omitted
//! if no program has such properties.

use super::ElfError;
use crate::asm;
use crate::chip::Chip;
use crate::program::{Convention, Program, ShaderInterface, Stage};

pub(super) const SECTION_NAME: &str = ".r600emu";

/// Returns the section's content, or `None` if `programs` do not need the section.
pub(super) fn format_section(programs: &[Program]) -> Option<String> {
    let format_declarations = |program: &Program| {
        let stub = Program::new(program.chip, vec![0]);
        let stub = Program { name: Some("stub".into()), ..with_declarations(stub, program) };
        asm::disassemble(&stub).to_string()
    };
    (!programs.iter().all(is_representable_by_llc))
        .then(|| programs.iter().map(format_declarations).collect())
}

/// Applies the declarations in `section` to `programs`.
pub(super) fn apply_section(section: &[u8], programs: &mut Vec<Program>) -> Result<(), ElfError> {
    let Some(chip) = programs.first().map(|first| first.chip).filter(|_| !section.is_empty())
    else {
        return Ok(());
    };
    let stubs = asm::assemble(&String::from_utf8_lossy(section), chip)
        .ok()
        .filter(|stubs| stubs.len() == programs.len())
        .filter(|stubs| stubs.iter().all(|stub| stub.chip.elf_flags == chip.elf_flags))
        .ok_or_else(|| {
            ElfError::Damaged(format!("{SECTION_NAME} does not match the object's functions"))
        })?;
    let pairs = programs.drain(..).zip(&stubs);
    *programs = pairs.map(|(program, stub)| with_declarations(program, stub)).collect();
    Ok(())
}

/// Returns `program` with the properties that the section stores copied from `source`.
fn with_declarations(program: Program, source: &Program) -> Program {
    let &Program { chip, chip_known, stage, convention, local_size, lds_bytes, .. } = source;
    let shader = source.shader.clone();
    Program { chip, chip_known, stage, convention, local_size, lds_bytes, shader, ..program }
}

/// Returns whether `llc`'s format can represent every property of `program`.
fn is_representable_by_llc(program: &Program) -> bool {
    let default_interface =
        ShaderInterface { kills: program.shader.kills, ..ShaderInterface::default() };
    Chip::from_elf_flags(program.chip.elf_flags) == Some(program.chip)
        && !program.chip_is_assumed()
        && program.convention == Convention::Llvm
        && program.shader == default_interface
        && !matches!(program.stage, Some(Stage::Fetch | Stage::Tessellation))
}
