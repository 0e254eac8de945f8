; A loop in a loop, for the Cayman PUSH work-around and for STACK_SIZE on cedar.
; Expected: v = t; for i in 1..=s { for j in 1..=max(t,1) { v = (v ^ j) + i } };
; out[t] = v (s >= 1).
; expect match: --chip cypress
; expect match: --chip cayman
; expect match: --chip barts
; expect match: --chip cedar
target triple = "r600--"

declare i32 @llvm.r600.read.tidig.x()

define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %s) {
entry:
  %t = call i32 @llvm.r600.read.tidig.x()
  %p = getelementptr i32, ptr addrspace(1) %out, i32 %t
  br label %outer
outer:
  %i = phi i32 [ 1, %entry ], [ %i2, %latch ]
  %vo = phi i32 [ %t, %entry ], [ %v2, %latch ]
  store volatile i32 %vo, ptr addrspace(1) %p
  br label %inner
inner:
  %j = phi i32 [ 1, %outer ], [ %j2, %inner ]
  %v = phi i32 [ %vo, %outer ], [ %v2, %inner ]
  %x = xor i32 %v, %j
  %v2 = add i32 %x, %i
  %j2 = add i32 %j, 1
  %cj = icmp ult i32 %j, %t
  br i1 %cj, label %inner, label %latch
latch:
  %i2 = add i32 %i, 1
  %ci = icmp ult i32 %i, %s
  br i1 %ci, label %outer, label %done
done:
  store i32 %v2, ptr addrspace(1) %p
  ret void
}
