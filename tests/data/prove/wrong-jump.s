; branch.s with a JUMP that skips one clause too many.
.chip cypress
.stage pixel
ALU_PUSH_BEFORE:
  PRED_SETGT_INT ____, R0.x, 3 UPDATE_EXEC_MASK
JUMP ADDR(output) POP_CNT(1)
ALU_POP_AFTER:
  ADD_INT R0.x, R0.x, 10
join:
ALU:
  ADD_INT R0.x, R0.x, 1
output:
EXP_DONE: PIX0, R0.x000
END_OF_PROGRAM
