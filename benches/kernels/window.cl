// A sliding sum over neighbouring words.
// n = 32
__kernel void k(__global uint *out, __global const uint *in, uint n) {
  uint i = get_global_id(0), last = get_global_size(0) - 1u, sum = 0;
  for (uint r = 0; r < n; r++) sum += in[min(i + r, last)] * (r + 1u);
  out[i] = sum;
}
