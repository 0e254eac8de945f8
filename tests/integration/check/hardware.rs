//! Findings whose message, file format or consistency with another command is significant.

use r600emu::asm::{assemble, disassemble, disassemble_with_labels};
use r600emu::check::check;
use r600emu::chip::{Chip, Isa};
use r600emu::emulate::{Settings, emulate};
use r600emu::exec::{self, RunError};
use r600emu::finalize::{self, finalize_program};
use r600emu::isa::alu::{self, Special};
use r600emu::isa::cf::{export, plain};
use r600emu::isa::{
    AluInst, AluOp, CfFlags, CfInst, CfOp, FetchInst, FetchOp, Instruction, Opcode,
};
use r600emu::launch::{Launch, Work};
use r600emu::layout::ClauseOrder;
use r600emu::load;
use r600emu::program::{Program, Stage};

use crate::common;

/// Returns the exit status and output of `command` on a file in `hardware/`.
fn run_command(command: &str, file_name: &str) -> (i32, String) {
    let mut command =
        common::build_command(&format!("{command} tests/data/check/hardware/{file_name}"));
    let (status, stdout, _) = common::capture_output(&mut command);
    (status, stdout)
}

fn assemble_text(text: &str) -> Program {
    common::assemble_program(Chip::fallback().name, text)
}

#[test]
fn subroutine_after_a_clause_is_checked_listed_finalized_and_run() {
    let program = assemble_text(include_str!("../../data/check/hardware/late-subroutine.s"));
    let listing = disassemble(&program).to_string();
    assert!(
        listing.contains(".org 4\n04 ALU: ADDR(6)") && listing.contains("05 RETURN"),
        "{listing}"
    );
    assert_eq!(assemble_text(&listing).words, program.words);

    let relabelled = assemble_text(&disassemble_with_labels(&program).unwrap().to_string());
    let options = finalize::Options::default();
    assert_eq!(finalize_program(&program, &options).unwrap().program.words, program.words);
    let options = finalize::Options { order: Some(ClauseOrder::Amd), ..options };
    let reordered = finalize_program(&program, &options).unwrap().program;
    assert_ne!(reordered.words, program.words);

    for program in [program, relabelled, reordered] {
        let run = emulate(&program, &mut Launch::default(), &Settings::default(), None).unwrap();
        assert_eq!(run.findings, []);
        assert_eq!(run.outcome.exports["pixel0"][0], Some([0.0, 1.0, 0.5, 1.0].map(f32::to_bits)));
    }
}

#[test]
fn origin_cannot_move_backwards() {
    let error = assemble("NOP\nNOP\n.org 1\nRETURN", Chip::fallback()).unwrap_err().to_string();
    assert!(error.contains("address 1 is lower than the next free CF address, 2"), "{error}");
}

#[test]
fn unpopped_push_without_inactive_lanes_is_a_warning() {
    for command in ["check", "run"] {
        let (status, output) = run_command(command, "idle-push.vsh");
        assert!(status == 0 && output.contains("warning[end-in-branch]"), "{output}");
    }
}

#[test]
fn check_and_run_report_a_missing_export_once() {
    for command in ["check", "run"] {
        let (status, output) = run_command(command, "no-export-done.psh");
        assert_eq!((status, output.matches("error[missing-export]").count()), (1, 1), "{output}");
    }
}

#[test]
fn listing_header_declares_the_uniform_mode() {
    let (_, output) = run_command("check", "uniform-mode.psh");
    assert!(output.contains("[uniform-mode]: the header's mode is uniform registers"), "{output}");
}

#[test]
fn header_fields_round_trip_through_a_listing() {
    let file = load::open("tests/data/check/hardware/gsh-header.gsh".as_ref(), &Default::default());
    let mut program = file.unwrap().into_program(None).unwrap();
    program.shader.flat_parameters.insert(3);
    let listing = disassemble(&program).to_string();
    let directives = ".dx10_clamp 0\n.uniform_mode registers\n.front_face R1.y, float\n.flat 3\n";
    assert!(listing.contains(directives), "{listing}");
    assert_eq!(assemble_text(&listing).shader, program.shader);
}

