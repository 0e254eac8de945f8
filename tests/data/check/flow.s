; Each program states all of its findings: `; finds SEVERITY CODE CF`.

.program if_else_in_a_loop
.stack_size 2
LOOP_START_DX10 ADDR(9)
ALU_PUSH_BEFORE:
  PRED_SETE_INT ____, R0.x, 0 UPDATE_EXEC_MASK
JUMP ADDR(4)
LOOP_BREAK ADDR(8)
ELSE ADDR(7) POP_CNT(1)
LOOP_CONTINUE ADDR(8)
POP ADDR(7) POP_CNT(1)
NOP
LOOP_END ADDR(1)
NOP END_OF_PROGRAM(1)

.program one_jump_closes_two_ifs
ALU_PUSH_BEFORE:
  PRED_SETE_INT ____, R0.x, 0 UPDATE_EXEC_MASK
ALU_PUSH_BEFORE:
  PRED_SETE_INT ____, R0.y, 0 UPDATE_EXEC_MASK
JUMP ADDR(5) POP_CNT(2)
ALU_POP_AFTER:
  MOV R1.x, 1
POP ADDR(5) POP_CNT(1)
NOP END_OF_PROGRAM(1)

.program jump_skips_the_outer_ifs_work
; finds error bad-target 2
ALU_PUSH_BEFORE:
  PRED_SETE_INT ____, R0.x, 0 UPDATE_EXEC_MASK
ALU_PUSH_BEFORE:
  PRED_SETE_INT ____, R0.y, 0 UPDATE_EXEC_MASK
JUMP ADDR(5) POP_CNT(2)
ALU_POP_AFTER:
  MOV R1.x, 1
ALU_POP_AFTER:
  MOV R1.y, 1
END_OF_PROGRAM

.program jump_skips_the_else
; finds error bad-target 1
ALU_PUSH_BEFORE:
  PRED_SETE_INT ____, R0.x, 0 UPDATE_EXEC_MASK
JUMP ADDR(3)
ELSE ADDR(4) POP_CNT(1)
ALU_POP_AFTER:
  MOV R1.x, 1
END_OF_PROGRAM

.program jump_skips_an_empty_else
ALU_PUSH_BEFORE:
  PRED_SETE_INT ____, R0.x, 0 UPDATE_EXEC_MASK
JUMP ADDR(4) POP_CNT(1)
ALU_ELSE_AFTER:
  MOV R1.x, 1
POP ADDR(4) POP_CNT(1)
NOP END_OF_PROGRAM(1)

.program jump_on_a_constant_also_needs_an_empty_mask
; finds warning lane-dependence 1
ALU_PUSH_BEFORE:
  PRED_SETE_INT ____, R0.x, 0 UPDATE_EXEC_MASK
JUMP ADDR(4) POP_CNT(1) COND(2)
ALU_POP_AFTER:
  MOV R1.x, 1
ALU:
  MOV R1.y, 1
END_OF_PROGRAM

.program jump_forgets_its_pop
; finds error stack-mismatch 1
ALU_PUSH_BEFORE:
  PRED_SETE_INT ____, R0.x, 0 UPDATE_EXEC_MASK
JUMP ADDR(3)
ALU_POP_AFTER:
  MOV R1.x, 1
END_OF_PROGRAM

.program jump_into_another_if
; finds error stack-mismatch 1
; finds error bad-target 1
ALU_PUSH_BEFORE:
  PRED_SETE_INT ____, R0.x, 0 UPDATE_EXEC_MASK
JUMP ADDR(4)
ALU_POP_AFTER:
  MOV R1.x, 1
ALU_PUSH_BEFORE:
  PRED_SETE_INT ____, R0.y, 0 UPDATE_EXEC_MASK
ALU_POP_AFTER:
  MOV R1.y, 1
END_OF_PROGRAM

.program else_aims_at_the_start
; finds error bad-target 1
ALU_PUSH_BEFORE:
  PRED_SETE_INT ____, R0.x, 0 UPDATE_EXEC_MASK
ELSE ADDR(0) POP_CNT(1)
ALU_POP_AFTER:
  MOV R1.x, 1
END_OF_PROGRAM

.program jump_leaves_the_program
; finds error bad-target 0
JUMP ADDR(77)
ALU:
  MOV R1.x, 1
END_OF_PROGRAM

.program jump_splits_an_extended_pair
; finds error bad-target 0
JUMP ADDR(2)
ALU_EXTENDED
ALU:
  MOV R1.x, 1
END_OF_PROGRAM

.program pop_aims_elsewhere
; finds warning bad-target 1
PUSH ADDR(1)
POP ADDR(0) POP_CNT(1)
NOP END_OF_PROGRAM(1)

.program two_pops_for_one_push
; finds error stack-underflow 1
ALU_PUSH_BEFORE:
  PRED_SETE_INT ____, R0.x, 0 UPDATE_EXEC_MASK
ALU_POP2_AFTER:
  MOV R1.x, 1
END_OF_PROGRAM

.program pop_meets_a_loop
; finds error stack-underflow 1
LOOP_START_DX10 ADDR(3)
POP ADDR(2) POP_CNT(1)
LOOP_END ADDR(1)
NOP END_OF_PROGRAM(1)

.program loop_ends_inside_an_if
; finds error stack-underflow 2
LOOP_START_DX10 ADDR(3)
PUSH ADDR(2)
LOOP_END ADDR(1)
NOP END_OF_PROGRAM(1)

.program else_break_and_return_with_nothing_open
; finds error stack-underflow 0
; finds error stack-underflow 1
; finds error stack-underflow 2
ELSE ADDR(1)
ALU_BREAK:
  PRED_SETE_INT ____, R0.x, 0 UPDATE_EXEC_MASK
