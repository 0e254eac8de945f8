// A derivative may be that of the pixel's own row or column of the quad, or that of the other one.
$T r600emu_dFdx($T x) {
    $T fine = dFdxFine(x), change = dFdyFine(fine);
    bool uses_other = r600emu_sample.x == R600EMU_ROUNDING && (r600emu_sample.y & 1u) != 0u;
    return uses_other ? fine + ((int(gl_FragCoord.y) & 1) == 0 ? change : -change) : fine;
}

$T r600emu_dFdy($T x) {
    $T fine = dFdyFine(x), change = dFdxFine(fine);
    bool uses_other = r600emu_sample.x == R600EMU_ROUNDING && (r600emu_sample.y & 2u) != 0u;
    return uses_other ? fine + ((int(gl_FragCoord.x) & 1) == 0 ? change : -change) : fine;
}

$T r600emu_fwidth($T x) {
    return abs(r600emu_dFdx(x)) + abs(r600emu_dFdy(x));
}
