//! Disassembling and reassembling arbitrary words reproduces them.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use r600emu::asm::{assemble, disassemble};
use r600emu::chip::Isa;
use r600emu::isa::alu::{self, Operand, Special};
use r600emu::isa::{AluInst, CfInst, CfOp, FetchInst, Instruction, Opcode};
use r600emu::program::{Convention, Program};

/// Generates words of varying bit density, so that fields often have their default values.
fn generate_bits() -> impl Strategy<Value = u64> {
    (any::<[u64; 4]>(), 0..=4_usize)
        .prop_map(|(words, count)| words[..count].iter().copied().reduce(|a, b| a & b).unwrap_or(0))
}

/// Generates an instruction with a valid opcode and random bits in its other fields.
fn generate_instruction<O: Opcode + std::fmt::Debug, I: Instruction + std::fmt::Debug>(
    isa: Isa,
    new: fn(Isa, O) -> Option<I>,
    op: fn(I) -> Option<O>,
) -> impl Strategy<Value = I> {
    let templates: Vec<I> = O::ALL.iter().filter_map(|&op| new(isa, op)).collect::<Vec<_>>();
    ((0..templates.len()), generate_bits(), generate_bits()).prop_map(
        move |(template_index, low, high)| {
            let noise = u128::from(high) << 64 | u128::from(low);
            (0..128).fold(templates[template_index], |inst, bit| {
                let next = I::from_bits(isa, inst.bits() | noise & 1 << bit);
                if op(next) == op(inst) { next } else { inst }
            })
        },
    )
}

fn generate_alu_word(isa: Isa) -> impl Strategy<Value = u64> {
    let constant = (Special::ZERO as u32..=Special::PS as u32, 0..4_usize, any::<bool>());
    (generate_instruction(isa, AluInst::new, AluInst::op), constant).prop_map(
        move |(inst, (select, source_index, is_last))| {
            let mut source = inst.source(source_index % 2);
            source.operand = Operand::decode(isa, select);
            inst.with_source(source_index, source)
                .unwrap_or(inst)
                .with(alu::LAST, is_last.into())
                .word
        },
    )
}

/// Generates a CF instruction and the words of its clause.
fn generate_cf_with_clause(isa: Isa) -> impl Strategy<Value = (CfInst, Vec<u64>)> {
    let small_literals =
        (-2..3_i32, -2..3_i32).prop_map(|(x, y)| (x as u32 as u64) << 32 | y as u32 as u64);
    let words = prop::collection::vec(
        prop_oneof![6 => generate_alu_word(isa), 1 => small_literals, 1 => generate_bits()],
        1..12,
    );
    let fetches =
        prop::collection::vec(generate_instruction(isa, FetchInst::new, FetchInst::op), 1..4);
    let create_cf = move |op| Just(CfInst::new(isa, op).unwrap());
    prop_oneof![
        (generate_instruction(isa, CfInst::new, CfInst::op), Just(Vec::new())),
        (create_cf(CfOp::ALU), words),
        (
            create_cf(CfOp::TEX),
            fetches.prop_map(|insts| insts.iter().flat_map(|inst| inst.words).collect())
        ),
    ]
}

/// Generates a program whose clauses are mostly consecutive, with some gaps and overlaps.
fn generate_program(isa: Isa) -> impl Strategy<Value = Program> {
    let items = prop::collection::vec((generate_cf_with_clause(isa), -1..3_isize), 1..8);
    (items, prop::collection::vec(generate_bits(), 0..3)).prop_map(move |(items, tail)| {
        let mut words = vec![0; items.len()];
        for (address, ((inst, body), gap)) in items.into_iter().enumerate() {
            let start = words.len().saturating_add_signed(gap);
            words[address] = inst.with_clause(start..start + body.len()).unwrap_or(inst).word;
            words.resize(start.max(words.len()), 0);
            words.extend(body);
        }
        let convention = if tail.is_empty() { Convention::Gx2 } else { Convention::Llvm };
        Program { convention, ..Program::new(isa.default_chip(), [words, tail].concat()) }
    })
}

fn assert_round_trip(program: Program) {
    let text = disassemble(&program).to_string();
    let reassembled =
        assemble(&text, program.chip).unwrap_or_else(|error| panic!("{error}\n{text}"));
    assert_eq!(reassembled, [program], "{text}");
}

fn generate_isa() -> impl Strategy<Value = Isa> {
    prop::sample::select(&Isa::ALL[..])
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn structured_programs_round_trip(programs in generate_isa().prop_flat_map(|isa| prop::collection::vec(generate_program(isa), 10))) {
        programs.into_iter().for_each(assert_round_trip);
    }

    #[test]
    fn random_words_round_trip(isa in generate_isa(), words in prop::collection::vec(generate_bits(), 1..60)) {
        assert_round_trip(Program::new(isa.default_chip(), words));
    }
}
