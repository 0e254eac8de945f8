; Should double R0.x, but the first six lanes read a register that nothing set.
.chip cypress
.stage pixel

if PRED_SETGT_INT R0.x, 5 {
    MOV R2.x, R0.x
}
ALU:
    ADD_INT R1.x, R0.x, R2.x
EXP_DONE: PIX0, R1.x000
END_OF_PROGRAM
