#version 330
#extension GL_ARB_separate_shader_objects : require
// Textured and lit triangles of 128 pixels each.
// sampler = trilinear,wrap
// state = mesh
uniform sampler2D image;
layout(location = 0) in vec4 uv;
out vec4 color;

void main() {
    vec3 normal = normalize(vec3(uv.xy - 0.5, 0.6));
    color = texture(image, 3.0 * uv.xy) * (0.3 + max(dot(normal, vec3(0.48, 0.6, 0.64)), 0.0));
}
