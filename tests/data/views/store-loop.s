; Each work-item g stores g + i to out[8 * g + i], for each i below argument 1. Element 99999 gets one
; more, and a test changes that index to plant an error.
.chip cypress
.stage compute
ALU: KCACHE0(CB0:0-15)
    MULADD_UINT24 R3.x, R1.x, 64, R0.x
    MOV R3.y, 0
loop {
    MULADD_UINT24 R4.x, R3.x, 8, R3.y
    ADD_INT R2.x, R3.x, R3.y
    SETE_INT R2.y, R4.x, 99999
    SUB_INT R2.x, R2.x, R2.y
    ADD_INT R4.x, R4.x, 0x4000
    MEM_RAT_CACHELESS: STORE_RAW RAT0[R4].x, R2
    ALU: KCACHE0(CB0:0-15)
    ADD_INT R3.y, R3.y, 1
    SETE_INT R3.z, R3.y, KC0[2].z
    if PRED_SETNE_INT R3.z, 0 { break }
}
END_OF_PROGRAM
