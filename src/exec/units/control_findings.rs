//! Turns the faults of control flow into findings.

use crate::control::{Fault, MAX_FRAME_COUNT};
use crate::exec::ir::Operation;
use crate::exec::state::{Halt, Wavefront, Worker};
use crate::finding::{Code, Finding};
use crate::lane_mask::LaneMask;
use crate::stack::Frame;

/// Checks the current instruction, which pushes `pushed_frame`, against `STACK_SIZE` and the errata.
#[inline(always)]
pub fn validate_stack(worker: &mut Worker, wavefront: &Wavefront, pushed_frame: Option<Frame>) {
    if worker.stack_usage.get_validated_depth(wavefront.progress.pc)
        != Some(wavefront.control.depth)
    {
        validate_new_depth(worker, wavefront, pushed_frame);
    }
}

#[cold]
fn validate_new_depth(worker: &mut Worker, wavefront: &Wavefront, pushed_frame: Option<Frame>) {
    let (inst, state) = (worker.get_current_node(wavefront).control, &wavefront.control);
    for finding in
        worker.stack_usage.validate_instruction(inst.address, inst.op, state.depth, pushed_frame)
    {
        worker.diagnostics.report_finding(wavefront, finding.code, state.active, |_| finding);
    }
}

#[cold]
pub fn report_control_fault(worker: &mut Worker, wavefront: &Wavefront, fault: Fault<LaneMask>) {
    let active = wavefront.control.active;
    let mut report_missing = |expected| report_underflow(worker, wavefront, expected);
    match fault {
        Fault::PopWithoutPush => report_missing("a push to pop"),
        Fault::ElseWithoutPush => report_missing("a push whose other branch to take"),
        Fault::BreakOutsideLoop => report_missing("an open loop"),
        Fault::LoopEndWithoutLoop => report_missing("its loop on top of the stack"),
        Fault::ReturnWithoutCall => report_missing("a call on top of the stack"),
        Fault::FrameLimit => {
            worker.diagnostics.report_finding(wavefront, Code::Runaway, active, |code| {
                let message = format!("{MAX_FRAME_COUNT} frames are open, more than any STACK_SIZE holds");
                Finding::error(code, message).help("look for a push or call that repeats with no pop or return")
            })
        }
        Fault::EmptyPush => {
            worker.diagnostics.report_finding(wavefront, Code::EmptyPush, LaneMask::NONE, |code| {
                let message = "PUSH runs with no active lane: LLVM and Mesa rely on it pushing, and the manuals say that it does not";
                let help = "jump over it when no lane is active; --manual-push shows the manuals' reading";
                Finding::warning(code, message).help(help)
            })
        }
        Fault::IterationLimit(lanes) => report_iteration_limit(worker, wavefront, lanes),
        Fault::ReactivateInsideLoop => worker
            .diagnostics
            .report_undefined(wavefront, active, || "lanes are reactivated inside a loop".into()),
        Fault::JumpTableOverrun { entry, lanes } => {
            worker.diagnostics.report_undefined(wavefront, lanes, || {
                format!("JUMPTABLE selects entry {entry}, which is past its table")
            })
        }
    }
}

/// Reports that the current instruction requires the `expected` frame, which the stack lacks.
fn report_underflow(worker: &mut Worker, wavefront: &Wavefront, expected: &str) {
    let (op, state) = (worker.get_current_node(wavefront).control.op, &wavefront.control);
    worker.diagnostics.report_finding(wavefront, Code::StackUnderflow, state.active, |code| {
        let top = state.frames.last();
        let actual = top
            .map_or("the stack is empty".into(), |top| format!("the top frame is a {}", top.kind));
        let help =
            "match each push with one pop on every path; JUMP and ELSE pop only when they jump";
        let finding =
            Finding::error(code, format!("{op} needs {expected}, but {actual}")).help(help);
        match top {
            Some(top) => finding.related(top.opened_at, "the top frame opens here"),
            None => finding,
        }
    });
}

