//! Random VLIW code matches a scalar per-lane model, on every engine.
//!
//! The engine reorders, folds and eliminates operations, and omits masks that it proves redundant.
//! These programs use few registers and many comparisons, to trigger those optimisations often.

use std::fmt::Write;

use r600emu::exec::{self, Hooks, Options, POISON, SanitizerMode};
use r600emu::finding::Code;
use r600emu::launch::{Launch, Work};
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use crate::common::assemble_program;
use crate::common::engines::run_on_all_engines;

const PROGRAM_COUNT: u64 = 600;
/// Two wavefronts, because the first execution of a push is always interpreted.
const LANE_COUNT: u32 = 128;
/// The number of registers with random contents. The loop counters follow them.
const GPR_COUNT: usize = 3;

type ScalarFunction = fn(u32, u32, u32) -> u32;

const OPS: [(&str, usize, ScalarFunction); 10] = [
    ("MOV", 1, |a, _, _| a),
    ("NOT_INT", 1, |a, _, _| !a),
    ("ADD_INT", 2, |a, b, _| a.wrapping_add(b)),
    ("SUB_INT", 2, |a, b, _| a.wrapping_sub(b)),
    ("AND_INT", 2, |a, b, _| a & b),
    ("OR_INT", 2, |a, b, _| a | b),
    ("XOR_INT", 2, |a, b, _| a ^ b),
    ("SETE_INT", 2, |a, b, _| u32::from(a == b).wrapping_neg()),
    ("SETGT_UINT", 2, |a, b, _| u32::from(a > b).wrapping_neg()),
    ("CNDE_INT", 3, |a, b, c| if a == 0 { b } else { c }),
];

#[derive(Clone, Copy)]
enum Operand {
    Gpr(usize, usize),
    /// A channel of the GPR that `AR.x` selects.
    Relative(usize),
    Previous(usize),
    Constant(u32),
}

struct Inst {
    op: usize,
    target: Operand,
    sources: [Operand; 3],
    /// The predicate value that the instruction requires, if it is predicated.
    predicate_select: Option<bool>,
}

enum Statement {
    /// One instruction for each of the first channels.
    Group(Vec<Inst>),
    SetPredicate(Operand, Operand),
    /// Loads `AR.x` with the low bit of a register, through a temporary register.
    SetAddress(Operand),
    If(Operand, Operand, Vec<Statement>, Vec<Statement>),
    /// Exits after three iterations, or after an iteration that leaves the first operand above the
    /// second.
    Loop(usize, Vec<Statement>, Operand, Operand),
}

fn choose_gpr(rng: &mut Xoshiro256PlusPlus) -> Operand {
    Operand::Gpr(rng.random_range(0..GPR_COUNT), rng.random_range(0..4))
}

/// Appends one clause, in which the address register, the predicate and `PV` are set before use.
fn generate_clause(rng: &mut Xoshiro256PlusPlus, statements: &mut Vec<Statement>) {
    let (mut has_address, mut has_predicate, mut previous) = (false, false, Vec::new());
    for _ in 0..rng.random_range(1..8) {
        let statement = match rng.random_range(0..12) {
            0 => Statement::SetAddress(choose_gpr(rng)),
            1 | 2 => Statement::SetPredicate(choose_gpr(rng), choose_gpr(rng)),
            _ => {
                let inst = |chan| {
                    let sources =
                        [(); 3].map(|()| match (rng.random_range(0..10), previous.choose(rng)) {
                            (0..5, Some(&chan)) => Operand::Previous(chan),
                            (5 | 6, _) => {
                                Operand::Constant(*[0, 1, u32::MAX, 6].choose(rng).unwrap())
                            }
                            (7, _) if has_address => Operand::Relative(rng.random_range(0..4)),
                            _ => choose_gpr(rng),
                        });
                    let is_relative = has_address && rng.random_bool(0.2);
                    let target = if is_relative {
                        Operand::Relative(chan)
                    } else {
                        Operand::Gpr(rng.random_range(0..GPR_COUNT), chan)
                    };
                    let predicate_select =
                        (has_predicate && rng.random_bool(0.5)).then(|| rng.random());
                    Inst { op: rng.random_range(0..OPS.len()), target, sources, predicate_select }
                };
                let mut insts: Vec<Inst> = (0..4).map(inst).collect();
                insts.truncate(rng.random_range(1..=4));
                Statement::Group(insts)
            }
        };
        previous = match &statement {
            Statement::Group(insts) => {
                (0..insts.len()).filter(|&chan| insts[chan].predicate_select.is_none()).collect()
            }
            _ => Vec::new(),
        };
        has_address |= matches!(statement, Statement::SetAddress(_));
        has_predicate |= matches!(statement, Statement::SetPredicate(..));
        statements.push(statement);
    }
}

