// Four-word loads, as vector types make.
// n = 16
__kernel void k(__global uint *out, __global const uint *in, uint n) {
  uint i = get_global_id(0), last = get_global_size(0) / 4u - 1u;
  __global const uint4 *from = (__global const uint4 *)in;
  uint4 sum = 0;
  for (uint r = 0; r < n; r++) sum += from[(i + r * 64u) & last] ^ r;
  out[i] = sum.x + sum.y * 3u + sum.z * 5u + sum.w * 7u;
}
