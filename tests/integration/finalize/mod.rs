//! Program layout, and relayout by `finalize`.

mod code_motion;
mod command;
mod llvm;
mod mesa;
mod optimizer;
mod passes;
mod policies;
mod structure;

pub use code_motion::assemble_kernel;
use r600emu::finalize::{Options, finalize_program};
use r600emu::isa::{CfFlags, Instruction, cf};
use r600emu::program::Program;

use crate::common::assemble_program;

const TEST: &str = "PRED_SETGT_INT ____, R0.x, 0 UPDATE_EXEC_MASK";
const WORK: &str = "ADD_INT R1.x, R1.x, 1";

/// Assembles `text`, after replacing `|` with a line break and `TEST` and `WORK` with those
/// constants.
pub fn assemble_template(chip: &str, text: &str) -> Program {
    let text = text.replace('|', "\n").replace("TEST", TEST).replace("WORK", WORK);
    assemble_program(chip, &text)
}

fn apply_finalizer(program: &Program, options: impl Into<Options>) -> Program {
    finalize_program(program, &options.into()).unwrap().program
}

/// Formats the CF instructions, without padding, as in `ALU_PUSH_BEFORE JUMP@3/1 ALU_POP_AFTER`. A
/// branch is followed by its target and its pop count.
fn format_outline(program: &Program) -> String {
    let insts = program.control_flow().filter(|(_, inst)| inst.word != 0).map(|(_, inst)| {
        let op = inst.op().unwrap();
        let (target, pop_count) = (inst.get(cf::plain::ADDR), inst.get(cf::plain::POP_COUNT));
        if op.is(CfFlags::BRANCH) { format!("{op}@{target}/{pop_count}") } else { op.to_string() }
    });
    insts.collect::<Vec<_>>().join(" ")
}
