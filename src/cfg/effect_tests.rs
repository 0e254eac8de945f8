//! Holds the static [`Effect`] of every CF opcode to the behaviour of the stack machine.

use std::collections::BTreeSet;

use super::effect::{Branch, Effect};
use crate::chip::Isa;
use crate::control::Flow;
use crate::control::test_domain::{TARGET, TestDomain};
use crate::isa::cf::plain;
use crate::isa::{CfFormat, CfInst, CfOp, Instruction, Opcode};
use crate::lane_mask::LaneMask;
use crate::stack::Frame;

/// Whether an instruction transfers control, and the names of the frames that are open afterwards.
type Transition = (bool, Vec<String>);

fn create_transition(is_taken: bool, frames: &[Frame]) -> Transition {
    (is_taken, frames.iter().map(Frame::to_string).collect())
}

/// Returns the frames in which `op` can execute without a fault, and the opcodes that open them.
fn list_outer_frames(op: CfOp) -> Vec<(Frame, CfOp)> {
    let (push, open_loop) = ((Frame::Push, CfOp::ALU_PUSH_BEFORE), (Frame::Loop, CfOp::LOOP_START));
    match op {
        CfOp::LOOP_END => vec![open_loop],
        CfOp::RETURN => vec![(Frame::Call, CfOp::CALL)],
        _ => vec![open_loop, push, push, push],
    }
}

/// Returns the transitions that `effect` allows from the `outer` frames.
fn predict_transitions(effect: Effect, outer: &[Frame]) -> BTreeSet<Transition> {
    let popped = &outer[..outer.len() - effect.pop_count as usize];
    let pushed = &[popped, effect.pushed_frame.as_slice()].concat()[..];
    let (taken, not_taken) = match effect.branch {
        None => (None, pushed),
        Some(Branch::Skip(pop_count)) => {
            (Some(&popped[..popped.len() - pop_count as usize]), pushed)
        }
        Some(Branch::Enter | Branch::Table) => (Some(pushed), pushed),
        Some(Branch::Break) => (Some(&popped[..1]), popped),
        Some(Branch::Repeat) => (Some(popped), &popped[..popped.len() - 1]),
        Some(Branch::Call) => (Some(pushed), popped),
        Some(Branch::Return) => (Some(&popped[..popped.len() - 1]), popped),
    };
    // A jump table reaches the next address as its first entry.
    let falls_through = !effect.always_branches && effect.branch != Some(Branch::Table);
    let taken = taken.map(|frames| create_transition(true, frames));
    taken.into_iter().chain(falls_through.then(|| create_transition(false, not_taken))).collect()
}

/// Executes `inst` inside `outer` with no, some and all lanes active, and returns the transitions.
fn observe_transitions(inst: CfInst, outer: &[(Frame, CfOp)]) -> BTreeSet<Transition> {
    let observe = |(active, last_push_mask): (u64, u64)| {
        let mut domain = TestDomain::new();
        for &(_, opener) in outer {
            domain.execute_instruction(CfInst::new(inst.isa(), opener).unwrap(), u64::MAX);
        }
        domain.state.active = LaneMask(active);
        if let Some(top) = domain.state.frames.last_mut() {
            top.mask = LaneMask(last_push_mask);
        }
        domain.state.innermost_loop.broken = LaneMask(!last_push_mask);
        let flow = domain.execute_instruction(inst, u64::MAX);
        let frames: Vec<_> = domain.state.frames.iter().map(|frame| frame.kind).collect();
        create_transition(flow != Flow::Next, &frames)
    };
    [(0, 0), (0, 0xff), (0x0f, 0xff), (0xff, 0xff)].into_iter().map(observe).collect()
}

#[test]
fn static_effect_matches_the_stack_machine_for_every_opcode() {
    let mut checked_count = 0;
    for isa in [Isa::R600, Isa::R700, Isa::Evergreen, Isa::Cayman] {
        for op in CfOp::ALL.iter().copied().filter(|op| op.exists(isa)) {
            let mut inst = CfInst::new(isa, op).unwrap();
            if inst.format() == CfFormat::Plain {
                inst = inst.with(plain::POP_COUNT, 1).with(plain::ADDR, TARGET);
            }
            // The two `*_ELSE` pushes activate the lanes that fail their test.
            let variants = match op {
                CfOp::PUSH_ELSE | CfOp::POP_PUSH_ELSE => vec![inst, inst.with(plain::COND, 1)],
                _ => vec![inst],
            };
            let outer = list_outer_frames(op);
            let mut observed: BTreeSet<_> = variants
                .into_iter()
                .flat_map(|variant| observe_transitions(variant, &outer))
                .collect();
            // The checker does not follow the jump of a `KILL`, after which no lane is valid.
            observed.retain(|&(is_taken, _)| !(op == CfOp::KILL && is_taken));
            let frames: Vec<_> = outer.iter().map(|&(frame, _)| frame).collect();
            assert_eq!(
                observed,
                predict_transitions(Effect::from_instruction(op, inst, 0), &frames),
                "{op} on {isa}"
            );
            checked_count += 1;
        }
    }
    assert!(checked_count > 200, "only {checked_count} opcodes were checked");
}
