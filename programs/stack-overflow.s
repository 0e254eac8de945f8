; Four nested branches in a stack of one entry. An entry holds four masks, but Evergreen reserves at
; least one of them, so the fourth push overflows under every rule and the third under some.
;
; run: --chip cypress --stack-size 1
; expect: error stack-overflow at 7
; expect: pixel0.x = 0 1 2 3 4 4
; expect: stack = 2

.chip cypress
.stack_size 1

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
