// Modular exponentiation: a remainder by a variable in each pass.
// n = 3
__kernel void k(__global uint *out, __global const uint *in, uint n) {
  uint i = get_global_id(0), modulus = (in[i] & 0x7fffu) + 3u, sum = 0;
  for (uint r = 0; r < n; r++) {
    uint base = (i + r) % modulus, result = 1;
    for (uint power = in[i] >> 8; power != 0u; power >>= 1) {
      if (power & 1u) result = result * base % modulus;
      base = base * base % modulus;
    }
    sum += result;
  }
  out[i] = sum;
}
