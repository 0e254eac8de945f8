//! Mutates one CF field at a time, and counts the mutants whose changed results have no finding.

use std::collections::BTreeMap;

use r600emu::asm::cf_text;
use r600emu::check::check;
use r600emu::chip::Chip;
use r600emu::data::ArgSpec;
use r600emu::exec::{self, Export, Hooks};
use r600emu::finding::Finding;
use r600emu::fuzz::{Feature, Features, GeneratorConfig};
use r600emu::isa::cf::{END_OF_PROGRAM, clause, plain};
use r600emu::isa::{CfFlags, CfInst, CfOp, Field, Instruction, Opcode};
use r600emu::launch::{Arg, Launch, Work, WorkRange};
use r600emu::load;
use r600emu::program::Program;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use crate::common::{assemble_program, read_count_variable};

type Rng = Xoshiro256PlusPlus;

const CHIPS: [&str; 4] = ["rv770", "cypress", "barts", "cayman"];
const MUTANTS_PER_PROGRAM: usize = 120;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum MutationKind {
    Target,
    PopCount,
    Count,
    Opcode,
    EndBit,
    StackSize,
}

const KINDS: [MutationKind; 6] = [
    MutationKind::Target,
    MutationKind::PopCount,
    MutationKind::Count,
    MutationKind::Opcode,
    MutationKind::EndBit,
    MutationKind::StackSize,
];

/// Returns `value` offset by 1 or 2, or occasionally a random value below `limit`.
fn perturb_value(rng: &mut Rng, value: u32, limit: u32) -> u32 {
    match [-2, -1, -1, 1, 1, 2, 0].choose(rng) {
        Some(&step) if step != 0 => value.wrapping_add_signed(step),
        _ => rng.random_range(0..limit),
    }
}

/// Returns `inst` with the field that `kind` selects changed, or `None` if it has no such field.
fn mutate_instruction(
    rng: &mut Rng,
    kind: MutationKind,
    inst: CfInst,
    word_count: u32,
) -> Option<CfInst> {
    let is_alu = inst.is(CfFlags::ALU_CLAUSE);
    let mut change =
        |field: Field, limit| inst.try_with(field, perturb_value(rng, inst.get(field), limit));
    match kind {
        MutationKind::Target if is_alu => change(clause::ADDR, word_count),
        MutationKind::Target if inst.is(CfFlags::BRANCH | CfFlags::FETCH_CLAUSE) => {
            change(plain::ADDR, word_count)
        }
        MutationKind::PopCount if inst.is(CfFlags::BRANCH) => change(plain::POP_COUNT, 8),
        MutationKind::Count if is_alu => change(clause::COUNT, 128),
        MutationKind::Count if inst.is(CfFlags::FETCH_CLAUSE) => change(plain::COUNT, 8),
        MutationKind::Opcode => {
            inst.with_op(*CfOp::ALL.choose(rng)?).filter(|new| new.format() == inst.format())
        }
        MutationKind::EndBit if !is_alu => {
            inst.try_with(END_OF_PROGRAM, 1 - inst.get(END_OF_PROGRAM))
        }
        _ => None,
    }
}

/// Returns a mutant of `program` and a description of the mutation.
fn create_mutant(
    rng: &mut Rng,
    kind: MutationKind,
    program: &Program,
) -> Option<(Program, String)> {
    let mut mutant = program.clone();
    if kind == MutationKind::StackSize {
        mutant.stack_size = Some(perturb_value(rng, program.stack_size?, 16) & 0xff);
        return Some((mutant, "STACK_SIZE".into()));
    }
    let insts: Vec<_> = program.control_flow().collect();
    let (cf, old, new) = (0..100).find_map(|_| {
        let &(cf, old) = insts.choose(rng)?;
        Some((
            cf,
            old,
            mutate_instruction(rng, kind, old, program.words.len() as u32)
                .filter(|&new| new != old)?,
        ))
    })?;
    mutant.words[cf as usize] = new.word;
    let text = |inst: CfInst| match kind {
        MutationKind::Opcode => inst.op().map(|op| op.to_string()).unwrap_or_default(),
        _ => cf_text(inst),
    };
    Some((mutant, format!("{} -> {}", text(old), text(new))))
}

