; pixel.o is this, through llc 19 with -mtriple=r600-- -mcpu=rv770 -filetype=obj.
declare void @llvm.r600.store.swizzle(<4 x float>, i32, i32)
define amdgpu_ps void @k(<4 x float> inreg %r0, <4 x float> inreg %r1) {
  %s = fadd <4 x float> %r0, %r1
  call void @llvm.r600.store.swizzle(<4 x float> %s, i32 0, i32 0)
  ret void
}
