#version 330
#extension GL_ARB_separate_shader_objects : require
// Sines, cosines and square roots.
layout(location = 0) in vec4 uv;
out vec4 color;

void main() {
    vec2 point = 12.0 * uv.xy;
    float value = sin(point.x) + sin(0.7 * point.y + 1.0) + sin(0.5 * (point.x + point.y));
    value += cos(length(point - vec2(5.0 + sin(point.y), 7.0)));
    color = vec4(0.5 + 0.5 * sin(1.5 * value + vec3(0.0, 2.0, 4.0)), 1.0);
}
