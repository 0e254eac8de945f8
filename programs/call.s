; Squares the lane number, and in the first four lanes squares it again, with one subroutine.
; The return address shares the stack with the saved mask.
;
; expect: pixel0.x = 0 1 16 81 16 25 36 49

ALU:
    MOV R1.x, R0.x
CALL ADDR(square)
if PRED_SETGT_INT 4, R0.x {
    CALL ADDR(square)
}
EXP_DONE: PIX0, R1.x000
END_OF_PROGRAM

square:
ALU:
    MULLO_INT R1.x, R1.x, R1.x
RETURN
