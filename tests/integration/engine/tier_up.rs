//! Transitions between the interpreter and JIT-compiled code.

use r600emu::exec::{self, Engine, Hooks, Observer, Options, Outcome, SimdLevel, WaveView};
use r600emu::finding::{Code, WaveId};
use r600emu::program::Program;

use crate::common::engines::{SIMD_LEVELS, run_on_all_engines};
use crate::common::{assemble_program, create_lane_launch};

fn assemble_shader(body: &str) -> Program {
    let text = format!("ALU:\nMOV R2.x, 0\n{body}\nEXP_DONE: PIX0, R2.xxxx\nEND_OF_PROGRAM");
    assemble_program("cypress", &text)
}

/// Returns a shader that increments `R2.x` until it reaches `bound`.
fn assemble_counting_loop(bound: &str) -> Program {
    assemble_shader(&format!(
        "loop {{\nADD_INT R2.x, R2.x, 1\nif PRED_SETGE_UINT R2.x, {bound} {{ break }}\n}}"
    ))
}

fn has_jit() -> bool {
    SIMD_LEVELS.contains(&SimdLevel::Avx2)
}

fn get_results(outcome: &Outcome) -> Vec<u32> {
    outcome.exports["pixel0"].iter().map(|lane| lane.unwrap()[0]).collect()
}

#[test]
fn only_long_launches_tier_up_and_results_are_unchanged() {
    let (program, options) =
        (assemble_counting_loop("R0.x"), Options { threads: 1, ..Options::default() });
    for (items, is_long) in [(128, false), (16_384, true)] {
        let outcome =
            exec::run(&program, &mut create_lane_launch(items), &options, Hooks::default())
                .unwrap();
        assert_eq!(outcome.compiled, is_long && has_jit());
        let expected =
            run_on_all_engines(&program, &mut create_lane_launch(items), &options).unwrap();
        assert_eq!(Outcome { compiled: false, ..outcome }, expected);
    }
}

#[test]
fn step_limit_stops_at_the_same_instruction_in_every_engine() {
    for max_steps in (1..40).chain([65_535, 65_536, 65_537, 200_000]) {
        let options = Options { max_steps, threads: 1, ..Options::default() };
        let outcome = run_on_all_engines(
            &assemble_counting_loop("-1"),
            &mut create_lane_launch(64),
            &options,
        )
        .unwrap();
        assert_eq!(outcome.findings[0].code, Code::Runaway);
        let steps: u64 = outcome.profile.iter().map(|count| count.runs).sum();
        assert!((max_steps..max_steps + 3).contains(&steps), "{steps} of {max_steps}");
    }
}

#[test]
fn stack_deeper_than_the_jit_limit_deoptimizes_and_reenters() {
    const DEPTH: u32 = 150;
    let format_if = |depth| format!("if PRED_SETGT_UINT R0.x, {depth} {{\nADD_INT R2.x, R2.x, 1\n");
    let body: String = (0..DEPTH).map(format_if).chain((0..DEPTH).map(|_| "}\n".into())).collect();
    let outcome = run_on_all_engines(
        &assemble_shader(&body),
        &mut create_lane_launch(256),
        &Options::default(),
    )
    .unwrap();
    assert_eq!(get_results(&outcome), (0..256).map(|lane| DEPTH.min(lane)).collect::<Vec<_>>());
}

#[test]
fn counters_are_exact_after_thousands_of_wavefronts() {
    const WAVEFRONT_COUNT: u64 = 5000;
    let options = Options { threads: 1, ..Options::default() };
    let outcome = run_on_all_engines(
        &assemble_counting_loop("3"),
        &mut create_lane_launch(WAVEFRONT_COUNT as u32 * 64),
        &options,
    )
    .unwrap();
    let [start, _, body, ..] = outcome.profile[..] else { panic!("{:?}", outcome.profile) };
    assert_eq!(
        [start.runs, body.runs, body.lanes],
        [WAVEFRONT_COUNT, WAVEFRONT_COUNT * 3, WAVEFRONT_COUNT * 3 * 64]
    );
}

#[test]
fn long_wavefront_tiers_up_during_execution() {
    let program = assemble_counting_loop("100000");
    let outcome =
        exec::run(&program, &mut create_lane_launch(64), &Options::default(), Hooks::default());
    let outcome = outcome.unwrap();
    assert_eq!((outcome.compiled, get_results(&outcome)), (has_jit(), vec![100_000; 64]));
}

/// Returns a clause that sums the pairwise products of `length` register channels, twice over.
fn format_product_sum(length: usize) -> String {
    let format_register =
        |index: usize| format!("R{}.{}", 4 + index / 4, ['x', 'y', 'z', 'w'][index % 4]);
    let format_step = |index: usize| {
        format!(
            "MULADD R2.x, {}, {}, R2.x\n",
            format_register(index * 2 % length),
            format_register((index * 2 + 1) % length)
        )
    };
    "ALU:\n".to_owned() + &(0..length).map(format_step).collect::<String>()
}

#[test]
fn clause_with_too_many_live_values_is_interpreted() {
    let program = assemble_shader(&format_product_sum(126));
    let mut launch = create_lane_launch(128);
    launch.gprs.extend((4..36).map(|gpr| (gpr, vec![1f32.to_bits(); 4])));
    let outcome = run_on_all_engines(&program, &mut launch, &Options::default()).unwrap();
    assert_eq!(get_results(&outcome), [126f32.to_bits(); 128]);
}

#[test]
fn program_over_the_code_size_limit_is_interpreted() {
    let clause = format!("ALU:\n{}", "FLT_TO_INT_FLOOR R2.x, -|R2.x|\n".repeat(128));
    let options = Options { engine: Engine::Compile, ..Options::default() };
    let outcome = exec::run(
        &assemble_shader(&format!("MOV R2.x, R0.x\n{}", clause.repeat(800))),
        &mut create_lane_launch(1),
        &options,
        Hooks::default(),
    );
    let outcome = outcome.unwrap();
    assert_eq!((outcome.compiled, get_results(&outcome)), (false, vec![0]));
}

/// Counts the steps of one wavefront, and needs no later one.
struct StepCounter {
    wavefront_index: u64,
    step_count: u64,
}

impl Observer for StepCounter {
    fn watches(&self, wavefront: WaveId) -> bool {
        wavefront.index == self.wavefront_index
    }

    fn needs_wavefronts_from(&self, index: u64) -> bool {
        index <= self.wavefront_index
    }

    fn step(&mut self, _: &dyn WaveView, _: u32, _: u64) {
        self.step_count += 1;
    }
}

#[test]
fn observed_run_compiles_the_other_wavefronts_and_stops_after_the_last_one_needed() {
    let program = assemble_counting_loop("3");
    let options = Options { engine: Engine::Compile, ..Options::default() };
    let single = run_on_all_engines(&program, &mut create_lane_launch(64), &options).unwrap();

    let mut counter = StepCounter { wavefront_index: 9, step_count: 0 };
    let hooks = Hooks { observer: Some(&mut counter), ..Hooks::default() };
    let outcome = exec::run(&program, &mut create_lane_launch(100 * 64), &options, hooks).unwrap();
    assert_eq!((outcome.compiled, outcome.stopped), (has_jit(), true));
    assert_eq!(outcome.count_cf_runs(), 10 * single.count_cf_runs());
    assert_eq!(counter.step_count, single.count_cf_runs());
}
