//! The patterns that LLVM's bugs leave in machine code.

use crate::chip::Isa;
use crate::finding::{Code, Finding};
use crate::isa::alu::{self, Operand, Special};
use crate::isa::cf::export;
use crate::isa::{AluInst, AluOp, CfFlags, CfInst, CfOp, Group, Instruction, RatOp};
use crate::program::Program;

pub fn has_any_op(program: &Program, ops: &[AluOp]) -> bool {
    let insts = program.iter_alu_clauses().flat_map(|(_, groups)| groups).flat_map(Group::insts);
    insts.filter_map(AluInst::op).any(|op| ops.contains(&op))
}

/// Returns whether `finding` results from a shift outside the trans slot, the only slot in which
/// R600 executes shifts. Such a shift causes either a slot conflict in its group or a read of an
/// undefined `PV`, so one bug has two finding codes.
pub fn is_misplaced_shift(finding: &Finding, program: &Program) -> bool {
    let is_shift = |op| matches!(op, AluOp::LSHL_INT | AluOp::LSHR_INT | AluOp::ASHR_INT);
    let clause = finding.cf.and_then(|cf| program.cf(cf)?.clause()).unwrap_or_default();
    program.isa() == Isa::R600
        && matches!(finding.code, Code::GroupSlots | Code::ClauseState)
        && program.groups(clause).flat_map(Group::insts).filter_map(AluInst::op).any(is_shift)
}

/// Returns whether the checker has identified the reserved opcode of `finding` as Evergreen's `MOVA_INT`.
pub fn has_evergreen_mova(finding: &Finding, program: &Program) -> bool {
    program.isa() < Isa::Evergreen
        && finding.code == Code::ReservedEncoding
        && finding.message.contains("MOVA_INT")
}

/// Returns whether an export of `program` uses the swizzle select for 0.0 instead of the shader's
/// result.
pub fn exports_constant_zero(program: &Program) -> bool {
    const SELECT_ZERO: u32 = 4;
    program
        .control_flow()
        .any(|(_, inst)| inst.is(CfFlags::EXPORT) && inst.get(export::SEL_X) == SELECT_ZERO)
}

/// Returns whether a fetch clause lies between a `JUMP` and the ALU clause that updates the execute
/// mask for it. The fetch then executes only for the lanes of one branch.
pub fn has_fetch_before_jump(program: &Program) -> bool {
    program.control_flow().any(|(address, inst)| {
        inst.is(CfFlags::FETCH_CLAUSE)
            && program.cf(address + 1).and_then(CfInst::op) == Some(CfOp::JUMP)
    })
}

/// Returns whether `program` takes the address of a constant table, but never fetches from the buffer
/// that holds it.
pub fn has_unread_table(program: &Program) -> bool {
    !program.relocations.is_empty() && !program.fetches_constant_data()
}

/// Returns the address of each atomic operation whose index was not last written by a division by 4,
/// which is how LLVM converts the address of a store.
pub fn find_byte_indexed_atomics(program: &Program) -> impl Iterator<Item = u32> {
    let mut is_dword_address = [false; 128];
    program.control_flow().filter_map(move |(address, inst)| {
        let clause = inst.clause().filter(|_| inst.is(CfFlags::ALU_CLAUSE));
        for group in program.groups(clause.unwrap_or_default()) {
            let writes_x = |inst: &AluInst| inst.writes_gpr() && inst.get(alu::DST_CHAN) == 0;
            for inst in group.insts().filter(writes_x) {
                is_dword_address[inst.get(alu::DST_GPR) as usize] =
                    is_division_by_four(inst, group);
            }
        }
        // LLVM's stores are `STORE_RAW`, `STORE_TYPED` for images, and `MSKOR` for narrow values.
        let is_atomic = inst.op() == Some(CfOp::MEM_RAT)
            && !matches!(inst.rat_op()?, RatOp::STORE_RAW | RatOp::STORE_TYPED | RatOp::MSKOR);
        (is_atomic && !is_dword_address[inst.get(export::INDEX_GPR) as usize]).then_some(address)
    })
}

fn is_division_by_four(inst: AluInst, group: Group) -> bool {
    inst.op() == Some(AluOp::LSHR_INT)
        && inst.source(1).operand == Operand::Special(Special::LITERAL)
        && group.literal(inst.source(1).chan) == Some(2)
}
