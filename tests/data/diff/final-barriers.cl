// LLVM lays out none of these kernels, and the clauses that it merges leave gaps in their numbering.
#define KERNEL(name) \
    kernel void name(global float *out, global const float *in, int n) { \
        int i = get_global_id(0); \
        if (i < n) { \
            int found = -1; \
            for (int j = 0; j < n; j++) if (in[j] >= in[i]) { found = j; break; } \
            out[i] = in[found < 0 ? n - 1 : found]; \
        } \
        barrier(CLK_GLOBAL_MEM_FENCE); \
    }
KERNEL(first)
KERNEL(second)
KERNEL(third)
