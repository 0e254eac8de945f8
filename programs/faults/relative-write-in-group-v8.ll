; A private vector is written at a run-time index. llc puts that relative write in the same
; ALU group as reads of the registers it may hit, and a group reads before it writes.
; Expected: v[j] = t * (j + 2) for j in 0..8; v[t & 7] = n; out[t] = v[0] - v[1] + v[2] ... - v[7].
; expect mismatch: --chip cypress
target triple = "r600--"

declare i32 @llvm.r600.read.tidig.x()

define amdgpu_kernel void @k(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %n) {
entry:
  %t = call i32 @llvm.r600.read.tidig.x()
  %one = insertelement <8 x i32> poison, i32 %t, i32 0
  %all = shufflevector <8 x i32> %one, <8 x i32> poison, <8 x i32> zeroinitializer
  %v = mul <8 x i32> %all, <i32 2, i32 3, i32 4, i32 5, i32 6, i32 7, i32 8, i32 9>
  %at = and i32 %t, 7
  %w = insertelement <8 x i32> %v, i32 %n, i32 %at
  %e0 = extractelement <8 x i32> %w, i32 0
  %e1 = extractelement <8 x i32> %w, i32 1
  %e2 = extractelement <8 x i32> %w, i32 2
  %e3 = extractelement <8 x i32> %w, i32 3
  %e4 = extractelement <8 x i32> %w, i32 4
  %e5 = extractelement <8 x i32> %w, i32 5
  %e6 = extractelement <8 x i32> %w, i32 6
  %e7 = extractelement <8 x i32> %w, i32 7
  %s1 = sub i32 %e0, %e1
  %s2 = add i32 %s1, %e2
  %s3 = sub i32 %s2, %e3
  %s4 = add i32 %s3, %e4
  %s5 = sub i32 %s4, %e5
  %s6 = add i32 %s5, %e6
  %s7 = sub i32 %s6, %e7
  %p = getelementptr i32, ptr addrspace(1) %out, i32 %t
  store i32 %s7, ptr addrspace(1) %p
  ret void
}
