// Linear probing in a hash table, until a slot matches or is empty.
// n = 16
__kernel void k(__global uint *out, __global const uint *in, uint n) {
  uint i = get_global_id(0), last = get_global_size(0) - 1u, key = in[i], probes = 0;
  for (uint r = 0; r < n; r++) {
    key = key * 2654435761u + r;
    for (uint slot = key >> 8 & last; in[slot] % 4u != 0u && in[slot] != key; slot = (slot + 1u) & last)
      probes++;
  }
  out[i] = probes;
}
