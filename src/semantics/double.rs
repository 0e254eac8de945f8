//! Double-precision opcodes.
//!
//! The first slot that an opcode spans reads the high word of a source, and the last slot reads the
//! low word. The result has the opposite order: the low word is in x and z, and the high word in y
//! and w.

use super::OpcodeSemantics::{self, MultiSlot, MultiSlotCompare};
use super::constants;
use super::float_mode::{FloatMode, flush_denormal};
use super::multi_slot::{MultiSlotInput, OutputModifiers};
use super::word::{Word, to_mask};
use crate::chip::Isa;
use crate::isa::AluOp::{self, *};

const SIGN: u64 = 1 << 63;
const FRACTION_BITS: u32 = 52;
const EXPONENT: u64 = 0x7ff << FRACTION_BITS;
/// The NaN that an invalid operation returns. A NaN source is propagated unchanged.
const NAN: f64 = f64::from_bits(0xfff8 << 48);

/// Defines a `PRED_SET*_64` opcode, whose result is 0 where the comparison is true.
macro_rules! predicate {
    ($operator:tt) => {
        MultiSlotCompare {
            condition: |input| u32::from(input.read_double(0) $operator input.read_double(1)),
            result: |input| !to_mask(input.read_double(0) $operator input.read_double(1)),
        }
    };
}

/// Defines an opcode that reads both words of its source in one slot. Cayman distributes the result
/// over its slots like any other double, whereas the trans slot returns only the high word.
macro_rules! transcendental {
    ($isa:expr, $function:expr) => {
        if $isa.has_trans_slot() {
            MultiSlot(|input| (input.evaluate_single_slot($function).to_bits() >> 32) as u32)
        } else {
            MultiSlot(|input| input.extract_word(input.evaluate_single_slot($function)))
        }
    };
}

/// Returns the semantics of `op`, or `None` if it is not a double-precision opcode.
pub(super) fn find_semantics(op: AluOp, isa: Isa) -> Option<OpcodeSemantics> {
    Some(match op {
        ADD_64 => {
            MultiSlot(|input| input.evaluate_two_slots(|mode, [a, b]| mode.add_doubles(a, b)))
        }
        MAX_64 => {
            MultiSlot(|input| input.select_source(|a, b| a > b || (a == b && a.is_sign_positive())))
        }
        MIN_64 => {
            MultiSlot(|input| input.select_source(|a, b| a < b || (a == b && a.is_sign_negative())))
        }
        FRACT_64 => MultiSlot(|input| input.evaluate_two_slots(|mode, [a]| fract(mode, a))),
        LDEXP_64 => MultiSlot(ldexp),
        CNDNE_64 => MultiSlot(|input| {
            let index = if input.read_double(0) != 0.0 { 1 } else { 2 };
            input.extract_word(input.read_raw_double(index))
        }),
        MUL_64 | MUL_64_ALT => {
            MultiSlot(|input| input.evaluate_four_slots(|mode, [a, b]| mode.multiply_doubles(a, b)))
        }
        FMA_64 => MultiSlot(|input| {
            input.evaluate_four_slots(|mode, [a, b, c]| mode.fuse_doubles(a, b, c))
        }),
        MULADD_64 => MultiSlot(|input| input.evaluate_four_slots(|_, sources| mul_add(sources))),
        MULADD_64_M2 => {
            MultiSlot(|input| input.evaluate_four_slots(|_, sources| mul_add(sources) * 2.0))
        }
        MULADD_64_M4 => {
            MultiSlot(|input| input.evaluate_four_slots(|_, sources| mul_add(sources) * 4.0))
        }
        MULADD_64_D2 => {
            MultiSlot(|input| input.evaluate_four_slots(|_, sources| mul_add(sources) * 0.5))
        }
        FREXP_64 => MultiSlot(frexp),
        FLT32_TO_FLT64 | FLT32_TO_FLT64_ALT => MultiSlot(convert_to_double),
        FLT64_TO_FLT32 | FLT64_TO_FLT32_ALT => MultiSlot(convert_to_single),
        SETE_64 => MultiSlot(|input| to_mask(input.read_double(0) == input.read_double(1))),
        SETNE_64 => MultiSlot(|input| to_mask(input.read_double(0) != input.read_double(1))),
        SETGT_64 => MultiSlot(|input| to_mask(input.read_double(0) > input.read_double(1))),
        SETGE_64 => MultiSlot(|input| to_mask(input.read_double(0) >= input.read_double(1))),
        PRED_SETE_64 => predicate!(==),
        PRED_SETGT_64 => predicate!(>),
        PRED_SETGE_64 => predicate!(>=),
        SQRT_64 => transcendental!(isa, f64::sqrt),
        RECIP_64 => transcendental!(isa, f64::recip),
        RECIP_CLAMPED_64 => transcendental!(isa, |a| clamp_to_finite(a.recip())),
        RECIPSQRT_64 => transcendental!(isa, |a| a.sqrt().recip()),
        RECIPSQRT_CLAMPED_64 => transcendental!(isa, |a| clamp_to_finite(a.sqrt().recip())),
        _ => return None,
    })
}

