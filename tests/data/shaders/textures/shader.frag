#version 330
#extension GL_ARB_gpu_shader5 : enable
// One way to read a texture for each value of `mode`.
uniform int mode;
uniform sampler2D image;
uniform sampler2DShadow depths;
in vec4 uv;
out vec4 colour;

vec4 f(vec2 at) {
    if (mode == 0) return texture(image, at);
    if (mode == 1) return textureOffset(image, at, ivec2(-2, 1));
    if (mode == 2) return textureLod(image, at, 1.0) + textureGrad(image, at.yx, at, at);
    if (mode == 3) return texelFetchOffset(image, ivec2(gl_FragCoord.xy) / 2, 0, ivec2(1, 1));
    if (mode == 4) return vec4(textureSize(image, 0), gl_FragCoord.xy);
    if (mode == 5) return vec4(dFdx(at * at), dFdy(at * at));
    if (mode == 6) return vec4(texture(depths, vec3(at, 0.5)), textureLod(depths, vec3(at, 0.25), 0.0), 0, 1);
#ifdef GL_ARB_gpu_shader5
    if (mode == 8) return textureGather(image, at);
    if (mode == 9) return textureGatherOffset(image, at, ivec2(gl_FragCoord.xy), 2);
#endif
    if (texture(image, at).x > 0.5) discard;
    return uv;
}

void main() { colour = f(uv.xy * 1.5 - 0.21); }
