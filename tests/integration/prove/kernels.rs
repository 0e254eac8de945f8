//! The proof that two kernels have equal effects, although their registers and schedules differ.

use std::collections::BTreeMap;

use r600emu::exec;
use r600emu::finalize::{Options, finalize_program};
use r600emu::launch::{Access, Arg, Buffer, Launch, Work, WorkRange};
use r600emu::layout::Policy;
use r600emu::program::{Program, Scalar};
use r600emu::prove::{Proof, prove_equivalence};
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use crate::common::read_count_variable;
use crate::finalize::assemble_kernel;

const MUTANTS_PER_PROGRAM: usize = 8;
const LANE_COUNT: u32 = 128;
const VARIABLES: [&str; 6] = ["R2.x", "R2.y", "R2.w", "R3.x", "R3.z", "R3.w"];

#[track_caller]
fn assert_verdict(templates: [&str; 2], expected: &str) {
    let [first, second] = templates.map(|template| assemble_kernel("cypress", 4, template));
    let proof = prove_equivalence(&first, &second);
    assert_eq!(proof.get_verdict(), expected, "{templates:?}: {proof:?}");
}

#[test]
fn operands_are_compared_by_value() {
    let original = "ALU: | SUB_INT R2.x, R0.x, R0.y | STORE [R1], R2";
    assert_verdict([original, "ALU: | SUB_INT R3.x, R0.x, R0.y | STORE [R1], R3"], "equivalent");
    assert_verdict([original, "ALU: | SUB_INT R3.x, R0.y, R0.x | STORE [R1], R3"], "unknown");
    assert_verdict([original, "ALU: | SUB_INT R1.x, R0.x, R0.y | STORE [R1], R1"], "unknown");
}

#[test]
fn fetch_passes_only_plain_accesses_to_local_memory() {
    for (statement, expected) in [
        ("ALU: | LDS_WRITE ____, R0.x, R0.y", "equivalent"),
        ("ALU: | LDS_ADD ____, R0.x, R0.y", "different"),
        ("ALU: | GROUP_BARRIER ____", "different"),
        ("STORE [R0], R0", "different"),
    ] {
        let [fetch, store] = ["LOAD R2.x___, R0.x", "STORE [R1], R2"];
        let templates = [
            format!("{fetch} | {statement} | {store}"),
            format!("{statement} | {fetch} | {store}"),
        ];
        assert_verdict([&templates[0], &templates[1]], expected);
    }
}

#[test]
fn only_a_computation_may_leave_a_loop() {
    for (statement, expected) in
        [("ALU: | ADD_INT R2.x, R0.x, 1", "equivalent"), ("LOAD R2.x___, R0.x", "different")]
    {
        let exit = "if PRED_SETE_INT R2.x, 0 { break } | }";
        let templates =
            [format!("loop {{ | {statement} | {exit}"), format!("{statement} | loop {{ | {exit}")];
        assert_verdict([&templates[0], &templates[1]], expected);
    }
}

#[test]
fn speculation_must_not_change_the_other_lanes() {
    for (stored, expected) in [("R0", "equivalent"), ("R2", "different")] {
        let (write, test) = ("ALU: | MOV R2.x, 5", "if PRED_SETE_INT R0.y, 0 {");
        let rest = format!("STORE [R1], R2 | }} | STORE [R1], {stored}");
        let templates =
            [format!("{test} | {write} | {rest}"), format!("{write} | {test} | {rest}")];
        assert_verdict([&templates[0], &templates[1]], expected);
    }
}

/// Returns statements on [`VARIABLES`]. `R1.w` is the address of the lane's 16 words of global memory,
/// and `R1.z` that of its word of local memory.
fn generate_block(rng: &mut Xoshiro256PlusPlus, depth: u32, is_in_loop: bool) -> String {
    let statement_count = rng.random_range(2..=5);
    let generate_statement = |_| {
        let [a, b, c] = [(); 3].map(|()| *VARIABLES.choose(rng).unwrap());
        let address = format!("ALU: | AND_INT R0.x, {a}, 60 | ADD_INT R0.x, PV.x, R1.w");
        let bit = 1 << rng.random_range(0..8);
        let test = format!("ALU: | AND_INT R0.w, {a}, {bit} | if PRED_SETE_INT R0.w, 0");
        match rng.random_range(0..16) {
            0..2 if depth > 0 => {
                format!("{test} {{ | {} }}", generate_block(rng, depth - 1, is_in_loop))
            }
            2 if depth > 0 => {
                let [first, second] = [(); 2].map(|()| generate_block(rng, depth - 1, is_in_loop));
                format!("{test} {{ | {first} }} else {{ | {second} }}")
            }
            3..5 if depth > 0 => {
                format!(
                    "loop i1 {{ | {} {test} {{ break }} | }}",
                    generate_block(rng, depth - 1, true)
                )
            }
            5 if is_in_loop => {
                format!("{test} {{ {} }}", ["break", "continue"].choose(rng).unwrap())
            }
            5..10 => format!("{address} | LOAD R0.x___, R0.x | ALU: | XOR_INT {b}, {c}, R0.x"),
            10 => format!("{address} | LSHR_INT R0.x, PV.x, 2 | MOV R1.x, {b} | STORE [R0], R1"),
            11 => format!(
                "ALU: | LDS_XCHG_RET ____, R1.z, {a} | MOV {b}, LDS_OQ_A_POP | LDS_WRITE ____, R1.z, {c}"
            ),
            12 => format!(
                "ALU: | PRED_SETGT_INT ____, {a}, {b} UPDATE_PRED | SUB_INT {c}, {a}, 9 PRED_SEL_ONE"
            ),
            13 => format!("ALU: | 0 x: MOV R2.x, R3.w | w: ADD_INT R3.w, R2.x, {bit}"),
            _ => {
                format!("ALU: | SUB_INT {a}, {b}, {c} | ADD_INT {a}, {a}, {}", rng.random::<u16>())
            }
        }
    };
    (0..statement_count).map(generate_statement).map(|statement| statement + " | ").collect()
}

