; mismatch, mismatch
; A loop with two entries. Item 0 should store 1, and the others their input.
; r600emu diff: --chip cayman --llvm 19
; r600emu diff: --global 64 --local 64 --arg out:u32:256 --arg in:u32:random:64 --arg u32:1540483477
target triple = "r600--"

declare i32 @llvm.r600.read.tidig.x()

define amdgpu_kernel void @k(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %n) {
entry0:
  %v0 = call i32 @llvm.r600.read.tidig.x()
  %v1 = getelementptr i32, ptr addrspace(1) %in, i32 %v0
  %v2 = load i32, ptr addrspace(1) %v1
  %v3 = icmp ne i32 %v0, 0
  br i1 %v3, label %label2, label %stay1
stay1:
  br label %loop3
loop3:
  %v4 = phi i32 [ 1, %stay1 ], [ %v5, %label2 ]
  br label %label2
label2:
  %v6 = phi i32 [ 0, %entry0 ], [ %v4, %loop3 ]
  %v7 = phi i32 [ %v2, %entry0 ], [ 1, %loop3 ]
  %v5 = add i32 %v6, -1
  %v8 = icmp sgt i32 %v6, 0
  br i1 %v8, label %loop3, label %exit4
exit4:
  %v9 = getelementptr i32, ptr addrspace(1) %out, i32 %v0
  store i32 %v7, ptr addrspace(1) %v9
  ret void
}
