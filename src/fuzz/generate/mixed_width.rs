//! Generates reads of narrow arguments, bit counts and float conversions.

use rand::RngExt;
use strum::VariantArray;

use super::Generator;
use crate::fuzz::ast::{Expr, Op};
use crate::fuzz::mixed_width::{BitCount, Conversion, Extension, Parameter};

const NARROW_WIDTHS: [u32; 3] = [1, 8, 16];
/// The maximum number of narrow parameters. It is large enough for parameters to share a dword and
/// to require padding.
const MAX_PARAMETERS: usize = 6;

impl Generator {
    /// Generates a read of a narrow parameter. The probability of reusing an existing parameter
    /// increases with the number of parameters.
    pub fn generate_argument(&mut self) -> Expr {
        let index = self.rng.random_range(0..MAX_PARAMETERS).min(self.parameters.len());
        if index == self.parameters.len() {
            let bits = self.choose_uniform(&NARROW_WIDTHS);
            let attribute =
                self.choose_uniform(&[None, Some(Extension::Zero), Some(Extension::Sign)]);
            // Zero extension and sign extension differ only if the sign bit is set.
            let sign_bit = u32::from(self.rng.random_ratio(3, 4)) << (bits - 1);
            let value = sign_bit | self.rng.random_range(0..1 << (bits - 1));
            self.parameters.push(Parameter { index, bits, attribute, value });
        }
        Op::Argument(self.parameters[index], self.choose_uniform(Extension::VARIANTS)).with_args([])
    }

    pub fn generate_bit_count(&mut self, depth: u32) -> Expr {
        let count = BitCount {
            name: self.choose_uniform(&BitCount::NAMES),
            bits: self.choose_weighted(
                &BitCount::WIDTHS.map(|bits| (if bits < 32 { 4 } else { 1 }, true, bits)),
            ),
            zero_test: self.choose_uniform(&[None, Some("eq"), Some("ne")]),
            extension: self.choose_uniform(Extension::VARIANTS),
        };
        let mut operand = self.generate_operand(depth);
        if self.rng.random() {
            // Masking all but three bits makes the operand zero in about one lane in eight.
            let shift = self.rng.random_range(0..count.bits.min(32) - 2);
            operand = operand.apply_binary("and", Expr::from_literal(7 << shift));
        }
        if count.zero_test.is_none() {
            return Op::BitCount(count).with_args([operand]);
        }
        // Compilers pattern-match two results for a zero operand: -1, which the ISA's instructions
        // return, and the bit width.
        let zero_result =
            match self.choose_uniform(&[Some(u32::MAX), Some(u32::MAX), Some(count.bits), None]) {
                Some(value) => Expr::from_literal(value),
                None => self.generate_leaf(),
            };
        Op::BitCount(count).with_args([operand, zero_result])
    }

    pub fn generate_conversion(&mut self, depth: u32) -> Expr {
        let conversion = Conversion {
            bits: self.choose_uniform(&NARROW_WIDTHS),
            extension: self.choose_uniform(Extension::VARIANTS),
            fraction_bits: self.choose_uniform(&[0, 1, 2, 8]),
            extends_below: self.rng.random(),
        };
        Op::Conversion(conversion).with_args([self.generate_operand(depth)])
    }
}
