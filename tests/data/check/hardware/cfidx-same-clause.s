; Expected: 10 or a finding: the lines are locked when the clause starts.
.chip cypress
.stage pixel
ALU_EXTENDED: KCACHE_BANK_INDEX_MODE0(1)
ALU: KCACHE0(CB0:0-15)
 0 x: MOVA_INT ____, 1
 1 x: SET_CF_IDX0 ____
 2 x: MOV R1.x, KC0[0].x
EXP_DONE: PIX0, R1.x000
END_OF_PROGRAM
