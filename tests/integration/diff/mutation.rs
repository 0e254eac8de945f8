//! Corrupts one ALU instruction or literal of compiled kernels, and counts the mutants that get `match`.
//!
//! Whether a mutant changes a result is decided without the code under test: the original and the
//! mutant both run on the emulator, on launches that this file generates, with a fixed tolerance.

use std::path::PathBuf;

use r600emu::check::check;
use r600emu::chip::Chip;
use r600emu::difftest::{Comparison, Reference, RunOptions, SourceInfo, Verdict};
use r600emu::exec::{self, Hooks};
use r600emu::finding::Finding;
use r600emu::isa::alu::{self, Operand, Special};
use r600emu::isa::{AluFlags, AluInst, AluOp, CfFlags, Instruction, Opcode};
use r600emu::launch::{Access, Arg, Buffer, Launch, Work, WorkRange};
use r600emu::load::{self, Format};
use r600emu::program::{ParameterKind, Program, Scalar};
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rayon::prelude::*;

use crate::common::{list_files, read_count_variable};

type Rng = Xoshiro256PlusPlus;

const BUFFER_ELEMENTS: usize = 1 << 14;
/// The relative difference, or absolute difference below 1, above which floats differ beyond
/// rounding.
const TOLERANCE: f32 = 1e-4;

fn read_seed() -> u64 {
    std::env::var("R600EMU_MUTATION_SEED").map_or(0, |text| text.parse().unwrap())
}

fn mutate_opcode(rng: &mut Rng, program: &Program, inst: AluInst) -> Option<AluInst> {
    let (isa, old) = (program.isa(), inst.op()?);
    let is_interchangeable = |new: &&AluOp| {
        new.exists(isa)
            && new.source_count() == old.source_count()
            && new.slots(isa) == old.slots(isa)
            && AluFlags::all().iter().all(|flag| new.is(flag) == old.is(flag))
    };
    let candidates: Vec<_> = AluOp::ALL.iter().filter(is_interchangeable).collect();
    let template = AluInst::new(isa, **candidates.choose(rng)?)?;
    let field = match template.format() {
        format if format != inst.format() => return None,
        alu::AluFormat::Op2 => alu::OP2_INST,
        alu::AluFormat::Op3 => alu::OP3_INST,
        alu::AluFormat::Lds => alu::LDS_OP,
    };
    Some(inst.with(field, template.get(field)))
}

fn mutate_operand(rng: &mut Rng, inst: AluInst) -> Option<AluInst> {
    let index = *Vec::from_iter(0..inst.sources().count()).choose(rng)?;
    let mut source = inst.source(index);
    let constants = [Special::ZERO, Special::ONE, Special::ONE_INT, Special::HALF];
    match (rng.random_range(0..4), source.operand) {
        // The number of literals must stay the same.
        (_, Operand::Special(Special::LITERAL)) => return None,
        (0, _) => source.chan = rng.random_range(0..4),
        (1, _) => source.neg = !source.neg,
        (2, Operand::Gpr(gpr)) => source.operand = Operand::Gpr(gpr ^ 1),
        _ => source.operand = Operand::Special(*constants.choose(rng)?),
    }
    inst.with_source(index, source)
}

/// Returns a mutant that passes the static check, and its description.
fn create_mutant(rng: &mut Rng, program: &Program) -> Option<(Program, String)> {
    let clauses = program.control_flow().filter(|(_, inst)| inst.is(CfFlags::ALU_CLAUSE));
    let groups: Vec<_> = clauses
        .filter_map(|(_, inst)| inst.clause())
        .flat_map(|range| program.groups(range))
        .collect();
    let group = *groups.choose(rng)?;
    let (position, inst) = *Vec::from_iter(group.insts().enumerate()).choose(rng)?;
    let (kind, address, word) = match rng.random_range(0..3) {
        0 => ("opcode", group.address + position, mutate_opcode(rng, program, inst)?.word),
        1 => ("operand", group.address + position, mutate_operand(rng, inst)?.word),
        _ => {
            let literal = inst
                .sources()
                .find(|source| source.operand == Operand::Special(Special::LITERAL))?;
            let address = group.address + group.words.len() + literal.chan as usize / 2;
            let bit = 32 * (literal.chan % 2) + rng.random_range(0..32);
            ("literal", address, program.words[address] ^ 1 << bit)
        }
    };
    let (mut mutant, original) = (program.clone(), program.words[address]);
    mutant.words[address] = word;
    let description =
        format!("{kind} of {:?} at {address}: {original:#018x} to {word:#018x}", inst.op()?);
    (word != original && !check(&mutant, None).has_errors()).then_some((mutant, description))
}

