//! Random structured programs in each compiler's style, on every ISA and wavefront size.

use r600emu::check::check;
use r600emu::chip::Chip;
use r600emu::exec;
use r600emu::finalize::{self, finalize_program};
use r600emu::finding::{Code, Finding};
use r600emu::launch::{Launch, Work};
use r600emu::layout::{ClauseOrder, PassSet, Policy};
use r600emu::program::Program;
use r600emu::prove::Proof;
use r600emu::stack::Rule;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use super::emitter::{self, CompilerStyle};
use super::model;
use crate::common::assemble_program;
use crate::common::engines::run_on_all_engines;

/// 16, 32 and 64 lanes on R600; 32 and 64 on R700 and Evergreen; Cayman has only 64.
const CHIPS: [&str; 8] = ["rv610", "rv630", "rv670", "rv730", "latte", "cedar", "barts", "cayman"];
const PROGRAM_COUNT: u64 = 400;

struct Case {
    text: String,
    program: Program,
    inputs: Vec<u32>,
    expected: Vec<u32>,
    rng: Xoshiro256PlusPlus,
}

impl Case {
    fn new(style: CompilerStyle, seed: u64) -> Self {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
        let chip = Chip::named(CHIPS[seed as usize % CHIPS.len()]).unwrap();
        let depth = rng.random_range(2..=5);
        let source = model::generate_block(&mut rng, depth, false);
        let text = emitter::emit_program(&source, style, chip.isa, &mut rng);
        let program = assemble_program(chip.name, &text);
        // One full wavefront and one partial wavefront.
        let lanes = chip.lanes + rng.random_range(1..chip.lanes / 2);
        let inputs: Vec<u32> = (0..lanes).map(|_| rng.random()).collect();
        let expected =
            inputs.iter().map(|&input| model::evaluate_program(&source, input)).collect();
        Self { text, program, inputs, expected, rng }
    }

    fn build_launch(&self) -> Launch {
        let words = self.inputs.iter().flat_map(|&input| [input; 4]).collect();
        Launch {
            work: Work::Lanes(self.inputs.len() as u32),
            gprs: [(0, words)].into(),
            ..Launch::default()
        }
    }

    /// Runs `program`. Returns an error if its results differ from the case's, if it has an error
    /// whose code is not in `allowed`, or if it uses more stack than the static check allows for.
    fn verify_program(&self, program: &Program, allowed: &[Code]) -> Result<(), String> {
        let options = exec::Options { threads: 1, max_steps: 200_000, ..exec::Options::default() };
        let outcome = run_on_all_engines(program, &mut self.build_launch(), &options);
        let outcome = outcome.map_err(|error| error.to_string())?;
        let lanes = outcome.exports.get("param0").into_iter().flatten();
        let actual = lanes.map(|lane| lane.map(|words| words[0]));
        if !actual.eq(self.expected.iter().copied().map(Some)) {
            return Err("the results differ from the scalar model".to_owned());
        }
        let checked = check(program, None);
        let unexpected =
            |finding: &&Finding| finding.is_error() && !allowed.contains(&finding.code);
        if let Some(finding) = outcome.findings.iter().chain(&checked.findings).find(unexpected) {
            return Err(finding.to_string());
        }
        match Rule::ALL.into_iter().all(|rule| outcome.stack_used[rule] <= checked.needed[rule]) {
            true => Ok(()),
            false => Err("the run used more stack than any path needs".to_owned()),
        }
    }
}

/// Panics with the number of cases that fail `property` and the shortest of them, if there are any.
fn assert_property(
    styles: &[CompilerStyle],
    program_count: u64,
    property: impl Fn(&mut Case) -> Result<(), String>,
) {
    let cases =
        (0..program_count).map(|seed| Case::new(styles[seed as usize % styles.len()], seed));
    let failures: Vec<_> =
        cases.filter_map(|mut case| Some((property(&mut case).err()?, case))).collect();
    if let Some((reason, case)) = failures.iter().min_by_key(|(_, case)| case.text.len()) {
        let (count, chip, text) = (failures.len(), case.program.chip, &case.text);
        panic!(
            "{count} of {program_count} programs fail; the shortest, on {chip}: {reason}\n{text}"
        );
    }
}

fn assert_matches_scalar_model(style: CompilerStyle) {
    // The pushes are split at random, not where the errata require it.
    assert_property(&[style], PROGRAM_COUNT, |case| {
        case.verify_program(&case.program, &[Code::Erratum])
    });
}

#[test]
fn llvm_style_matches_the_scalar_model() {
    assert_matches_scalar_model(CompilerStyle::Llvm);
}

#[test]
fn mesa_style_matches_the_scalar_model() {
    assert_matches_scalar_model(CompilerStyle::Mesa);
}

#[test]
fn amd_style_matches_the_scalar_model() {
    assert_matches_scalar_model(CompilerStyle::Amd);
}

#[test]
fn finalize_preserves_results_with_any_options() {
    assert_property(
        &[CompilerStyle::Llvm, CompilerStyle::Mesa, CompilerStyle::Amd],
        PROGRAM_COUNT,
        |case| {
            let switches = [None, Some(false), Some(true)];
            let options = finalize::Options {
                policy: *Policy::ALL.choose(&mut case.rng).unwrap(),
                order: ClauseOrder::ALL.choose(&mut case.rng).copied(),
                fold_pops: *switches.choose(&mut case.rng).unwrap(),
                merge_clauses: *switches.choose(&mut case.rng).unwrap(),
                rule: None,
                passes: PassSet::default(),
            };
            // On Barts in a loop, LLVM's documented condition misses pushes that both compilers split.
            let may_hit_erratum = matches!(options.policy, Policy::None | Policy::LlvmExact);
            let allowed: &[Code] = if may_hit_erratum { &[Code::Erratum] } else { &[] };
            let result =
                finalize_program(&case.program, &options).map_err(|error| error.to_string());
            let verdict = result.and_then(|result| match result.proof.format_reason() {
                Some(reason) => Err(reason),
                None => case.verify_program(&result.program, allowed),
            });
            verdict.map_err(|reason| format!("{reason} with {options:?}"))
        },
    );
}

#[test]
fn optimizer_preserves_results_and_never_raises_a_cost() {
    assert_property(
        &[CompilerStyle::Llvm, CompilerStyle::Mesa, CompilerStyle::Amd],
        PROGRAM_COUNT,
        |case| {
            let [safe, optimized] = [Policy::Safe.into(), finalize::Options::with_all_passes()]
                .map(|options| finalize_program(&case.program, &options).unwrap());
            // A lower depth can move an existing `ALU_ELSE_AFTER` to an entry boundary.
            let mut reasons = optimized.omitted_passes.iter().map(|omitted| &omitted.reason);
            if optimized.proof != Proof::Equivalent
                || reasons.any(|reason| !reason.contains("erratum"))
            {
                return Err(format!("{:?}, {:?}", optimized.proof, optimized.omitted_passes));
            }
            let [before, after] = [&safe.program, &optimized.program].map(|program| {
                let outcome = exec::run(
                    program,
                    &mut case.build_launch(),
                    &exec::Options { threads: 1, ..Default::default() },
                    exec::Hooks::default(),
                );
                (program.stack_size, outcome.unwrap().count_cf_runs())
            });
            if after.0 > before.0 || after.1 > before.1 {
                return Err(format!(
                    "STACK_SIZE and the executed CF instructions rise from {before:?} to {after:?}"
                ));
            }
            case.verify_program(&optimized.program, &[])
        },
    );
}
