; Each program states all of its findings: `; finds SEVERITY CODE CF`.

.program relative_write_cannot_reach_a_clause_temporary
.chip rv770
.gprs 6
ALU:
  0 x: MOVA_INT ____, R0.x
    w: MOV R124.w, R0.y
  1 x: MOV R5.x, R124.w
    w: MOV R1[AR.x].w, R0.z
  2 y: MOV R5.y, R124.w
END_OF_PROGRAM

.program every_relative_write_of_a_group_counts
.chip rv770
; finds warning hazard 0
ALU:
  0 x: MOVA_INT ____, R0.x
  1 x: MOV R2[AR.x].x, 1.0
    y: MOV R2[AR.x].y, 1.0
  2 x: MOV R1.x, R3.x
END_OF_PROGRAM

.program evergreen_reads_the_base_after_a_relative_write
; finds warning hazard 0
ALU:
  0 x: MOVA_INT ____, R0.x
  1 x: MOV R2[AR.x].x, 1.0
  2 x: MOV R1.x, R2.x
ALU:
  0 x: MOVA_INT ____, R0.x
  1 x: MOV R2[AR.x].x, 1.0
  2 x: MOV R1.x, R2[AR.x].x
END_OF_PROGRAM

.program r6xx_relative_read_after_a_direct_write
.chip rv635
; finds warning hazard 0
; finds warning hazard 1
ALU:
  0 t: MOVA_GPR_INT ____, R0.x
  1 x: MOV R1.x, 7
  2 y: MOV R0.y, R1[AR.x].x
ALU:
  0 t: MOVA_GPR_INT ____, R0.x
  1 x: MOV R3.x, 7
  2 y: MOV R0.y, R1[AR.x].x
ALU:
  0 t: MOVA_GPR_INT ____, R0.x
  1 x: MOV R1.x, 7
  2 x: NOP ____
  3 y: MOV R0.y, R1[AR.x].x
END_OF_PROGRAM

.program r6xx_indexes_gprs_with_mova_int
.chip rv610
; finds warning hazard 0
ALU: USES_WATERFALL
  0 x: MOVA_INT ____, R0.x
  1 x: MOV R7.x, R2[AR.x].x
ALU: USES_WATERFALL
  0 x: MOVA_INT ____, R0.x
  1 x: MOV R7.x, C2[AR.x].x
END_OF_PROGRAM

.program r6xx_example_of_the_3d_guide
.chip rv610
; finds warning undefined 0
; finds warning hazard 0
; finds warning hazard 0
ALU:
  0 x: MOVA_INT ____, R0.x
  1 x: MOV R9.x, 0
  2 x: ADD R2.x, R5.x, R6.x
  3 x: MOV R7.x, R2[AR.x].x
END_OF_PROGRAM

.program rv670_has_no_indexing_erratum
.chip rv670
ALU: USES_WATERFALL
  0 x: MOVA_INT ____, R0.x
  1 x: ADD R2.x, R5.x, R6.x
  2 x: MOV R7.x, R2[AR.x].x
END_OF_PROGRAM

.program r700_reads_a_reduction_outside_pv_x
.chip rv770
; finds error clause-state 0
ALU:
  0 x: DOT4 ____, R1.x, R1.x
    y: DOT4 ____, R1.y, R1.y
    z: DOT4 ____, R1.z, R1.z
    w: DOT4 ____, R1.w, R1.w
  1 x: MOV R2.x, PV.y
    y: MOV R2.y, PV.x
  2 x: MOV R3.x, PV.y
END_OF_PROGRAM

.program evergreen_reads_a_reduction_outside_pv_x
; finds warning clause-state 0
ALU:
  0 x: MAX4 ____, R1.x
    y: MAX4 ____, R1.y
    z: MAX4 ____, R1.z
    w: MAX4 ____, R1.w
  1 x: MOV R2.x, PV.w
END_OF_PROGRAM

.program trans_constant_takes_the_cycle_of_ps
; finds error read-ports 0
ALU: KCACHE0(CB0:0-15)
  0 x: MOV ____, R1.x
    t: RECIP_IEEE ____, R1.y
  1 x: MOV R3.x, 0
    t: MULADD R2.x, KC0[0].z, PV.x, PS
ALU: KCACHE0(CB0:0-15)
  0 x: MOV ____, R1.x
    t: RECIP_IEEE ____, R1.y
  1 x: MOV R3.x, 0
    t: MULADD R2.x, KC0[0].z, PV.x, PS SCL_122
