; On Barts and the smaller Evergreen chips, ALU_PUSH_BEFORE can corrupt the stack where a push meets
; the end of an entry. Without `.policy none`, the assembler splits such pushes into PUSH and ALU.
;
; run: --chip barts
; expect: warning erratum at 5
; expect: error erratum at 7
; expect: pixel0.x = 0 1 2 3 4 4

.chip barts
.policy none

ALU:
    MOV R1.x, 0
if PRED_SETGT_INT R0.x, 0 {
    MOV R1.x, 1
    if PRED_SETGT_INT R0.x, 1 {
        MOV R1.x, 2
        if PRED_SETGT_INT R0.x, 2 {
            MOV R1.x, 3
            if PRED_SETGT_INT R0.x, 3 {
                MOV R1.x, 4
            }
        }
    }
}
EXP_DONE: PIX0, R1.x000
END_OF_PROGRAM
