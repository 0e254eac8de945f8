//! Coverage goals for the comparisons in the source, and the state of a search for one.

use crate::difftest::reference::{
    ComparisonSite, Format, Member, Orderings, decode_float, encode_float, extend_sign, get_mask,
};

/// A comparison site that has not produced every outcome.
#[derive(Clone, Copy, Debug)]
pub struct Goal {
    pub site_index: usize,
    pub site: ComparisonSite,
    /// The closest pair of operands that was observed.
    pub operands: [u64; 2],
    pub missing_orderings: Orderings,
}

impl Goal {
    /// Returns the values that produce the missing outcomes when compared with operand
    /// `operand_index`.
    pub fn list_targets(self, operand_index: usize) -> impl Iterator<Item = u64> {
        let has_inequality = self.missing_orderings != Orderings::EQUAL;
        let offsets = [
            (self.missing_orderings.contains(Orderings::EQUAL), 0),
            (has_inequality, 1),
            (has_inequality, -1),
        ];
        let offsets = offsets.into_iter().filter(|&(is_needed, _)| is_needed);
        offsets.map(move |(_, offset)| self.operands[operand_index].wrapping_add_signed(offset))
    }

    /// Returns the indices of the non-constant operands.
    pub fn list_variable_operands(self) -> impl Iterator<Item = usize> {
        let are_equal = self.operands[0] == self.operands[1];
        (0..2).filter(move |&operand_index| {
            if are_equal {
                operand_index == 0
            } else {
                Some(self.operands[operand_index]) != self.site.constant
            }
        })
    }

    pub fn decode_operand(self, bits: u64) -> f64 {
        decode_number(bits, self.site.width, self.site.is_float)
    }
}

/// One scalar member of a by-value argument.
#[derive(Clone, Copy, Debug)]
pub struct ScalarArgument {
    pub input_index: usize,
    pub member_index: usize,
    pub member: Member,
    pub bits: u64,
}

impl ScalarArgument {
    pub fn decode_value(self, bits: u64) -> f64 {
        decode_number(bits, self.member.width, self.member.format == Format::Float)
    }

    pub fn encode_value(self, number: f64) -> u64 {
        match self.member.format {
            Format::Float => encode_float(number, self.member.width) as u64,
            _ => number.round() as i128 as u64 & get_mask(self.member.width) as u64,
        }
    }
}

fn decode_number(bits: u64, width: u8, is_float: bool) -> f64 {
    if is_float { decode_float(bits.into(), width) } else { extend_sign(bits.into(), width) as f64 }
}

/// One step of a secant-method search for the value of `argument` that makes operand
/// `operand_index` of a comparison equal to `target`.
#[derive(Clone, Copy, Debug)]
pub struct Probe {
    /// The comparison, with its operands from before this step.
    pub goal: Goal,
    /// The argument, with its value from before this step.
    pub argument: ScalarArgument,
    pub operand_index: usize,
    pub target: u64,
    /// The bits of the argument in this step.
    pub candidate: u64,
    pub step_count: u32,
}
