#version 330
#extension GL_ARB_separate_shader_objects : require
// A curved screen with colour fringes and scanlines.
// sampler = bilinear,clamp
uniform sampler2D image;
layout(location = 0) in vec4 uv;
out vec4 color;

void main() {
    vec2 centred = uv.xy - 0.5;
    vec2 point = 0.5 + centred * (1.0 + 0.3 * dot(centred, centred));
    vec3 light = vec3(texture(image, point + vec2(0.003, 0.0)).r, texture(image, point).g,
                      texture(image, point - vec2(0.003, 0.0)).b);
    vec2 border = smoothstep(0.0, 0.03, point) * smoothstep(0.0, 0.03, 1.0 - point);
    color = vec4(light * (0.85 + 0.15 * cos(300.0 * point.y)) * border.x * border.y, 1.0);
}
