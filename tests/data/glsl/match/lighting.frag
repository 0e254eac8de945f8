#version 330
// Uniform blocks, a texture, transcendental functions, derivatives and two outputs.
in vec3 normal;
noperspective in vec2 uv;
flat in int material;
in Extra { vec3 view; float fog[2]; } extra;
layout(std140) uniform Lights { vec4 direction[3]; layout(row_major) mat3x4 transform; bool is_lit; };
struct Material { vec3 color; float shininess; };
uniform Material materials[4];
uniform sampler2D albedo;
layout(location = 0) out vec4 color;
layout(location = 1) out ivec2 bucket;
void main() {
    Material m = materials[material & 3];
    vec3 n = normalize(normal), total = vec3(0.0);
    for (int i = 0; i < 3; i++) {
        vec3 l = normalize((transform * direction[i].xyz).xyz);
        float highlight = pow(max(dot(reflect(-l, n), normalize(extra.view)), 0.0), m.shininess);
        total += is_lit ? m.color * max(dot(n, l), 0.0) + highlight : m.color;
    }
    total *= texture(albedo, uv * 1.7).rgb * exp(-abs(extra.fog[0])) + sin(extra.fog[1]);
    color = vec4(total, smoothstep(0.0, 0.1, fwidth(uv.x * uv.y)) + mod(uv.x, 0.3));
    bucket = ivec2(total.xy * 3.0);
}
