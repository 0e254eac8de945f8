#version 430
// An array of structures, shared memory and atomic operations.
layout(local_size_x = 8, local_size_y = 4) in;
struct Particle { vec3 position; float mass; uint history[2]; };
layout(std430, binding = 3) buffer State { uint alive_count; Particle particles[]; };
layout(std430, binding = 0) buffer Queue { uint queue_length; uint queue[256]; };
uniform float step_size;
shared float masses[32];
void main() {
    uint index = gl_GlobalInvocationID.y * 64u + gl_GlobalInvocationID.x;
    masses[gl_LocalInvocationIndex] = particles[index].mass;
    barrier();
    particles[index].position /= 1.0 + abs(step_size * masses[31u - gl_LocalInvocationIndex]);
    particles[index].history[index & 1u]++;
    if (particles[index].mass > 0.5) {
        atomicAdd(alive_count, 1u);
        queue[atomicAdd(queue_length, 1u) & 255u] = index;
    }
}
