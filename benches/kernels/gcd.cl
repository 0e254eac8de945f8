// Euclid's algorithm: division by a variable, in a divergent loop.
// n = 4
__kernel void k(__global uint *out, __global const uint *in, uint n) {
  uint i = get_global_id(0), sum = 0;
  for (uint r = 0; r < n; r++) {
    uint a = in[i] + r, b = i * 2654435761u | 1u;
    while (b != 0u) { uint rest = a % b; a = b; b = rest; }
    sum += a;
  }
  out[i] = sum;
}
