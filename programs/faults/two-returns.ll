; Both arms store and return. On Evergreen each arm's store carries
; END_OF_PROGRAM, inside the open branch.
; Expected: even t: out[t] = 11. Odd t: out[t + 64] = 22.
; expect illegal-program: --chip cypress
; expect match: --chip cayman
target triple = "r600--"

declare i32 @llvm.r600.read.tidig.x()

define amdgpu_kernel void @k(ptr addrspace(1) %out) {
entry:
  %t = call i32 @llvm.r600.read.tidig.x()
  %p = getelementptr i32, ptr addrspace(1) %out, i32 %t
  %b = and i32 %t, 1
  %c = icmp eq i32 %b, 0
  br i1 %c, label %even, label %odd
even:
  store i32 11, ptr addrspace(1) %p
  ret void
odd:
  %q = getelementptr i32, ptr addrspace(1) %p, i32 64
  store i32 22, ptr addrspace(1) %q
  ret void
}
