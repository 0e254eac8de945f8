; illegal-program, end-in-branch
; Each return is a store with END_OF_PROGRAM, inside the open branch.
; r600emu diff: --chip sumo --llvm 19
; r600emu diff: --global 64 --local 64 --arg out:u32:256 --arg in:u32:random:64 --arg u32:1540483477
target triple = "r600--"

declare i32 @llvm.r600.read.tidig.x()

define amdgpu_kernel void @k(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %n) {
entry0:
  %v0 = call i32 @llvm.r600.read.tidig.x()
  %v1 = icmp ne i32 %v0, 0
  br i1 %v1, label %then2, label %stay1
then2:
  %v2 = getelementptr i32, ptr addrspace(1) %out, i32 %v0
  store i32 1, ptr addrspace(1) %v2
  ret void
stay1:
  %v3 = getelementptr i32, ptr addrspace(1) %out, i32 %v0
  store i32 1, ptr addrspace(1) %v3
  ret void
}
