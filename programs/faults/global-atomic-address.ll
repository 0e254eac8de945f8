; illegal-program, out-of-bounds
; The atomic is indexed by its byte address, but the manual and the adjacent store use dword
; indices.
; r600emu diff: --chip cypress --llvm 19
; expect mismatch|illegal-program: --chip cypress
; expect mismatch|illegal-program: --chip cayman
target triple = "r600--"

declare i32 @llvm.r600.read.tidig.x()

define amdgpu_kernel void @k(ptr addrspace(1) %out) {
entry:
  %t = call i32 @llvm.r600.read.tidig.x()
  %p = getelementptr i32, ptr addrspace(1) %out, i32 %t
  store i32 10, ptr addrspace(1) %p
  %old = atomicrmw add ptr addrspace(1) %p, i32 5 seq_cst
  ret void
}
