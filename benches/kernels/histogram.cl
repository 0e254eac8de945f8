// Atomics on local memory.
// n = 32
__kernel void k(__global uint *out, __global const uint *in, uint n) {
  __local uint bins[256];
  uint i = get_global_id(0), l = get_local_id(0), x = in[i];
  bins[l] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (uint r = 0; r < n; r++) { x = x * 1664525u + 1013904223u; atomic_add(&bins[x >> 24], r); }
  barrier(CLK_LOCAL_MEM_FENCE);
  out[i] = bins[l];
}
