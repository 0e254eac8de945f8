#version 330
#extension GL_ARB_separate_shader_objects : require
// A translucent sprite.
// sampler = bilinear,clamp
// state = blend
uniform sampler2D image;
layout(location = 0) in vec4 uv;
out vec4 color;

void main() {
    float opacity = 0.9 - dot(uv.xy - 0.5, uv.xy - 0.5);
    color = vec4(texture(image, uv.xy).rgb, opacity);
}
