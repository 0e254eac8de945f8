; illegal-program, undeclared-gpr
; NUM_GPRS counts only the registers that an instruction names, so it leaves out a private array
; that is reached only by run-time indices, unless some other value lies above it.
; r600emu diff: --chip cypress --llvm 19 --global 64 --local 64 --arg out:u32:64
target triple = "r600--"

declare i32 @llvm.r600.read.tidig.x()
declare i32 @llvm.r600.read.tgid.x()

define amdgpu_kernel void @k(ptr addrspace(1) %out) {
entry:
  %array = alloca [40 x i32], addrspace(5)
  %lane = call i32 @llvm.r600.read.tidig.x()
  %group = call i32 @llvm.r600.read.tgid.x()
  %t = add i32 %lane, %group
  br label %fill
fill:
  %i = phi i32 [ 0, %entry ], [ %next, %fill ]
  %slot = getelementptr i32, ptr addrspace(5) %array, i32 %i
  store i32 %i, ptr addrspace(5) %slot
  %next = add i32 %i, 1
  %done = icmp eq i32 %next, 40
  br i1 %done, label %exit, label %fill
exit:
  %pick = and i32 %t, 31
  %p = getelementptr i32, ptr addrspace(5) %array, i32 %pick
  %word = load i32, ptr addrspace(5) %p
  %q = getelementptr i32, ptr addrspace(1) %out, i32 %t
  store i32 %word, ptr addrspace(1) %q
  ret void
}
