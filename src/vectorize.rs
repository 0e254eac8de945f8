//! Compiles loops over the lanes of a wavefront for each of the host's SIMD levels.

use fearless_simd::{Level, Simd, SimdBase, SimdMask, u32x16};

use crate::lane_mask::LaneMask;

pub type FloatLanes = [f32; 64];

/// Evaluates the copy of an expression that was compiled for a [`Level`], whose token it can name.
///
/// The functions and closures that the expression calls must be inlined to share those features.
macro_rules! vectorize {
    ($level:expr, $simd:ident => $body:expr) => {{
        let level: fearless_simd::Level = $level;
        cfg_select! {
            // `dispatch!` would also compile a copy for SSE4.2, which is not worth its build time.
            any(target_arch = "x86", target_arch = "x86_64") => match level {
                fearless_simd::Level::Avx512($simd) => {
                    $crate::vectorize::evaluate_with_features!(Avx512, $simd, $body)
                }
                fearless_simd::Level::Avx2($simd) => {
                    $crate::vectorize::evaluate_with_features!(Avx2, $simd, $body)
                }
                _ => {
                    let $simd = level.as_sse2().expect("every x86 target has SSE2");
                    $crate::vectorize::call_out_of_line(#[inline(always)] || $body)
                }
            },
            _ => fearless_simd::dispatch!(level, $simd => $body),
        }
    }};
    ($level:expr, $body:expr) => {
        $crate::vectorize::vectorize!($level, _simd => $body)
    };
}
pub(crate) use vectorize;

/// Evaluates an expression in a function that has the features of a token.
///
/// `Simd::vectorize` does the same, but all its instances are in one codegen unit, which then takes
/// minutes to compile after any change.
#[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
macro_rules! evaluate_with_features {
    ($token_type:ident, $token:ident, $body:expr) => {{
        fearless_simd::kernel!(
            fn call_function(_token: $token_type, function: impl FnOnce()) {
                function()
            }
        );
        let mut result = None;
        let evaluate = $crate::vectorize::require_once(
            #[inline(always)]
            || $body,
        );
        call_function(
            $token,
            #[inline(always)]
            || result = Some(evaluate()),
        );
        result.expect("the function has been called")
    }};
}
#[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
pub(crate) use evaluate_with_features;

/// Makes a closure an `FnOnce`, and lets it have an attribute.
#[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
#[inline(always)]
pub fn require_once<T, F: FnOnce() -> T>(function: F) -> F {
    function
}

/// Keeps the baseline's copy, and its stack frame, out of the function that selects a copy.
#[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
#[inline(never)]
pub fn call_out_of_line<T>(function: impl FnOnce() -> T) -> T {
    function()
}

/// Returns the value of an expression for each lane. Unlike a closure, it is always inlined.
macro_rules! map_lanes {
    ($lane:ident => $value:expr) => {{
        let mut results = [Default::default(); 64];
        for ($lane, result) in results.iter_mut().enumerate() {
            *result = $value;
        }
        results
    }};
}
pub(crate) use map_lanes;

/// Returns the lanes for which an expression is true.
macro_rules! find_lanes {
    ($simd:expr, $lane:ident => $condition:expr) => {
        $crate::vectorize::pack_mask(
            $simd,
            &$crate::vectorize::map_lanes!($lane => u32::from($condition).wrapping_neg()),
        )
    };
}
pub(crate) use find_lanes;

/// Returns the lanes whose value is `u32::MAX`.
#[inline(always)]
pub fn pack_mask<S: Simd>(simd: S, values: &[u32; 64]) -> LaneMask {
    let mut bits = 0;
    for quarter in values.as_chunks().0.iter().rev() {
        bits = bits << 16 | u32x16::load_array_ref(simd, quarter).simd_eq(u32::MAX).to_bitmask();
    }
    LaneMask(bits)
}

/// Returns whether `mul_add` is one instruction with the features of `simd`.
#[inline(always)]
pub fn has_fused_multiply_add<S: Simd>(simd: S) -> bool {
    cfg_select! {
        any(target_arch = "x86", target_arch = "x86_64") => {
            matches!(simd.level(), Level::Avx2(_) | Level::Avx512(_))
        }
        _ => {
            let _: Level = simd.level();
            cfg!(target_arch = "aarch64")
        }
    }
}

/// Returns the second operand for a commutative operation on `first` and `second`. The host propagates
/// the first of two NaNs, and the compiler may order the operands differently at each SIMD level.
#[inline(always)]
pub fn order_nans(first: f32, second: f32) -> f32 {
    if first.is_nan() { first } else { second }
}

/// Clamps `value`, and replaces a NaN with `min`. Unlike `f32::max`, it defines the sign of a zero.
#[inline(always)]
pub fn clamp_float(value: f32, [min, max]: [f32; 2]) -> f32 {
    let value = if value > min { value } else { min };
    if value > max { max } else { value }
}