#[test]
fn scratch_read_reports_each_missing_bit_and_wait() {
    let (_, output) = run_command("check", "no-ack-no-barrier.s");
    for expected in ["needs MEGA_FETCH", "UNCACHED", "no WAIT_ACK", "BARRIER is clear"] {
        assert!(output.contains(expected), "{expected}: {output}");
    }
}

#[test]
fn check_lists_unsupported_instructions_without_failing() {
    let (status, output) = run_command("check --deny warnings", "unsupported-list.s");
    let expected = "  `run` cannot execute GLOBAL_WAVE_SYNC with GWS_INDEX_MIX, used at CF 0\n  `run` cannot execute HALT, used at CF 1\n";
    assert!(status == 0 && output.contains(expected), "{output}");
    let (_, output) = run_command("check --json", "unsupported-list.s");
    let document: serde_json::Value = serde_json::from_str(&output).unwrap();
    assert_eq!(document["programs"][0]["unsupported"]["HALT"][0], 1);
}

/// Returns one program for each opcode and special source of `isa`: an instruction, then an end.
fn build_single_instruction_programs(isa: Isa) -> Vec<Vec<u64>> {
    let end = assemble("END_OF_PROGRAM", isa.default_chip()).unwrap()[0].words[0];
    let with_clause = |op, words: &[u64]| {
        let inst = CfInst::new(isa, op).unwrap().with_clause(2..2 + words.len()).unwrap();
        [&[inst.word, end], words].concat()
    };
    let mut programs = Vec::new();
    for inst in CfOp::ALL.iter().filter_map(|&op| CfInst::new(isa, op)) {
        if inst.is(CfFlags::BRANCH) {
            programs.push(vec![inst.with(plain::ADDR, 1).word, end]);
        } else if inst.is(CfFlags::STREAM) {
            programs.extend([0, 1].map(|kind| vec![inst.with(export::TYPE, kind).word, end]));
        } else if inst.clause().is_none() {
            programs.push(vec![inst.word, end]);
        }
    }
    let mov = AluInst::new(isa, AluOp::MOV).unwrap();
    let opcodes = AluOp::ALL.iter().filter_map(|&op| AluInst::new(isa, op));
    let sources = (192..256)
        .filter_map(Special::from_repr)
        .map(|special| mov.with(alu::SRC0_SEL, special as u32));
    let modes = (0..8).map(|mode| mov.with(alu::SRC0_REL, 1).with(alu::INDEX_MODE, mode));
    for inst in opcodes.chain(sources).chain(modes) {
        programs.push(with_clause(CfOp::ALU, &[inst.with(alu::LAST, 1).word, 0]));
    }
    let fetches = FetchOp::ALL.iter().filter(|&&op| op != FetchOp::GET_BUFFER_RESINFO);
    let fetches = fetches.filter_map(|&op| FetchInst::new(isa, op));
    programs.extend(fetches.map(|inst| with_clause(CfOp::TEX, &inst.words)));
    programs
}

#[test]
fn check_lists_exactly_the_features_that_stop_a_run() {
    let options = exec::Options { threads: 1, max_steps: 100, ..Default::default() };
    let mut stop_count = 0;
    for isa in Isa::ALL {
        for words in build_single_instruction_programs(isa) {
            let program =
                Program { stage: Some(Stage::Pixel), ..Program::new(isa.default_chip(), words) };
            let mut launch = Launch { work: Work::Lanes(1), ..Launch::default() };
            let expected = match exec::run(&program, &mut launch, &options, Default::default()) {
                Err(RunError::Unsupported { feature, .. }) => vec![feature],
                _ => vec![],
            };
            stop_count += expected.len();
            let listed: Vec<_> = check(&program, None).unsupported.into_keys().collect();
            assert_eq!(listed, expected, "{}", disassemble(&program));
        }
    }
    assert!(stop_count > 30, "only {stop_count} programs were unsupported");
}
