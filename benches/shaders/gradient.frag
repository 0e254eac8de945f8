#version 330
#extension GL_ARB_separate_shader_objects : require
// The least work that a shader can do, which measures the fixed cost of a pixel.
layout(location = 0) in vec4 uv;
out vec4 color;

void main() {
    color = vec4(uv.xy, 1.0 - uv.x * uv.y, 1.0);
}
