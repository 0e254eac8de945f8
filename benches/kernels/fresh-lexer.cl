// A state machine over bytes, written as a switch.
// n = 48
__kernel void k(__global uint *out, __global const uint *in, uint n) {
  uint i = get_global_id(0), last = get_global_size(0) * 4u - 1u, state = 0, tokens = 0;
  __global const uchar *text = (__global const uchar *)in;
  for (uint r = 0; r < n; r++) {
    uint c = text[(i * 4u + r) & last];
    switch (state) {
    case 0: state = c < 64u ? 1u : c < 160u ? 2u : 0u; break;
    case 1: if (c >= 96u) { tokens += 1u; state = 0; } break;
    case 2: if (c & 1u) state = 3; else if (c < 32u) { tokens += 256u; state = 0; } break;
    default: tokens ^= c; state = c & 1u; break;
    }
  }
  out[i] = tokens + state;
}
