//! Floating-point arithmetic, either exact or perturbed by the error that a compiler may introduce.
//!
//! Operations are computed in `f64` and then rounded to their width, which rounds the basic
//! operations correctly. The other functions come from `libm`, so no result depends on the host's
//! processor or C library.

use std::f64::consts::{LOG2_E, TAU};

use bitflags::bitflags;
use half::f16;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use super::value::{Orderings, Value, extend_sign, get_mask};

/// The unit of the error bounds.
const EPSILON: f64 = f32::EPSILON as f64;
/// Integers of smaller magnitude convert to `float` exactly.
const EXACT_INTEGER_LIMIT: f64 = (1 << f32::MANTISSA_DIGITS) as f64;

/// A floating-point operation, parsed from the name of its LLVM instruction or intrinsic.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum FloatOp {
    FAdd,
    FSub,
    FMul,
    /// The multiplication in `llvm.r600.dot4`, which returns zero if either operand is zero.
    #[strum(disabled)]
    LegacyMul,
    FDiv,
    FRem,
    FNeg,
    FAbs,
    CopySign,
    Canonicalize,
    FMulAdd,
    Fma,
    #[strum(serialize = "minnum", serialize = "minimumnum", serialize = "fmin")]
    MinNum,
    #[strum(serialize = "maxnum", serialize = "maximumnum", serialize = "fmax")]
    MaxNum,
    #[strum(serialize = "minimum", serialize = "fminimum")]
    Minimum,
    #[strum(serialize = "maximum", serialize = "fmaximum")]
    Maximum,
    Floor,
    Ceil,
    Trunc,
    #[strum(serialize = "rint", serialize = "nearbyint", serialize = "roundeven")]
    Rint,
    Round,
    Sqrt,
    #[strum(serialize = "r600.recipsqrt.ieee")]
    RecipSqrt,
    #[strum(serialize = "r600.recipsqrt.clamped")]
    RecipSqrtClamped,
    Sin,
    Cos,
    Exp,
    Exp2,
    Exp10,
    Log,
    Log2,
    Log10,
    Pow,
    /// The second operand of `powi` and of `ldexp` is an `i32`.
    PowI,
    LdExp,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Conversion {
    FloatToFloat,
    FloatToInteger {
        is_signed: bool,
        saturates: bool,
    },
    IntegerToFloat {
        is_signed: bool,
    },
    /// Returns the bit for the operand's class in the mask of `llvm.is.fpclass`.
    FloatToClass,
}

bitflags! {
    /// LLVM's fast-math flags, parsed from their names in the IR.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct FastMath: u8 {
        const NNAN = 1;
        const NINF = 2;
        const NSZ = 4;
        const CONTRACT = 8;
        const REASSOC = 16;
        const FAST = 31;
    }
}

impl FastMath {
    /// Returns whether these flags make an operation poison if `number` is an operand or the
    /// result.
    fn excludes(self, number: f64) -> bool {
        self.contains(Self::NNAN) && number.is_nan()
            || self.contains(Self::NINF) && number.is_infinite()
    }
}

/// The evaluation mode for operations whose result the source does not specify exactly.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Rounding {
    /// Correctly rounded, with denormals.
    #[default]
    Ieee,
    /// Denormals are flushed, and division, square root, `exp` and angle reduction use their usual
    /// expansions into the chip's operations.
    ChipLike,
    /// Each inexact result is perturbed, using this seed. Seed 0 increases every result, and seed 1
    /// decreases every result.
    Perturbed(u32),
}

/// Returns the value of the float of `width` bits that `bits` encodes.
#[inline]
pub fn decode_float(bits: u128, width: u8) -> f64 {
    match width {
        16 => f16::from_bits(bits as u16).to_f64_const(),
        32 => f32::from_bits(bits as u32).into(),
        _ => f64::from_bits(bits as u64),
    }
}

/// Returns the bits of `number` rounded to `width` bits. Every NaN becomes the positive quiet NaN.
#[inline]
pub fn encode_float(number: f64, width: u8) -> u128 {
    match (width, number.is_nan()) {
        (16, true) => 0x7e00,
        (32, true) => 0x7fc0_0000,
        (_, true) => 0x7ff8 << 48,
        (16, _) => f16::from_f64_const(number).to_bits().into(),
        (32, _) => (number as f32).to_bits().into(),
        _ => number.to_bits().into(),
    }
}

