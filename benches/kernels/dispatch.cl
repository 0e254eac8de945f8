// A switch on a per-lane opcode, as in an interpreter.
// n = 60
__kernel void k(__global uint *out, __global const uint *in, uint n) {
  uint i = get_global_id(0), code = in[i], a = i, b = 1;
  for (uint r = 0; r < n; r++) {
    switch ((code >> (r & 15u)) & 7u) {
    case 0: a += b; break;
    case 1: b ^= a << 3; break;
    case 2: a = a * 5u + 1u; break;
    case 3: b += a >> 2; a -= 7u; break;
    case 5: a = ~a; break;
    default: b += r; break;
    }
  }
  out[i] = a ^ b;
}
