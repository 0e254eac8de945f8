// Diffusion along a row in local memory. Only add and multiply, so the result is exact.
// n = 40
#pragma OPENCL FP_CONTRACT OFF
__kernel void k(__global uint *out, __global const uint *in, uint n) {
  __local float row[258];
  uint i = get_global_id(0), l = get_local_id(0);
  float t = (float)(int)(in[i] & 255u) + 1.0f;
  if (l < 2u) row[l * 257u] = 1.0f;
  for (uint r = 0; r < n; r++) {
    row[l + 1u] = t;
    barrier(CLK_LOCAL_MEM_FENCE);
    t = 0.5f * t + 0.25f * (row[l] + row[l + 2u]);
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  out[i] = as_uint(t);
}
