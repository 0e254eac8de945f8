; compiler-failed, compiler-failed
; Private memory is allocated in registers, and 200 words exceed the 128 GPRs.
; r600emu diff: --chip cypress --llvm 19
; expect compiler-failed: --chip cypress
; expect compiler-failed: --chip cayman
target triple = "r600--"

declare i32 @llvm.r600.read.tidig.x()

define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %s) {
entry:
  %t = call i32 @llvm.r600.read.tidig.x()
  %p = getelementptr i32, ptr addrspace(1) %out, i32 %t
  %m = alloca [200 x i32], addrspace(5)
  %a = getelementptr i32, ptr addrspace(5) %m, i32 %t
  %b = getelementptr i32, ptr addrspace(5) %m, i32 %s
  store volatile i32 %t, ptr addrspace(5) %a
  %v = load volatile i32, ptr addrspace(5) %b
  store i32 %v, ptr addrspace(1) %p
  ret void
}
