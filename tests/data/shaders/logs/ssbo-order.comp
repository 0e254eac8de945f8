#version 430
// Expected, with the arguments in binding order: 100, 200.
layout(local_size_x = 1) in;
layout(std430, binding = 0) buffer A { uint a[]; };
layout(std430, binding = 1) buffer B { uint b[]; };
void main() { a[0] = 100u; b[0] = 200u; }
