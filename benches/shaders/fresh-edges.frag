#version 330
#extension GL_ARB_separate_shader_objects : require
// A Sobel filter on the luminance of eight neighbours.
// sampler = point,clamp
uniform sampler2D image;
layout(location = 0) in vec4 uv;
out vec4 color;

float read_luminance(float x, float y) {
    return dot(texture(image, uv.xy + vec2(x, y) / 512.0).rgb, vec3(0.3, 0.59, 0.11));
}

void main() {
    float rising = read_luminance(1.0, 1.0) - read_luminance(-1.0, -1.0);
    float falling = read_luminance(1.0, -1.0) - read_luminance(-1.0, 1.0);
    float dx = rising + falling + 2.0 * (read_luminance(1.0, 0.0) - read_luminance(-1.0, 0.0));
    float dy = rising - falling + 2.0 * (read_luminance(0.0, 1.0) - read_luminance(0.0, -1.0));
    color = vec4(0.5 + 2.0 * vec2(dx, dy), 3.0 * length(vec2(dx, dy)), 1.0);
}
