// Byte loads: a hash of the bytes that follow each item's own.
// n = 64
__kernel void k(__global uint *out, __global const uint *in, uint n) {
  uint i = get_global_id(0), last = get_global_size(0) * 4u - 1u, hash = 2166136261u;
  __global const uchar *bytes = (__global const uchar *)in;
  for (uint r = 0; r < n; r++) hash = (hash ^ bytes[(i + r) & last]) * 16777619u;
  out[i] = hash;
}
