; mismatch, mismatch
; A constant -0.0, which is also the integer 0x80000000, is exported with the swizzle select for
; +0.0.
; r600emu diff: --chip cypress --llvm 19 --lanes 64
target triple = "r600--"

declare void @llvm.r600.store.swizzle(<4 x float>, i32, i32)

define amdgpu_ps void @k(<4 x float> inreg %r0) {
  %bits = bitcast i32 -2147483648 to float
  %colour = insertelement <4 x float> zeroinitializer, float %bits, i32 0
  call void @llvm.r600.store.swizzle(<4 x float> %colour, i32 0, i32 0)
  ret void
}
