; On RV770 and most R600 chips, a register read directly after a relative write can return the old
; value. Mesa inserts a NOP group between the two.
;
; run: --chip rv770
; expect: warning hazard at 0
; expect: pixel0.x = 7 0 7 0

.chip rv770

ALU:
    MOV      R2.x, 0
    AND_INT  R1.x, R0.x, 1
    MOVA_INT ____, R1.x
    MOV      R2[AR.x].x, 7
    MOV      R1.x, R2.x
EXP_DONE: PIX0, R1.x000
END_OF_PROGRAM