END_OF_PROGRAM

.program lds_outside_slot_x
; finds error group-slots 0
; finds error group-slots 0
ALU:
  0 y: LDS_WRITE ____, 0, R0.x
    z: LDS_WRITE ____, 4, R0.y
  1 x: LDS_WRITE ____, 8, R0.z
END_OF_PROGRAM

.program two_parameters_in_a_group
; finds warning read-ports 0
ALU:
  x: INTERP_LOAD_P0 R1.x, Param0.x
  y: INTERP_LOAD_P0 R1.y, Param1.y
END_OF_PROGRAM

.program kill_in_a_vertex_shader
; finds warning undefined 0
ALU:
  KILLE ____, 0, 0
EXP_DONE: POS0, R0.x001
EXP_DONE: PARAM0, R0.x001
END_OF_PROGRAM

.program cf_index_set_in_the_clause_that_uses_it
; finds warning hazard 1
ALU_EXTENDED: KCACHE_BANK_INDEX_MODE0(1)
ALU: KCACHE0(CB0:0-15)
  0 x: MOVA_INT ____, 1
  1 x: SET_CF_IDX0 ____
  2 x: MOV R1.x, KC0[0].x
ALU_EXTENDED: KCACHE_BANK_INDEX_MODE0(1)
ALU: KCACHE0(CB0:0-15)
  0 x: MOV R1.x, KC0[0].x
END_OF_PROGRAM

.program cf_index_misuse
; finds error group-slots 0
; finds error clause-state 1
; finds warning undefined 2
ALU:
  0 x: MOVA_INT ____, 1
    y: SET_CF_IDX0 ____
ALU:
  0 x: SET_CF_IDX0 ____
VTX:
  VFETCH R1.x___, R0.x, b1 DATA_FORMAT(13) BUFFER_INDEX_MODE(2)
END_OF_PROGRAM

.program gradients_in_another_clause
; finds warning clause-state 1
TEX:
  SET_GRADIENTS_H ____, R1.xy00, t0, s0
  SET_GRADIENTS_V ____, R2.xy00, t0, s0
  SAMPLE_G R3, R0.xy00, t0, s0
TEX:
  SAMPLE_G R4, R0.xy00, t0, s0
END_OF_PROGRAM

.program alu_break_on_redwood
.chip redwood
; finds warning erratum 1
LOOP_START_DX10 ADDR(out)
top:
ALU_BREAK:
  PRED_SETGT_INT ____, 70, R0.x UPDATE_EXEC_MASK
LOOP_END ADDR(top)
out:
END_OF_PROGRAM

.program alu_break_on_juniper
.chip juniper
LOOP_START_DX10 ADDR(out)
top:
ALU_BREAK:
  PRED_SETGT_INT ____, 70, R0.x UPDATE_EXEC_MASK
LOOP_END ADDR(top)
out:
END_OF_PROGRAM

.program r600_geometry_shader_without_output
.chip rv670
.stage geometry
; finds warning erratum 0
END_OF_PROGRAM

.program r600_geometry_shader_with_a_cut
.chip rv670
.stage geometry
CUT_VERTEX
END_OF_PROGRAM

.program r600_memory_write_without_barrier
.chip rv630
; finds error erratum 0
MEM_SCRATCH: MEM0.xyzw, R1 ELEM_SIZE(3) NO_BARRIER
END_OF_PROGRAM

.program rv670_indexed_read_without_a_mask
.chip rv670
; finds error erratum 0
.cf 0x92000000C0006000 ; MEM_SCRATCH of TYPE 3, with COMP_MASK 0
END_OF_PROGRAM

.program rv770_burst_read
.chip rv770
; finds error erratum 0
VTX:
  READ_SCRATCH R2, R0.x ELEM_SIZE(3) DATA_FORMAT(34) UNCACHED MEGA_FETCH BURST_COUNT(1)
END_OF_PROGRAM

.program scratch_read_needs_an_acknowledged_write
; finds warning missing-sync 4
; finds warning missing-sync 7
MEM_SCRATCH: MEM0.xyzw, R1 ELEM_SIZE(3) MARK
WAIT_ACK
VTX:
  READ_SCRATCH R2, R0.x ELEM_SIZE(3) DATA_FORMAT(34) UNCACHED
MEM_SCRATCH: MEM0.xyzw, R1 ELEM_SIZE(3) MARK
VTX:
  READ_SCRATCH R2, R0.x ELEM_SIZE(3) DATA_FORMAT(34) UNCACHED
