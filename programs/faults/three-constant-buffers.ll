; Three constant buffers in one expression; a clause can lock two.
; Expected: colour 0 = (R0.x + cb0[1].x + cb1[40].x + cb2[70].x, 0, 0, 0).
; expect match: --chip cypress
; expect match: --chip cayman
target triple = "r600--"

declare void @llvm.r600.store.swizzle(<4 x float>, i32, i32)

define amdgpu_ps void @k(<4 x float> inreg %r0) {
  %x = extractelement <4 x float> %r0, i32 0
  %q0 = load <4 x float>, ptr addrspace(8) getelementptr (<4 x float>, ptr addrspace(8) null, i32 1)
  %e0 = extractelement <4 x float> %q0, i32 0
  %q1 = load <4 x float>, ptr addrspace(9) getelementptr (<4 x float>, ptr addrspace(9) null, i32 40)
  %e1 = extractelement <4 x float> %q1, i32 0
  %q2 = load <4 x float>, ptr addrspace(10) getelementptr (<4 x float>, ptr addrspace(10) null, i32 70)
  %e2 = extractelement <4 x float> %q2, i32 0
  %s0 = fadd float %x, %e0
  %s1 = fadd float %s0, %e1
  %y = fadd float %s1, %e2
  %v = insertelement <4 x float> zeroinitializer, float %y, i32 0
  call void @llvm.r600.store.swizzle(<4 x float> %v, i32 0, i32 0)
  ret void
}