impl MultiSlotInput {
    /// Returns the index of the first slot of the pair that contains the evaluated slot.
    fn get_first_slot(&self) -> usize {
        self.chan & 2
    }

    /// Returns the source at `index` of a two-slot opcode, without flushing denormals.
    fn read_raw_double(&self, index: usize) -> f64 {
        let slot = self.get_first_slot();
        join_words(self.sources[slot][index], self.sources[slot + 1][index])
    }

    /// Returns the source at `index` of a two-slot opcode, with denormals flushed if the mode
    /// requires it.
    fn read_double(&self, index: usize) -> f64 {
        self.modes.double.flush_source(self.read_raw_double(index))
    }

    fn evaluate_two_slots<const N: usize>(&self, function: fn(FloatMode, [f64; N]) -> f64) -> u32 {
        let sources = std::array::from_fn(|index| self.read_double(index));
        self.write_double(apply_arithmetic(self.modes.double, sources, function))
    }

    fn evaluate_four_slots<const N: usize>(&self, function: fn(FloatMode, [f64; N]) -> f64) -> u32 {
        let [high, .., low] = self.sources;
        let sources = std::array::from_fn(|index| {
            self.modes.double.flush_source(join_words(high[index], low[index]))
        });
        self.write_double(apply_arithmetic(self.modes.double, sources, function))
    }

    /// Applies `function` and the output modifiers to the double whose high and low words are the
    /// evaluated slot's two sources.
    fn evaluate_single_slot(&self, function: fn(f64) -> f64) -> f64 {
        let source =
            self.modes.double.flush_source(join_words(self.read_source(0), self.read_source(1)));
        self.apply_double_modifiers(apply_arithmetic(self.modes.double, [source], |_, [a]| {
            function(a)
        }))
    }

    fn select_source(&self, selects_first: fn(f64, f64) -> bool) -> u32 {
        let (a, b) = (self.read_double(0), self.read_double(1));
        self.write_double(if selects_first(a, b) { a } else { b })
    }

    /// Applies the output modifiers of the pair's first slot to `value`.
    fn apply_double_modifiers(&self, value: f64) -> f64 {
        let OutputModifiers { omod, clamp } = self.modifiers[self.get_first_slot()];
        let scale = [1.0, 2.0, 4.0, 0.5][omod as usize % 4];
        let mode = self.modes.double;
        match apply_arithmetic(mode, [mode.flush_result(value)], |mode, [value]| {
            mode.multiply_doubles(value, scale)
        }) {
            value if clamp.is_none() => value,
            value if value.is_nan() && clamp == Some(super::Function::SaturateKeepNan) => value,
            value if value > 0.0 => value.min(1.0),
            _ => 0.0,
        }
    }

