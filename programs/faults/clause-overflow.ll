; illegal-program, clause-overflow
; On Cayman, the literals of multiplies take the clause past 128 slots, and its COUNT wraps.
; r600emu diff: --chip cayman --llvm 19
; r600emu diff: --global 64 --local 64 --arg out:u32:256 --arg in:u32:random:64 --arg u32:1540483477
target triple = "r600--"

declare i32 @llvm.r600.read.tidig.x()

define amdgpu_kernel void @k(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %n) {
entry0:
  %v0 = call i32 @llvm.r600.read.tidig.x()
  %v1 = mul i32 %v0, 1721712303
  %v2 = xor i32 %v1, 1979900711
  %v3 = mul i32 %v2, -1659289307
  %v4 = xor i32 %v3, 1827541459
  %v5 = mul i32 %v4, 728388843
  %v6 = xor i32 %v5, 340601639
  %v7 = mul i32 %v6, 175252703
  %v8 = xor i32 %v7, -1555046832
  %v9 = mul i32 %v8, -1091485137
  %v10 = xor i32 %v9, 16777215
  %v11 = mul i32 %v10, 2025908161
  %v12 = xor i32 %v11, -1168204942
  %v13 = mul i32 %v12, 564428127
  %v14 = xor i32 %v13, -727590091
  %v15 = mul i32 %v14, 746842525
  %v16 = xor i32 %v15, 16777215
  %v17 = mul i32 %v16, 1312785653
  %v18 = xor i32 %v17, 60
  %v19 = mul i32 %v18, -858485963
  %v20 = xor i32 %v19, 45
  %v21 = mul i32 %v20, -649671111
  %v22 = xor i32 %v21, 39
  %v23 = mul i32 %v22, -1729411187
  %v24 = xor i32 %v23, 255
  %v25 = mul i32 %v24, 1313813427
  %v26 = xor i32 %v25, 28882868
  %v27 = mul i32 %v26, 1082006573
  %v28 = xor i32 %v27, 15
  %v29 = mul i32 %v28, -1957520323
  %v30 = xor i32 %v29, 59
  %v31 = mul i32 %v30, 728758735
  %v32 = xor i32 %v31, 292220771
  %v33 = mul i32 %v32, 1536045997
  %v34 = xor i32 %v33, 1065353216
  %v35 = mul i32 %v34, 405490451
  %v36 = xor i32 %v35, 10
  %v37 = getelementptr i32, ptr addrspace(1) %out, i32 %v0
  store i32 %v36, ptr addrspace(1) %v37
  ret void
}
