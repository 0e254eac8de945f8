// Strided stores.
// n = 256
__kernel void k(__global uint *out, __global const uint *in, uint n) {
  uint i = get_global_id(0), rows = get_global_size(0) / 256u;
  out[(i & 255u) * rows + (i >> 8)] = in[i] + n;
}
