; mismatch, mismatch
; The vector is copied from R0.x to R3.x into R1.xyzw a word at a time, which overwrites R1.x
; before it is read.
; r600emu diff: --chip cayman --llvm 19
; r600emu diff: --global 64 --local 64 --arg out:u32:256 --arg in:u32:random:64 --arg u32:1540483477
target triple = "r600--"

declare i32 @llvm.r600.read.tidig.x()

define amdgpu_kernel void @k(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %n) {
entry0:
  %v0 = call i32 @llvm.r600.read.tidig.x()
  %v1 = getelementptr i32, ptr addrspace(1) %in, i32 %v0
  %v2 = load i32, ptr addrspace(1) %v1
  %v3 = insertelement <4 x i32> poison, i32 %v2, i32 0
  %v4 = shufflevector <4 x i32> %v3, <4 x i32> poison, <4 x i32> zeroinitializer
  %v5 = add <4 x i32> %v4, <i32 1, i32 2, i32 3, i32 4>
  %v6 = icmp ne i32 %v0, 0
  br i1 %v6, label %then2, label %join1
then2:
  %v7 = and i32 %v0, 3
  %v8 = insertelement <4 x i32> %v5, i32 -1687934021, i32 %v7
  br label %join1
join1:
  %v9 = phi <4 x i32> [ %v5, %entry0 ], [ %v8, %then2 ]
  %v10 = and i32 %v0, 3
  %v11 = extractelement <4 x i32> %v9, i32 %v10
  %v12 = getelementptr i32, ptr addrspace(1) %out, i32 %v0
  store i32 %v11, ptr addrspace(1) %v12
  ret void
}
