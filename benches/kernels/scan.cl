// A prefix sum in local memory.
// n = 8
__kernel void k(__global uint *out, __global const uint *in, uint n) {
  __local uint sums[256];
  uint i = get_global_id(0), l = get_local_id(0), v = in[i];
  for (uint r = 0; r < n; r++) {
    for (uint gap = 1; gap < get_local_size(0); gap <<= 1) {
      sums[l] = v;
      barrier(CLK_LOCAL_MEM_FENCE);
      if (l >= gap) v += sums[l - gap];
      barrier(CLK_LOCAL_MEM_FENCE);
    }
    v ^= v >> 9;
  }
  out[i] = v;
}
