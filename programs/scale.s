; out[i] = in[i] * factor, for one work-group: a load, a float multiply and a store.
;
; run: --global 4 --arg out:f32:4 --arg in:f32:1,2,3,4 --arg f32:1.5
; expect: buffer 0 = 1.5 3 4.5 6

ALU: KCACHE0(CB0:0-15)
    x: MULADD_UINT24 R1.x, R0.x, 4, KC0[2].y
    y: MULADD_UINT24 R1.y, R0.x, 4, KC0[2].z
TEX:                                      ; Buffer 1 is all of global memory; format 13 is one dword.
    VFETCH R2.x___, R1.y, b1 DATA_FORMAT(13) NUM_FORMAT(INT) FETCH_TYPE(NO_INDEX_OFFSET)
ALU: KCACHE0(CB0:0-15)
    x: MUL_IEEE R2.x, R2.x, KC0[2].w
    t: LSHR_INT R1.x, R1.x, 2
MEM_RAT_CACHELESS: STORE_RAW RAT0[R1].x, R2
END_OF_PROGRAM
