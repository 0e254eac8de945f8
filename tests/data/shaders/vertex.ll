; Scales its attribute into a position, passes it on, and streams out its x and y.
declare void @llvm.r600.store.swizzle(<4 x float>, i32, i32)
declare void @llvm.r600.store.stream.output(<4 x float>, i32, i32, i32)

define amdgpu_vs void @vertex(<4 x float> inreg %ids, <4 x float> inreg %attribute) {
  %scale = load <4 x float>, ptr addrspace(8) null
  %position = fmul <4 x float> %attribute, %scale
  call void @llvm.r600.store.stream.output(<4 x float> %attribute, i32 4, i32 1, i32 3)
  call void @llvm.r600.store.swizzle(<4 x float> %position, i32 60, i32 1)
  call void @llvm.r600.store.swizzle(<4 x float> %attribute, i32 0, i32 2)
  ret void
}
