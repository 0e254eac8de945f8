// A private array, indexed differently in each lane.
// n = 64
__kernel void k(__global uint *out, __global const uint *in, uint n) {
  uint i = get_global_id(0), x = in[i], bins[32], sum = 0;
  for (uint b = 0; b < 32u; b++) bins[b] = b;
  for (uint r = 0; r < n; r++) { x = x * 1664525u + 1013904223u; bins[x >> 27] += r; }
  // A multiply here would make LLVM overfill a clause on Cayman.
  for (uint b = 0; b < 32u; b++) sum = rotate(sum, 5u) + bins[b];
  out[i] = sum;
}
