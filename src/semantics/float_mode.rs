//! The rounding and denormal modes that `SET_MODE` selects, and double-precision arithmetic in them.

use rustc_apfloat::ieee::{Double, Single};
use rustc_apfloat::{Float as _, FloatConvert, Round};

use super::bits::Float;
use crate::isa::{AluInst, Instruction, alu};

/// A power of two beyond which scaling any double overflows or underflows.
const MAX_SCALE_EXPONENT: i32 = 4096;

/// The mode of one precision, in the encoding of `SET_MODE`. The default rounds to nearest and
/// flushes denormals.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct FloatMode(u8);

/// The modes of both precisions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct FloatModes {
    /// The mode of single precision.
    pub single: FloatMode,
    /// The mode of double precision.
    pub double: FloatMode,
}

impl FloatModes {
    /// Decodes the modes of the `SET_MODE` instruction `inst`.
    pub fn from_instruction(inst: AluInst) -> Self {
        let decode_mode = |field| FloatMode(inst.get(field) as u8 & 0xf);
        Self { single: decode_mode(alu::SRC0_SEL), double: decode_mode(alu::SRC1_SEL) }
    }
}

impl FloatMode {
    pub(super) fn get_rounding(self) -> Round {
        match self.0 & 3 {
            0 => Round::NearestTiesToEven,
            1 => Round::TowardPositive,
            2 => Round::TowardNegative,
            _ => Round::TowardZero,
        }
    }

    /// Returns whether a denormal source keeps its value.
    pub fn allows_denormal_sources(self) -> bool {
        self.0 & 4 != 0
    }

    pub(super) fn allows_denormal_results(self) -> bool {
        self.0 & 8 != 0
    }

    /// Returns the bits of the single-precision result `value`.
    pub(super) fn encode_single(self, value: f32) -> u32 {
        let value = Float::<u32>::from(value);
        if self.allows_denormal_results() { value } else { value.flush_denormal() }
            .canonicalize_nan()
    }

    pub(super) fn flush_source(self, value: f64) -> f64 {
        if self.allows_denormal_sources() { value } else { flush_denormal(value) }
    }

    pub(super) fn flush_result(self, value: f64) -> f64 {
        if self.allows_denormal_results() { value } else { flush_denormal(value) }
    }

    pub(super) fn add_doubles(self, a: f64, b: f64) -> f64 {
        match self.get_rounding() {
            Round::NearestTiesToEven => a + b,
            round => to_host(to_soft(a).add_r(to_soft(b), round).value),
        }
    }

    pub(super) fn multiply_doubles(self, a: f64, b: f64) -> f64 {
        match self.get_rounding() {
            Round::NearestTiesToEven => a * b,
            round => to_host(to_soft(a).mul_r(to_soft(b), round).value),
        }
    }

    /// Returns `a * b + c` with one rounding.
    pub(super) fn fuse_doubles(self, a: f64, b: f64, c: f64) -> f64 {
        match self.get_rounding() {
            Round::NearestTiesToEven => a.mul_add(b, c),
            round => to_host(to_soft(a).mul_add_r(to_soft(b), to_soft(c), round).value),
        }
    }

    /// Returns `value` times two to the power of `exponent`.
    pub(super) fn scale_double(self, value: f64, exponent: i32) -> f64 {
        let exponent = exponent.clamp(-MAX_SCALE_EXPONENT, MAX_SCALE_EXPONENT);
        to_host(to_soft(value).scalbn_r(exponent, self.get_rounding()))
    }

    pub(super) fn round_to_single(self, value: f64) -> f32 {
        match self.get_rounding() {
            Round::NearestTiesToEven => value as f32,
            round => {
                let single: Single = to_soft(value).convert_r(round, &mut false).value;
                f32::from_bits(single.to_bits() as u32)
            }
        }
    }
}

/// Returns a zero of the same sign if `value` is a denormal, and `value` otherwise.
pub(super) fn flush_denormal(value: f64) -> f64 {
    if value.is_subnormal() { 0f64.copysign(value) } else { value }
}

fn to_soft(value: f64) -> Double {
    Double::from_bits(value.to_bits().into())
}

fn to_host(value: Double) -> f64 {
    f64::from_bits(value.to_bits() as u64)
}
