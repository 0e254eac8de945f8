// A lookup table in constant data.
// n = 16
__constant uint nibbles[16] = {
  0x00000000u, 0x1db71064u, 0x3b6e20c8u, 0x26d930acu, 0x76dc4190u, 0x6b6b51f4u, 0x4db26158u, 0x5005713cu,
  0xedb88320u, 0xf00f9344u, 0xd6d6a3e8u, 0xcb61b38cu, 0x9b64c2b0u, 0x86d3d2d4u, 0xa00ae278u, 0xbdbdf21cu};
__kernel void k(__global uint *out, __global const uint *in, uint n) {
  uint i = get_global_id(0), crc = ~in[i];
  for (uint r = 0; r < n * 8u; r++) crc = (crc >> 4) ^ nibbles[(crc ^ r) & 15u];
  out[i] = ~crc;
}
