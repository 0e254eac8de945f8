; compiler-failed, compiler-failed
; Register allocation fails for a single indexed vector.
; r600emu diff: --chip cypress --llvm 19
; r600emu diff: --lanes 64 --gpr 0=u32:random:256
target triple = "r600--"

declare void @llvm.r600.store.swizzle(<4 x float>, i32, i32)

define amdgpu_ps void @k(<4 x float> inreg %r0) {
entry0:
  %v0 = extractelement <4 x float> %r0, i32 0
  %v1 = bitcast float %v0 to i32
  %v2 = insertelement <4 x i32> poison, i32 %v1, i32 0
  %v3 = shufflevector <4 x i32> %v2, <4 x i32> poison, <4 x i32> zeroinitializer
  %v4 = add <4 x i32> %v3, <i32 1, i32 2, i32 3, i32 4>
  %v5 = lshr i32 %v1, 20
  %v6 = and i32 %v5, 3
  %v7 = extractelement <4 x i32> %v4, i32 %v6
  %v8 = icmp ne i32 %v1, 0
  br i1 %v8, label %then2, label %join1
then2:
  %v9 = and i32 %v1, 3
  %v10 = insertelement <4 x i32> %v4, i32 %v7, i32 %v9
  br label %join1
join1:
  %v11 = phi <4 x i32> [ %v4, %entry0 ], [ %v10, %then2 ]
  %v12 = and i32 %v1, 3
  %v13 = extractelement <4 x i32> %v11, i32 %v12
  %v14 = bitcast i32 %v13 to float
  %v15 = insertelement <4 x float> zeroinitializer, float %v14, i32 0
  call void @llvm.r600.store.swizzle(<4 x float> %v15, i32 0, i32 0)
  ret void
}