fn generate_block(rng: &mut Xoshiro256PlusPlus, depth: usize) -> Vec<Statement> {
    let mut statements = Vec::new();
    generate_clause(rng, &mut statements);
    if depth < 3 && rng.random_bool(0.7) {
        statements.push(match rng.random_bool(0.6) {
            true => Statement::If(
                choose_gpr(rng),
                choose_gpr(rng),
                generate_block(rng, depth + 1),
                generate_block(rng, depth + 1),
            ),
            false => Statement::Loop(
                GPR_COUNT + depth,
                generate_block(rng, depth + 1),
                choose_gpr(rng),
                choose_gpr(rng),
            ),
        });
        generate_clause(rng, &mut statements);
    }
    statements
}

impl std::fmt::Display for Operand {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let name = |chan: usize| ['x', 'y', 'z', 'w'][chan];
        match *self {
            Self::Gpr(gpr, chan) => write!(f, "R{gpr}.{}", name(chan)),
            Self::Relative(chan) => write!(f, "R0[AR.x].{}", name(chan)),
            Self::Previous(chan) => write!(f, "PV.{}", name(chan)),
            Self::Constant(value) => write!(f, "{}", value as i32),
        }
    }
}

fn write_statements(statements: &[Statement], text: &mut String) -> std::fmt::Result {
    for statement in statements {
        match statement {
            Statement::Group(insts) => {
                for (inst, slot) in insts.iter().zip(["0 x", "y", "z", "w"]) {
                    let (name, count, _) = OPS[inst.op];
                    let sources: String =
                        inst.sources[..count].iter().map(|source| format!(", {source}")).collect();
                    let predicate_select = inst.predicate_select.map_or("", |predicate_select| {
                        if predicate_select { "PRED_SEL_ONE" } else { "PRED_SEL_ZERO" }
                    });
                    writeln!(text, "{slot}: {name} {}{sources} {predicate_select}", inst.target)?;
                }
            }
            Statement::SetPredicate(a, b) => {
                writeln!(text, "PRED_SETGT_UINT ____, {a}, {b} UPDATE_PRED")?
            }
            Statement::SetAddress(a) => {
                writeln!(text, "AND_INT R9.x, {a}, 1\nMOVA_INT ____, R9.x")?
            }
            Statement::If(a, b, then, otherwise) => {
                writeln!(text, "if PRED_SETGT_UINT {a}, {b} {{")?;
                write_statements(then, text)?;
                writeln!(text, "}} else {{")?;
                write_statements(otherwise, text)?;
                writeln!(text, "}}")?;
            }
            Statement::Loop(counter, body, a, b) => {
                writeln!(text, "MOV R{counter}.x, 0\nloop {{")?;
                write_statements(body, text)?;
                writeln!(
                    text,
                    "if PRED_SETGT_UINT {a}, {b} {{ break }}\nADD_INT R{counter}.x, R{counter}.x, 1"
                )?;
                writeln!(text, "if PRED_SETE_INT R{counter}.x, 3 {{ break }}\n}}")?;
            }
        }
    }
    Ok(())
}

#[derive(Default)]
struct LaneModel {
    gprs: [[u32; 4]; GPR_COUNT],
    previous: [u32; 4],
    address: usize,
    predicate: bool,
}

impl LaneModel {
    fn read_operand(&self, operand: Operand) -> u32 {
        match operand {
            Operand::Gpr(gpr, chan) => self.gprs[gpr][chan],
            Operand::Relative(chan) => self.gprs[self.address][chan],
            Operand::Previous(chan) => self.previous[chan],
            Operand::Constant(value) => value,
        }
    }

    fn execute_statements(&mut self, statements: &[Statement]) {
        for statement in statements {
            match statement {
                Statement::Group(insts) => self.execute_group(insts),
                Statement::SetPredicate(a, b) => {
                    self.predicate = self.read_operand(*a) > self.read_operand(*b)
                }
                Statement::SetAddress(a) => self.address = self.read_operand(*a) as usize & 1,
                Statement::If(a, b, then, otherwise) => {
                    self.execute_statements(if self.read_operand(*a) > self.read_operand(*b) {
                        then
                    } else {
                        otherwise
                    })
                }
                Statement::Loop(_, body, a, b) => {
                    for _ in 0..3 {
                        self.execute_statements(body);
                        if self.read_operand(*a) > self.read_operand(*b) {
                            break;
                        }
                    }
                }
            }
        }
    }

