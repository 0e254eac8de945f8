#version 330
#extension GL_ARB_separate_shader_objects : require
// A receding floor, whose level of detail varies.
// sampler = trilinear,wrap
uniform sampler2D image;
layout(location = 0) in vec4 uv;
out vec4 color;

void main() {
    float depth = 1.0 / (1.25 - uv.y);
    color = texture(image, vec2(2.0 * uv.x - 1.0, 1.0) * depth * 1.5) * (1.1 - 0.1 * depth);
}