RETURN

.program loop_targets_are_all_wrong
; finds error bad-target 0
; finds error bad-target 2
; finds error bad-target 3
LOOP_START_DX10 ADDR(5)
ALU:
  MOV R1.x, 1
LOOP_BREAK ADDR(4)
LOOP_END ADDR(2)
ALU:
  MOV R1.y, 1
END_OF_PROGRAM

.program break_aims_at_the_outer_loop
; finds error bad-target 2
LOOP_START_DX10 ADDR(5)
LOOP_START_DX10 ADDR(4)
LOOP_BREAK ADDR(4)
LOOP_END ADDR(2)
LOOP_END ADDR(1)
NOP END_OF_PROGRAM(1)

.program end_inside_an_if
; finds error end-in-branch 1
ALU_PUSH_BEFORE:
  PRED_SETE_INT ____, R0.x, 0 UPDATE_EXEC_MASK
NOP END_OF_PROGRAM(1)
ALU_POP_AFTER:
  MOV R1.x, 1
END_OF_PROGRAM

.program no_end
; finds error missing-end 1
NOP
ALU:
  MOV R1.x, 1

.program endless_jump
; finds error missing-end 1
NOP
JUMP ADDR(0) COND(1)

.program end_before_work
; finds error early-end 0
NOP END_OF_PROGRAM(1)
ALU:
  MOV R1.x, 1
END_OF_PROGRAM

.program two_ends_in_a_row
NOP END_OF_PROGRAM(1)
NOP END_OF_PROGRAM(1)

.program end_bit_on_a_pop
; finds warning end-erratum 1
PUSH ADDR(1)
POP ADDR(2) POP_CNT(1) END_OF_PROGRAM(1)

.program uncalled_subroutine
; finds warning unreachable 1
NOP END_OF_PROGRAM(1)
ALU:
  MOV R1.x, 1
RETURN

.program subroutine_is_sized_for_its_deepest_caller
.stack_size 1
; finds error stack-overflow 2
CALL ADDR(5)
LOOP_START_DX10 ADDR(4)
CALL ADDR(5)
LOOP_END ADDR(2)
NOP END_OF_PROGRAM(1)
PUSH ADDR(6)
POP ADDR(7) POP_CNT(1)
RETURN

.program subroutine_pops_its_callers_push
; finds error stack-underflow 4
PUSH ADDR(1)
CALL ADDR(4)
POP ADDR(3) POP_CNT(1)
NOP END_OF_PROGRAM(1)
POP ADDR(5) POP_CNT(1)
RETURN

.program recursion_without_a_count
; finds warning runaway 2
CALL ADDR(2)
NOP END_OF_PROGRAM(1)
CALL ADDR(2)
RETURN

.program recursion_stops_at_the_depth_limit
.chip rv770
.stack_size 1
CALL ADDR(2) CALL_COUNT(8)
NOP END_OF_PROGRAM(1)
CALL ADDR(2) CALL_COUNT(8)
RETURN

.program fetch_shader_returns
.stage fetch
RETURN

.program wasted_stack
.stack_size 2
; finds warning stack-waste none
PUSH ADDR(1)
POP ADDR(2) POP_CNT(1)
NOP END_OF_PROGRAM(1)

.program cayman_reserve_is_disputed
.chip cayman
.stack_size 1
; finds warning stack-disputed 2
PUSH ADDR(1)
PUSH ADDR(2)
PUSH ADDR(3)
POP ADDR(4) POP_CNT(3)
END

.program barts_entry_boundary
.chip barts
; finds warning erratum 2
; finds error erratum 3
PUSH ADDR(1)
PUSH ADDR(2)
ALU_PUSH_BEFORE:
  PRED_SETE_INT ____, R0.x, 0 UPDATE_EXEC_MASK
ALU_PUSH_BEFORE:
  PRED_SETE_INT ____, R0.y, 0 UPDATE_EXEC_MASK
POP ADDR(5) POP_CNT(4)
NOP END_OF_PROGRAM(1)

.program cayman_nested_loops
.chip cayman
; finds error erratum 2
; finds error undefined 4
LOOP_START_DX10 ADDR(7)
LOOP_START_DX10 ADDR(6)
ALU_PUSH_BEFORE:
  PRED_SETE_INT ____, R0.x, 0 UPDATE_EXEC_MASK
POP ADDR(4) POP_CNT(1)
REACTIVATE
LOOP_END ADDR(2)
LOOP_END ADDR(1)
END

.program end_bit_on_a_pop_that_a_jump_skips
; finds error early-end 2
; finds warning end-erratum 2
ALU_PUSH_BEFORE:
  PRED_SETE_INT ____, R0.x, 0 UPDATE_EXEC_MASK
JUMP ADDR(3) POP_CNT(1)
POP ADDR(3) POP_CNT(1) END_OF_PROGRAM(1)
ALU:
  MOV R1.x, 1
END_OF_PROGRAM

.program two_elses_and_an_ignored_pop_count
; finds warning suspicious 2
; finds warning suspicious 4
PUSH ADDR(1)
ELSE ADDR(2)
ELSE ADDR(3)
POP ADDR(4) POP_CNT(1)
NOP POP_CNT(1) END_OF_PROGRAM(1)

.program jump_where_the_else_belongs
; finds warning suspicious 1
PUSH ADDR(1)
JUMP ADDR(2)
JUMP ADDR(4) POP_CNT(1)
ALU_POP_AFTER:
  MOV R1.x, 1
END_OF_PROGRAM

.program kill_in_a_kernel
.stage compute
; finds error undefined 0
KILL ADDR(1)
NOP END_OF_PROGRAM(1)
