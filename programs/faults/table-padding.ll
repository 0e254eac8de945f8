; compiler-failed, compiler-failed
; The second table needs two bytes of padding in .text, and writing the object never ends.
; r600emu diff: --chip cypress --llvm 19
target triple = "r600--"

@shorts = internal addrspace(4) constant [3 x i16] [i16 7, i16 8, i16 9], align 2
@words = internal addrspace(4) constant [3 x i32] [i32 7, i32 8, i32 9], align 4

define amdgpu_kernel void @k(ptr addrspace(1) %out) {
  store i32 1, ptr addrspace(1) %out
  ret void
}
