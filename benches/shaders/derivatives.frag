#version 330
#extension GL_ARB_separate_shader_objects : require
// Antialiased contour lines, and a normal from screen-space derivatives.
layout(location = 0) in vec4 uv;
out vec4 color;

void main() {
    vec2 point = 2.0 * uv.xy - 1.0;
    float height = point.x * point.y * (point.x + 0.5) + 0.6 * point.y + 0.1 * point.x;
    float coverage = abs(fract(8.0 * height) - 0.5) / (24.0 * fwidth(height) + 0.05);
    vec3 normal = normalize(vec3(dFdx(height), dFdy(height), dFdx(point.x)));
    color = vec4((0.5 + 0.5 * normal) * min(coverage, 1.0), 1.0);
}
