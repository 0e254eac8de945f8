//! Lowering of structured control flow to CF instructions.

use r600emu::chip::{Chip, Isa};
use r600emu::isa::{CfInst, CfOp};
use r600emu::layout::{Clause, Inst, LayoutErrorKind, Node, Options, lay_out};

use super::{assemble_template, format_outline};

#[test]
fn blocks_lower_to_the_compilers_sequences() {
    let text =
        "loop { | if PRED_SETGT_INT R0.x, 0 { | if PRED_SETGT_INT R0.x, 1 { | ALU: | WORK | } | }
        if PRED_SETGT_INT R0.x, 2 { | break | } else { | continue | } | } | END_OF_PROGRAM";
    assert_eq!(
        format_outline(&assemble_template("cypress", text)),
        "LOOP_START_DX10@14/0 ALU_PUSH_BEFORE JUMP@7/1 ALU_PUSH_BEFORE JUMP@6/1 ALU_POP_AFTER POP@7/1 \
         ALU_PUSH_BEFORE JUMP@10/0 LOOP_BREAK@13/0 ELSE@13/1 LOOP_CONTINUE@13/0 POP@13/1 \
         LOOP_END@1/0 NOP"
    );
}

#[test]
fn end_bit_is_set_only_on_a_safe_instruction() {
    let export = "EXP_DONE: PIX0, R0.xyzw";
    for (chip, body, expected) in [
        ("rv770", export.to_owned(), "EXPORT_DONE"),
        ("cayman", export.to_owned(), "EXPORT_DONE END"),
        ("rv770", format!("JUMP ADDR(end) | {export} | end:"), "JUMP@2/0 EXPORT_DONE NOP"),
        (
            "rv770",
            "loop { | break | }".to_owned(),
            "LOOP_START_DX10@3/0 LOOP_BREAK@2/0 LOOP_END@1/0 NOP",
        ),
    ] {
        let program = assemble_template(chip, &format!("{body} | END_OF_PROGRAM"));
        assert_eq!(format_outline(&program), expected);
        assert_eq!(program.control_flow().filter(|(_, inst)| inst.ends_program()).count(), 1);
    }
}

#[test]
fn layout_errors_report_their_node() {
    let cf = |op| CfInst::new(Isa::Evergreen, op).unwrap();
    let alu = |words| Inst::with_clause(cf(CfOp::ALU), words);
    let condition = *assemble_template("cypress", "ALU: | TEST").words.last().unwrap();
    let (if_node, loop_node) = (Node::If(alu(vec![condition])), Node::Loop(cf(CfOp::LOOP_START)));
    let create_clause_at = |address, word| {
        let clause = Clause { words: vec![word], address: Some(address), ..Clause::default() };
        Node::Raw(Inst { clause: Some(clause), ..alu(vec![]) })
    };
    let long_clause = LayoutErrorKind::ClauseTooLong {
        length: 129,
        limit: 128,
        unit: "slots, literals included",
    };
    for (nodes, node, problem) in [
        (
            vec![loop_node.clone(), if_node.clone(), Node::EndIf],
            0,
            LayoutErrorKind::UnclosedBlock("loop"),
        ),
        (
            vec![loop_node.clone(), if_node.clone(), Node::EndLoop],
            2,
            LayoutErrorKind::UnmatchedBlock { found: "endloop", expected: "loop" },
        ),
        (vec![if_node.clone(), Node::Else, Node::Else], 2, LayoutErrorKind::DuplicateElse),
        (vec![if_node, Node::Break], 1, LayoutErrorKind::OutsideLoop("break")),
        (vec![loop_node, Node::End], 1, LayoutErrorKind::EndInsideBlock("loop")),
        (vec![Node::If(alu(vec![0]))], 0, LayoutErrorKind::MissingCondition),
        (vec![Node::Raw(alu(vec![]))], 0, LayoutErrorKind::EmptyClause),
        (vec![Node::Raw(alu(vec![0; 129]))], 0, long_clause),
        (vec![create_clause_at(1, 7), Node::End], 0, LayoutErrorKind::AddressOverlap(1)),
        (
            vec![create_clause_at(4, 7), create_clause_at(4, 7), create_clause_at(4, 8)],
            2,
            LayoutErrorKind::AddressOverlap(4),
        ),
        (vec![create_clause_at(usize::MAX, 7)], 0, LayoutErrorKind::ProgramTooLong),
    ] {
        let error =
            lay_out(Chip::named("cypress").unwrap(), &nodes, &Options::default()).unwrap_err();
        assert_eq!((error.node_index, error.kind), (node, problem));
    }
}
