; illegal-program, reserved-encoding
; Before Evergreen, MOVA_INT is still encoded with Evergreen's opcode.
; r600emu diff: --chip rv670 --llvm 19
; r600emu diff: --lanes 64 --gpr 0=u32:random:256
target triple = "r600--"

declare void @llvm.r600.store.swizzle(<4 x float>, i32, i32)

define amdgpu_ps void @k(<4 x float> inreg %r0) {
entry0:
  %v0 = extractelement <4 x float> %r0, i32 1
  %v1 = bitcast float %v0 to i32
  %v2 = alloca [2 x i32], addrspace(5)
  %v3 = getelementptr i32, ptr addrspace(5) %v2, i32 0
  store volatile i32 16843009, ptr addrspace(5) %v3
  %v4 = getelementptr i32, ptr addrspace(5) %v2, i32 1
  store volatile i32 33686018, ptr addrspace(5) %v4
  %v5 = and i32 %v1, 1
  %v6 = getelementptr i32, ptr addrspace(5) %v2, i32 %v5
  store volatile i32 1, ptr addrspace(5) %v6
  %v7 = bitcast i32 1 to float
  %v8 = insertelement <4 x float> zeroinitializer, float %v7, i32 0
  call void @llvm.r600.store.swizzle(<4 x float> %v8, i32 0, i32 0)
  ret void
}
