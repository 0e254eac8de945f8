; Adds R2 to R4 by indexing them with the loop index. Loop constant 0 holds, from its low bits up,
; an iteration count of 3, an initial index of 1 and a step of 1.
;
; run: --loop-const 0=0x01001003
; expect: pixel0.x = 320 321 322 323

ALU:
    MOV R1.x, 0
    MOV R2.x, R0.x
    MOV R3.x, 20
    MOV R4.x, 300
loop i0 {
    ADD_INT R1.x, R1.x, R1[AL].x
}
EXP_DONE: PIX0, R1.x000
END_OF_PROGRAM
