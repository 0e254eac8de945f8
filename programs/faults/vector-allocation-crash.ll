; compiler-failed, compiler-failed
; A vector that is indexed in two blocks crashes the register allocator.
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
  %v6 = and i32 %v0, 3
  %v7 = insertelement <4 x i32> %v5, i32 1, i32 %v6
  %v8 = icmp eq i32 %v0, 0
  br i1 %v8, label %then2, label %join1
then2:
  %v9 = and i32 %v2, 3
  %v10 = extractelement <4 x i32> %v7, i32 %v9
  br label %join1
join1:
  %v11 = phi i32 [ %v0, %entry0 ], [ %v10, %then2 ]
  %v12 = and i32 %v11, 3
  %v13 = extractelement <4 x i32> %v7, i32 %v12
  %v14 = getelementptr i32, ptr addrspace(1) %out, i32 %v0
  store i32 %v13, ptr addrspace(1) %v14
  ret void
}
