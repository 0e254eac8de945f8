// The kind of sample, and its seed.
uniform uvec2 r600emu_sample;
layout(std430, binding = R600EMU_FLAGS_BINDING) buffer r600emu_Flags {
    uint r600emu_flags[R600EMU_FLAG_COUNT];
};

uint r600emu_raised_flags = 0u;
uint r600emu_iteration_count = 0u;
// The ids that replace the built-in ones of a compute shader.
uvec3 r600emu_LocalInvocationID, r600emu_GlobalInvocationID, r600emu_WorkGroupID;
uint r600emu_LocalInvocationIndex;

// Stores the flags. It runs before each `discard`, and at the end of the shader.
void r600emu_finish() {
    if (r600emu_raised_flags != 0u) atomicOr(r600emu_flags[R600EMU_FLAG_INDEX], r600emu_raised_flags);
}

void r600emu_require(bool condition) {
    r600emu_raised_flags |= condition ? 0u : R600EMU_UNDEFINED_BEHAVIOUR;
}

bool r600emu_iterate() {
    bool is_over_limit = ++r600emu_iteration_count > R600EMU_MAX_ITERATIONS;
    r600emu_raised_flags |= is_over_limit ? R600EMU_LONG_LOOP : 0u;
    return !is_over_limit;
}

uvec4 r600emu_hash(uvec4 x) {
    x = (x ^ (r600emu_sample.y + 1u) * 0x9e3779b1u) * 0x85ebca6bu;
    x = (x ^ x >> 15) * 0xc2b2ae35u;
    return x ^ x >> 16;
}

// Returns the undefined value number `id`: zero, one, or a number of any sign and magnitude.
float r600emu_garbage(uint id) {
    uint bits = r600emu_hash(uvec4(id)).x;
    float number = (bits & 12u) == 0u ? float(bits & 1u) : float(int(bits) >> (bits & 31u)) / 16.0;
    return r600emu_sample.x == R600EMU_UNDEFINED_VALUES ? number : 0.0;
}

int r600emu_index(int index, int count) {
    r600emu_require(index >= 0 && index < count);
    return clamp(index, 0, count - 1);
}

int r600emu_index(uint index, int count) {
    return r600emu_index(int(index), count);
}

int r600emu_level(int level) {
    r600emu_require(level == 0);
    return 0;
}
