; A null generic pointer cast to the private address space.
; Expected: out[t] = the bits of the private null pointer.
; expect unsupported: --chip cypress
target triple = "r600--"

declare i32 @llvm.r600.read.tidig.x()

define amdgpu_kernel void @k(ptr addrspace(1) %out) {
entry:
  %t = call i32 @llvm.r600.read.tidig.x()
  %p = getelementptr i32, ptr addrspace(1) %out, i32 %t
  %n = addrspacecast ptr null to ptr addrspace(5)
  %i = ptrtoint ptr addrspace(5) %n to i32
  store i32 %i, ptr addrspace(1) %p
  ret void
}
