// Kernels whose results are inexact, stored in every way that hides a float.

typedef struct { uint id; float length; short scaled; uchar flag; } Record;

kernel void records(global Record *out, global const float2 *points) {
    uint i = get_global_id(0);
    float length = sqrt(dot(points[i], points[i]) + 1.0f);
    out[i] = (Record){ i, length, convert_short_sat(length * 100.0f), length > 3.0f };
}

kernel void float_bits(global uint *out, global const float *in, float divisor) {
    uint i = get_global_id(0);
    out[i] = as_uint(rsqrt(fabs(in[i]) + 0.25f) / (fabs(divisor) + 1.5f));
}

kernel void halves(global half *out, global const float *in) {
    uint i = get_global_id(0);
    vstore_half(in[i] / (1.0f + fabs(in[i])), i, out);
}

kernel void quantize(global int *out, global const float *in, float step) {
    uint i = get_global_id(0);
    out[i] = (int)clamp(in[i] * 1000.0f / (fabs(step) + 0.125f), -1e6f, 1e6f);
}

kernel void pack_color(global uint *out, global const float4 *in) {
    uint i = get_global_id(0);
    float4 color = sqrt(clamp(in[i], 0.0f, 1.0f)) * 255.0f + 0.5f;
    out[i] = as_uint(convert_uchar4(color));
}

kernel void sigmoid(global float *out, global const float *in, float gain) {
    uint i = get_global_id(0);
    out[i] = 1.0f / (1.0f + native_exp(-gain * in[i]));
}

kernel void rotate(global float2 *points, global const float *angles) {
    uint i = get_global_id(0);
    float sine = native_sin(angles[i]), cosine = native_cos(angles[i]);
    points[i] = (float2)(points[i].x * cosine - points[i].y * sine, points[i].x * sine + points[i].y * cosine);
}

kernel void entropy(global float *out, global const float *in) {
    uint i = get_global_id(0);
    float total = 0.0f;
    for (uint j = 0; j < 4; j++) {
        float probability = fabs(in[4 * i + j]) + 0.01f;
        total -= probability * native_log2(probability);
    }
    out[i] = total;
}

kernel void quadratic_roots(global float2 *out, global const float4 *in) {
    uint i = get_global_id(0);
    float4 c = in[i];
    float discriminant = c.y * c.y - 4.0f * c.x * c.z;
    if (discriminant < 0.0f || fabs(c.x) < 0.01f) {
        out[i] = (float2)(-1.0f, c.w);
    } else {
        out[i] = ((float2)(1.0f, -1.0f) * sqrt(discriminant) - c.y) / (2.0f * c.x);
    }
}

kernel void smooth(global float *out, global const float *in, float low, float high) {
    uint i = get_global_id(0);
    float t = clamp((in[i] - low) / (fabs(high) + 0.5f), 0.0f, 1.0f);
    out[i] = mix(low, high, t * t * (3.0f - 2.0f * t)) + floor(in[i]) * 0.125f;
}

kernel void mean_of_group(global float *out, global const float *in) {
    local float partial[256];
    uint l = get_local_id(0), size = get_local_size(0);
    partial[l] = in[get_global_id(0)] / 3.0f;
    for (uint stride = 1; stride < size; stride *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (l % (2 * stride) == 0 && l + stride < size) partial[l] += partial[l + stride];
    }
    if (l == 0) out[get_group_id(0)] = partial[0] / size;
}

kernel void library_exponential(global float *out, global const float *in) {
    uint i = get_global_id(0);
    out[i] = exp(in[i] * 0.25f) - in[i];
}
