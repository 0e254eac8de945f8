// The nearest sphere that a ray passes, with four-word loads that all lanes share. Only add and multiply.
// n = 48
#pragma OPENCL FP_CONTRACT OFF
__kernel void k(__global uint *out, __global const uint *in, uint n) {
  uint i = get_global_id(0), nearest = n;
  float x = (float)(int)(i & 255u), y = (float)(int)(i >> 8 & 255u), depth = 1000.0f;
  for (uint s = 0; s < n; s++) {
    float4 sphere = convert_float4(as_int4(((__global const uint4 *)in)[s] >> 24));
    float dx = sphere.x - x, dy = sphere.y - y;
    if (dx * dx + dy * dy < sphere.w * 8.0f && sphere.z < depth) { depth = sphere.z; nearest = s; }
  }
  out[i] = nearest;
}
