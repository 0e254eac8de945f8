#version 330
#extension GL_ARB_separate_shader_objects : require
// Divergent branches, each with a different material.
layout(location = 0) in vec4 uv;
out vec4 color;

void main() {
    vec2 point = fract(5.0 * uv.xy) - 0.5;
    float radius = length(point);
    vec3 result;
    if (radius < 0.2) {
        vec3 normal = vec3(point, sqrt(0.05 - radius * radius)) * 4.4;
        result = vec3(0.9, 0.3, 0.2) * max(dot(normal, vec3(0.3, 0.5, 0.8)), 0.1);
        result += pow(normal.z, 16.0) * 0.3;
    } else if (abs(point.x) > 0.4) {
        float wave = sin(40.0 * uv.y) * cos(9.0 * uv.x);
        result = mix(vec3(0.1, 0.2, 0.6), vec3(0.7, 0.8, 1.0), 0.5 + 0.5 * wave);
    } else if (point.y > point.x * point.x) {
        result = smoothstep(0.0, 1.0, vec3(uv.xy, radius)) / (1.0 + radius);
    } else {
        result = exp2(-vec3(3.0, 2.0, 5.0) * radius) * inversesqrt(1.0 + uv.y);
    }
    color = vec4(result, 1.0);
}