type Results = (Vec<Arg>, BTreeMap<String, Export>);

/// Returns the results and findings of a run, or `None` if the emulator lacks a required feature.
fn run_program(program: &Program, launch: &Launch) -> Option<(Results, Vec<Finding>)> {
    let mut launch = launch.clone();
    let options = exec::Options { threads: 1, max_steps: 20_000, ..Default::default() };
    let outcome = exec::run(program, &mut launch, &options, Hooks::default()).ok()?;
    Some(((launch.args, outcome.exports), outcome.findings))
}

#[derive(Debug, Default)]
struct MutantCounts {
    mutants: u32,
    changed: u32,
    rejected_by_check: u32,
    rejected_by_run: u32,
    /// Rejected only under `--deny warnings`, by a kind of warning that the original does not have.
    warned: u32,
}

#[derive(Default)]
struct MutationStatistics {
    counts: BTreeMap<MutationKind, MutantCounts>,
    undetected: BTreeMap<(MutationKind, String), u32>,
}

impl MutationStatistics {
    /// Runs mutants of `program`, which must have no errors, and records how each is detected.
    fn test_mutants(&mut self, rng: &mut Rng, program: &Program, launch: &Launch) {
        let (expected, run_findings) = run_program(program, launch).unwrap();
        let original_findings = [run_findings, check(program, None).findings].concat();
        assert!(!original_findings.iter().any(Finding::is_error), "{original_findings:?}");
        let is_new =
            |finding: &Finding| original_findings.iter().all(|old| old.code != finding.code);
        for kind in KINDS.into_iter().cycle().take(MUTANTS_PER_PROGRAM) {
            let Some((mutant, change)) = create_mutant(rng, kind, program) else { continue };
            let Some((actual, run_findings)) = run_program(&mutant, launch) else { continue };
            let counts = self.counts.entry(kind).or_default();
            counts.mutants += 1;
            if actual == expected {
                continue;
            }
            counts.changed += 1;
            let checked = check(&mutant, None);
            if checked.has_errors() {
                counts.rejected_by_check += 1;
            } else if run_findings.iter().any(Finding::is_error) {
                counts.rejected_by_run += 1;
            } else if checked.findings.iter().chain(&run_findings).any(is_new) {
                counts.warned += 1;
            } else {
                *self.undetected.entry((kind, change)).or_default() += 1;
            }
        }
    }

    /// Prints the counts, and asserts that at most 1% of the changed results are undetected.
    fn assert_detection_rate(&self) {
        self.counts.iter().for_each(|(kind, counts)| println!("{kind:?}: {counts:?}"));
        self.undetected
            .iter()
            .for_each(|((_, change), count)| println!("undetected {count}: {change}"));
        let changed: u32 = self.counts.values().map(|counts| counts.changed).sum();
        let undetected_count: u32 = self.undetected.values().sum();
        println!("{undetected_count} of {changed} changed results were not rejected");
        assert!(changed > 500 && undetected_count * 100 <= changed);
        // A different opcode can produce another valid program. Every other mutation must be
        // detected.
        assert!(self.undetected.keys().all(|(kind, _)| *kind == MutationKind::Opcode));
    }
}

