// The nearest of n centres, which all lanes read together. Only add and multiply.
// n = 64
#pragma OPENCL FP_CONTRACT OFF
__kernel void k(__global uint *out, __global const uint *in, uint n) {
  uint i = get_global_id(0), best = 0;
  float x = (float)(int)(in[i] & 0xffffu), y = (float)(int)(in[i] >> 16), least = 1e30f;
  for (uint c = 0; c < n; c++) {
    float dx = (float)(int)(in[c] & 0xffffu) - x, dy = (float)(int)(in[c] >> 16) - y;
    float distance = dx * dx + dy * dy;
    if (distance < least) { least = distance; best = c; }
  }
  out[i] = best;
}
