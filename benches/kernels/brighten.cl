// Byte stores, with saturation and no loop.
// n = 40
__kernel void k(__global uint *out, __global const uint *in, uint n) {
  uint i = get_global_id(0), size = get_global_size(0);
  __global const uchar *from = (__global const uchar *)in;
  __global uchar *to = (__global uchar *)out;
  for (uint plane = 0; plane < 4u; plane++) to[plane * size + i] = min(from[plane * size + i] + n, 255u);
}
