; Two kernels with constants under each linkage and local memory.
; tables.o is this, through llc 19 with -mtriple=r600-- -mcpu=cypress -filetype=obj.
@tab = dso_local addrspace(4) constant [5 x i32] [i32 1,i32 2,i32 3,i32 4,i32 5], align 4
@tab2 = internal addrspace(4) constant [2 x i32] [i32 7,i32 8], align 4
@tab3 = private addrspace(4) constant [3 x i32] [i32 7,i32 8,i32 9], align 4
@l = internal addrspace(3) global [64 x i32] undef, align 4
define dso_local amdgpu_kernel void @zed(ptr addrspace(1) %o, i32 %i) {
 %p = getelementptr i32, ptr addrspace(4) @tab, i32 %i
 %v = load i32, ptr addrspace(4) %p
 %q = getelementptr i32, ptr addrspace(4) @tab2, i32 %i
 %w = load i32, ptr addrspace(4) %q
 %x = mul i32 %w, 3
 %s = add i32 %x, %v
 store i32 %s, ptr addrspace(1) %o
 ret void
}
define amdgpu_kernel void @a(ptr addrspace(1) %o, i32 %i) {
 %p = getelementptr i32, ptr addrspace(4) @tab3, i32 %i
 %v = load i32, ptr addrspace(4) %p
 %q = getelementptr i32, ptr addrspace(3) @l, i32 %i
 store volatile i32 %v, ptr addrspace(3) %q
 %w = load volatile i32, ptr addrspace(3) @l
 store i32 %w, ptr addrspace(1) %o
 ret void
}
!llvm.ident = !{!0}
!0 = !{!"a comment"}