    fn execute_group(&mut self, insts: &[Inst]) {
        let source_values: Vec<[u32; 3]> =
            insts.iter().map(|inst| inst.sources.map(|source| self.read_operand(source))).collect();
        for (chan, (inst, [a, b, c])) in insts.iter().zip(source_values).enumerate() {
            if inst
                .predicate_select
                .is_none_or(|predicate_select| predicate_select == self.predicate)
            {
                let gpr = if let Operand::Gpr(gpr, _) = inst.target { gpr } else { self.address };
                self.previous[chan] = OPS[inst.op].2(a, b, c);
                self.gprs[gpr][chan] = self.previous[chan];
            }
        }
    }
}

/// Returns the text of `statements`, followed by an export of `exported_gpr`.
fn format_program(statements: &[Statement], exported_gpr: usize) -> String {
    let mut text = "ALU:\n".to_owned();
    write_statements(statements, &mut text).unwrap();
    text + &format!("EXP_DONE: PIX0, R{exported_gpr}\nEND_OF_PROGRAM\n")
}

#[test]
fn random_clauses_agree_with_lane_by_lane_evaluation() {
    for seed in 0..PROGRAM_COUNT {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
        let statements = generate_block(&mut rng, 0);
        // Only one register is exported, so writes to the others can be dead.
        let exported_gpr = rng.random_range(0..GPR_COUNT);
        let text = format_program(&statements, exported_gpr);
        let program = assemble_program("cypress", &text);

        let inputs: Vec<[[u32; 4]; GPR_COUNT]> = (0..LANE_COUNT)
            .map(|_| [(); GPR_COUNT].map(|()| [(); 4].map(|()| rng.random_range(0..8))))
            .collect();
        let expected: Vec<_> = inputs
            .iter()
            .map(|&gprs| {
                let mut lane = LaneModel { gprs, ..LaneModel::default() };
                lane.execute_statements(&statements);
                Some(lane.gprs[exported_gpr])
            })
            .collect();
        let gprs = (0..GPR_COUNT)
            .map(|gpr| (gpr as u32, inputs.iter().flat_map(|lane| lane[gpr]).collect()))
            .collect();
        let mut launch = Launch { gprs, work: Work::Lanes(LANE_COUNT), ..Launch::default() };
        let outcome = run_on_all_engines(&program, &mut launch, &Options::default());
        assert!(outcome.unwrap().exports["pixel0"] == expected, "seed {seed}:\n{text}");
    }
}

#[test]
fn sanitizer_reports_every_random_program_that_depends_on_an_unset_register() {
    let (mut dependent_count, mut clean_count) = (0, 0);
    for seed in 0..4 * PROGRAM_COUNT {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
        let text = format_program(&generate_block(&mut rng, 2), 0);
        let program = assemble_program("cypress", &text);
        let inputs: Vec<u32> = (0..4).map(|_| rng.random_range(0..8)).collect();
        let run_program = |input_count: u32, poison, sanitizers| {
            let gprs = (0..input_count).map(|gpr| (gpr, inputs.clone())).collect();
            let mut launch = Launch { gprs, work: Work::Lanes(1), ..Launch::default() };
            let options = Options { poison, sanitizers, ..Options::default() };
            let outcome = exec::run(&program, &mut launch, &options, Hooks::default()).unwrap();
            let is_reported =
                outcome.findings.iter().any(|finding| finding.code == Code::Uninitialized);
            (outcome.exports, is_reported)
        };
        assert!(!run_program(3, POISON, SanitizerMode::Always).1, "seed {seed}:\n{text}");

        let (exports, is_reported) = run_program(2, POISON, SanitizerMode::Always);
        assert!(exports == run_program(2, POISON, SanitizerMode::Off).0, "seed {seed}:\n{text}");
        let changes_exports = |poison| run_program(2, poison, SanitizerMode::Off).0 != exports;
        let is_dependent = [0, 1, 6, !POISON].into_iter().any(changes_exports);
        assert!(is_reported || !is_dependent, "seed {seed}:\n{text}");
        dependent_count += u64::from(is_dependent);
        clean_count += u64::from(!is_reported);
    }
    assert!(dependent_count.min(clean_count) > 50, "{dependent_count}, {clean_count}");
}