/// Generates random statements. `R0.x` selects the branches, `R1.x` records the path and `R2`
/// counts loop iterations.
fn generate_block(rng: &mut Rng, depth: u32, loop_depth: usize) -> String {
    let statement = |rng: &mut Rng| {
        let condition = format!(
            "AND_INT R1.y, R0.x, {}\nif PRED_SETE_INT R1.y, 0",
            1 << rng.random_range(0..9)
        );
        match rng.random_range(0..if depth < 4 { 7 } else { 2 }) {
            2 | 3 => format!("{condition} {{\n{}}}\n", generate_block(rng, depth + 1, loop_depth)),
            4 => format!(
                "{condition} {{\n{}}} else {{\n{}}}\n",
                generate_block(rng, depth + 1, loop_depth),
                generate_block(rng, depth + 1, loop_depth)
            ),
            5 if loop_depth < 2 => {
                let counter = format!("R2.{}", ["x", "y"][loop_depth]);
                format!(
                    "AND_INT {counter}, R0.x, 3\nloop {{\nSUB_INT {counter}, {counter}, 1\nif PRED_SETGT_INT 0, {counter} {{ break }}\n{}}}\n",
                    generate_block(rng, depth + 1, loop_depth + 1)
                )
            }
            6 if loop_depth > 0 => {
                format!("{condition} {{ {} }}\n", ["break", "continue"][rng.random_range(0..2)])
            }
            _ => format!("ADD_INT R1.x, R1.x, R1.x\nXOR_INT R1.x, R1.x, {}\n", rng.random::<u16>()),
        }
    };
    (0..rng.random_range(2..4)).map(|_| statement(rng)).collect()
}

#[test]
fn mutants_of_structured_assembly_are_rejected() {
    let (mut rng, mut statistics) = (Rng::seed_from_u64(1), MutationStatistics::default());
    for index in 0..read_count_variable("R600EMU_MUTATED_PROGRAMS", 40) {
        let body = generate_block(&mut rng, 0, 0);
        let text = format!("ALU:\nMOV R1.x, 1\n{body}EXP_DONE: PIX0, R1.x000\nEND_OF_PROGRAM");
        let program = assemble_program(CHIPS[index % CHIPS.len()], &text);
        // The low bits differ within a wavefront and the high ones between wavefronts.
        let lanes = (0..512).flat_map(|lane| [lane, 0, 0, 0]).collect();
        let launch =
            Launch { work: Work::Lanes(512), gprs: [(0, lanes)].into(), ..Launch::default() };
        statistics.test_mutants(&mut rng, &program, &launch);
    }
    statistics.assert_detection_rate();
}

#[test]
#[ignore = "needs LLVM"]
fn mutants_of_llvm_kernels_are_rejected() {
    use Feature::*;
    let (mut rng, mut statistics) = (Rng::seed_from_u64(2), MutationStatistics::default());
    let features =
        [Kernels, Ifs, Elses, Switches, Loops, Breaks, Continues, Shifts, Selects, Loads, Stores];
    let args = (0..).zip(["out:u32:256", "in:u32:random:64", "u32:12345"]);
    let launch = Launch {
        work: Work::Range(WorkRange::linear(64, 64)),
        args: args
            .map(|(position, arg)| {
                arg.parse::<ArgSpec>().unwrap().load_argument(0, position).unwrap()
            })
            .collect(),
        ..Launch::default()
    };
    let chips = ["cypress", "barts", "cedar", "cayman"].map(|name| Chip::named(name).unwrap());
    let space = GeneratorConfig {
        chips: chips.into(),
        features: features.into_iter().collect::<Features>(),
        ..GeneratorConfig::default()
    };
    for index in 0..read_count_variable("R600EMU_MUTATED_PROGRAMS", 40) as u64 {
        let source = space.format_case_source(index, &Default::default()).unwrap();
        match load::from_bytes(source.as_bytes(), "case.ll".as_ref(), &load::Options::default()) {
            Ok(container) => statistics.test_mutants(&mut rng, &container.programs[0], &launch),
            Err(error) => {
                assert!(
                    error.finding().is_some(),
                    "a case may fail to load only if llc crashes: {error}"
                )
            }
        }
    }
    statistics.assert_detection_rate();
}
