//! Evaluates the single-precision functions in any [`FloatMode`].
//!
//! The functions are generic over [`Bits`], so this replaces only their primitives, and defines no
//! opcode a second time.

use std::ops::{BitAnd, BitOr, BitXor, Not};

use rustc_apfloat::ieee::Single;
use rustc_apfloat::{Float as _, Round};

use super::bits::{Bits, Primitive, PrimitiveComparison};
use super::comparison::Comparison;
use super::float_mode::FloatMode;
use super::function::Function;
use super::word::flush_denormal;

impl FloatMode {
    /// Returns the result of `function` for the `sources` of one lane. A `runtime_call` function does
    /// not depend on the mode.
    pub fn evaluate_function(self, function: Function, sources: [u32; 3]) -> u32 {
        match function.evaluate_inlinable(sources.map(|bits| ModalBits::from_source(bits, self))) {
            // A function such as `Max` returns a source without converting it.
            Some(result) if function.has_float_result() && !self.allows_denormal_results() => {
                flush_denormal(result.bits)
            }
            Some(result) => result.bits,
            None => function.evaluate_lane(sources[0], sources[1], sources[2]),
        }
    }

    /// Returns whether `comparison` is true for the sources `a` and `b` of one lane.
    pub fn evaluate_comparison(self, comparison: Comparison, a: u32, b: u32) -> bool {
        comparison.evaluate_lane(ModalBits::from_source(a, self), ModalBits::from_source(b, self))
    }
}

/// A value that carries the mode from the sources of a function to its primitives.
#[derive(Clone, Copy)]
struct ModalBits {
    bits: u32,
    /// `None` for a constant.
    mode: Option<FloatMode>,
    /// Whether the value is a source, as opposed to the result of a primitive.
    is_source: bool,
}

impl ModalBits {
    fn from_source(bits: u32, mode: FloatMode) -> Self {
        Self { bits, mode: Some(mode), is_source: true }
    }

    fn from_result(bits: u32, operands: &[Self]) -> Self {
        Self { bits, mode: operands.iter().find_map(|operand| operand.mode), is_source: false }
    }
}

impl From<u32> for ModalBits {
    fn from(bits: u32) -> Self {
        Self::from_result(bits, &[])
    }
}

impl Not for ModalBits {
    type Output = Self;

    fn not(self) -> Self {
        self ^ u32::MAX
    }
}

macro_rules! bitwise_operators {
    ($($trait:ident::$method:ident),*) => {$(
        impl<T: Into<ModalBits>> $trait<T> for ModalBits {
            type Output = Self;

            fn $method(self, other: T) -> Self {
                let other = other.into();
                Self::from_result(self.bits.$method(other.bits), &[self, other])
            }
        }
    )*};
}

bitwise_operators!(BitAnd::bitand, BitOr::bitor, BitXor::bitxor);

impl Bits for ModalBits {
    type Flag = bool;

    fn apply_primitive(
        primitive: Primitive,
        sources: [Self; 3],
        evaluate: impl Fn(u32, u32, u32) -> u32,
    ) -> Self {
        let (result, [a, b, c]) =
            (Self::from_result(0, &sources), sources.map(|source| source.bits));
        let round = result.mode.unwrap_or_default().get_rounding();
        let bits =
            round_primitive(primitive, [a, b, c], round).unwrap_or_else(|| evaluate(a, b, c));
        Self { bits, ..result }
    }

    fn compare_sources(
        _: PrimitiveComparison,
        [a, b]: [Self; 2],
        evaluate: impl Fn(u32, u32) -> bool,
    ) -> bool {
        evaluate(a.bits, b.bits)
    }

    fn select(flag: bool, if_true: Self, if_false: Self) -> Self {
        Self::from_result(if flag { if_true.bits } else { if_false.bits }, &[if_true, if_false])
    }

    fn flush_once(self, flush: impl Fn(Self) -> Self) -> Self {
        let mode = self.mode.unwrap_or_default();
        let allows_denormal = match self.is_source {
            true => mode.allows_denormal_sources(),
            false => mode.allows_denormal_results(),
        };
        if allows_denormal { self } else { flush(self) }
    }
}

/// Returns the result of `primitive` with the direction `round`, or `None` if that is the host's
/// result. Divisions and square roots only model approximations, so they always round to nearest.
fn round_primitive(primitive: Primitive, sources: [u32; 3], round: Round) -> Option<u32> {
    let get_source = |index: usize| Single::from_bits(sources[index].into());
    let result = match primitive {
        _ if round == Round::NearestTiesToEven => return None,
        Primitive::FloatAdd => get_source(0).add_r(get_source(1), round),
        Primitive::FloatSubtract => get_source(0).sub_r(get_source(1), round),
        Primitive::FloatMultiply => get_source(0).mul_r(get_source(1), round),
        Primitive::FusedMultiplyAdd => get_source(0).mul_add_r(get_source(1), get_source(2), round),
        Primitive::ToFloat => Single::from_u128_r(sources[0].into(), round),
        Primitive::ToFloatSigned => Single::from_i128_r(sources[0].cast_signed().into(), round),
        _ => return None,
    };
    Some(result.value.to_bits() as u32)
}
