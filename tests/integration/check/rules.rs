//! Small programs that each violate one rule, or are at its limit.

use r600emu::asm::{assemble, disassemble};
use r600emu::check::check;
use r600emu::chip::CHIPS;
use r600emu::finding::Code;
use r600emu::isa::cf::clause;
use r600emu::isa::{Instruction, ports};
use r600emu::program::Program;
use r600emu::report::findings;
use r600emu::stack::{Frame, Rule, Verdict};
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::{IndexedMutRandom, IndexedRandom};
use rand::{RngExt, SeedableRng};

use crate::common::assemble_program;

const FILES: [&str; 3] = [
    include_str!("../../data/check/flow.s"),
    include_str!("../../data/check/clauses.s"),
    include_str!("../../data/check/hazards.s"),
];

/// Returns the source of each program in [`FILES`], starting with its name.
fn list_program_sources() -> impl Iterator<Item = &'static str> + Clone {
    FILES.iter().flat_map(|file| {
        let (_, programs) = file.split_once("\n.program ").expect("the fixture has no programs");
        programs.split("\n.program ")
    })
}

fn assemble_text(text: &str) -> Program {
    assemble_program("cypress", text)
}

/// Assembles the program in [`FILES`] that is called `name`.
fn find_program(name: &str) -> Program {
    let source = list_program_sources().find(|source| source.starts_with(name)).unwrap();
    assemble_text(&format!(".program {source}"))
}

#[test]
fn each_program_has_exactly_its_annotated_findings() {
    let mut failures = Vec::new();
    for text in list_program_sources() {
        let mut expected: Vec<_> = text
            .lines()
            .filter_map(|line| line.strip_prefix("; finds "))
            .map(str::to_owned)
            .collect();
        let findings = check(&assemble_text(&format!(".program {text}")), None).findings;
        let actual = findings.iter().map(|finding| {
            let cf = finding.cf.map_or("none".into(), |cf| cf.to_string());
            format!("{} {} {cf}", finding.severity, finding.code)
        });
        let mut actual: Vec<_> = actual.collect();
        actual.sort();
        expected.sort();
        if actual != expected {
            let findings: Vec<_> = findings.iter().map(ToString::to_string).collect();
            failures.push(format!("{}: {findings:#?}", text.lines().next().unwrap()));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn deepest_path_includes_call_frames() {
    let checked = check(&find_program("subroutine_is_sized"), None);
    assert_eq!(checked.deepest, [(1, Frame::Loop), (2, Frame::Call), (5, Frame::Push)]);
    assert_eq!((checked.needed[Rule::Mesa], checked.safe_size), (2, 2));
    assert_eq!(checked.verdict, Verdict::Violation);
}

#[test]
fn selecting_a_rule_resolves_a_disputed_verdict() {
    let program = find_program("cayman_reserve_is_disputed");
    let verdicts =
        [None, Some(Rule::Llvm), Some(Rule::Mesa)].map(|rule| check(&program, rule).verdict);
    assert_eq!(verdicts, [Verdict::Disputed, Verdict::Safe, Verdict::Violation]);
}

#[test]
fn valid_bank_swizzles_are_found_if_they_exist() {
    let get_first_group = |name| {
        find_program(name)
            .groups(find_program(name).cf(0).unwrap().clause().unwrap())
            .next()
            .unwrap()
            .insts()
            .collect::<Vec<_>>()
    };
    let mut group = get_first_group("ports_conflict");
    assert!(ports::choose_swizzles(&mut group) && ports::find_conflict(&group).is_none());
    assert!(!ports::choose_swizzles(&mut get_first_group("three_constant_pairs")));
}

#[test]
fn wrapped_clause_count_is_reported() {
    let half = "ALU:\n".to_owned() + &"ADD_INT R1.x, R1.x, 77\n".repeat(33);
    let mut program = assemble_text(&format!("{half}{half}END_OF_PROGRAM"));
    program.words[0] = program.cf(0).unwrap().with(clause::COUNT, 131).word;
    program.words[1] = 0;
    let findings = check(&program, None).findings;
    assert_eq!(
        findings.iter().map(|finding| finding.code).collect::<Vec<_>>(),
        [Code::ClauseOverflow]
    );
    assert!(findings[0].message.contains("132 slots"), "{}", findings[0]);
}

#[test]
fn corrupted_programs_are_checked_reported_and_reassembled() {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(0);
    for text in list_program_sources().cycle().take(4000) {
        let mut program = assemble_text(&format!(".program {text}"));
        program.chip = CHIPS.choose(&mut rng).unwrap();
        for _ in 0..rng.random_range(1..8) {
            *program.words.choose_mut(&mut rng).unwrap() ^= 1 << rng.random_range(0..64);
        }
        let (findings, mut report) = (check(&program, None).findings, Vec::new());
        findings::write_findings(&mut report, "file", Some(&program), &findings).unwrap();
        assert_eq!(report.is_empty(), findings.is_empty());
        let listing = disassemble(&program).to_string();
        let reassembled =
            assemble(&listing, program.chip).map(|mut programs| programs.remove(0).words);
        assert_eq!(reassembled.ok(), Some(program.words), "{listing}");
    }
}
