#version 330
#extension GL_ARB_separate_shader_objects : require
// A normal-mapped microfacet surface.
// sampler = trilinear,wrap
uniform sampler2D image;
layout(location = 0) in vec4 uv;
out vec4 color;

void main() {
    vec4 albedo = texture(image, 1.7 * uv.xy);
    vec3 normal = normalize(vec3(0.5 * texture(image, 3.1 * uv.yx).rg - 0.2, 1.0));
    vec3 view = normalize(vec3(0.5 - uv.xy, 1.2));
    vec3 halfway = normalize(view + vec3(0.36, 0.48, 0.8));
    float roughness = 0.3 + 0.4 * albedo.a;
    float cosine = max(dot(normal, halfway), 0.0);
    float lobe = cosine * cosine * (roughness - 1.0) + 1.0;
    vec3 fresnel = mix(albedo.rgb, vec3(1.0), pow(1.0 - max(dot(view, halfway), 0.0), 5.0));
    color = vec4(0.4 * albedo.rgb + 0.15 * fresnel * roughness / (lobe * lobe), 1.0);
}
