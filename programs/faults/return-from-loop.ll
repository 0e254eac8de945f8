; compiler-failed, compiler-failed
; A return inside a loop crashes the machine CFG structurizer.
; r600emu diff: --chip barts --llvm 19
; r600emu diff: --global 64 --local 64 --arg out:u32:256 --arg in:u32:random:64 --arg u32:1540483477
target triple = "r600--"

declare i32 @llvm.r600.read.tidig.x()

define amdgpu_kernel void @k(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %n) {
entry0:
  %v0 = call i32 @llvm.r600.read.tidig.x()
  br label %loop1
loop1:
  %v1 = phi i32 [ 1, %entry0 ], [ %v2, %stay3 ]
  %v3 = icmp ne i32 %v0, 0
  br i1 %v3, label %then4, label %stay3
then4:
  %v4 = getelementptr i32, ptr addrspace(1) %out, i32 %v0
  store i32 1, ptr addrspace(1) %v4
  ret void
stay3:
  %v2 = add i32 %v1, -1
  %v5 = icmp sgt i32 %v1, 0
  br i1 %v5, label %loop1, label %exit2
exit2:
  %v6 = getelementptr i32, ptr addrspace(1) %out, i32 %v0
  store i32 1, ptr addrspace(1) %v6
  ret void
}
