#version 330
// Only `sum` has a value that GLSL specifies for all inputs.
flat in ivec4 v;
in vec2 p;
uniform float table[5];
layout(location = 0) out ivec4 integers;
layout(location = 1) out vec4 floats;
layout(location = 2) out int sum;
int partial(int x) { if (x > 2) return x * 3; }
void main() {
    int unset, local[3];
    if (v.x > 1) unset = v.y;
    local[v.y & 1] = 7;
    integers.xyz = ivec3(unset + local[v.z & 1], v.x / v.y + v.z % v.w, partial(v.w) + (v.x << v.y));
    floats = vec4(pow(p.x, p.y), sqrt(p.x) + min(log(p.y), 1.0), table[v.z], float(uint(p.x * 4.0)));
    sum = v.x + v.w;
}
