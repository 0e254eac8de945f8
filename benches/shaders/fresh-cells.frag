#version 330
#extension GL_ARB_separate_shader_objects : require
// The distance to the nearest of nine jittered points.
layout(location = 0) in vec4 uv;
out vec4 color;

void main() {
    vec2 point = 7.0 * uv.xy;
    float nearest = 8.0;
    for (int y = -1; y <= 1; y++) {
        for (int x = -1; x <= 1; x++) {
            vec2 cell = floor(point) + vec2(x, y);
            vec2 jitter = fract(cell.yx * cell * vec2(0.375, 0.625) + cell * 0.3125);
            vec2 offset = cell + jitter - point;
            nearest = min(nearest, dot(offset, offset));
        }
    }
    color = vec4(sqrt(nearest) * vec3(0.9, 0.6, 0.3) + 0.1, 1.0);
}
