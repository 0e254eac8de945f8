; -mcpu=rv770 or r600. MOVA_INT is emitted with the Evergreen opcode.
; Expected: colour 0 = (R0.x, 0, 0, 0) when R0.y and R0.z hold the same integer < 20.
; expect illegal-program: --chip r600
; expect illegal-program: --chip rv770
target triple = "r600--"

declare void @llvm.r600.store.swizzle(<4 x float>, i32, i32)

define amdgpu_ps void @k(<4 x float> inreg %r0) {
  %x = extractelement <4 x float> %r0, i32 0
  %w = bitcast <4 x float> %r0 to <4 x i32>
  %i = extractelement <4 x i32> %w, i32 1
  %j = extractelement <4 x i32> %w, i32 2
  %m = alloca [20 x float], addrspace(5)
  %a = getelementptr float, ptr addrspace(5) %m, i32 %i
  %b = getelementptr float, ptr addrspace(5) %m, i32 %j
  store volatile float %x, ptr addrspace(5) %a
  %y = load volatile float, ptr addrspace(5) %b
  %v = insertelement <4 x float> zeroinitializer, float %y, i32 0
  call void @llvm.r600.store.swizzle(<4 x float> %v, i32 0, i32 0)
  ret void
}
