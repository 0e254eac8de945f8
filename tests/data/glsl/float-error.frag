#version 330
flat in uvec2 v;
in float x;
uniform uint n;
out float color;
void main() {
    uint count = v.x & 255u;
    for (uint i = 0u; i < n; i++) {
        if ((v.y & 1u) == 0u) count += 1u;
        else do { count += 3u; } while ((count & 7u) != 0u);
    }
    color = sqrt(x * x + 1.3) * (1.0 + float(count & 1u) * 1e-4);
}
