; mismatch, mismatch
; The fetch is scheduled between the push and its JUMP, so it runs only for the lanes of one arm.
; r600emu diff: --chip cayman --llvm 19 --max-steps 200000
; r600emu diff: --lanes 64 --gpr 0=u32:random:256 --const 0=u32:random:512
target triple = "r600--"

declare void @llvm.r600.store.swizzle(<4 x float>, i32, i32)

define amdgpu_ps void @k(<4 x float> inreg %r0) {
entry0:
  %v0 = extractelement <4 x float> %r0, i32 0
  %v1 = bitcast float %v0 to i32
  %v2 = and i32 %v1, 1
  %v3 = getelementptr <4 x i32>, ptr addrspace(8) null, i32 %v2
  %v4 = load <4 x i32>, ptr addrspace(8) %v3
  %v5 = extractelement <4 x i32> %v4, i32 1
  %v6 = icmp ne i32 %v1, 0
  br i1 %v6, label %then3, label %else2
then3:
  %v7 = add i32 %v5, 1923469853
  br label %join1
else2:
  %v8 = getelementptr <4 x i32>, ptr addrspace(8) null, i32 1
  %v9 = load <4 x i32>, ptr addrspace(8) %v8
  %v10 = extractelement <4 x i32> %v9, i32 1
  br label %join1
join1:
  %v11 = phi i32 [ %v7, %then3 ], [ %v5, %else2 ]
  %v12 = phi i32 [ %v1, %then3 ], [ %v10, %else2 ]
  %v13 = add i32 %v11, %v12
  %v14 = bitcast i32 %v13 to float
  %v15 = insertelement <4 x float> zeroinitializer, float %v14, i32 0
  call void @llvm.r600.store.swizzle(<4 x float> %v15, i32 0, i32 0)
  ret void
}
