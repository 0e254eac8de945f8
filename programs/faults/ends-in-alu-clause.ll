; The last operation is a barrier, an ALU instruction. The return is lost and
; the control-flow program is never laid out.
; Expected: out[t] = t.
; expect illegal-program: --chip cypress
; expect illegal-program: --chip cayman
target triple = "r600--"

declare i32 @llvm.r600.read.tidig.x()
declare void @llvm.r600.group.barrier()

define amdgpu_kernel void @k(ptr addrspace(1) %out) {
entry:
  %t = call i32 @llvm.r600.read.tidig.x()
  %p = getelementptr i32, ptr addrspace(1) %out, i32 %t
  store i32 %t, ptr addrspace(1) %p
  call void @llvm.r600.group.barrier()
  ret void
}
