// A sparse matrix by a vector, with rows of different lengths.
// n = 15
__kernel void k(__global uint *out, __global const uint *in, uint n) {
  uint i = get_global_id(0), last = get_global_size(0) - 1u, length = in[i] & n, sum = 0;
  for (uint j = 0; j < length; j++) {
    uint entry = in[(i + j * 256u) & last];
    sum += (entry >> 24) * in[entry & last];
  }
  out[i] = sum;
}