fn generate_buffer(rng: &mut Rng, element: Scalar, count: usize) -> Buffer {
    let (kind, limit) = (rng.random_range(0..4), 1u64 << rng.random_range(1..12));
    let mut buffer = Buffer::zeroed(element, count);
    for bytes in buffer.bytes_mut().chunks_mut(element.size()) {
        let bits = match (element, kind) {
            (Scalar::F32, 0) => rng.random::<f32>().to_bits().into(),
            (Scalar::F32, _) => (rng.random_range(-1.0..1.0) * limit as f32).to_bits().into(),
            (_, 0) => rng.random(),
            (_, 1) => rng.random_range(0..16),
            _ => rng.random_range(0..limit),
        };
        bytes.copy_from_slice(&bits.to_le_bytes()[..bytes.len()]);
    }
    buffer
}

fn generate_launch(rng: &mut Rng, program: &Program) -> Launch {
    let parameters = &program.signature.as_ref().unwrap().parameters;
    let args = parameters.iter().map(|parameter| {
        let element = parameter.element.unwrap_or(Scalar::U32);
        match parameter.kind {
            ParameterKind::Value { size, align } => Arg::Value {
                bytes: generate_buffer(rng, element, size / element.size()).bytes().into(),
                align,
            },
            ParameterKind::Buffer { .. } => {
                Arg::Buffer(Access::InOut, generate_buffer(rng, element, BUFFER_ELEMENTS))
            }
            ParameterKind::Local => Arg::Local(4096),
        }
    });
    let args = args.collect();
    let shapes = [[64, 1, 1], [64, 1, 1], [128, 1, 1], [256, 1, 1], [8, 8, 1], [16, 16, 1]];
    let local = program.local_size.unwrap_or(*shapes.choose(rng).unwrap());
    let global = local.map(|size| if size > 1 { size * rng.random_range(1..=3) } else { 1 });
    let offset = [rng.random_range(0..2) * rng.random_range(0..100), 0, 0];
    let dimensions = 1 + u32::from(local[1] > 1);
    Launch {
        work: Work::Range(WorkRange { dimensions, global, local: Some(local), offset }),
        args,
        ..Launch::default()
    }
}

/// Returns the arguments after a run, or `None` if the run had an error.
fn run_program(program: &Program, launch: &Launch) -> Result<Option<Vec<Arg>>, exec::RunError> {
    let (mut launch, options) =
        (launch.clone(), exec::Options { threads: 1, max_steps: 200_000, ..Default::default() });
    let outcome = exec::run(program, &mut launch, &options, Hooks::default())?;
    Ok((!outcome.findings.iter().any(Finding::is_error)).then_some(launch.args))
}

/// `may_hold_floats` is whether an integer buffer can contain the bits of floats.
fn differs_beyond_rounding(expected: &[Arg], actual: &[Arg], may_hold_floats: bool) -> bool {
    let buffers =
        expected.iter().zip(actual).filter_map(|(left, right)| left.buffer().zip(right.buffer()));
    buffers.filter(|(left, right)| left != right).any(|(expected, actual)| {
        let differs = |(&left_bits, &right_bits): (&u32, &u32)| {
            let [left, right] = [left_bits, right_bits].map(f32::from_bits);
            let is_float = expected.element == Scalar::F32
                || may_hold_floats && (1e-3..1e6).contains(&left.abs());
            let is_far = (left - right).abs() > TOLERANCE * left.abs().max(1.0)
                || left.is_nan() != right.is_nan();
            if is_float { is_far } else { left_bits != right_bits }
        };
        expected.words().iter().zip(actual.words()).any(differs)
    })
}

#[derive(Default)]
struct MutationScore {
    mutant_count: usize,
    /// The number of mutants that change a result.
    effective_count: usize,
    /// The effective mutants whose verdict is `match`.
    missed: Vec<String>,
    /// The effective mutants whose verdict is `unsupported`.
    undecided: Vec<String>,
}

