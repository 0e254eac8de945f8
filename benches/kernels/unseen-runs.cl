// The longest run of equal bits in a stream, with a branch for each bit.
// n = 6
__kernel void k(__global uint *out, __global const uint *in, uint n) {
  uint i = get_global_id(0), word = in[i], longest = 0, length = 0, previous = 0;
  for (uint r = 0; r < n; r++) {
    word = word * 69069u + 1u;
    for (uint rest = word; rest != 0u; rest >>= 1) {
      if ((rest & 1u) == previous) length++;
      else { longest = max(longest, length); length = 1; previous ^= 1u; }
    }
  }
  out[i] = longest;
}