fn generate_kernel(chip: &str, rng: &mut Xoshiro256PlusPlus) -> Program {
    let mut text = ".loop_const 1, 3 | .lds_bytes 512 | ALU: KCACHE0(CB0:0-15) | LSHL_INT R1.z, R0.x, 2 | \
                    LSHL_INT R1.w, R0.x, 6 | ADD_INT R1.w, R1.w, KC0[2].y | LDS_WRITE ____, R1.z, R0.x | "
        .to_owned();
    for (offset, variable) in (0..).step_by(4).zip(VARIABLES) {
        text += &format!(
            "ALU: | ADD_INT R0.x, R1.w, {offset} | LOAD R0.x___, R0.x | ALU: | MOV {variable}, R0.x | "
        );
    }
    text += &generate_block(rng, 2, false);
    for (offset, variable) in (0..).step_by(4).zip(VARIABLES.sample(rng, 3)) {
        text += &format!(
            "ALU: | ADD_INT R0.x, R1.w, {offset} | LSHR_INT R0.x, PV.x, 2 | MOV R1.x, {variable} | STORE [R0], R1 | "
        );
    }
    assemble_kernel(chip, rng.random_range(4..7), &text)
}

/// Returns the buffer and the number of executed CF instructions, unless the emulator rejects `kernel`.
fn run_kernel(kernel: &Program, input: &Buffer) -> Option<(Vec<Arg>, u64)> {
    let args = vec![Arg::Buffer(Access::InOut, input.clone())];
    let mut launch = Launch {
        args,
        work: Work::Range(WorkRange::linear(LANE_COUNT, LANE_COUNT)),
        ..Launch::default()
    };
    let options = exec::Options {
        threads: 1,
        max_steps: 5000,
        engine: exec::Engine::Interpret,
        ..exec::Options::default()
    };
    let outcome = exec::run(kernel, &mut launch, &options, exec::Hooks::default()).ok()?;
    Some((launch.args, outcome.count_cf_runs()))
}

#[test]
fn optimized_kernel_is_proved_and_its_wrong_mutants_are_not() {
    let (mut counts, mut cf_counts) = (BTreeMap::<(&str, bool), usize>::new(), [0; 2]);
    for seed in 0..read_count_variable("PROGRAMS", 30) {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed as u64);
        let original = generate_kernel(["cypress", "barts", "cayman"][seed % 3], &mut rng);
        let input =
            Buffer::from_words(Scalar::U32, (0..16 * LANE_COUNT).map(|_| rng.random()).collect());
        let [optimized, split] = [Options::with_all_passes(), Policy::Always.into()]
            .map(|options| finalize_program(&original, &options).unwrap());
        assert_eq!(optimized.omitted_passes, [], "seed {seed}");
        assert_eq!(
            prove_equivalence(&optimized.program, &split.program),
            Proof::Equivalent,
            "seed {seed}"
        );
        let [(expected, old_count), (results, new_count)] =
            [&original, &optimized.program].map(|kernel| run_kernel(kernel, &input).unwrap());
        assert!(results == expected && new_count <= old_count, "seed {seed}");
        cf_counts = [cf_counts[0] + old_count, cf_counts[1] + new_count];

        for _ in 0..MUTANTS_PER_PROGRAM {
            let mut mutant = optimized.program.clone();
            let address = rng.random_range(0..mutant.words.len());
            mutant.words[address] ^= 1 << rng.random_range(0..64);
            let Some((results, _)) = run_kernel(&mutant, &input) else { continue };
            let proof = prove_equivalence(&original, &mutant);
            assert!(
                results == expected || proof != Proof::Equivalent,
                "seed {seed}, word {address}"
            );
            *counts.entry((proof.get_verdict(), results == expected)).or_default() += 1;
        }
    }
    println!("mutants by verdict and by whether their results are the same: {counts:?}");
    assert!(counts.contains_key(&("equivalent", true)) && counts.contains_key(&("unknown", false)));
    assert!(4 * cf_counts[1] < 3 * cf_counts[0], "{cf_counts:?}");
}
