#version 330
#extension GL_ARB_separate_shader_objects : require
// A rotated and repeated texture.
// sampler = bilinear,wrap
uniform sampler2D image;
layout(location = 0) in vec4 uv;
out vec4 color;

void main() {
    color = texture(image, mat2(1.6, 0.7, -0.7, 1.6) * uv.xy);
}
