// A matrix product: one load that all lanes share, and one of neighbours.
// n = 256
__kernel void k(__global uint *out, __global const uint *in, uint n) {
  uint i = get_global_id(0), row = i / 256u, column = i % 256u, sum = 0;
  for (uint j = 0; j < n; j++) sum += in[row * 256u + j] * in[j * 256u + column];
  out[i] = sum;
}
