// Signed division by constants.
// n = 10
__kernel void k(__global uint *out, __global const uint *in, uint n) {
  uint i = get_global_id(0);
  int sum = 0;
  for (uint r = 0; r < n; r++)
    for (int x = (int)(in[i] + r * 977u); x != 0; x /= 10) sum += x % 10 + x % 7;
  out[i] = (uint)sum;
}
