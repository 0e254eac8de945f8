//! Short programs on eight pixels, or two quads, for the directed tests.
//!
//! A test program is assembly with `|` as a line break, and these abbreviations for ALU clauses:
//!
//! - `ALU add 10` adds to the lane's total, whose decimal digits therefore count the executed
//!   clauses;
//! - `ALU keep 0x0f` deactivates the lanes outside the mask;
//! - `ALU kill 0x0f` kills the lanes inside the mask.
//!
//! Any clause opcode can replace `ALU`. `RESULT` exports the totals and ends the program. It is
//! appended to a program that does not contain it.

use r600emu::exec::{self, Outcome};
use r600emu::finding::{Code, Finding, Severity};
use r600emu::launch::{Launch, Work};

use crate::common::assemble_program;
use crate::common::engines::run_on_all_engines;

/// The total of a lane that exported nothing.
pub const KILLED: u32 = u32::MAX;

pub const EVERY_ISA: &[&str] = &["rv670", "rv770", "cypress", "cayman"];
pub const BEFORE_CAYMAN: &[&str] = &["rv670", "rv770", "cypress"];
pub const BEFORE_EVERGREEN: &[&str] = &["rv670", "rv770"];
pub const FROM_EVERGREEN: &[&str] = &["cypress", "cayman"];
pub const CAYMAN: &[&str] = &["cayman"];

pub struct TestProgram {
    text: String,
    pub launch: Launch,
    pub options: exec::Options,
}

fn expand_line(line: &str) -> String {
    let words: Vec<&str> = line.split_whitespace().collect();
    let select_lanes = |op, mask| format!("{op}:\nAND_INT R2.x, R0.y, {mask}");
    match words[..] {
        [op, "add", amount] => format!("{op}:\nADD_INT R1.x, R1.x, {amount}"),
        [op, "keep", mask, ref modifiers @ ..] => {
            let modifiers = modifiers.join(" ");
            format!(
                "{}\nPRED_SETNE_INT ____, R2.x, 0 UPDATE_EXEC_MASK {modifiers}",
                select_lanes(op, mask)
            )
        }
        [op, "kill", mask] => format!("{}\nKILLNE_INT ____, R2.x, 0", select_lanes(op, mask)),
        ["RESULT"] => "EXP_DONE: PIX0, R1.xxxx\nEND_OF_PROGRAM".to_owned(),
        _ => line.to_owned(),
    }
}

impl TestProgram {
    pub fn new(source: &str) -> Self {
        let end = (!source.contains("RESULT")).then_some("RESULT");
        let lines: Vec<String> = source.split(['|', '\n']).chain(end).map(expand_line).collect();
        let mut launch = Launch { work: Work::Lanes(8), ..Launch::default() };
        launch.gprs.insert(0, (0..8).flat_map(|lane| [lane, 1 << lane, 0, 0]).collect());
        launch.gprs.insert(1, vec![0; 4]);
        let options = exec::Options { threads: 1, max_steps: 50_000, ..exec::Options::default() };
        Self { text: format!(".stage pixel\n{}\n", lines.join("\n")), launch, options }
    }

    pub fn with_booleans(mut self, word: u32) -> Self {
        self.launch.bool_constants = word;
        self
    }

    pub fn with_loop_constant(
        mut self,
        constant: u32,
        iteration_count: u32,
        initial_index: u32,
        step: i8,
    ) -> Self {
        self.launch
            .loop_constants
            .insert(constant, iteration_count | initial_index << 12 | (step as u32) << 24);
        self
    }

    pub fn run_on_chip(&self, chip: &str) -> Outcome {
        let program = assemble_program(chip, &self.text);
        run_on_all_engines(&program, &mut self.launch.clone(), &self.options).unwrap()
    }

    /// Asserts on each of `chips` that the lanes' totals are `expected`, and that there is no
    /// error.
    #[track_caller]
    pub fn assert_results(&self, chips: &[&str], expected: [u32; 8]) {
        for chip in chips {
            let outcome = self.run_on_chip(chip);
            assert_eq!(get_totals(&outcome), expected, "on {chip}: {:?}", outcome.findings);
            assert_eq!(
                outcome.findings.iter().find(|finding| finding.is_error()),
                None,
                "on {chip}"
            );
        }
    }

    /// Asserts on each of `chips` the severity and CF address of every finding with `code`.
    #[track_caller]
    pub fn assert_findings(&self, chips: &[&str], code: Code, expected: &[(Severity, u32)]) {
        for chip in chips {
            let findings = self.run_on_chip(chip).findings;
            let get_severity_and_address =
                |finding: &Finding| (finding.severity, finding.cf.unwrap());
            let actual: Vec<_> = findings
                .iter()
                .filter(|finding| finding.code == code)
                .map(get_severity_and_address)
                .collect();
            assert_eq!(actual, expected, "on {chip}: {findings:?}");
        }
    }
}

pub fn get_totals(outcome: &Outcome) -> Vec<u32> {
    let lanes = outcome.exports.get("pixel0").cloned().unwrap_or_else(|| vec![None; 8]);
    lanes.into_iter().map(|lane| lane.map_or(KILLED, |words| words[0])).collect()
}
