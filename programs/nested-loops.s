; Sums the integer square roots of the odd numbers up to the lane number. `break` and `continue`
; suspend lanes in separate inactive states, which a pop does not reactivate.
;
; expect: pixel0.x = 0 1 1 2 2 4 4 6 6 9 9 12
; expect: stack = 3

ALU:
    x: MOV R1.x, 0                ; the sum
    y: MOV R1.y, 0                ; i
loop {
    ADD_INT R1.y, R1.y, 1
    if PRED_SETGT_INT R1.y, R0.x { break }
    AND_INT R1.z, R1.y, 1
    if PRED_SETE_INT R1.z, 0 { continue }
    MOV R1.z, 1                   ; the next root to try
    loop {
        MULLO_INT R1.w, R1.z, R1.z
        if PRED_SETGT_INT R1.w, R1.y { break }
        x: ADD_INT R1.x, R1.x, 1
        z: ADD_INT R1.z, R1.z, 1
    }
}
EXP_DONE: PIX0, R1.x000
END_OF_PROGRAM
