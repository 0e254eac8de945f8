#version 330
#extension GL_ARB_separate_shader_objects : require
// A loop whose iteration count differs between pixels.
layout(location = 0) in vec4 uv;
out vec4 color;

void main() {
    vec2 point = vec2(-2.1, -1.3) + 2.7 * uv.xy;
    vec2 z = point;
    int count = 0;
    while (count < 64 && dot(z, z) < 4.0) {
        z = vec2(z.x * z.x - z.y * z.y, 2.0 * z.x * z.y) + point;
        count++;
    }
    color = vec4(vec3(1.0, 0.7, 0.4) * float(count) / 64.0, 1.0);
}
