; illegal-program, out-of-bounds
; At -O0, a value from an earlier block is read from the wrong register.
; r600emu diff: --chip cypress --llvm 19 --llc-arg=-O0
; expect mismatch|illegal-program: --chip cypress --llvm 19
; expect mismatch|illegal-program: --chip cayman --llvm 19
target triple = "r600--"

declare i32 @llvm.r600.read.tidig.x()

define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %s) {
entry:
  %t = call i32 @llvm.r600.read.tidig.x()
  %p = getelementptr i32, ptr addrspace(1) %out, i32 %t
  %c = icmp ult i32 %t, %s
  br i1 %c, label %then, label %done
then:
  store i32 7, ptr addrspace(1) %p
  br label %done
done:
  ret void
}
