// The logistic map, counting the passes above a half. Only add and multiply.
// n = 300
#pragma OPENCL FP_CONTRACT OFF
__kernel void k(__global uint *out, __global const uint *in, uint n) {
  uint i = get_global_id(0), above = 0;
  float rate = 3.5f + (float)(int)(in[i] & 255u) * 0.001953125f, x = 0.3f;
  for (uint r = 0; r < n; r++) {
    x = rate * x * (1.0f - x);
    above += x > 0.5f;
  }
  out[i] = above;
}
