{
    // Rotating and reversing the ids changes the order in which the invocations run.
    bool varies = r600emu_sample.x == R600EMU_ORDER;
    uvec4 bits = varies ? r600emu_hash(uvec4(1u, 2u, 3u, 4u)) : uvec4(0u);
    uvec3 size = gl_WorkGroupSize;
    uint count = size.x * size.y * size.z, index = (gl_LocalInvocationIndex + (bits.x >> 8)) % count;
    if (varies && (r600emu_sample.y & 1u) == 0u) index = count - 1u - index;
    r600emu_LocalInvocationIndex = index;
    r600emu_LocalInvocationID = uvec3(index, index / size.x, index / (size.x * size.y)) % size;
    r600emu_WorkGroupID = (gl_WorkGroupID + (bits.yzw >> 8)) % gl_NumWorkGroups;
    r600emu_GlobalInvocationID = r600emu_WorkGroupID * size + r600emu_LocalInvocationID;
}
