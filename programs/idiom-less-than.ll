; shift_until_less_than of idioms.cl, with the `ult` comparisons that loop-idiom looks for.
; clang writes them as `ugt`, which the pass does not recognise.
target triple = "r600--"

declare i32 @llvm.r600.read.tidig.x()
declare i32 @llvm.r600.read.tgid.x()
declare i32 @llvm.r600.read.local.size.x()

define amdgpu_kernel void @shift_until_less_than(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %n) {
entry:
  %item = call i32 @llvm.r600.read.tidig.x()
  %group = call i32 @llvm.r600.read.tgid.x()
  %size = call i32 @llvm.r600.read.local.size.x()
  %first = mul i32 %group, %size
  %i = add i32 %first, %item
  %from = getelementptr i32, ptr addrspace(1) %in, i32 %i
  %start = load i32, ptr addrspace(1) %from
  %small = icmp ult i32 %start, 2
  br i1 %small, label %done, label %loop
loop:
  %x = phi i32 [ %start, %entry ], [ %half, %loop ]
  %count = phi i32 [ 0, %entry ], [ %next, %loop ]
  %half = lshr i32 %x, 1
  %next = add i32 %count, 1
  %last = icmp ult i32 %x, 4
  br i1 %last, label %done, label %loop
done:
  %result = phi i32 [ 0, %entry ], [ %next, %loop ]
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %i
  store i32 %result, ptr addrspace(1) %to
  ret void
}
