// 64-bit multiplies, shifts and additions.
// n = 60
__kernel void k(__global uint *out, __global const uint *in, uint n) {
  uint i = get_global_id(0);
  ulong state = upsample(in[i], i), sum = 0;
  for (uint r = 0; r < n; r++) {
    ulong z = state += 0x9e3779b97f4a7c15ul;
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9ul;
    z = (z ^ (z >> 27)) * 0x94d049bb133111ebul;
    sum += z ^ (z >> 31);
  }
  out[i] = (uint)(sum >> 32) ^ (uint)sum;
}
