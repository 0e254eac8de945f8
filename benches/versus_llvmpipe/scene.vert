#version 330
#extension GL_ARB_separate_shader_objects : require

// u, v, the depth and w.
layout(location = 0) in vec4 vertex;
layout(location = 0) out vec4 outputs[8];
out gl_PerVertex { vec4 gl_Position; };

void main() {
    gl_Position = vec4(2.0 * vertex.xy - 1.0, vertex.z, 1.0) * vertex.w;
    for (int index = 0; index < 8; index++) {
        outputs[index] = vec4(vertex.xy, 0.0, 1.0);
    }
}
