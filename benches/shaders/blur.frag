#version 330
#extension GL_ARB_separate_shader_objects : require
// A 25-tap Gaussian blur.
// sampler = bilinear,clamp
uniform sampler2D image;
layout(location = 0) in vec4 uv;
out vec4 color;

const float WEIGHTS[5] = float[](0.0625, 0.25, 0.375, 0.25, 0.0625);

void main() {
    vec4 total = vec4(0.0);
    for (int y = 0; y < 5; y++) {
        for (int x = 0; x < 5; x++) {
            vec2 offset = vec2(x - 2, y - 2) * (1.5 / 512.0);
            total += WEIGHTS[x] * WEIGHTS[y] * texture(image, uv.xy + offset);
        }
    }
    color = total;
}
