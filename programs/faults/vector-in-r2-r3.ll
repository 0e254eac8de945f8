; illegal-program, out-of-bounds
; The array is in R2.y and R3.y, but the indexed write targets R0[AR.x].x, where it overwrites an
; address.
; r600emu diff: --chip redwood --llvm 19
; r600emu diff: --global 64 --local 64 --arg out:u32:256 --arg in:u32:random:64 --arg u32:1540483477
target triple = "r600--"

declare i32 @llvm.r600.read.tidig.x()

define amdgpu_kernel void @k(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %n) {
entry0:
  %v0 = call i32 @llvm.r600.read.tidig.x()
  %v1 = getelementptr i32, ptr addrspace(1) %in, i32 %v0
  %v2 = load i32, ptr addrspace(1) %v1
  %v3 = alloca [2 x i32], addrspace(5)
  %v4 = getelementptr i32, ptr addrspace(5) %v3, i32 0
  store i32 16843009, ptr addrspace(5) %v4
  %v5 = getelementptr i32, ptr addrspace(5) %v3, i32 1
  store i32 33686018, ptr addrspace(5) %v5
  br label %loop1
loop1:
  %v6 = phi i32 [ 1, %entry0 ], [ %v7, %loop1 ]
  %v8 = getelementptr i32, ptr addrspace(1) %in, i32 1
  %v9 = load i32, ptr addrspace(1) %v8
  %v10 = getelementptr i32, ptr addrspace(5) %v3, i32 1
  store i32 %v9, ptr addrspace(5) %v10
  %v11 = add i32 %v0, 128
  %v12 = getelementptr i32, ptr addrspace(1) %out, i32 %v11
  store i32 1, ptr addrspace(1) %v12
  %v13 = and i32 %v2, 1
  %v14 = getelementptr i32, ptr addrspace(5) %v3, i32 %v13
  store i32 2021045361, ptr addrspace(5) %v14
  %v7 = add i32 %v6, -1
  %v15 = icmp sgt i32 %v6, 0
  br i1 %v15, label %loop1, label %exit2
exit2:
  %v16 = getelementptr i32, ptr addrspace(5) %v3, i32 0
  %v17 = load i32, ptr addrspace(5) %v16
  %v18 = getelementptr i32, ptr addrspace(1) %out, i32 %v0
  store i32 %v17, ptr addrspace(1) %v18
  ret void
}
