// The Tiny Encryption Algorithm, with a key that each item loads.
// n = 64
__kernel void k(__global uint *out, __global const uint *in, uint n) {
  uint i = get_global_id(0), a = in[i], b = i, sum = 0, key = in[i & 1023u];
  for (uint r = 0; r < n; r++) {
    sum += 0x9e3779b9u;
    a += ((b << 4) + key) ^ (b + sum) ^ ((b >> 5) + 0x1234567u);
    b += ((a << 4) + ~key) ^ (a + sum) ^ ((a >> 5) + 0x89abcdeu);
  }
  out[i] = a ^ b;
}
