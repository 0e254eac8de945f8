; Each program states all of its findings: `; finds SEVERITY CODE CF`.

.program state_used_in_time
.gprs 4
ALU: KCACHE0(CB0:0-31)
  x: MOVA_INT ____, R0.x
  y: PRED_SETE_INT ____, R0.x, KC0[31].x UPDATE_PRED
  z: MOV R127.z, R0.y
  t: RECIP_IEEE ____, R0.z
  x: ADD R1.x, R2[AR.x].x, PS PRED_SEL(3)
  y: ADD R1.y, PV.z, R127.z
END_OF_PROGRAM

.program state_lost_with_its_clause
.gprs 4
; finds error clause-state 1
; finds error clause-state 2
; finds error clause-state 3
; finds error clause-state 4
ALU:
  x: MOVA_INT ____, R0.x
  y: PRED_SETE_INT ____, R0.x, 0 UPDATE_PRED
  z: MOV R127.z, R0.y
ALU:
  MOV R1.x, PV.z
ALU:
  MOV R1.x, R2[AR.x].x
ALU:
  MOV R1.x, R0.x PRED_SEL(3)
ALU:
  MOV R1.x, R127.z
END_OF_PROGRAM

.program previous_slot_was_empty
; finds error clause-state 0
ALU:
  MOV R1.x, R0.x
  MOV R1.y, PV.w
END_OF_PROGRAM

.program queue_split_from_its_read
; finds warning clause-state 0
; finds error clause-state 1
ALU:
  LDS_READ_RET ____, R0.x
ALU:
  MOV R1.x, LDS_OQ_A_POP
END_OF_PROGRAM

.program constants_outside_the_locks
; finds error unlocked-constant 0
; finds error unlocked-constant 1
ALU: KCACHE0(CB0:0-15)
  MOV R1.x, KC0[16].x
ALU: KCACHE0(CB0:0-31)
  MOV R1.x, KC2[0].x
END_OF_PROGRAM

.program registers_past_the_count
.gprs 2
; finds error undeclared-gpr 1
; finds error undeclared-gpr 2
; finds error undeclared-gpr 3
ALU:
  MULADD R123.x, R0.x, R0.y, R1.z
ALU:
  MOV R1.x, R2.x
VTX:
  VFETCH R1.x___, R2.x, b1 DATA_FORMAT(13)
EXP_DONE: PIX0, R1.xyzw BURST_COUNT(1)
END_OF_PROGRAM

.program ports_conflict
; finds error read-ports 0
ALU:
  x: MUL R0.x, R1.x, R2.x BANK_SWIZZLE(0)
  y: MUL R0.y, R3.x, R1.y BANK_SWIZZLE(0)
END_OF_PROGRAM

.program the_manuals_swizzles_cure_it
ALU:
  x: MUL R0.x, R1.x, R2.x BANK_SWIZZLE(0)
  y: MUL R0.y, R3.x, R1.y BANK_SWIZZLE(4)
  z: MUL R0.z, R2.x, R1.y BANK_SWIZZLE(3)
END_OF_PROGRAM

.program a_square_takes_one_port
ALU:
  x: MUL R0.x, R1.x, R1.x BANK_SWIZZLE(0)
  y: MUL R0.y, R1.y, R1.y BANK_SWIZZLE(3)
  z: MUL R0.z, R2.y, R2.x BANK_SWIZZLE(0)
END_OF_PROGRAM

.program three_constant_pairs
; finds error read-ports 0
ALU: KCACHE0(CB0:0-15)
  MULADD R0.x, KC0[0].x, KC0[1].x, KC0[2].x
END_OF_PROGRAM

.program r600_reads_any_four_constants
.chip rv670
ALU: KCACHE0(CB0:0-15)
  MULADD R0.x, KC0[0].x, KC0[1].x, KC0[2].x
END_OF_PROGRAM

.program trans_constants_take_the_first_cycles
; finds error read-ports 0
ALU:
  x: MOV R0.x, 1
  t: MULADD R1.x, 1.0, R2.y, 0.5 BANK_SWIZZLE(0)
END_OF_PROGRAM

.program two_for_the_trans_slot
; finds error group-slots 0
ALU:
  .word 0x0020431000000000, 0x2020431080000000
END_OF_PROGRAM

.program cayman_multiply_in_one_slot
.chip cayman
; finds error group-slots 0
ALU:
  .word 0x0020479080000000
END_OF_PROGRAM

.program address_register_loaded_and_used_together
; finds error group-slots 0
ALU:
  x: MOVA_INT ____, R0.x
  y: MOV R1.y, R2[AR.x].y
END_OF_PROGRAM

