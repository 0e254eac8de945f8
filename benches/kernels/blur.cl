// A 3 by 3 stencil with clamped edges, and no loop left after unrolling.
// n = 256
__kernel void k(__global uint *out, __global const uint *in, uint n) {
  int i = get_global_id(0), x = i & 255, y = i >> 8, bottom = get_global_size(0) / 256 - 1;
  uint sum = 0;
  for (int dy = -1; dy <= 1; dy++)
    for (int dx = -1; dx <= 1; dx++) sum += in[clamp(y + dy, 0, bottom) * n + clamp(x + dx, 0, 255)] >> 4;
  out[i] = sum / 9u;
}
