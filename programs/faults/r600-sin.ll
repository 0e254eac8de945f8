; mismatch, mismatch
; The result of SIN is multiplied by pi, instead of its argument.
; r600emu diff: --chip r600 --llvm 19
; expect mismatch: --chip r600
; expect match: --chip rv770
target triple = "r600--"

declare void @llvm.r600.store.swizzle(<4 x float>, i32, i32)
declare float @llvm.sin.f32(float)

define amdgpu_ps void @k(<4 x float> inreg %r0) {
  %x = extractelement <4 x float> %r0, i32 0
  %y = call float @llvm.sin.f32(float %x)
  %v = insertelement <4 x float> zeroinitializer, float %y, i32 0
  call void @llvm.r600.store.swizzle(<4 x float> %v, i32 0, i32 0)
  ret void
}
