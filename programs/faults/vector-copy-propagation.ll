; illegal-program, undeclared-gpr
; Copy propagation replaces R7.x with R0.w, formerly a constant, after a copy between a vector in one
; channel of several GPRs and a vector in one GPR. The wrong index then exceeds the declared GPRs.
; r600emu diff: --chip cedar --llvm 19 --max-steps 200000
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
  %v7 = lshr i32 %v2, 4
  %v8 = and i32 %v7, 3
  %v9 = insertelement <4 x i32> %v5, i32 1, i32 %v8
  %v10 = and i32 %v0, 3
  %v11 = insertelement <4 x i32> %v9, i32 1, i32 %v10
  br label %loop3
loop3:
  %v12 = phi i32 [ 1, %then2 ], [ %v13, %body5 ]
  %v14 = phi <4 x i32> [ %v11, %then2 ], [ %v15, %body5 ]
  %v13 = add i32 %v12, -1
  %v16 = icmp sgt i32 %v12, 0
  br i1 %v16, label %body5, label %exit4
body5:
  %v17 = and i32 %v0, 3
  %v15 = insertelement <4 x i32> %v14, i32 1065353216, i32 %v17
  br label %loop3
exit4:
  br label %join1
join1:
  %v18 = phi <4 x i32> [ %v5, %entry0 ], [ %v14, %exit4 ]
  %v19 = and i32 %v0, 3
  %v20 = extractelement <4 x i32> %v18, i32 %v19
  %v21 = getelementptr i32, ptr addrspace(1) %out, i32 %v0
  store i32 %v20, ptr addrspace(1) %v21
  ret void
}
