//! Raw binaries: instruction words with no header, and therefore no declared chip.
//!
//! The ISAs number their opcodes differently, so code for one ISA decodes to invalid or rare
//! instructions under the others. The ISA with the lowest mismatch score is selected.

use std::path::Path;

use super::Mistake;
use crate::chip::{Chip, Isa};
use crate::isa::cf::export;
use crate::isa::{
    AluInst, AluOp, CfFlags, CfInst, CfOp, FetchFormat, Group, Instruction, Slot, alu,
};
use crate::program::{ChipKnown, Convention, MAX_WORDS, Program, Stage};

/// The candidate ISAs, in order of preference for equal scores.
const CANDIDATE_ISAS: [Isa; 4] = [Isa::Evergreen, Isa::Cayman, Isa::R700, Isa::R600];
/// The maximum number of CF instructions that are scored.
const MAX_SAMPLED_INSTRUCTIONS: usize = 1 << 14;
/// The maximum number of clauses that are scored.
const MAX_SAMPLED_CLAUSES: usize = 64;

/// The evidence against an ISA. The fields are compared in order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct IsaMismatchScore {
    /// The number of illegal CF instructions, plus 1 if the program has no end.
    illegal_count: usize,
    /// The number of CF instructions that compilers seldom emit.
    rare_count: usize,
    /// The weighted number of illegal and rare ALU instructions.
    alu_score: u32,
}

/// Reads the raw binary `bytes`. The ISA is taken from `chip`, or else from a Wii U dump name in
/// `path`, or else inferred from the words.
pub(super) fn read_program(
    bytes: &[u8],
    path: &Path,
    chip: Option<&'static Chip>,
) -> Result<Program, Mistake> {
    let (words, []) = bytes.as_chunks() else { return Err(Mistake::Truncated(bytes.len())) };
    if words.len() > MAX_WORDS {
        return Err(Mistake::TooLong(MAX_WORDS, "words"));
    }
    let words = words.iter().map(|&word| u64::from_le_bytes(word)).collect();
    let mut program = Program::new(Chip::fallback(), words);
    if infer_isa(&mut program).illegal_count > 0 {
        reject_byte_swapped(&program)?;
    }
    program.chip_known = ChipKnown::Assumed;
    if let Some(stage) = parse_dump_stage(path) {
        program.chip = Chip::latte();
        program.chip_known = ChipKnown::Exactly;
        (program.stage, program.convention) = (Some(stage), Convention::Gx2);
    }
    program.chip = chip.unwrap_or(program.chip);
    infer_fetch_stage(&mut program);
    Ok(program)
}

/// Sets the stage of a program that declares none, if it only fetches vertex data and returns.
pub(super) fn infer_fetch_stage(program: &mut Program) {
    // ALU clauses divide the instance index.
    let is_body = |inst: &CfInst| {
        inst.is(CfFlags::FETCH_CLAUSE) || matches!(inst.op(), Some(CfOp::ALU | CfOp::NOP))
    };
    let terminator =
        sample_cf_instructions(program).find(|inst| !is_body(inst) || inst.ends_program());
    let mut formats = program.all_fetches().map(|(_, inst)| inst.format()).peekable();
    let is_fetch_shader = terminator.and_then(CfInst::op) == Some(CfOp::RETURN)
        && formats.peek().is_some()
        && formats.all(|format| format == FetchFormat::Vertex);
    drop(formats);
    program.stage = program.stage.or(is_fetch_shader.then_some(Stage::Fetch));
}

/// Returns the number of well-formed exports and clauses in `bytes` minus the number of malformed
/// CF instructions, under the ISA that maximises it. Returns `None` if `bytes` are not a program. A
/// program with a few errors still has a score, so that the checker can report them.
pub(super) fn score_as_program(bytes: &[u8]) -> Option<usize> {
    let (words, _) = bytes.as_chunks();
    let words = words.iter().map(|&word| u64::from_le_bytes(word)).collect();
    let mut program = Program::new(Chip::fallback(), words);
    let scores = CANDIDATE_ISAS.map(|isa| {
        program.chip = isa.default_chip();
        let (mut valid_count, mut invalid_count) = (0_usize, 0);
        for (address, inst) in program.control_flow().take(MAX_SAMPLED_CLAUSES) {
            let has_valid_operands = match inst.clause() {
                Some(slots) => slots.start > address as usize && slots.end <= program.words.len(),
                None => has_valid_export_target(inst),
            };
            let is_clause_or_export = inst.clause().is_some() || inst.is(CfFlags::EXPORT);
            if inst.op().is_none()
                || inst.reserved_bits() != 0
                || is_clause_or_export && !has_valid_operands
            {
                invalid_count += 1;
            } else if is_clause_or_export {
                valid_count += 1;
            } else if inst.op() == Some(CfOp::NOP) && inst.word as u32 != 0 {
                invalid_count += 1;
            }
            if inst.ends_or_returns() {
                break;
            }
        }
        valid_count.checked_sub(invalid_count).filter(|_| valid_count > 0)
    });
    scores.into_iter().max().flatten()
}

