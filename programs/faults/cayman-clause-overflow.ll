; -mcpu=cayman. Each multiply by a literal fills five slots but is counted as
; four, so one ALU clause reaches 132 slots and its 7-bit COUNT wraps.
; Expected: v = t + s; for i in 0..=20: v = (v * (1000003 + 2*i)) ^ s; out[t] = v.
; expect illegal-program: --chip cayman
; expect match: --chip cypress
target triple = "r600--"

declare i32 @llvm.r600.read.tidig.x()

define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %s) {
entry:
  %t = call i32 @llvm.r600.read.tidig.x()
  %p = getelementptr i32, ptr addrspace(1) %out, i32 %t
  %v0 = add i32 %t, %s
  %m0 = mul i32 %v0, 1000003
  %v1 = xor i32 %m0, %s
  %m1 = mul i32 %v1, 1000005
  %v2 = xor i32 %m1, %s
  %m2 = mul i32 %v2, 1000007
  %v3 = xor i32 %m2, %s
  %m3 = mul i32 %v3, 1000009
  %v4 = xor i32 %m3, %s
  %m4 = mul i32 %v4, 1000011
  %v5 = xor i32 %m4, %s
  %m5 = mul i32 %v5, 1000013
  %v6 = xor i32 %m5, %s
  %m6 = mul i32 %v6, 1000015
  %v7 = xor i32 %m6, %s
  %m7 = mul i32 %v7, 1000017
  %v8 = xor i32 %m7, %s
  %m8 = mul i32 %v8, 1000019
  %v9 = xor i32 %m8, %s
  %m9 = mul i32 %v9, 1000021
  %v10 = xor i32 %m9, %s
  %m10 = mul i32 %v10, 1000023
  %v11 = xor i32 %m10, %s
  %m11 = mul i32 %v11, 1000025
  %v12 = xor i32 %m11, %s
  %m12 = mul i32 %v12, 1000027
  %v13 = xor i32 %m12, %s
  %m13 = mul i32 %v13, 1000029
  %v14 = xor i32 %m13, %s
  %m14 = mul i32 %v14, 1000031
  %v15 = xor i32 %m14, %s
  %m15 = mul i32 %v15, 1000033
  %v16 = xor i32 %m15, %s
  %m16 = mul i32 %v16, 1000035
  %v17 = xor i32 %m16, %s
  %m17 = mul i32 %v17, 1000037
  %v18 = xor i32 %m17, %s
  %m18 = mul i32 %v18, 1000039
  %v19 = xor i32 %m18, %s
  %m19 = mul i32 %v19, 1000041
  %v20 = xor i32 %m19, %s
  %m20 = mul i32 %v20, 1000043
  %v21 = xor i32 %m20, %s
  store i32 %v21, ptr addrspace(1) %p
  ret void
}
