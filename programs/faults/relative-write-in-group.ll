; mismatch, relative-write-in-group
; The write to the indexed element shares a group with the read of the last one.
; r600emu diff: --chip caicos --llvm 19
; r600emu diff: --global 64 --local 64 --arg out:u32:256 --arg in:u32:random:64 --arg u32:1540483477
target triple = "r600--"

declare i32 @llvm.r600.read.tidig.x()

define amdgpu_kernel void @k(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %n) {
entry0:
  %v0 = call i32 @llvm.r600.read.tidig.x()
  %v1 = getelementptr i32, ptr addrspace(1) %in, i32 %v0
  %v2 = load i32, ptr addrspace(1) %v1
  %v3 = insertelement <8 x i32> poison, i32 %v2, i32 0
  %v4 = shufflevector <8 x i32> %v3, <8 x i32> poison, <8 x i32> zeroinitializer
  %v5 = add <8 x i32> %v4, <i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7, i32 8>
  %v6 = and i32 %v0, 7
  %v7 = insertelement <8 x i32> %v5, i32 1, i32 %v6
  %v8 = extractelement <8 x i32> %v7, i32 7
  %v9 = getelementptr i32, ptr addrspace(1) %out, i32 %v0
  store i32 %v8, ptr addrspace(1) %v9
  ret void
}
