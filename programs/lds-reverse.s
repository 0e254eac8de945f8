; Reverses the ids of a work-group of 128 through local memory. Each wavefront reads what the other
; wrote, so the barrier is required. Arguments start at KC0[2].y, as LLVM passes them.
;
; run: --global 128 --local 128 --arg out:u32:128 --arg local:512
; expect: buffer 0 = 127 126 125 124

ALU: KCACHE0(CB0:0-15)
    MULADD_UINT24 R1.x, R0.x, 4, KC0[2].z
    LDS_WRITE     ____, R1.x, R0.x
    GROUP_BARRIER
ALU: KCACHE0(CB0:0-15)
    SUB_INT       R1.x, 127, R0.x
    MULADD_UINT24 R1.x, R1.x, 4, KC0[2].z
    LDS_READ_RET  ____, R1.x
    MOV           R2.x, LDS_OQ_A_POP      ; A read arrives through a queue.
    LSHR_INT      R1.x, KC0[2].y, 2       ; A store is indexed in dwords.
    ADD_INT       R1.x, R1.x, R0.x
MEM_RAT_CACHELESS: STORE_RAW RAT0[R1].x, R2
END_OF_PROGRAM
