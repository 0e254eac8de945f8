// Binary search: a short uniform loop around a gather and a select.
// n = 8
__kernel void k(__global uint *out, __global const uint *in, uint n) {
  uint i = get_global_id(0), found = 0;
  for (uint r = 0; r < n; r++) {
    uint key = in[i] * (r + 1u), low = 0;
    for (uint step = get_global_size(0) >> 1; step != 0u; step >>= 1)
      if (in[low + step] <= key) low += step;
    found += low;
  }
  out[i] = found;
}
