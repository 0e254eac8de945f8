; Three nested do-while loops. The middle header is empty and gets merged away,
; which leaves two back edges to one block.
; Expected: v = t; do { do { do v += 1 while v & 1; out[t] = v } while v & 2;
; out[t + 64] = v } while v & 4.
; expect compiler-failed: --chip cypress
; expect compiler-failed: --chip cayman
target triple = "r600--"

declare i32 @llvm.r600.read.tidig.x()

define amdgpu_kernel void @k(ptr addrspace(1) %out) {
entry:
  %t = call i32 @llvm.r600.read.tidig.x()
  %p = getelementptr i32, ptr addrspace(1) %out, i32 %t
  br label %outer
outer:
  %a = phi i32 [ %t, %entry ], [ %n, %outer.end ]
  store volatile i32 %a, ptr addrspace(1) %p
  br label %middle
middle:
  %b = phi i32 [ %a, %outer ], [ %n, %middle.end ]
  br label %inner
inner:
  %v = phi i32 [ %b, %middle ], [ %n, %inner ]
  %n = add i32 %v, 1
  %m1 = and i32 %n, 1
  %c1 = icmp ne i32 %m1, 0
  br i1 %c1, label %inner, label %middle.end
middle.end:
  store volatile i32 %n, ptr addrspace(1) %p
  %m2 = and i32 %n, 2
  %c2 = icmp ne i32 %m2, 0
  br i1 %c2, label %middle, label %outer.end
outer.end:
  %q = getelementptr i32, ptr addrspace(1) %p, i32 64
  store i32 %n, ptr addrspace(1) %q
  %m4 = and i32 %n, 4
  %c4 = icmp ne i32 %m4, 0
  br i1 %c4, label %outer, label %done
done:
  ret void
}
