// A sorting network in local memory: strided accesses and many barriers.
// n = 1
__kernel void k(__global uint *out, __global const uint *in, uint n) {
  __local uint keys[256];
  uint i = get_global_id(0), l = get_local_id(0), mine = in[i] + n;
  for (uint run = 2; run <= get_local_size(0); run <<= 1) {
    for (uint gap = run >> 1; gap > 0u; gap >>= 1) {
      keys[l] = mine;
      barrier(CLK_LOCAL_MEM_FENCE);
      uint other = keys[l ^ gap];
      mine = ((l & run) == 0u) == ((l & gap) == 0u) ? min(mine, other) : max(mine, other);
      barrier(CLK_LOCAL_MEM_FENCE);
    }
  }
  out[i] = mine;
}
