// Tiles in local memory, each word read by all lanes at once. Only add and multiply.
// n = 1
#pragma OPENCL FP_CONTRACT OFF
__kernel void k(__global uint *out, __global const uint *in, uint n) {
  __local float tile[256];
  uint i = get_global_id(0), l = get_local_id(0), last = get_global_size(0) - 1u;
  float x = (float)(int)(in[i] & 1023u), energy = 0.0f;
  for (uint r = 0; r < n; r++) {
    tile[l] = (float)(int)(in[(i + r * 256u) & last] >> 22);
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint j = 0; j < get_local_size(0); j++) { float d = tile[j] - x; energy += d * d * 0.001f; }
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  out[i] = as_uint(energy);
}
