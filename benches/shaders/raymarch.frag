#version 330
#extension GL_ARB_separate_shader_objects : require
// Sphere tracing of a distance field: a loop with a break, and square roots.
layout(location = 0) in vec4 uv;
out vec4 color;

float measure_distance(vec3 point) {
    float sphere = length(point - vec3(-0.6, 0.0, 0.0)) - 0.7;
    float box = length(max(abs(point - vec3(0.8, -0.2, 0.2)) - 0.4, 0.0)) - 0.05;
    return min(min(sphere, box), point.y + 0.8);
}

void main() {
    vec3 direction = normalize(vec3(uv.xy - 0.5, -0.8));
    float depth = 0.0;
    for (int index = 0; index < 40; index++) {
        float distance = measure_distance(vec3(0.0, 0.2, 3.0) + depth * direction);
        depth += distance;
        if (distance < 0.002 || depth > 12.0) {
            break;
        }
    }
    color = vec4(exp(-min(depth, 12.0) * vec3(0.2, 0.3, 0.15)), 1.0);
}
