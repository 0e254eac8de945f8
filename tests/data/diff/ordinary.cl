// Kernels as people write them, each with its own needs of sizes, indices and values.
#define GID get_global_id(0)
#define LID get_local_id(0)
#define SYNC barrier(CLK_LOCAL_MEM_FENCE)

kernel void saxpy(global float *y, global const float *x, float a, int n) {
  if (GID < n) y[GID] = a * x[GID] + y[GID];
}

kernel void matrix_product(global float *c, global const float *a, global const float *b, int n) {
  int row = get_global_id(1), column = GID;
  if (row >= n || column >= n) return;
  float sum = 0;
  for (int k = 0; k < n; k++) sum += a[row * n + k] * b[k * n + column];
  c[row * n + column] = sum;
}

kernel void tiled_transpose(global int *out, global const int *in, int width) {
  local int tile[16][16];
  int x = LID, y = get_local_id(1), left = get_group_id(0) * 16, top = get_group_id(1) * 16;
  tile[y][x] = in[(top + y) * width + left + x];
  SYNC;
  out[(left + y) * width + top + x] = tile[x][y];
}

kernel void gather(global short *out, global const short *in, global const int *index) {
  out[GID] = in[index[GID]];
}

kernel void scatter(global uchar *out, global const uchar *in, global const int *index) {
  out[index[GID]] = in[GID];
}

kernel void stencil(global int *out, global const int *in) {
  out[GID] = (in[GID] + 2 * in[GID + 1] + in[GID + 2]) / 4;
}

kernel void sparse_rows(global float *out, global const int *starts, global const float *values) {
  float sum = 0;
  for (int at = starts[GID]; at < starts[GID + 1]; at++) sum += values[at];
  out[GID] = sum;
}

kernel void histogram(global uint *out, global const uint *in) {
  local uint bins[16];
  if (LID < 16) bins[LID] = 0;
  SYNC;
  atomic_inc(&bins[in[GID]]);
  SYNC;
  out[GID] = bins[LID % 16];
}

kernel void scan(global uint *data, local uint *sums) {
  sums[LID] = data[GID];
  for (uint step = 1; step < get_local_size(0); step *= 2) {
    SYNC;
    uint left = LID >= step ? sums[LID - step] : 0;
    SYNC;
    sums[LID] += left;
  }
  data[GID] = sums[LID];
}

kernel void fixed_group(global uint *data) {
  local uint all[256];
  all[LID] = data[GID];
  SYNC;
  data[GID] = all[255 - LID];
}

kernel void gcd(global uint *a, global const uint *b) {
  uint x = a[GID], y = b[GID];
  while (y) { uint rest = x % y; x = y; y = rest; }
  a[GID] = x;
}

kernel void wide_hash(global ulong *data, ulong key, uchar shift) {
  data[GID] = (data[GID] ^ key) * 0x9e3779b97f4a7c15ul >> shift;
}

kernel void directions(global float3 *out, global const float4 *in, float4 origin) {
  out[GID] = normalize((in[GID] - origin).xyz);
}

kernel void functions(global float *data, global int *steps) {
  float x = data[GID];
  data[GID] = exp(-x * x) + log(fabs(x)) / sqrt(x) + native_cos(x);
  steps[GID] = (int)(1000.0f / x);
}

// For a negative number this never converges, and rounding decides where it ends.
kernel void newton(global float *data) {
  float square = data[GID], x = square;
  for (int step = 0; step < 30 && fabs(x * x - square) > 1e-3f; step++) x = 0.5f * (x + square / x);
  data[GID] = x;
}
