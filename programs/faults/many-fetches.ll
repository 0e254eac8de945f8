; 20 independent loads, more than one fetch clause may hold.
; Expected: out[t] = xor of in[t + 64*i] for i in 0..=19.
; expect match: --chip cypress
; expect match: --chip cayman
target triple = "r600--"

declare i32 @llvm.r600.read.tidig.x()

define amdgpu_kernel void @k(ptr addrspace(1) %out, ptr addrspace(1) %in) {
entry:
  %t = call i32 @llvm.r600.read.tidig.x()
  %p = getelementptr i32, ptr addrspace(1) %out, i32 %t
  %q = getelementptr i32, ptr addrspace(1) %in, i32 %t
  %x0 = add i32 0, 0
  %a0 = getelementptr i32, ptr addrspace(1) %q, i32 0
  %l0 = load i32, ptr addrspace(1) %a0
  %x1 = xor i32 %x0, %l0
  %a1 = getelementptr i32, ptr addrspace(1) %q, i32 64
  %l1 = load i32, ptr addrspace(1) %a1
  %x2 = xor i32 %x1, %l1
  %a2 = getelementptr i32, ptr addrspace(1) %q, i32 128
  %l2 = load i32, ptr addrspace(1) %a2
  %x3 = xor i32 %x2, %l2
  %a3 = getelementptr i32, ptr addrspace(1) %q, i32 192
  %l3 = load i32, ptr addrspace(1) %a3
  %x4 = xor i32 %x3, %l3
  %a4 = getelementptr i32, ptr addrspace(1) %q, i32 256
  %l4 = load i32, ptr addrspace(1) %a4
  %x5 = xor i32 %x4, %l4
  %a5 = getelementptr i32, ptr addrspace(1) %q, i32 320
  %l5 = load i32, ptr addrspace(1) %a5
  %x6 = xor i32 %x5, %l5
  %a6 = getelementptr i32, ptr addrspace(1) %q, i32 384
  %l6 = load i32, ptr addrspace(1) %a6
  %x7 = xor i32 %x6, %l6
  %a7 = getelementptr i32, ptr addrspace(1) %q, i32 448
  %l7 = load i32, ptr addrspace(1) %a7
  %x8 = xor i32 %x7, %l7
  %a8 = getelementptr i32, ptr addrspace(1) %q, i32 512
  %l8 = load i32, ptr addrspace(1) %a8
  %x9 = xor i32 %x8, %l8
  %a9 = getelementptr i32, ptr addrspace(1) %q, i32 576
  %l9 = load i32, ptr addrspace(1) %a9
  %x10 = xor i32 %x9, %l9
  %a10 = getelementptr i32, ptr addrspace(1) %q, i32 640
  %l10 = load i32, ptr addrspace(1) %a10
  %x11 = xor i32 %x10, %l10
  %a11 = getelementptr i32, ptr addrspace(1) %q, i32 704
  %l11 = load i32, ptr addrspace(1) %a11
  %x12 = xor i32 %x11, %l11
  %a12 = getelementptr i32, ptr addrspace(1) %q, i32 768
  %l12 = load i32, ptr addrspace(1) %a12
  %x13 = xor i32 %x12, %l12
  %a13 = getelementptr i32, ptr addrspace(1) %q, i32 832
  %l13 = load i32, ptr addrspace(1) %a13
  %x14 = xor i32 %x13, %l13
  %a14 = getelementptr i32, ptr addrspace(1) %q, i32 896
  %l14 = load i32, ptr addrspace(1) %a14
  %x15 = xor i32 %x14, %l14
  %a15 = getelementptr i32, ptr addrspace(1) %q, i32 960
  %l15 = load i32, ptr addrspace(1) %a15
  %x16 = xor i32 %x15, %l15
  %a16 = getelementptr i32, ptr addrspace(1) %q, i32 1024
  %l16 = load i32, ptr addrspace(1) %a16
  %x17 = xor i32 %x16, %l16
  %a17 = getelementptr i32, ptr addrspace(1) %q, i32 1088
  %l17 = load i32, ptr addrspace(1) %a17
  %x18 = xor i32 %x17, %l17
  %a18 = getelementptr i32, ptr addrspace(1) %q, i32 1152
  %l18 = load i32, ptr addrspace(1) %a18
  %x19 = xor i32 %x18, %l18
  %a19 = getelementptr i32, ptr addrspace(1) %q, i32 1216
  %l19 = load i32, ptr addrspace(1) %a19
  %x20 = xor i32 %x19, %l19
  store i32 %x20, ptr addrspace(1) %p
  ret void
}
