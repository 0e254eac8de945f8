; A loop with two exits, each with its own return.
; Expected: walk v = t+1, t+2, ...; at v == s, out[t] = v; else at v % 8 == 0,
; out[t + 64] = v.
; expect compiler-failed: --chip cypress
; expect compiler-failed: --chip cayman
target triple = "r600--"

declare i32 @llvm.r600.read.tidig.x()

define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %s) {
entry:
  %t = call i32 @llvm.r600.read.tidig.x()
  %p = getelementptr i32, ptr addrspace(1) %out, i32 %t
  br label %head
head:
  %v = phi i32 [ %t, %entry ], [ %n, %latch ]
  %n = add i32 %v, 1
  %hit = icmp eq i32 %n, %s
  br i1 %hit, label %found, label %latch
latch:
  %low = and i32 %n, 7
  %more = icmp ne i32 %low, 0
  br i1 %more, label %head, label %missed
found:
  store i32 %n, ptr addrspace(1) %p
  ret void
missed:
  %q = getelementptr i32, ptr addrspace(1) %p, i32 64
  store i32 %n, ptr addrspace(1) %q
  ret void
}
