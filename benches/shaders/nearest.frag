#version 330
#extension GL_ARB_separate_shader_objects : require
// A copy with point sampling.
// sampler = point,clamp
uniform sampler2D image;
layout(location = 0) in vec4 uv;
out vec4 color;

void main() {
    color = texture(image, uv.xy);
}
