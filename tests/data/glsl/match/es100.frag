#version 100
precision mediump float;
varying vec2 uv;
uniform sampler2D texture;
uniform lowp vec4 tint;
uniform float time;
float hash(vec2 p) { return fract(sin(dot(p, vec2(12.9898, 78.233))) * 43758.5453); }
void main() {
    vec4 sum = vec4(0.0);
    for (int i = -2; i <= 2; i++) sum += texture2D(texture, uv + vec2(float(i) / 7.0, cos(time)));
    gl_FragColor = vec4(sum.rgb * tint.rgb / 5.0, hash(uv));
}
