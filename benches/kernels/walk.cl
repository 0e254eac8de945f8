// A random walk that stops at a wall.
// n = 400
__kernel void k(__global uint *out, __global const uint *in, uint n) {
  uint i = get_global_id(0), state = in[i] | 1u, steps = 0;
  for (int x = 0, y = 0; steps < n && abs(x) < 12u && abs(y) < 12u; steps++) {
    state ^= state << 13; state ^= state >> 17; state ^= state << 5;
    if (state & 256u) x += state & 512u ? 1 : -1;
    else y += state & 512u ? 1 : -1;
  }
  out[i] = steps;
}
