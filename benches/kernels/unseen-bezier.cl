// The length of a cubic curve in the 1-norm, by uniform steps. Only add and multiply.
// n = 96
#pragma OPENCL FP_CONTRACT OFF
__kernel void k(__global uint *out, __global const uint *in, uint n) {
  uint i = get_global_id(0), word = in[i];
  float a = (float)(int)(word & 255u), b = (float)(int)(word >> 8 & 255u), c = (float)(int)(word >> 24);
  float t = 0.0f, previous = 0.0f, length = 0.0f;
  for (uint r = 0; r < n; r++) {
    t += 0.0078125f;
    float u = 1.0f - t, y = 3.0f * u * t * (u * a + t * b) + t * t * t * c;
    length += fabs(y - previous);
    previous = y;
  }
  out[i] = as_uint(length);
}
