// A transposed matrix by a vector, behind a bounds guard. Only add and multiply.
// n = 128
#pragma OPENCL FP_CONTRACT OFF
__kernel void k(__global uint *out, __global const uint *in, uint n) {
  uint i = get_global_id(0);
  if (i + 100u >= get_global_size(0)) return;
  float sum = 0.0f;
  for (uint j = 0; j < n; j++)
    sum += (float)(int)(in[j * 512u + i % 512u] >> 20) * (float)(int)(in[j] & 63u);
  out[i] = as_uint(sum);
}
