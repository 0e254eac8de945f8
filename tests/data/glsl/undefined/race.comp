#version 430
// Every invocation writes `last`, and reads shared memory that may not be written yet.
layout(local_size_x = 128) in;
layout(std430) buffer Data { uint last; uint copies[256]; uint squares[]; };
shared uint cells[128];
void main() {
    uint id = gl_LocalInvocationIndex;
    cells[id] = id;
    copies[gl_GlobalInvocationID.x] = cells[127u - id];
    last = gl_GlobalInvocationID.x * 7u % 11u;
    squares[gl_GlobalInvocationID.x] = id * id;
}