.program relative_write_beside_a_read
; finds warning relative-write-in-group 0
ALU:
  MOVA_INT ____, R0.x
  x: MOV R2[AR.x].x, R0.y
  y: MOV R1.y, R3.x
END_OF_PROGRAM

.program read_after_a_relative_write
.chip rv770
; finds warning hazard 0
ALU:
  MOVA_INT ____, R0.x
  MOV R2[AR.x].x, R0.y
  MOV R1.y, R3.x
END_OF_PROGRAM

.program two_mask_updates
; finds warning hazard 0
ALU:
  PRED_SETE_INT ____, R0.x, 0 UPDATE_EXEC_MASK
  PRED_SETE_INT ____, R0.y, 0 UPDATE_EXEC_MASK
END_OF_PROGRAM

.program barrier_beside_a_predicate
; finds warning hazard 0
ALU:
  PRED_SETE_INT ____, R0.x, 0 UPDATE_PRED
  GROUP_BARRIER ____
END_OF_PROGRAM

.program address_fetched_in_the_same_clause
; finds warning hazard 0
VTX:
  VFETCH R1.x___, R0.x, b1 DATA_FORMAT(13)
  VFETCH R2.x___, R1.y, b1 DATA_FORMAT(13)
  VFETCH R3.x___, R1.x, b1 DATA_FORMAT(13)
END_OF_PROGRAM

.program sample_in_a_vertex_clause
; finds error undefined 0
VTX:
  SAMPLE R1, R0.xy00, t0, s0
END_OF_PROGRAM

.program fused_multiply_add_without_doubles
.chip barts
; finds error reserved-encoding 0
ALU:
  FMA R0.x, R0.x, R0.y, R0.z
END_OF_PROGRAM

.program group_cut_by_the_clause
; finds error cut-group 0
; finds error cut-group 1
ALU:
  .word 0x00200C9000000000 ; a MOV without LAST
ALU:
  .word 0x00200C90800000FD ; a MOV of a literal
END_OF_PROGRAM

.program misplaced_clauses
; finds error clause-layout 1
; finds error clause-layout 2
; finds error clause-layout 3
; finds error clause-layout 4
ALU: ADDR(8)
  MOV R1.x, R0.x
  MOV R1.y, R0.x
.cf 0xA000000000000009 ; the second half of that clause
.cf 0xA000000000000001 ; a CF instruction
.cf 0xA000000000000063 ; past the end
.cf 0x804000000000000B ; fetches at an odd address
ALU: ADDR(14)
  MOV R1.x, R0.x
END_OF_PROGRAM

.program count_drops_a_group
; finds error uncovered-slots 0
ALU: ADDR(2)
  MOV R1.x, R0.x
END_OF_PROGRAM
.at 3: 0x00200C9080000000

.program data_after_the_last_clause
; finds warning uncovered-slots 0
ALU: ADDR(2)
  MOV R1.x, R0.x
END_OF_PROGRAM
.at 3: 0x0000000200000001

.program wii_u_hash
.chip latte
ALU: ADDR(2)
  MOV R1.x, R0.x
END_OF_PROGRAM
.at 3: 0x00200C9080000000, 0x00200C9080000000

.program first_clause_is_lost
; finds error uncovered-slots 1
ALU: ADDR(3)
  MOV R1.x, R0.x
END_OF_PROGRAM
.at 2: 0x00200C9080000001

.program global_gprs_need_no_declaration
.gprs 2
ALU:
  MOV R100[G].x, R0.x
  ADD_INT R1.x, R100[G].x, R126[G].x
END_OF_PROGRAM

.program clause_global_is_lost_with_its_clause
.chip cayman
; finds error clause-state 1
; finds error reserved-encoding 2
ALU:
  MOVA_INT ____, R0.x DST_GPR(4)
  MOV R1.x, CLAUSE_GLOBAL
ALU:
  MOV R1.x, CLAUSE_GLOBAL
ALU:
  MOVA_INT ____, R0.x DST_GPR(8)
END_OF_PROGRAM

.program direct_reads_have_legal_strides_and_slots
; finds error undefined 1
; finds error group-slots 2
ALU:
  MOV R1.x, LDS_DIRECT_A
  .literals 0x4000, 0x80000000
ALU:
  MOV R1.x, LDS_DIRECT_A
  .literals 0x4000
ALU:
  RECIP_IEEE R1.x, LDS_DIRECT_A
  .literals 0x2000
END_OF_PROGRAM

.program wave_sync_uses_an_unset_index
; finds warning undefined 0
GLOBAL_WAVE_SYNC RSRC_INDEX_MODE(1)
NOP
END_OF_PROGRAM
