/*!
[config]
name: Each kind of argument
kernel_name: scale
global_size: 2 0 0

[test]
name: vectors, repeats and a tolerance
arg_out: 0 buffer float3[2] repeat 0.3333333 1 -0x1p1 tolerance 2 ulp
arg_in:  1 buffer char3[2] 1 3 -6 \
                           1 3 -6   # a value can span lines
arg_in:  2 float 0.33333334

[test]
name: local memory and an offset
kernel_name: swap
global_offset: 4 0 0
local_size: 2 0 0
arg_in:  0 buffer int[6] 0 0 0 0 7 8
arg_out: 0 buffer int[6] 0 0 0 0 8 7
arg_in:  1 buffer int[2] NULL

[test]
name: an output that should differ
expect_test_fail: true
arg_out: 0 buffer float3[2] repeat 5
arg_in:  1 buffer char3[2] random
arg_in:  2 float 0
!*/

kernel void scale(global float3 *out, global const char3 *in, float factor) {
    out[get_global_id(0)] = convert_float3(in[get_global_id(0)]) * factor;
}

kernel void swap(global int *data, local int *shared) {
    shared[get_local_id(0)] = data[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    data[get_global_id(0)] = shared[1 - get_local_id(0)];
}
