; compiler-failed, compiler-failed
; llc rejects a loop with no exit.
; r600emu diff: --chip cypress --llvm 19
; expect compiler-failed: --chip cypress
; expect compiler-failed: --chip cayman
target triple = "r600--"

declare i32 @llvm.r600.read.tidig.x()

define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %s) {
entry:
  %t = call i32 @llvm.r600.read.tidig.x()
  %p = getelementptr i32, ptr addrspace(1) %out, i32 %t
  %c = icmp eq i32 %t, %s
  br i1 %c, label %spin, label %done
spin:
  store volatile i32 2, ptr addrspace(1) %p
  br label %spin
done:
  store i32 1, ptr addrspace(1) %p
  ret void
}
