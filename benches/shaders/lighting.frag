#version 330
#extension GL_ARB_separate_shader_objects : require
// Blinn-Phong shading of a curved surface, with four point lights.
layout(location = 0) in vec4 uv;
out vec4 color;

const vec3 LIGHTS[4] =
    vec3[](vec3(1.0, 1.0, 2.0), vec3(-1.5, 0.5, 1.0), vec3(0.0, -2.0, 1.5), vec3(0.3, 0.2, 3.0));

void main() {
    vec2 point = 2.0 * uv.xy - 1.0;
    vec3 position = vec3(point, 0.4 - 0.2 * dot(point, point));
    vec3 normal = normalize(vec3(0.4 * point, 1.0));
    vec3 view = normalize(vec3(0.0, 0.0, 4.0) - position);
    vec3 total = vec3(0.03);
    for (int index = 0; index < 4; index++) {
        vec3 offset = LIGHTS[index] - position;
        vec3 light = normalize(offset);
        float diffuse = max(dot(normal, light), 0.0);
        float specular = pow(max(dot(normal, normalize(light + view)), 0.0), 24.0);
        total += (diffuse * abs(LIGHTS[index]) * 0.3 + specular) / (1.0 + dot(offset, offset));
    }
    color = vec4(total, 1.0);
}
