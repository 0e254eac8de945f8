; Doubles R0.x by adding.
.chip cypress
.stage pixel

ALU:
    ADD_INT R1.x, R0.x, R0.x
EXP_DONE: PIX0, R1.x000
END_OF_PROGRAM
