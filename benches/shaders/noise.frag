#version 330
#extension GL_ARB_separate_shader_objects : require
// Four octaves of value noise, with an integer hash.
layout(location = 0) in vec4 uv;
out vec4 color;

float hash_cell(uvec2 cell) {
    uint bits = cell.x * 0x9e3779b1u ^ cell.y * 0x85ebca77u;
    bits = (bits ^ bits >> 15u) * 0x2c1b3c6du;
    return float(bits >> 8u) / 16777216.0;
}

void main() {
    float total = 0.0;
    for (int octave = 0; octave < 4; octave++) {
        vec2 point = uv.xy * float(6 << octave);
        uvec2 cell = uvec2(point);
        vec2 weight = smoothstep(0.0, 1.0, fract(point));
        float low = mix(hash_cell(cell), hash_cell(cell + uvec2(1, 0)), weight.x);
        float high = mix(hash_cell(cell + uvec2(0, 1)), hash_cell(cell + uvec2(1, 1)), weight.x);
        total += mix(low, high, weight.y) / float(2 << octave);
    }
    color = vec4(total, total * total, 1.0 - total, 1.0);
}