/// Returns a zero with the sign of `number` if it is a denormal and `width` is 32, and otherwise
/// `number`.
#[inline]
pub fn flush_denormal(number: f64, width: u8) -> f64 {
    let is_denormal = width == 32 && number.abs() < f32::MIN_POSITIVE.into();
    if is_denormal { 0f64.copysign(number) } else { number }
}

/// Evaluates floating-point operations in one [`Rounding`] mode.
pub struct FloatUnit {
    rounding: Rounding,
    /// Whether denormals are flushed and operations are expanded into the chip's operations.
    is_chip_like: bool,
    rng: Xoshiro256PlusPlus,
    /// Whether any operation has executed.
    pub was_used: bool,
}

impl FloatUnit {
    pub fn new(rounding: Rounding) -> Self {
        let (seed, is_chip_like) = match rounding {
            Rounding::Ieee => (0, false),
            Rounding::ChipLike => (0, true),
            Rounding::Perturbed(seed) => (seed, seed % 4 != 3),
        };
        let rng = Xoshiro256PlusPlus::seed_from_u64(seed.into());
        Self { rounding, is_chip_like, rng, was_used: false }
    }

    pub fn evaluate_op(
        &mut self,
        op: FloatOp,
        flags: FastMath,
        width: u8,
        operands: [Value; 3],
    ) -> Value {
        self.was_used = true;
        let [first, second, third] = operands;
        if first.undefined_mask | second.undefined_mask | third.undefined_mask != 0 {
            return Value::POISON;
        }
        let read_number = |operand: Value| self.read_operand(operand.bits, width);
        let mut numbers = [read_number(first), read_number(second), read_number(third)];
        if matches!(op, FloatOp::PowI | FloatOp::LdExp) {
            numbers[1] = extend_sign(second.bits, 32) as f64;
        }
        // The chip computes `pow` from the logarithm of the base, as GLSL allows.
        if op == FloatOp::Pow && numbers[0].is_sign_negative() {
            return Value::POISON;
        }
        let mut result = self.compute(op, flags, width, numbers);
        result = self.round(result, width);
        if !flags.is_empty()
            && numbers.iter().chain([&result]).any(|&number| flags.excludes(number))
        {
            return Value::POISON;
        }
        if result == 0.0 && flags.contains(FastMath::NSZ) && self.choose_alternative() {
            result = -result;
        }
        let sign_bit = 1 << (width - 1);
        Value::new(match op {
            // These operations preserve the payload of a NaN and change only its sign.
            FloatOp::FNeg if result.is_nan() => first.bits ^ sign_bit,
            FloatOp::FAbs if result.is_nan() => first.bits & !sign_bit,
            FloatOp::CopySign if result.is_nan() => first.bits & !sign_bit | second.bits & sign_bit,
            FloatOp::CopySign => encode_float(result.abs(), width) | second.bits & sign_bit,
            _ => self.encode_result(result, width),
        })
    }

    /// Returns the ordering of `operands`, or `None` if the comparison is poison.
    pub fn compare(
        &mut self,
        flags: FastMath,
        width: u8,
        operands: [u128; 2],
    ) -> Option<Orderings> {
        self.was_used = true;
        let (left, right) =
            (self.read_operand(operands[0], width), self.read_operand(operands[1], width));
        (!flags.excludes(left) && !flags.excludes(right)).then(|| left.partial_cmp(&right).into())
    }

    pub fn convert(
        &mut self,
        conversion: Conversion,
        source_width: u8,
        width: u8,
        operand: Value,
    ) -> Value {
        self.was_used = true;
        if !operand.is_defined() {
            return Value::POISON;
        }
        match conversion {
            Conversion::FloatToFloat => {
                let mut number = self.read_operand(operand.bits, source_width);
                if width == 16 {
                    // The chip's conversion may truncate, and may flush a denormal `half`.
                    let flushes = number.abs() < f16::MIN_POSITIVE.to_f64_const()
                        && self.choose_alternative();
                    number =
                        self.perturb(number, if flushes { 0.0 } else { number.abs() / 1024.0 });
                    number *= f64::from(!flushes);
                }
                let rounded = self.round(number, width);
                Value::new(self.encode_result(rounded, width))
            }
            Conversion::FloatToInteger { is_signed, saturates } => {
                let number = self.read_operand(operand.bits, source_width).trunc();
                let limit = libm::exp2(f64::from(width - u8::from(is_signed)));
                let range = if is_signed { -limit..limit } else { 0.0..limit };
                let maximum = get_mask(width) >> u8::from(is_signed);
                match is_signed {
                    _ if !saturates && !range.contains(&number) => Value::POISON,
                    true => {
                        let clamped =
                            (number as i128).clamp(!maximum.cast_signed(), maximum as i128);
                        Value::new(clamped.cast_unsigned() & get_mask(width))
                    }
                    false => Value::new((number as u128).min(maximum)),
                }
            }
            Conversion::IntegerToFloat { is_signed } => {
                let signed = extend_sign(operand.bits, source_width);
                let number = match (is_signed, width) {
                    (true, 32) => f64::from(signed as f32),
                    (false, 32) => f64::from(operand.bits as f32),
                    (true, _) => signed as f64,
                    (false, _) => operand.bits as f64,
                };
                let error_bound = if number.abs() < EXACT_INTEGER_LIMIT { 0.0 } else { 1.0 };
                Value::new(encode_float(self.perturb_relative(number, error_bound), width))
            }
            Conversion::FloatToClass => Value::new(1u32 << get_class(operand.bits, source_width)),
        }
    }

