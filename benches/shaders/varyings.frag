#version 330
#extension GL_ARB_separate_shader_objects : require
// Eight interpolated vectors.
layout(location = 0) in vec4 inputs[8];
out vec4 color;

void main() {
    vec4 first = inputs[0] * inputs[1].yxwz + inputs[2].wzyx * inputs[3];
    vec4 second = inputs[4].zwxy * inputs[5].wxyz - inputs[6].yzwx * inputs[7].xxyy;
    color = 0.3 + 0.4 * first + 0.25 * second + 0.1 * inputs[7].zwzw;
}
