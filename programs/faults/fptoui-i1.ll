; mismatch, mismatch
; The conversion becomes a test for equality with 1.0, so 1.5 converts to 0 instead of 1.
; r600emu diff: --chip cypress --llvm 19 --global 1 --local 1 --arg out:u32:1 --arg f32:1.5
target triple = "r600--"

define amdgpu_kernel void @k(ptr addrspace(1) %out, float %x) {
  %bit = fptoui float %x to i1
  %word = zext i1 %bit to i32
  store i32 %word, ptr addrspace(1) %out
  ret void
}
