//! The field and opcode tables are consistent, and decode words that `llc` emitted.

use r600emu::chip::Isa;
use r600emu::isa::cf::{export, plain};
use r600emu::isa::{AluInst, AluOp, CfInst, CfOp, FetchInst, FetchOp, Instruction, Opcode, RatOp};

fn assert_fields_are_disjoint(inst: impl Instruction, name: &str) {
    inst.fields().fold(0, |used_bits, field| {
        let bits = field.mask(inst.isa());
        assert_eq!(
            used_bits & bits,
            0,
            "{} overlaps another field of {name} on {}",
            field.name,
            inst.isa()
        );
        used_bits | bits
    });
}

#[test]
fn every_opcode_decodes_to_itself_in_a_format_without_overlaps() {
    for isa in Isa::ALL {
        for (op, inst) in CfOp::ALL.iter().filter_map(|&op| Some((op, CfInst::new(isa, op)?))) {
            assert_eq!(inst.op(), Some(op));
            assert_fields_are_disjoint(inst, op.name());
        }
        for (op, inst) in AluOp::ALL.iter().filter_map(|&op| Some((op, AluInst::new(isa, op)?))) {
            assert_eq!(inst.op(), Some(op));
            assert_fields_are_disjoint(inst, op.name());
        }
        for (op, inst) in FetchOp::ALL.iter().filter_map(|&op| Some((op, FetchInst::new(isa, op)?)))
        {
            assert_eq!(inst.op(), Some(op));
            assert_fields_are_disjoint(inst, op.name());
        }
    }
}

#[test]
fn r700_encodes_the_top_fetch_count_bit_separately() {
    let tex = |isa| CfInst::new(isa, CfOp::TEX).unwrap().with_clause(8..32);
    let inst = tex(Isa::R700).unwrap();
    assert_eq!(
        (inst.get(plain::COUNT), inst.get(plain::COUNT_3), inst.clause()),
        (3, 1, Some(8..32))
    );
    assert_eq!(tex(Isa::R600), None);
}

#[test]
fn final_store_decodes() {
    let inst = CfInst::decode(Isa::Evergreen, 0x95e0_1000_0080_2020);
    assert_eq!((inst.op(), inst.rat_op()), (Some(CfOp::MEM_RAT_CACHELESS), Some(RatOp::STORE_RAW)));
    assert_eq!((inst.get(export::INDEX_GPR), inst.get(export::COMP_MASK)), (1, 1));
    assert!(inst.ends_program());
}
