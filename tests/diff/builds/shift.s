; Doubles R0.x by shifting.
.chip cypress
.stage pixel

ALU:
    LSHL_INT R1.x, R0.x, 1
EXP_DONE: PIX0, R1.x000
END_OF_PROGRAM