    /// Returns the result of `op` on `x`, `y` and `z`, perturbed but not yet rounded.
    fn compute(&mut self, op: FloatOp, flags: FastMath, width: u8, [x, y, z]: [f64; 3]) -> f64 {
        use FloatOp::*;
        let is_fusable = flags.intersects(FastMath::CONTRACT | FastMath::REASSOC);
        let (exact, relative_error) = match op {
            FAdd | FSub => {
                let sum = if op == FAdd { x + y } else { x - y };
                let may_reorder = flags.contains(FastMath::REASSOC);
                let scale = if may_reorder { x.abs() + y.abs() } else { sum.abs() };
                return self.perturb(sum, f64::from(is_fusable) * EPSILON * scale);
            }
            LegacyMul if x == 0.0 || y == 0.0 => (0.0, 0.0),
            FMul | LegacyMul => (x * y, f64::from(is_fusable)),
            FDiv => (self.divide(x, y, width), 3.0),
            FRem if self.is_chip_like => {
                let quotient = self.divide(x, y, width);
                let quotient = self.perturb_relative(quotient, 3.0);
                let product = self.round(quotient, width).trunc() * y;
                let product = self.perturb_relative(product, 1.0);
                (x - self.round(product, width), 0.0)
            }
            FRem => (libm::fmod(x, y), 0.0),
            FMulAdd | Fma => {
                // `fmuladd` may be fused, and LLVM splits `fma` on the chips that lack it.
                let is_fused = (op == Fma) != self.choose_alternative();
                let sum = match width {
                    _ if !is_fused => self.round(x * y, width) + z,
                    32 => libm::fmaf(x as f32, y as f32, z as f32).into(),
                    _ => libm::fma(x, y, z),
                };
                let may_reorder = flags.contains(FastMath::REASSOC);
                return self
                    .perturb(sum, f64::from(may_reorder) * EPSILON * ((x * y).abs() + z.abs()));
            }
            FNeg => (-x, 0.0),
            FAbs => (x.abs(), 0.0),
            CopySign | Canonicalize => (x, 0.0),
            Minimum | Maximum if x.is_nan() || y.is_nan() => (f64::NAN, 0.0),
            MinNum | MaxNum if x.is_nan() || x == y && self.choose_alternative() => (y, 0.0),
            MinNum => (if y < x { y } else { x }, 0.0),
            MaxNum => (if y > x { y } else { x }, 0.0),
            Minimum => (std::cmp::min_by(x, y, f64::total_cmp), 0.0),
            Maximum => (std::cmp::max_by(x, y, f64::total_cmp), 0.0),
            Floor => (x.floor(), 0.0),
            Ceil => (x.ceil(), 0.0),
            Trunc => (x.trunc(), 0.0),
            Rint => (x.round_ties_even(), 0.0),
            Round => (x.round(), 0.0),
            Sqrt if self.is_chip_like => (1.0 / self.round(1.0 / x.sqrt(), width), 3.0),
            Sqrt => (x.sqrt(), 3.0),
            RecipSqrt => (1.0 / x.sqrt(), 3.0),
            RecipSqrtClamped => ((1.0 / x.sqrt()).clamp(f32::MIN.into(), f32::MAX.into()), 3.0),
            Sin | Cos => {
                let angle = if self.is_chip_like { self.reduce_angle(x, width) } else { x };
                let exact = if op == Sin { libm::sin(angle) } else { libm::cos(angle) };
                return self.perturb(exact, (32.0 + 4.0 * x.abs()) * EPSILON);
            }
            Exp if self.is_chip_like => {
                let exponent = self.round(x * self.round(LOG2_E, width), width);
                (libm::exp2(self.perturb_relative(exponent, 1.0)), 3.0)
            }
            Exp => (libm::exp(self.perturb_relative(x, 1.0)), 3.0),
            Exp2 => (libm::exp2(self.perturb_relative(x, 1.0)), 3.0),
            Exp10 => (libm::exp10(self.perturb_relative(x, 1.0)), 3.0),
            Log | Log2 | Log10 => {
                let exact = match op {
                    Log => libm::log(x),
                    Log2 => libm::log2(x),
                    _ => libm::log10(x),
                };
                return self.perturb(exact, (4.0 + 3.0 * exact.abs()) * EPSILON);
            }
            Pow => (libm::pow(self.perturb_relative(x, 4.0), self.perturb_relative(y, 4.0)), 16.0),
            PowI => (libm::pow(self.perturb_relative(x, 4.0), y), 16.0),
            LdExp => (libm::ldexp(x, y as i32), 0.0),
        };
        self.perturb_relative(exact, relative_error)
    }

