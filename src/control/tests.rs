//! Checks the stack machine on its own, against the behaviour in `docs/hardware.md`.

use super::domain::Fault;
use super::instruction::Flow;
use super::test_domain::{TARGET, TestDomain};
use crate::chip::Isa;
use crate::isa::cf::plain;
use crate::isa::{CfInst, CfOp, Instruction};

fn create_instruction(op: CfOp) -> CfInst {
    CfInst::new(Isa::Evergreen, op).unwrap()
}

/// Returns a wavefront inside one push, with `active` lanes.
fn enter_branch(active: u64) -> TestDomain {
    let mut domain = TestDomain::new();
    domain.execute_instruction(create_instruction(CfOp::ALU_PUSH_BEFORE), active);
    domain
}

/// Executes `op` with a `POP_COUNT` of 1. Returns its flow, the active mask and the frame count.
fn execute_with_pop(domain: &mut TestDomain, op: CfOp) -> (Flow, u64, usize) {
    let flow = domain.execute_instruction(create_instruction(op).with(plain::POP_COUNT, 1), 0);
    (flow, domain.state.active.0, domain.state.frames.len())
}

#[test]
fn jump_pops_only_when_taken() {
    assert_eq!(execute_with_pop(&mut enter_branch(0x0f), CfOp::JUMP), (Flow::Next, 0x0f, 1));
    assert_eq!(execute_with_pop(&mut enter_branch(0), CfOp::JUMP), (Flow::Jump(TARGET), 0xff, 0));
}

#[test]
fn else_inverts_the_active_mask_and_pops_only_when_taken() {
    assert_eq!(execute_with_pop(&mut enter_branch(0x0f), CfOp::ELSE), (Flow::Next, 0xf0, 1));
    assert_eq!(
        execute_with_pop(&mut enter_branch(0xff), CfOp::ELSE),
        (Flow::Jump(TARGET), 0xff, 0)
    );
}

#[test]
fn loop_end_repeats_unbroken_lanes_until_the_trip_count_is_exhausted() {
    let mut domain = TestDomain::new();
    domain.execute_instruction(create_instruction(CfOp::LOOP_START), 0);
    domain.execute_instruction(create_instruction(CfOp::ALU_BREAK), 0x3f);
    domain.execute_instruction(create_instruction(CfOp::ALU_CONTINUE), 0x0f);
    assert_eq!(execute_with_pop(&mut domain, CfOp::LOOP_END), (Flow::Jump(TARGET), 0x3f, 1));
    assert_eq!(execute_with_pop(&mut domain, CfOp::LOOP_END), (Flow::Next, 0xff, 0));
    assert_eq!(domain.faults, []);
}

#[test]
fn instructions_report_a_missing_frame() {
    for (op, expected) in [
        (CfOp::POP, Fault::PopWithoutPush),
        (CfOp::ELSE, Fault::ElseWithoutPush),
        (CfOp::LOOP_BREAK, Fault::BreakOutsideLoop),
        (CfOp::LOOP_END, Fault::LoopEndWithoutLoop),
    ] {
        let mut domain = TestDomain::new();
        execute_with_pop(&mut domain, op);
        assert_eq!(domain.faults, [expected], "{op}");
    }
}
