// Adler-32 of the words that follow each item's own: a remainder by a constant in each pass.
// n = 48
__kernel void k(__global uint *out, __global const uint *in, uint n) {
  uint i = get_global_id(0), last = get_global_size(0) - 1u, low = 1, high = 0;
  for (uint r = 0; r < n; r++) {
    low = (low + (in[(i + r) & last] & 255u)) % 65521u;
    high = (high + low) % 65521u;
  }
  out[i] = high << 16 | low;
}
