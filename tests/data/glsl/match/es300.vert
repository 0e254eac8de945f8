#version 300 es
in vec4 position;
in ivec2 bones;
in mat2 warp;
uniform mat4 palette[4];
uniform highp sampler2D heights;
out vec3 world;
flat out uint mask;
out vec2 offsets[2];
void main() {
    vec4 skinned = palette[bones.x & 3] * position * 0.7 + palette[bones.y & 3] * position * 0.3;
    world = skinned.xyz + textureLod(heights, warp * position.xy, 0.0).x;
    mask = uint(bones.x) << (gl_VertexID & 7);
    offsets[0] = vec2(atan(position.y, position.x), length(position));
    offsets[1] = inversesqrt(abs(position.zw) + 0.1);
    gl_Position = skinned;
}
