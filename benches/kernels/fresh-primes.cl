// Trial division: most lanes leave at once, and a few go on for long.
// n = 200
__kernel void k(__global uint *out, __global const uint *in, uint n) {
  uint i = get_global_id(0), x = (in[i] & 0xfffffu) | 1u, factor = 0;
  for (uint d = 3; d < n && d * d <= x; d += 2u)
    if (x % d == 0u) { factor = d; break; }
  out[i] = factor;
}
