; Expected (HD 6900 table 3.7): all four lanes export 1.
.chip cayman
.stage pixel
ALU:
 0 x: MOV R1.x, 0
ALU_PUSH_BEFORE:
 1 x: PRED_SETE_INT ____, R0.x, 0 UPDATE_EXEC_MASK UPDATE_PRED
PUSH_WQM ADDR(3)
POP_WQM POP_CNT(1) ADDR(4)
ALU_POP_AFTER:
 2 x: MOV R1.x, 1.0
EXP_DONE: PIX0, R1.x000
END_OF_PROGRAM