    fn divide(&self, dividend: f64, divisor: f64, width: u8) -> f64 {
        match self.is_chip_like {
            true => dividend * self.round(1.0 / divisor, width),
            false => dividend / divisor,
        }
    }

    /// Reduces `angle` to one period in the precision of `width`. A large angle loses all its
    /// significant bits.
    fn reduce_angle(&self, angle: f64, width: u8) -> f64 {
        let revolutions =
            self.round(self.round(angle * self.round(1.0 / TAU, width), width) + 0.5, width);
        TAU * self.round(revolutions - revolutions.floor() - 0.5, width)
    }

    #[inline]
    fn read_operand(&self, bits: u128, width: u8) -> f64 {
        let number = decode_float(bits, width);
        if self.is_chip_like { flush_denormal(number, width) } else { number }
    }

    #[inline]
    fn round(&self, number: f64, width: u8) -> f64 {
        self.read_operand(encode_float(number, width), width)
    }

    /// Returns the bits of `number`. A perturbed run randomises the sign and payload of a NaN.
    fn encode_result(&mut self, number: f64, width: u8) -> u128 {
        let is_varied = number.is_nan() && matches!(self.rounding, Rounding::Perturbed(_));
        let payload = if is_varied { self.rng.random::<u128>() & get_mask(width) } else { 0 };
        encode_float(number, width) | payload
    }

    /// Returns whether to use the second of two valid results.
    fn choose_alternative(&mut self) -> bool {
        match self.rounding {
            Rounding::Perturbed(seed) => seed == 1 || seed > 1 && self.rng.random(),
            _ => false,
        }
    }

    /// Perturbs `number` by a relative error of up to `epsilon_count` times [`EPSILON`].
    fn perturb_relative(&mut self, number: f64, epsilon_count: f64) -> f64 {
        self.perturb(number, epsilon_count * EPSILON * number.abs())
    }

    /// Perturbs a finite `number` by an absolute error of up to `error_bound`.
    fn perturb(&mut self, number: f64, error_bound: f64) -> f64 {
        let Rounding::Perturbed(seed) = self.rounding else { return number };
        if error_bound == 0.0 || !error_bound.is_finite() {
            return number;
        }
        let fraction = match seed {
            0 => 1.0,
            1 => -1.0,
            _ if seed % 2 == 0 => {
                if self.rng.random() {
                    1.0
                } else {
                    -1.0
                }
            }
            _ => self.rng.random_range(-1.0..1.0),
        };
        number + fraction * error_bound
    }
}

/// Returns the bit index, in the mask of `llvm.is.fpclass`, of the class of the float `bits`.
fn get_class(bits: u128, width: u8) -> u32 {
    let infinity = encode_float(f64::INFINITY, width);
    let smallest_normal = 1 << infinity.trailing_zeros();
    let rank = match bits & get_mask(width - 1) {
        magnitude if magnitude > infinity => {
            return u32::from(magnitude & smallest_normal >> 1 != 0);
        }
        magnitude if magnitude == infinity => 3,
        magnitude if magnitude >= smallest_normal => 2,
        magnitude => u32::from(magnitude != 0),
    };
    if bits >> (width - 1) == 0 { 6 + rank } else { 5 - rank }
}
