; 9 nested ifs, for STACK_SIZE and the PUSH work-around (compare barts, cedar,
; cypress and cayman).
; Expected: for each d in 0..=8 with t > d: out[t + 64*d] = d, and on the way out
; out[t + 64*(d + 9)] = d.
; expect match: --chip cypress
; expect match: --chip cayman
; expect match: --chip barts
; expect match: --chip cedar
target triple = "r600--"

declare i32 @llvm.r600.read.tidig.x()

define amdgpu_kernel void @k(ptr addrspace(1) %out) {
entry:
  %t = call i32 @llvm.r600.read.tidig.x()
  %p = getelementptr i32, ptr addrspace(1) %out, i32 %t
  br label %in0
in0:
  %c0 = icmp ugt i32 %t, 0
  br i1 %c0, label %body0, label %out0
body0:
  %a0 = getelementptr i32, ptr addrspace(1) %p, i32 0
  store i32 0, ptr addrspace(1) %a0
  br label %in1
in1:
  %c1 = icmp ugt i32 %t, 1
  br i1 %c1, label %body1, label %out1
body1:
  %a1 = getelementptr i32, ptr addrspace(1) %p, i32 64
  store i32 1, ptr addrspace(1) %a1
  br label %in2
in2:
  %c2 = icmp ugt i32 %t, 2
  br i1 %c2, label %body2, label %out2
body2:
  %a2 = getelementptr i32, ptr addrspace(1) %p, i32 128
  store i32 2, ptr addrspace(1) %a2
  br label %in3
in3:
  %c3 = icmp ugt i32 %t, 3
  br i1 %c3, label %body3, label %out3
body3:
  %a3 = getelementptr i32, ptr addrspace(1) %p, i32 192
  store i32 3, ptr addrspace(1) %a3
  br label %in4
in4:
  %c4 = icmp ugt i32 %t, 4
  br i1 %c4, label %body4, label %out4
body4:
  %a4 = getelementptr i32, ptr addrspace(1) %p, i32 256
  store i32 4, ptr addrspace(1) %a4
  br label %in5
in5:
  %c5 = icmp ugt i32 %t, 5
  br i1 %c5, label %body5, label %out5
body5:
  %a5 = getelementptr i32, ptr addrspace(1) %p, i32 320
  store i32 5, ptr addrspace(1) %a5
  br label %in6
in6:
  %c6 = icmp ugt i32 %t, 6
  br i1 %c6, label %body6, label %out6
body6:
  %a6 = getelementptr i32, ptr addrspace(1) %p, i32 384
  store i32 6, ptr addrspace(1) %a6
  br label %in7
in7:
  %c7 = icmp ugt i32 %t, 7
  br i1 %c7, label %body7, label %out7
body7:
  %a7 = getelementptr i32, ptr addrspace(1) %p, i32 448
  store i32 7, ptr addrspace(1) %a7
  br label %in8
in8:
  %c8 = icmp ugt i32 %t, 8
  br i1 %c8, label %body8, label %out8
body8:
  %a8 = getelementptr i32, ptr addrspace(1) %p, i32 512
  store i32 8, ptr addrspace(1) %a8
  br label %tail8
tail8:
  %z8 = getelementptr i32, ptr addrspace(1) %p, i32 1088
  store i32 8, ptr addrspace(1) %z8
  br label %out8
out8:
  br label %tail7
tail7:
  %z7 = getelementptr i32, ptr addrspace(1) %p, i32 1024
  store i32 7, ptr addrspace(1) %z7
  br label %out7
out7:
  br label %tail6
tail6:
  %z6 = getelementptr i32, ptr addrspace(1) %p, i32 960
  store i32 6, ptr addrspace(1) %z6
  br label %out6
out6:
  br label %tail5
tail5:
  %z5 = getelementptr i32, ptr addrspace(1) %p, i32 896
  store i32 5, ptr addrspace(1) %z5
  br label %out5
out5:
  br label %tail4
tail4:
  %z4 = getelementptr i32, ptr addrspace(1) %p, i32 832
  store i32 4, ptr addrspace(1) %z4
  br label %out4
out4:
  br label %tail3
tail3:
  %z3 = getelementptr i32, ptr addrspace(1) %p, i32 768
  store i32 3, ptr addrspace(1) %z3
  br label %out3
out3:
  br label %tail2
tail2:
  %z2 = getelementptr i32, ptr addrspace(1) %p, i32 704
  store i32 2, ptr addrspace(1) %z2
  br label %out2
out2:
  br label %tail1
tail1:
  %z1 = getelementptr i32, ptr addrspace(1) %p, i32 640
  store i32 1, ptr addrspace(1) %z1
  br label %out1
out1:
  br label %tail0
tail0:
  %z0 = getelementptr i32, ptr addrspace(1) %p, i32 576
  store i32 0, ptr addrspace(1) %z0
  br label %out0
out0:
  ret void
}
