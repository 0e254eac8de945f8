; compiler-failed, compiler-failed
; The sum of a counted loop becomes a funnel shift, which has no instruction before Evergreen.
; r600emu diff: --chip r600 --llvm 19 --max-steps 200000
; r600emu diff: --lanes 64 --gpr 0=u32:random:256
target triple = "r600--"

declare void @llvm.r600.store.swizzle(<4 x float>, i32, i32)

define amdgpu_ps void @k(<4 x float> inreg %r0) {
entry0:
  %v0 = extractelement <4 x float> %r0, i32 0
  %v1 = bitcast float %v0 to i32
  %v2 = and i32 %v1, 7
  br label %loop1
loop1:
  %v3 = phi i32 [ %v1, %entry0 ], [ %v4, %loop1 ]
  %v5 = phi i32 [ %v2, %entry0 ], [ %v6, %loop1 ]
  %v4 = add i32 %v3, %v5
  %v6 = add i32 %v5, -1
  %v7 = icmp sgt i32 %v5, 0
  br i1 %v7, label %loop1, label %exit2
exit2:
  %v8 = and i32 %v1, 3
  br label %loop3
loop3:
  %v9 = phi i32 [ %v1, %exit2 ], [ %v10, %loop3 ]
  %v11 = phi i32 [ %v8, %exit2 ], [ %v12, %loop3 ]
  %v10 = add i32 %v9, %v4
  %v12 = add i32 %v11, -1
  %v13 = icmp sgt i32 %v11, 0
  br i1 %v13, label %loop3, label %exit4
exit4:
  %v14 = bitcast i32 %v10 to float
  %v15 = insertelement <4 x float> zeroinitializer, float %v14, i32 0
  call void @llvm.r600.store.swizzle(<4 x float> %v15, i32 0, i32 0)
  ret void
}
