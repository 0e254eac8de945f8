//! Formats and parses the operands of export instructions.

use super::error::Result;
use super::modifier::{InstructionFormatter, set_field};
use super::register::RegisterOperand;
use super::tokens::TokenStream;
use crate::isa::cf::export;
use crate::isa::{CfInst, Instruction};

/// The register that an export reads.
pub(super) const EXPORT_SOURCE: RegisterOperand = RegisterOperand {
    gpr: export::RW_GPR,
    relative: export::RW_REL,
    swizzle: export::SWIZZLE,
    default_selects: [4, 4, 4, 5],
};

/// For each export `TYPE`, the prefix of its targets and the `ARRAY_BASE` of target 0.
const TARGETS: [(&str, u32); 3] = [("PIX", 0), ("POS", 60), ("PARAM", 0)];

/// Appends the target and the source register to `out`.
pub(super) fn format_operands(out: &mut InstructionFormatter<CfInst>) {
    let export_type = out.inst.get(export::TYPE) % TARGETS.len() as u32;
    let (prefix, first_base) = TARGETS[export_type as usize];
    let index = out.inst.get(export::ARRAY_BASE).saturating_sub(first_base);
    out.append_text(format_args!(" {prefix}{index}, "));
    out.record_field(export::TYPE, export_type);
    out.record_field(export::ARRAY_BASE, first_base + index);
    EXPORT_SOURCE.format_operand(out);
}

/// Parses the target and the source register into `inst`.
pub(super) fn parse_operands(tokens: &mut TokenStream, inst: &mut CfInst) -> Result<()> {
    let (export_type, base) =
        tokens.expect_token("a target such as PIX0, POS0 or PARAM0", |token| {
            let mut targets = (0..).zip(TARGETS).chain([(0, ("PIXEL", 0))]);
            targets.find_map(|(export_type, (prefix, first_base))| {
                Some((export_type, token.parse_prefixed_number(prefix)?.checked_add(first_base)?))
            })
        })?;
    *inst = inst.with(export::TYPE, export_type);
    set_field(inst, export::ARRAY_BASE, base, tokens.previous)?;
    tokens.expect_text(",")?;
    EXPORT_SOURCE.parse_operand(tokens, inst)
}
