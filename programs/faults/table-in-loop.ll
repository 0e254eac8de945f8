; illegal-program, out-of-bounds
; Once loop strength reduction has made the table's address a phi, it is fetched from global
; memory instead of .text.
; r600emu diff: --chip cypress --llvm 19 --global 64 --local 64 --arg out:u32:128
target triple = "r600--"

@table = internal addrspace(4) constant [8 x i32] [i32 3, i32 1, i32 4, i32 1, i32 5, i32 9, i32 2, i32 6]

declare i32 @llvm.r600.read.tidig.x()

define amdgpu_kernel void @k(ptr addrspace(1) %out) {
entry:
  %t = call i32 @llvm.r600.read.tidig.x()
  %last = and i32 %t, 7
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %more, %loop ]
  %p = getelementptr i32, ptr addrspace(4) @table, i32 %i
  %word = load i32, ptr addrspace(4) %p
  %more = add i32 %sum, %word
  %next = add i32 %i, 1
  %done = icmp eq i32 %i, %last
  br i1 %done, label %exit, label %loop
exit:
  %q = getelementptr i32, ptr addrspace(1) %out, i32 %t
  store i32 %more, ptr addrspace(1) %q
  ret void
}
