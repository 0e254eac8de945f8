#version 430
layout(local_size_x = 4) in;
layout(std430, binding = 0) buffer A { uint count; uint src[]; };
layout(std430, binding = 1) writeonly buffer Dst { uvec4 dst[]; };
uniform uvec4 u;
void main() { dst[gl_GlobalInvocationID.x] = uvec4(gl_NumWorkGroups.xy, src.length(), atomicAdd(count, u.x)); }