fn score_kernel(
    program: &Program,
    reference: &Reference,
    label: &str,
    rng: &mut Rng,
) -> MutationScore {
    let name = program.name.as_deref().unwrap();
    let (source, function) =
        (SourceInfo::new(reference, name).unwrap(), reference.lower_function(name).unwrap());
    let (no_inputs, options) =
        (Launch::default(), exec::Options { max_steps: 1_000_000, ..Default::default() });
    let find_verdict = |program| {
        let comparison = Comparison {
            max_attempt_count: None,
            program,
            against: None,
            source: Some(&source),
            launch: &no_inputs,
            has_bool_constants: false,
            options: &options,
            ulps: None,
        };
        comparison.compare_programs().map_or(Verdict::Unsupported, |result| result.verdict)
    };
    assert_eq!(find_verdict(program), Verdict::Match, "{label}");

    let mut limits = RunOptions::default();
    limits.step_limit = 500_000;
    let mut launches = Vec::new();
    for _ in 0..read_count_variable("R600EMU_MUTATION_LAUNCHES", 60) {
        let launch = generate_launch(rng, program);
        if function
            .run(&launch, limits)
            .unwrap()
            .outcome
            .is_ok_and(|execution| execution.has_only_defined_results())
        {
            launches.push((run_program(program, &launch).unwrap().expect(label), launch));
        }
    }
    let mutant_count = read_count_variable("R600EMU_MUTANTS", 10);
    let mutants: Vec<_> = std::iter::repeat_with(|| create_mutant(rng, program))
        .flatten()
        .take(mutant_count)
        .collect();
    let mut score = MutationScore { mutant_count, ..MutationScore::default() };
    for (mutant, description) in &mutants {
        let is_effective = launches.iter().any(|(expected, launch)| {
            run_program(mutant, launch).is_ok_and(|actual| {
                actual.is_none_or(|actual| {
                    differs_beyond_rounding(expected, &actual, label.contains("floats.cl"))
                })
            })
        });
        score.effective_count += usize::from(is_effective);
        match is_effective.then(|| find_verdict(mutant)) {
            Some(Verdict::Match) => score.missed.push(format!("{label}: {description}")),
            Some(Verdict::Unsupported) => score.undecided.push(format!("{label}: {description}")),
            _ => {}
        }
    }
    score
}

#[test]
#[ignore = "needs LLVM"]
fn mutants_that_change_a_result_do_not_match() {
    let mut paths = list_files("benches/kernels");
    paths.extend(["tests/data/diff/floats.cl", "tests/data/diff/ordinary.cl"].map(PathBuf::from));
    let options =
        load::Options { chip: Some(Chip::named("cypress").unwrap()), ..Default::default() };
    let score_file = |(index, path): (usize, &PathBuf)| {
        let container = load::open(path, &options).unwrap();
        let Format::Source(source) = &container.format else { panic!("{path:?} is not source") };
        let reference =
            Reference::new(&options.toolchain, source, container.programs[0].chip).unwrap();
        let mut rng = Rng::seed_from_u64(read_seed() << 16 | index as u64);
        let score_program = |program: &Program| {
            let label = format!("{} {}", path.display(), program.name.as_deref().unwrap());
            score_kernel(program, &reference, &label, &mut rng)
        };
        container.programs.iter().map(score_program).collect::<Vec<_>>()
    };
    let scores: Vec<_> = paths.par_iter().enumerate().flat_map_iter(score_file).collect();
    let mutant_count: usize = scores.iter().map(|score| score.mutant_count).sum();
    let effective_count: usize = scores.iter().map(|score| score.effective_count).sum();
    let missed: Vec<_> = scores.iter().flat_map(|score| &score.missed).collect();
    let undecided: Vec<_> = scores.iter().flat_map(|score| &score.undecided).collect();
    println!(
        "{} kernels, {mutant_count} mutants, {effective_count} change a result\nmatch: {} {missed:#?}\nunsupported: {} {undecided:#?}",
        scores.len(),
        missed.len(),
        undecided.len()
    );
    assert!(scores.len() >= 40 && 2 * effective_count > mutant_count);
    assert!(100 * missed.len() <= effective_count, "{missed:#?}");
    assert!(50 * undecided.len() <= effective_count, "{undecided:#?}");
}
