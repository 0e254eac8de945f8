; llc reads a, b, c, d at bytes 40, 41, 42, 44. Clover put them at 40, 44, 48, 52.
; Expected: out[t] = a + b + c + d, each zero-extended.
; expect match: --chip cypress
; expect match: --chip cayman
target triple = "r600--"

declare i32 @llvm.r600.read.tidig.x()

define amdgpu_kernel void @k(ptr addrspace(1) %out, i8 %a, i8 %b, i16 %c, i32 %d) {
entry:
  %t = call i32 @llvm.r600.read.tidig.x()
  %p = getelementptr i32, ptr addrspace(1) %out, i32 %t
  %a1 = zext i8 %a to i32
  %b1 = zext i8 %b to i32
  %c1 = zext i16 %c to i32
  %s1 = add i32 %a1, %b1
  %s2 = add i32 %s1, %c1
  %s3 = add i32 %s2, %d
  store i32 %s3, ptr addrspace(1) %p
  ret void
}
