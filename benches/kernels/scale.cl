// One load, one multiply-add and one store: all overhead.
// n = 3
__kernel void k(__global uint *out, __global const uint *in, uint n) {
  uint i = get_global_id(0);
  out[i] = in[i] * n + i;
}