fn report_iteration_limit(worker: &mut Worker, wavefront: &Wavefront, lanes: LaneMask) {
    let loop_frame = wavefront.control.frames.last().expect("LOOP_END has its loop on top");
    let constant = worker.program.nodes[loop_frame.opened_at as usize].control.loop_constant;
    worker.diagnostics.report_finding(wavefront, Code::LoopLimit, lanes, |code| {
        let (index, value) = (constant.index, constant.value);
        let verb = if constant.is_assumed { "was assumed to be" } else { "is" };
        let message = format!(
            "the trip count of loop constant {index}, which {verb} {value:#010X}, ends this loop, with lanes that have not broken out"
        );
        Finding::warning(code, message).help(format!("set the constant with --loop-const {index}=WORD"))
    });
}

/// Reports a program that ends while lanes wait on an open frame, or while a loop or call is open.
/// The static checker reports an open push on which no lane waits.
pub fn check_stack_is_empty(worker: &mut Worker, wavefront: &Wavefront) {
    let state = &wavefront.control;
    let Some(outermost) = state.frames.first() else { return };
    let waiting = outermost.mask & !state.active;
    let has_only_pushes =
        state.frames.iter().all(|frame| matches!(frame.kind, Frame::Push | Frame::WholeQuad));
    if waiting.is_empty() && has_only_pushes {
        return;
    }
    worker.diagnostics.report_finding(wavefront, Code::EndInBranch, waiting, |code| {
        let kind = outermost.kind;
        let message = format!(
            "the program ends while a {kind} is open, so the lanes that wait on it never run, and later programs are undefined"
        );
        let help = "end the program once, after the last pop; in LLVM IR, merge the returns with `opt -passes=mergereturn`";
        Finding::error(code, message).related(outermost.opened_at, format!("the {kind} opens here")).help(help)
    });
}

/// Reports that `wavefront` has reached the step limit, and stops the launch.
#[cold]
pub fn report_runaway(worker: &mut Worker, wavefront: &Wavefront) -> Halt {
    let (state, max_steps) = (&wavefront.control, worker.options.max_steps);
    let loop_frame = state.frames.iter().rfind(|frame| frame.kind == Frame::Loop);
    let broken = LaneMask(wavefront.get_masks().broken);
    let lanes = loop_frame.map_or(state.active, |frame| frame.mask & !broken);
    worker.diagnostics.report_finding(wavefront, Code::Runaway, lanes, |code| {
        let message = format!(
            "a wavefront is still running after {max_steps} CF instructions, so the run was stopped"
        );
        let help = "check the loop's exit and the inputs that bound it; if it is just long, raise --max-steps";
        let finding = Finding::error(code, message).help(help);
        match loop_frame {
            Some(frame) => finding.related(frame.opened_at, "it is inside this loop"),
            None => finding,
        }
    });
    Halt::StopLaunch
}

/// Reports that the current address has a reserved opcode or no instruction, and ends `wavefront`.
#[cold]
pub fn report_invalid_instruction(worker: &mut Worker, wavefront: &mut Wavefront) -> Halt {
    let (code, message, help) = match worker.get_current_node(wavefront).operation {
        Operation::Reserved => (
            Code::ReservedEncoding,
            "the CF opcode is reserved, so the wavefront was stopped",
            "check that --chip names the chip that the program was built for",
        ),
        _ => {
            wavefront.progress.pc = wavefront.progress.pc.saturating_sub(1);
            (
                Code::MissingEnd,
                "the wavefront leaves the CF instructions without reaching an end of program",
                "end the program with END_OF_PROGRAM, or END on Cayman, and keep branch targets inside it",
            )
        }
    };
    let create_finding = |code| Finding::error(code, message).help(help);
    worker.diagnostics.report_finding(wavefront, code, wavefront.control.active, create_finding);
    Halt::EndWavefront
}
