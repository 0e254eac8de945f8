// The result is undefined if `x` is negative, or if it is zero and `y` is not positive.
$T r600emu_pow($T x, $T y) {
    $T result = exp2(r600emu_approximate(r600emu_approximate(log2(x), 8.0, 8.0) * y, 1.0, 0.0));
    $B is_undefined = $B(step(x, $T(0.0)) * (abs(sign(x)) + step(y, $T(0.0))));
    return r600emu_replace(r600emu_approximate(mix($T(0.0), result, $B(x)), 16.0, 0.0), is_undefined);
}
