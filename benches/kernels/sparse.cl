// One lane in thirty-two has work to do.
// n = 1000
__kernel void k(__global uint *out, __global const uint *in, uint n) {
  uint i = get_global_id(0), x = in[i];
  if ((x & 31u) == 0u)
    for (uint r = 0; r < n; r++) x = (x ^ (x >> 7)) * 0x2545f491u + r;
  out[i] = x;
}
