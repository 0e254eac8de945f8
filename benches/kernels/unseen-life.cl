// Generations of a cellular automaton on a 16 by 16 torus in local memory, 32 boards at a time.
// n = 12
__kernel void k(__global uint *out, __global const uint *in, uint n) {
  __local uint board[256];
  uint i = get_global_id(0), l = get_local_id(0), x = l & 15u, y = l >> 4, cell = in[i];
  for (uint r = 0; r < n; r++) {
    board[l] = cell;
    barrier(CLK_LOCAL_MEM_FENCE);
    uint west = board[y * 16u + ((x - 1u) & 15u)], east = board[y * 16u + ((x + 1u) & 15u)];
    uint north = board[(l - 16u) & 255u], south = board[(l + 16u) & 255u];
    cell = (west ^ east ^ north ^ south) | (cell & west & north);
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  out[i] = cell;
}
