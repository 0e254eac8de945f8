; One step of the Collatz sequence: halves even lane numbers, and maps odd ones to 3n + 1.
; The branch is explicit, as compilers emit it; collatz.s uses structured statements instead.
;
; expect: pixel0.x = 0 4 1 10 2 16 3 22
; expect: stack = 1

ALU_PUSH_BEFORE:                  ; Saves the active mask, then narrows it to the odd lanes.
    AND_INT        R1.x, R0.x, 1
    PRED_SETNE_INT ____, R1.x, 0 UPDATE_EXEC_MASK UPDATE_PRED
JUMP ADDR(even)                   ; Taken only if no lane is odd.
ALU:
    MULLO_INT      R1.x, R0.x, 3
    ADD_INT        R1.x, R1.x, 1
even:
ELSE ADDR(done) POP_CNT(1)        ; Swaps to the even lanes. With none, it pops and jumps.
ALU_POP_AFTER:                    ; Restores the saved mask afterwards.
    LSHR_INT       R1.x, R0.x, 1
done:
EXP_DONE: PIX0, R1.x000
END_OF_PROGRAM
