; Ends on a POP, which Mesa found to hang the GPU. Compilers add a NOP to carry the end bit.
;
; run: --arg out:u32:64
; expect: warning end-erratum at 3
; expect: buffer 0 = 0 1 2 3 0 0

ALU_PUSH_BEFORE: KCACHE0(CB0:0-15)
    LSHR_INT       R1.x, KC0[2].y, 2
    ADD_INT        R1.x, R1.x, R0.x
    PRED_SETGT_INT ____, 4, R0.x UPDATE_EXEC_MASK UPDATE_PRED
JUMP ADDR(done)
MEM_RAT_CACHELESS: STORE_RAW RAT0[R1].x, R0
done:
POP POP_CNT(1) END_OF_PROGRAM
