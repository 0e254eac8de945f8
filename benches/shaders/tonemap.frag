#version 330
#extension GL_ARB_separate_shader_objects : require
// Exponentials and powers on one texel.
// sampler = bilinear,clamp
uniform sampler2D image;
layout(location = 0) in vec4 uv;
out vec4 color;

void main() {
    vec3 radiance = pow(texture(image, uv.xy).rgb, vec3(2.2)) * exp2(3.0 * uv.x);
    vec3 mapped = 1.0 - exp(-1.4 * radiance);
    float vignette = 1.0 - 0.8 * dot(uv.xy - 0.5, uv.xy - 0.5);
    color = vec4(pow(mapped * vignette + 0.01, vec3(1.0 / 2.2)), 1.0);
}
