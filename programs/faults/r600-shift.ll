; illegal-program, clause-state
; R600 shifts only in the trans slot, but the result is read back from PV.
; r600emu diff: --chip rs880 --llvm 19
; r600emu diff: --lanes 64 --gpr 0=u32:random:256
target triple = "r600--"

declare void @llvm.r600.store.swizzle(<4 x float>, i32, i32)

define amdgpu_ps void @k(<4 x float> inreg %r0) {
entry0:
  %v0 = extractelement <4 x float> %r0, i32 1
  %v1 = bitcast float %v0 to i32
  %v2 = mul i32 %v1, -2147483648
  %v3 = xor i32 1, %v2
  %v4 = bitcast i32 %v3 to float
  %v5 = insertelement <4 x float> zeroinitializer, float %v4, i32 0
  call void @llvm.r600.store.swizzle(<4 x float> %v5, i32 0, i32 0)
  ret void
}
