// Early returns that leave some items with nothing to do.
// n = 100
__kernel void k(__global uint *out, __global const uint *in, uint n) {
  uint i = get_global_id(0), x = in[i];
  if ((x & 3u) == 0u) return;
  if (x < 0x20000000u) { out[i] = 1u; return; }
  for (uint r = 0; r < n; r++) { x ^= x << 13; x ^= x >> 17; x ^= x << 5; }
  out[i] = x;
}
