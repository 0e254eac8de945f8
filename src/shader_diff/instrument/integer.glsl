$T r600emu_divisor($T x) {
    r600emu_require(all(bvec4(x.$WIDEN)));
    return x;
}

// An operand of `%`, which must not be negative.
$T r600emu_natural($T x) {
    r600emu_require(min(x, $S(0)) == $T(0));
    return x;
}

$T r600emu_shift($T x) {
    r600emu_require(($U(x) & ~31u) == $U(0u));
    return x;
}

$T r600emu_clamp($T x, $T low, $T high) {
    r600emu_require(min(low, high) == low);
    return clamp(x, low, high);
}

$T r600emu_texel($T position, $T size) {
    r600emu_require(clamp(position, $T(0), size - $S(1)) == position);
    return position;
}

$T r600emu_bitfieldExtract($T x, int offset, int count) {
    r600emu_require(uint(offset) <= 32u && uint(count) <= 32u && offset + count <= 32);
    return bitfieldExtract(x, offset, count);
}

$T r600emu_bitfieldInsert($T x, $T field, int offset, int count) {
    r600emu_require(uint(offset) <= 32u && uint(count) <= 32u && offset + count <= 32);
    return bitfieldInsert(x, field, offset, count);
}
