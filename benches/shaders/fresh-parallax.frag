#version 330
#extension GL_ARB_separate_shader_objects : require
// Steps through a height map until the ray is below it.
// sampler = bilinear,wrap
uniform sampler2D image;
layout(location = 0) in vec4 uv;
out vec4 color;

void main() {
    vec2 point = uv.xy;
    vec2 stride = (uv.xy - vec2(0.3, -0.5)) * 0.002;
    float height = 0.8;
    for (int index = 0; index < 12 && textureLod(image, point, 0.0).r < height; index++) {
        point += stride;
        height -= 0.06;
    }
    color = vec4(textureLod(image, point, 0.0).gba * (0.85 + 0.15 * height), 1.0);
}
