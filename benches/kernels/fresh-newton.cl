// An integer square root by Newton's method.
// n = 3
__kernel void k(__global uint *out, __global const uint *in, uint n) {
  uint i = get_global_id(0), sum = 0;
  for (uint r = 0; r < n; r++) {
    uint x = (in[i] >> (r * 5u + 2u)) + 1u, root = x, next = (x + 1u) / 2u;
    while (next < root) { root = next; next = (root + x / root) / 2u; }
    sum += root;
  }
  out[i] = sum;
}