MEM_SCRATCH: MEM0.xyzw, R1 ELEM_SIZE(3)
WAIT_ACK
VTX:
  READ_SCRATCH R2, R0.x ELEM_SIZE(3) DATA_FORMAT(34) UNCACHED
END_OF_PROGRAM

.program barrier_is_needed_only_by_dependent_instructions
; finds warning missing-sync 2
; finds warning missing-sync 4
TEX:
  SAMPLE R1.xy__, R0.xy00, t0, s0
ALU: NO_BARRIER
  MOV R2.x, R1.z
ALU: NO_BARRIER
  MOV R2.y, R1.y
TEX:
  SAMPLE R1, R0.xy00, t0, s0
ALU: NO_BARRIER
  MOV R0.x, 0
END_OF_PROGRAM

.program vertex_shader_without_exports
.stage vertex
; finds error missing-export 0
END_OF_PROGRAM

.program vertex_shader_without_a_position
; finds warning missing-export 0
EXP_DONE: PARAM0, R0
END_OF_PROGRAM

.program vertex_shader_without_a_parameter
EXP_DONE: POS0, R0
END_OF_PROGRAM

.program last_parameter_is_a_plain_export
; finds error missing-export 1
EXP_DONE: POS0, R0
EXP: PARAM0, R0
END_OF_PROGRAM

.program export_after_export_done
; finds error missing-export 1
EXP_DONE: PIX0, R0
EXP: PIX1, R0
END_OF_PROGRAM

.program export_done_inside_a_branch
; finds warning missing-export 4
ALU_PUSH_BEFORE:
  PRED_SETE_INT ____, R0.x, 0 UPDATE_EXEC_MASK
JUMP POP_CNT(1) ADDR(4)
EXP_DONE: PIX0, R0
POP POP_CNT(1)
NOP
END_OF_PROGRAM

.program burst_past_the_last_colour_buffer
; finds error undefined 0
EXP_DONE: PIX7, R0 BURST_COUNT(1)
END_OF_PROGRAM

.program vertex_shader_feeds_a_ring
.stage vertex
MEM_RING: MEM0.xyzw, R0 ELEM_SIZE(3)
END_OF_PROGRAM

.program vertex_shader_feeds_tessellation
.stage vertex
ALU:
  LDS_WRITE ____, R0.y, R0.x
END_OF_PROGRAM

.program subroutines_export_on_complementary_conditions
CALL ADDR(3) CND(BOOL)
CALL ADDR(5) CND(NOT_BOOL)
NOP
END_OF_PROGRAM
EXP_DONE: PIX0, R0
RETURN
EXP_DONE: PIX0, R1
RETURN

.program open_push_after_a_closed_branch
; finds warning end-in-branch 3
ALU_PUSH_BEFORE:
  MOV R1.x, R0.x
ALU_PUSH_BEFORE:
  PRED_SETE_INT ____, R0.x, 0 UPDATE_EXEC_MASK
POP POP_CNT(1)
NOP
END_OF_PROGRAM

.program open_push_with_a_later_mask_update
; finds error end-in-branch 3
PUSH
ALU:
  PRED_SETE_INT ____, R0.x, 0 UPDATE_EXEC_MASK
PUSH
NOP
END_OF_PROGRAM

.program block_mode_reads_a_register
.chip latte
.convention gx2
.uniform_mode blocks
; finds warning uniform-mode 0
ALU:
  MOV R0.x, C0.x
END_OF_PROGRAM

.program both_uniform_modes
.chip latte
.convention gx2
; finds error uniform-mode 1
ALU: KCACHE0(CB1:0-15)
  MOV R0.x, KC0[0].x
ALU:
  MOV R0.y, C0.x
END_OF_PROGRAM

.program subroutine_after_its_own_clause
CALL ADDR(3)
NOP
END_OF_PROGRAM
.org 3
ALU: ADDR(2)
  MOV R1.x, R0.x
RETURN

.program fault_in_a_subroutine_after_a_clause
; finds error clause-state 4
; finds error missing-end 5
CALL ADDR(4)
ALU: ADDR(3)
  MOV R1.x, R0.x
END_OF_PROGRAM
.org 4
ALU:
  MOV R1.x, PV.x

.program call_into_a_clause
; finds error bad-target 0
CALL ADDR(4)
ALU: ADDR(4)
  MOV R1.x, R0.x
CALL ADDR(5)
NOP
END_OF_PROGRAM
.org 5
RETURN
