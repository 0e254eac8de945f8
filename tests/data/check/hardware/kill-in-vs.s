; Expected: pos0 is exported (KILL* "is ignored in other program types") or a finding.
.chip cypress
.stage vertex
ALU:
 0 x: KILLE ____, 0, 0
EXP_DONE: POS0, R0.x001
EXP_DONE: PARAM0, R0.x001
END_OF_PROGRAM
