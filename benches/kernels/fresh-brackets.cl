// A stack in a private array, whose depth differs between lanes.
// n = 48
__kernel void k(__global uint *out, __global const uint *in, uint n) {
  uint i = get_global_id(0), x = in[i], stack[32], depth = 0, sum = 0;
  for (uint d = 0; d < 32u; d++) stack[d] = d;
  for (uint r = 0; r < n; r++) {
    x = x * 1664525u + 1013904223u;
    if (x >> 31) stack[depth++ & 31u] = x;
    else if (depth > 0u) sum += stack[--depth & 31u];
  }
  out[i] = sum + depth;
}
