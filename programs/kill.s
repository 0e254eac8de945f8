; A pixel shader that kills every third lane of the first eight. A killed pixel exports nothing.
;
; run: --stage pixel --lanes 8 --gpr 0=u32:iota:32
; expect: pixel0.y = killed 5 9 killed 17 21 killed 29

.stage pixel

ALU:
    LSHR_INT   R1.x, R0.x, 2              ; R0 holds 4n to 4n + 3 in lane n.
    LSHR_INT   R1.x, 0x49, R1.x           ; Bits 0, 3 and 6.
    AND_INT    R1.x, R1.x, 1
    KILLNE_INT ____, R1.x, 0
EXP_DONE: PIX0, R0 VALID_PIX
END_OF_PROGRAM
