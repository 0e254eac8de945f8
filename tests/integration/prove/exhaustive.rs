//! Compares the prover's verdicts on CF mutants with the emulator's results for all branch outcomes.
//!
//! Each condition consumes one bit of its lane's input. A launch has one wavefront for every
//! combination of the inputs of two lanes, and then of three lanes with fewer bits.

use std::collections::BTreeMap;

use r600emu::exec::{self, Export};
use r600emu::finalize::{Options, finalize_program};
use r600emu::isa::alu::OMOD;
use r600emu::isa::cf::plain;
use r600emu::isa::{AluInst, CfFlags, CfInst, CfOp, Instruction};
use r600emu::launch::{Launch, Work};
use r600emu::layout::Policy;
use r600emu::program::Program;
use r600emu::prove::{Proof, prove_equivalence};
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::{IndexedRandom, IteratorRandom};
use rand::{RngExt, SeedableRng};

use crate::common::{assemble_program, read_count_variable};

const MUTANTS_PER_PROGRAM: usize = 12;
/// The number of distinct lanes in a wavefront, and the number of outcomes that each lane chooses.
const WAVEFRONT_SHAPES: [(u32, u32); 2] = [(2, 4), (3, 2)];

fn generate_block(rng: &mut Xoshiro256PlusPlus, depth: u32, is_in_loop: bool) -> String {
    let condition =
        "ALU:\nAND_INT R2.x, R0.x, 1\nLSHR_INT R0.x, R0.x, 1\nif PRED_SETNE_INT R2.x, 0";
    let statement_count = rng.random_range(1..=2);
    let generate_statement = |_| match rng.random_range(0..8) {
        0..2 if depth > 0 => {
            format!("{condition} {{\n{}}}\n", generate_block(rng, depth - 1, is_in_loop))
        }
        2 if depth > 0 => {
            let [first, second] = [(); 2].map(|()| generate_block(rng, depth - 1, is_in_loop));
            format!("{condition} {{\n{first}}} else {{\n{second}}}\n")
        }
        3..5 if depth > 0 => format!("loop i1 {{\n{}}}\n", generate_block(rng, depth - 1, true)),
        5 | 6 if is_in_loop => {
            format!("{condition} {{\n{}\n}}\n", ["break", "continue"].choose(rng).unwrap())
        }
        _ => format!(
            "ALU:\nADD_INT R3.x, R1.x, R1.x\nADD_INT R3.x, PV.x, R1.x\nADD_INT R1.x, R3.x, {}\n",
            rng.random_range(2..1 << 30)
        ),
    };
    (0..statement_count).map(generate_statement).collect()
}

/// Changes the opcode, target, pop count or mode of one CF instruction, or one of Cayman's mask operations.
fn mutate_program(program: &Program, rng: &mut Xoshiro256PlusPlus) -> Program {
    use CfOp::*;
    let insts: Vec<_> = program.control_flow().filter(|(_, inst)| inst.word != 0).collect();
    let candidates =
        insts.iter().filter(|(_, inst)| inst.is(CfFlags::ALU_CLAUSE | CfFlags::BRANCH));
    let (&(address, inst), mut mutant) = (candidates.choose(rng).unwrap(), program.clone());
    let alu_ops = [
        ALU,
        ALU_PUSH_BEFORE,
        ALU_POP_AFTER,
        ALU_POP2_AFTER,
        ALU_ELSE_AFTER,
        ALU_BREAK,
        ALU_CONTINUE,
    ];
    let plain_ops = [NOP, JUMP, ELSE, POP, PUSH, LOOP_BREAK, LOOP_CONTINUE, LOOP_END, JUMP_ANY];
    let mutated: Option<CfInst> = match (inst.clause(), rng.random_range(0..5)) {
        (Some(slots), 0) => {
            let last = AluInst::decode(program.isa(), program.words[slots.end - 1]);
            if last.updates_mask() {
                mutant.words[slots.end - 1] = last.with(OMOD, rng.random_range(0..3)).word;
            }
            None
        }
        (Some(_), _) => inst.with_op(*alu_ops.choose(rng).unwrap()),
        (None, 0) => inst.with_op(*plain_ops.choose(rng).unwrap()),
        (None, 1) => Some(inst.with(plain::POP_COUNT, rng.random_range(0..3))),
        (None, 2) => Some(inst.with(plain::COND, rng.random_range(0..4))),
        (None, _) => Some(inst.with(plain::ADDR, rng.random_range(0..insts.len() as u32))),
    };
    mutant.words[address as usize] = mutated.unwrap_or(inst).word;
    mutant
}

fn build_exhaustive_launch(wavefront_size: u32) -> Launch {
    let inputs = WAVEFRONT_SHAPES.into_iter().flat_map(|(lane_count, bit_count)| {
        (0..1_u32 << (lane_count * bit_count)).flat_map(move |combination| {
            (0..wavefront_size).map(move |lane| {
                combination >> (lane % lane_count * bit_count) & ((1 << bit_count) - 1)
            })
        })
    });
    let words: Vec<u32> = inputs.flat_map(|input| [input; 4]).collect();
    Launch {
        work: Work::Lanes(words.len() as u32 / 4),
        gprs: [(0, words), (1, vec![0; 4])].into(),
        ..Launch::default()
    }
}

/// Returns the exports of `program`, or `None` if it does not finish.
fn run_program(program: &Program, launch: &Launch) -> Option<BTreeMap<String, Export>> {
    let options = exec::Options {
        threads: 1,
        max_steps: 2000,
        engine: exec::Engine::Interpret,
        ..exec::Options::default()
    };
    let outcome = exec::run(program, &mut launch.clone(), &options, exec::Hooks::default()).ok()?;
    (!outcome.stopped).then_some(outcome.exports)
}

#[test]
fn mutant_with_other_results_is_never_equivalent() {
    let mut counts = BTreeMap::<(&str, bool), usize>::new();
    for seed in 0..read_count_variable("PROGRAMS", 30) {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed as u64);
        let body = generate_block(&mut rng, 3, false);
        let text = format!(
            ".stage vertex\n.loop_const 1, 2\n{body}EXP_DONE: POS0, R1.xxxx\nEND_OF_PROGRAM\n"
        );
        let original = assemble_program(["rv610", "cedar", "cayman"][seed % 3], &text);
        let launch = build_exhaustive_launch(original.chip.lanes);
        let expected = run_program(&original, &launch).unwrap();
        let layouts = [Options::with_all_passes(), Policy::Always.into(), Policy::None.into()]
            .map(|options| finalize_program(&original, &options).unwrap().program);
        for layout in layouts.iter().cycle().take(MUTANTS_PER_PROGRAM) {
            let mutant = mutate_program(layout, &mut rng);
            let proof = prove_equivalence(&original, &mutant);
            let has_same_results = run_program(&mutant, &launch).as_ref() == Some(&expected);
            assert!(
                has_same_results || proof != Proof::Equivalent,
                "seed {seed}:\n{text}\n{}",
                r600emu::asm::disassemble(&mutant)
            );
            *counts.entry((proof.get_verdict(), has_same_results)).or_default() += 1;
        }
    }
    println!("mutants by verdict and by whether their results are the same: {counts:?}");
    let get_count = |key| counts.get(&key).copied().unwrap_or(0);
    assert!(get_count(("equivalent", true)) > 0, "{counts:?}");
    assert!(get_count(("different", false)) > 9 * get_count(("unknown", false)), "{counts:?}");
}
