//! Long random clauses of every single-slot opcode produce the same bits on every engine.
//!
//! The JIT simplifies across opcodes, folds constants and spills registers, which a test of one
//! opcode does not exercise.

use std::fmt::Write;

use r600emu::chip::Isa;
use r600emu::isa::{AluFlags, AluOp};
use r600emu::launch::{Launch, Work};
use r600emu::semantics::{self, OpcodeSemantics};
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use super::alu::{collect_edge_words, generate_word, get_slot_count, list_arithmetic_opcodes};
use super::run_assembly;

const ISA: Isa = Isa::Evergreen;
const PROGRAM_COUNT: u64 = 300;
const LANE_COUNT: u32 = 100;
const CLAUSE_WORDS: usize = 120;

struct ClauseGenerator<'a> {
    rng: Xoshiro256PlusPlus,
    edges: &'a [u32],
    gpr_count: u32,
}

impl ClauseGenerator<'_> {
    fn choose_register(&mut self) -> String {
        let chan = ['x', 'y', 'z', 'w'].choose(&mut self.rng).unwrap();
        format!("R{}.{chan}", self.rng.random_range(0..self.gpr_count))
    }

    /// Returns a source operand. It is often a recent result, so that dependency chains form.
    fn choose_source(&mut self, recent: &[String], may_be_absolute: bool) -> String {
        let recent = recent[recent.len().saturating_sub(3)..].choose(&mut self.rng);
        let name = match (self.rng.random_range(0..8), recent) {
            (0, _) => return format!("{:#x}", generate_word(&mut self.rng, self.edges)),
            (1..4, Some(name)) => name.clone(),
            _ => self.choose_register(),
        };
        match self.rng.random_range(0..8) {
            0 => format!("-{name}"),
            1 if may_be_absolute => format!("|{name}|"),
            _ => name,
        }
    }

    fn generate_clause(&mut self, ops: &[AluOp]) -> String {
        let (mut text, mut recent, mut word_count) = ("ALU:\n".to_owned(), Vec::new(), 0);
        let predication_rate = *[0.0, 0.5].choose(&mut self.rng).unwrap();
        while word_count < CLAUSE_WORDS {
            let sets_predicate = word_count == 0 || self.rng.random_bool(predication_rate / 2.0);
            let op = *ops.choose(&mut self.rng).unwrap();
            let op = if sets_predicate { AluOp::PRED_SETGT } else { op };
            let source_count = op.source_count();
            let sources: String = (0..source_count)
                .map(|_| format!(", {}", self.choose_source(&recent, source_count < 3)))
                .collect();
            let modifier = match self.rng.random_range(0..12) {
                _ if sets_predicate => "UPDATE_PRED",
                _ if self.rng.random_bool(predication_rate) => "PRED_SEL_ONE",
                0 => "CLAMP",
                _ => "",
            };
            let target = self.choose_register();
            writeln!(text, "{op} {target}{sources} {modifier}").unwrap();
            recent.push(target);
            word_count += 1 + sources.matches("0x").count().div_ceil(2);
        }
        text
    }
}

#[test]
fn long_clauses_produce_the_same_bits_on_every_engine() {
    let is_simple = |&(op, isa): &(AluOp, Isa)| {
        use OpcodeSemantics::*;
        (isa, get_slot_count(op, isa)) == (ISA, 1)
            && !op.is(AluFlags::KILL | AluFlags::PRED_SET)
            && matches!(semantics::get_semantics(op, isa), Compute(_) | Compare { .. } | Select(_))
    };
    let simple_ops: Vec<AluOp> =
        list_arithmetic_opcodes().filter(is_simple).map(|(op, _)| op).collect();
    let float_ops = {
        use AluOp::*;
        [ADD, MUL, MUL_IEEE, MULADD, MULADD_IEEE, MAX, MIN_DX10, SETGE, CNDGT, FLOOR, MOV]
    };
    let edges = collect_edge_words();
    for seed in 0..PROGRAM_COUNT {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
        let ops: Vec<AluOp> = match seed % 3 {
            0 => float_ops.into(),
            _ => simple_ops.sample(&mut rng, 6).copied().collect(),
        };
        let gpr_count = *[2, 8, 24].choose(&mut rng).unwrap();
        let mut launch = Launch { work: Work::Lanes(LANE_COUNT), ..Launch::default() };
        for gpr in 0..gpr_count {
            let words = (0..LANE_COUNT * 4).map(|_| generate_word(&mut rng, &edges)).collect();
            launch.gprs.insert(gpr, words);
        }
        let mut generator = ClauseGenerator { rng, edges: &edges, gpr_count };
        let [first, second] = [(); 2].map(|()| generator.generate_clause(&ops));
        let exports: String =
            (0..gpr_count).map(|gpr| format!("EXP: PARAM{gpr}, R{gpr}\n")).collect();
        let text = format!(
            ".stage vertex\n{first}if PRED_SETGT_INT R0.x, R1.y {{\n{second}}}\n{exports}END_OF_PROGRAM"
        );
        let (outcome, _) = run_assembly(ISA, &text, &launch);
        assert_eq!(outcome.exports.len(), gpr_count as usize);
    }
}
