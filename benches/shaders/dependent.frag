#version 330
#extension GL_ARB_separate_shader_objects : require
// Three reads, each at coordinates that the previous one has produced.
// sampler = bilinear,mirror
uniform sampler2D image;
layout(location = 0) in vec4 uv;
out vec4 color;

void main() {
    vec2 flow = texture(image, uv.xy).rg - 0.4;
    vec2 ripple = texture(image, 2.0 * uv.xy + 0.1 * flow).ba - 0.4;
    color = texture(image, uv.xy + 0.05 * ripple);
}
