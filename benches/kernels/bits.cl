// Bit counts, and conversions to and from floats.
// n = 40
__kernel void k(__global uint *out, __global const uint *in, uint n) {
  uint i = get_global_id(0), x = in[i], sum = 0;
  for (uint r = 0; r < n; r++) {
    x = x * 22695477u + 1u;
    sum += popcount(x) + clz(x >> (r & 15u)) + (uint)floor((float)(x >> 12) * 0.37f);
  }
  out[i] = sum;
}
