// Replaces the components of `x` for which `is_undefined` holds.
$T r600emu_replace($T x, $B is_undefined) {
    bool varies = r600emu_sample.x == R600EMU_UNDEFINED_VALUES;
    return varies ? mix(x, $T(r600emu_garbage(0u)), is_undefined) : x;
}

// Replaces infinities and NaNs, whose handling GLSL does not specify.
$T r600emu_finite($T x) {
    return r600emu_replace(x, $B(((floatBitsToUint($F(x)) >> 23 & 0xffu) + 1u) >> 8));
}

// Returns a number from -1 to 1 for each component of `x`. It differs even between equal components.
$T r600emu_noise($T x, uint salt) {
    uvec4 bits = r600emu_hash(floatBitsToUint($F(x)).$WIDEN ^ (uvec4(0, 1, 2, 3) + 4u * salt) * 0x2545f491u);
    return r600emu_sample.x == R600EMU_ROUNDING ? $T(vec4(ivec4(bits)) / 2147483648.0) : $T(0.0);
}

// Perturbs the result of an inexact function. The errors are multiples of the type's epsilon.
$T r600emu_approximate($T x, float relative, float absolute) {
    x += r600emu_noise(x, 0u) * (min(abs(x), 1e30) * relative + absolute) * $EPSILON;
    return r600emu_finite(x);
}

// Perturbs an operand, unless it has so few significant bits that it is presumably exact.
$T r600emu_round($T x) {
    $U bits = floatBitsToUint($F(x));
    x += r600emu_noise(x, 0u) * min(abs(x), 1e30) * $T(min(bits & 0xfffu, 1u)) * 3.0 * $EPSILON;
    return r600emu_finite(x);
}

$T r600emu_to_int($T x) {
    return r600emu_replace(r600emu_round(x), $B(step($T(2147483648.0), abs(x))));
}

$T r600emu_to_uint($T x) {
    return r600emu_replace(r600emu_round(x), $B(step($T(4294967296.0), x) + step(x, $T(-1.0))));
}

$T r600emu_mod($T x, $T y) {
    return x - y * floor(r600emu_approximate(x / y, 4.0, 0.0));
}

$T r600emu_clamp($T x, $T low, $T high) {
    return r600emu_replace(clamp(x, low, high), $B(max(low - high, 0.0)));
}

$T r600emu_smoothstep($T low, $T high, $T x) {
    $T t = clamp(r600emu_approximate((x - low) / (high - low), 4.0, 0.0), 0.0, 1.0);
    return t * t * (3.0 - 2.0 * t);
}
