// Four-word stores, by a quarter of the items.
// n = 5
__kernel void k(__global uint *out, __global const uint *in, uint n) {
  uint i = get_global_id(0), x = in[i];
  if (i >= get_global_size(0) / 4u) return;
  ((__global uint4 *)out)[i] = (uint4)(x, x * n, x >> 3, x + i);
}
