; Counts the Collatz steps from the lane number plus one down to 1. Lanes exit the loop on different
; iterations, and the wavefront repeats it until the last lane has exited.
;
; expect: pixel0.x = 0 1 7 2 5 8 16 3 19 6 14 9 9 17 17 4
; expect: stack = 2

ALU:
    x: ADD_INT R1.x, R0.x, 1      ; n
    y: MOV     R1.y, 0            ; steps
loop {
    if PRED_SETE_INT R1.x, 1 { break }
    y: ADD_INT R1.y, R1.y, 1
    z: AND_INT R1.z, R1.x, 1
    if PRED_SETE_INT R1.z, 0 {
        LSHR_INT  R1.x, R1.x, 1
    } else {
        MULLO_INT R1.x, R1.x, 3
        ADD_INT   R1.x, R1.x, 1
    }
}
EXP_DONE: PIX0, R1.y000
END_OF_PROGRAM
