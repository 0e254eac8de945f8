// The rank of each item within its work-group, by counting.
// n = 256
__kernel void k(__global uint *out, __global const uint *in, uint n) {
  uint i = get_global_id(0), first = get_group_id(0) * get_local_size(0), key = in[i] >> 20, rank = 0;
  for (uint j = 0; j < n; j++) {
    uint other = in[first + j] >> 20;
    rank += other < key || (other == key && first + j < i);
  }
  out[i] = rank;
}
