// Floating point with uniform control flow. Only add and multiply, so the result is exact.
// n = 100
#pragma OPENCL FP_CONTRACT OFF
__kernel void k(__global uint *out, __global const uint *in, uint n) {
  uint i = get_global_id(0);
  float x = (float)(int)(in[i] & 1023u) * 0.001f + 0.1f, y = 0.5f, vx = 0.0f, vy = 0.25f;
  for (uint r = 0; r < n; r++) {
    float pull = 1.0f + 0.125f * (x * x + y * y);
    vx -= 0.01f * pull * x;
    vy -= 0.01f * pull * y;
    x += 0.01f * vx;
    y += 0.01f * vy;
  }
  out[i] = as_uint(x + y);
}
