; On Cayman, ALU_PUSH_BEFORE can misbehave in a nested loop that starts after a break. LLVM and Mesa
; split every push inside two loops; so does the assembler, without `.policy none`.
;
; run: --chip cayman
; expect: error erratum at 8
; expect: pixel0.x = 0 1 3 6 10 15

.chip cayman
.policy none

ALU:
    x: MOV R1.x, 0
    y: MOV R1.y, R0.x
loop {
    if PRED_SETE_INT R1.y, 0 { break }
    y: ADD_INT R1.y, R1.y, -1
    z: MOV     R1.z, R1.y
    loop {
        if PRED_SETE_INT R1.z, 0 { break }
        x: ADD_INT R1.x, R1.x, 1
        z: ADD_INT R1.z, R1.z, -1
    }
}
EXP_DONE: PIX0, R1.x000
END_OF_PROGRAM