fn has_valid_export_target(inst: CfInst) -> bool {
    let (pixel, position, parameter) = (0, 1, 2);
    let (kind, base) = (inst.get(export::TYPE), inst.get(export::ARRAY_BASE));
    kind == pixel && matches!(base, 0..8 | 61)
        || kind == position && matches!(base, 60..64)
        || kind == parameter && base < 32
}

/// Returns the stage in the name of a dump from Cemu (`<hash>_<hash>_ps.bin`) or decaf
/// (`shader_pixel_<address>.bin`).
fn parse_dump_stage(path: &Path) -> Option<Stage> {
    let is_hexadecimal = |part: &str| part.bytes().all(|c| c.is_ascii_hexdigit());
    let is_hash = |part: &str| part.len() == 16 && is_hexadecimal(part);
    match path.file_stem()?.to_str()?.split('_').collect::<Vec<_>>()[..] {
        [base, aux, stage] if is_hash(base) && is_hash(aux) => match stage {
            "vs" | "copy" => Some(Stage::Vertex),
            "ps" => Some(Stage::Pixel),
            "gs" => Some(Stage::Geometry),
            _ => None,
        },
        ["shader", stage @ ("fetch" | "pixel" | "vertex"), address]
            if address.len() >= 8 && is_hexadecimal(address.trim_start_matches("0x")) =>
        {
            stage.parse().ok()
        }
        _ => None,
    }
}

/// Sets the chip of `program` to the default chip of the most likely ISA, and returns that ISA's
/// score.
fn infer_isa(program: &mut Program) -> IsaMismatchScore {
    let scores = CANDIDATE_ISAS.map(|isa| {
        program.chip = isa.default_chip();
        (score_isa_mismatch(program), program.chip)
    });
    let (best_score, chip) =
        scores.into_iter().min_by_key(|&(score, _)| score).unwrap_or(scores[0]);
    program.chip = chip;
    best_score
}

/// Fails if the words of `program` form a valid program in the opposite byte order.
fn reject_byte_swapped(program: &Program) -> Result<(), Mistake> {
    for (unit_size, rotation) in [(4, 32), (8, 0)] {
        let words = program.words.iter().map(|word| word.swap_bytes().rotate_left(rotation));
        let mut swapped = Program::new(program.chip, words.collect());
        let is_clause_or_export = |inst: CfInst| inst.is(CfFlags::ALU_CLAUSE | CfFlags::EXPORT);
        if infer_isa(&mut swapped).illegal_count == 0
            && sample_cf_instructions(&swapped).any(is_clause_or_export)
        {
            return Err(Mistake::ByteSwapped(unit_size));
        }
    }
    Ok(())
}

fn sample_cf_instructions(program: &Program) -> impl Iterator<Item = CfInst> {
    program.control_flow().take(MAX_SAMPLED_INSTRUCTIONS).map(|(_, inst)| inst)
}

fn score_isa_mismatch(program: &Program) -> IsaMismatchScore {
    let word_count = program.words.len();
    let is_legal = |inst: &CfInst| {
        inst.op().is_some()
            && inst.clause().is_none_or(|clause| clause.end <= word_count)
            && inst.target().is_none_or(|target| target as usize <= word_count)
    };
    let has_end = program.control_flow().any(|(_, inst)| inst.ends_or_returns());
    let clauses = sample_cf_instructions(program)
        .filter(|inst| inst.is(CfFlags::ALU_CLAUSE))
        .take(MAX_SAMPLED_CLAUSES);
    let groups = clauses.filter_map(CfInst::clause).flat_map(|slots| program.groups(slots));
    IsaMismatchScore {
        illegal_count: sample_cf_instructions(program).filter(|inst| !is_legal(inst)).count()
            + usize::from(!has_end),
        rare_count: sample_cf_instructions(program).filter(|&inst| !is_common(inst)).count(),
        alu_score: groups.flat_map(Group::slots).map(score_alu_mismatch).sum(),
    }
}

fn is_common(inst: CfInst) -> bool {
    use CfOp::*;
    let kinds = CfFlags::ALU_CLAUSE | CfFlags::EXPORT | CfFlags::RAT | CfFlags::LOOP_START;
    let branches = [JUMP, PUSH, ELSE, POP, LOOP_BREAK, LOOP_CONTINUE, LOOP_END];
    inst.op().is_some_and(|op| {
        op.is(kinds) || branches.contains(&op) || [NOP, END, TEX, CALL_FS].contains(&op)
    })
}

/// Returns the mismatch score of one ALU instruction. The opcode field of R600 is one bit higher
/// than that of R700. Decoded as R600, an odd R700 opcode sets the output modifier; decoded as
/// R700, the most common R600 opcodes become other opcodes.
fn score_alu_mismatch((slot, inst): (Slot, AluInst)) -> u32 {
    match inst.op() {
        None => 8,
        Some(_) if slot == Slot::T && !inst.isa().has_trans_slot() => 8,
        Some(_) if inst.op2(alu::OMOD) != 0 => 2,
        Some(op) => u32::from(!matches!(op, AluOp::MOV | AluOp::MUL | AluOp::MUL_IEEE)),
    }
}