    /// Returns the low word of `value` for the slots x and z, and the high word for y and w.
    fn extract_word(&self, value: f64) -> u32 {
        (value.to_bits() >> (self.chan % 2 * 32)) as u32
    }

    fn write_double(&self, value: f64) -> u32 {
        self.extract_word(self.apply_double_modifiers(value))
    }
}

fn join_words(high: u32, low: u32) -> f64 {
    f64::from_bits(u64::from(high) << 32 | u64::from(low))
}

/// Applies `function` to `sources` and flushes the result in `mode`, with the manuals' NaN propagation
/// instead of the host's.
fn apply_arithmetic<const N: usize>(
    mode: FloatMode,
    sources: [f64; N],
    function: impl Fn(FloatMode, [f64; N]) -> f64,
) -> f64 {
    let result = mode.flush_result(function(mode, sources));
    let canonicalize_result = || if result.is_nan() { NAN } else { result };
    sources.into_iter().find(|source| source.is_nan()).unwrap_or_else(canonicalize_result)
}

fn clamp_to_finite(value: f64) -> f64 {
    value.clamp(f64::MIN, f64::MAX)
}

/// `MULADD_64*`, which no chip with `SET_MODE` has.
fn mul_add([a, b, c]: [f64; 3]) -> f64 {
    flush_denormal(flush_denormal(a * b) + c)
}

fn fract(mode: FloatMode, value: f64) -> f64 {
    mode.add_doubles(value, -value.floor()).clamp(0.0, 1f64.next_down())
}

fn get_biased_exponent(value: f64) -> i32 {
    ((value.to_bits() & EXPONENT) >> FRACTION_BITS) as i32
}

fn with_exponent(value: f64, biased: i32) -> f64 {
    f64::from_bits(value.to_bits() & !EXPONENT | (biased as u64) << FRACTION_BITS)
}

/// `LDEXP_64`. The double is the first source, which follows the manuals' example and contradicts
/// their pseudocode.
fn ldexp(input: &MultiSlotInput) -> u32 {
    let (value, power) =
        (input.read_double(0), i32::from_register(input.sources[input.get_first_slot()][1]));
    input.write_double(match get_biased_exponent(value).saturating_add(power) {
        _ if value == 0.0 || !value.is_finite() => value,
        exponent @ 1..0x7ff if value.is_normal() => with_exponent(value, exponent),
        ..=0 if !input.modes.double.allows_denormal_results() => 0f64.copysign(value),
        _ => input.modes.double.scale_double(value, power),
    })
}

/// `FREXP_64`: returns 0 in x, the exponent in y, and the fraction in z and w.
fn frexp(input: &MultiSlotInput) -> u32 {
    let value = MultiSlotInput { chan: 0, ..*input }.read_double(0);
    let (exponent, fraction) = match get_biased_exponent(value) {
        0 => {
            let (fraction, exponent) = libm::frexp(value);
            (exponent, fraction)
        }
        0x7ff => (-1, if value.is_nan() { value } else { NAN }),
        biased => (biased - 0x3fe, with_exponent(value, 0x3fe)),
    };
    match input.chan {
        0 => 0,
        1 => exponent.into_register(),
        _ => input.extract_word(fraction),
    }
}

fn convert_to_double(input: &MultiSlotInput) -> u32 {
    let bits = input.sources[input.get_first_slot()][0];
    let (value, extended_bits) = (input.decode_source::<f32>(bits), u64::from(bits));
    let nan = f64::from_bits(extended_bits << 32 & SIGN | EXPONENT | extended_bits << 29);
    input.write_double(if value.is_nan() { nan } else { value.into() })
}

fn convert_to_single(input: &MultiSlotInput) -> u32 {
    let value = input.read_double(0);
    let nan = constants::NAN ^ if value.is_sign_positive() { constants::SIGN } else { 0 };
    match input.chan % 2 {
        0 if value.is_nan() => input.apply_modifiers(nan),
        0 => input.write_float(input.modes.single.round_to_single(value)),
        _ => 0,
    }
}
