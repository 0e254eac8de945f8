; Decrements by two until zero, so the odd lanes skip zero and never exit the loop.
;
; run: --max-steps 1000
; expect: error runaway at 6

loop {
    if PRED_SETE_INT R0.x, 0 { break }
    ADD_INT R0.x, R0.x, -2
}
EXP_DONE: PIX0, R0.x000
END_OF_PROGRAM
