; Expected findings: READ_SCRATCH lacks MEGA_FETCH (R700 hang); no WAIT_ACK after the write; the export does not wait for the fetch.
.chip rv770
.stage pixel
MEM_SCRATCH: MEM0.xyzw, R1 ELEM_SIZE(3)
VTX:
  READ_SCRATCH R2, R0.x ELEM_SIZE(3) DATA_FORMAT(34)
EXP_DONE: PIX0, R2 NO_BARRIER
END_OF_PROGRAM
