; compiler-failed, compiler-failed
; loop-idiom turns the loop into a bit count, which crashes instruction selection before
; Evergreen.
; r600emu diff: --chip rv710 --llvm 19 --opt-arg=-passes=loop-idiom
; r600emu diff: --lanes 64 --gpr 0=u32:random:256
target triple = "r600--"

declare void @llvm.r600.store.swizzle(<4 x float>, i32, i32)

define amdgpu_ps void @k(<4 x float> inreg %r0) {
entry0:
  %v0 = extractelement <4 x float> %r0, i32 1
  %v1 = bitcast float %v0 to i32
  %v2 = icmp eq i32 %v1, 0
  br i1 %v2, label %join4, label %ahead1
ahead1:
  br label %loop2
loop2:
  %v3 = phi i32 [ %v1, %ahead1 ], [ %v4, %loop2 ]
  %v5 = phi i32 [ 0, %ahead1 ], [ %v6, %loop2 ]
  %v4 = shl i32 %v3, 1
  %v6 = add i32 %v5, 1
  %v7 = icmp eq i32 %v4, 0
  br i1 %v7, label %exit3, label %loop2
exit3:
  br label %join4
join4:
  %v8 = phi i32 [ 0, %entry0 ], [ %v6, %exit3 ]
  %v9 = bitcast i32 %v8 to float
  %v10 = insertelement <4 x float> zeroinitializer, float %v9, i32 0
  call void @llvm.r600.store.swizzle(<4 x float> %v10, i32 0, i32 0)
  ret void
}
