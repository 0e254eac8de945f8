#version 330
#extension GL_ARB_separate_shader_objects : require
// An alpha-tested texture, with holes.
// sampler = bilinear,wrap
uniform sampler2D image;
layout(location = 0) in vec4 uv;
out vec4 color;

void main() {
    vec4 texel = texture(image, 1.5 * uv.xy);
    if (texel.a < 0.21 || length(fract(9.0 * uv.xy) - 0.5) < 0.3) {
        discard;
    }
    color = vec4(texel.rgb * (0.5 + uv.y), 1.0);
}
