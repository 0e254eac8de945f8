#version 330
#extension GL_ARB_separate_shader_objects : require
// Diffuse lighting and fog, behind a depth test.
// state = depth
layout(location = 0) in vec4 uv;
out vec4 color;

void main() {
    vec3 normal = normalize(vec3(uv.xy - 0.5, 0.6));
    vec3 lit = vec3(0.8, 0.6, 0.3) * max(dot(normal, vec3(0.48, 0.6, 0.64)), 0.1);
    color = vec4(mix(lit, vec3(0.5, 0.6, 0.7), uv.y * uv.y), 1.0);
}
