//! Hardware behaviour that is observable only by running a program.

use serde_json::{Value, json};

use crate::common;

const ONE: u32 = 1f32.to_bits();

/// Returns the JSON report of `run`. `arguments` start with a file name in `hardware/`.
fn run_fixture(arguments: &str) -> Value {
    let command = format!("run --json --no-timing tests/data/check/hardware/{arguments}");
    common::parse_json_output(&common::build_command(&command).output().unwrap())
}

/// Returns the text report of `run` for one lane of `source`, saved as `file_name`.
fn run_source(file_name: &str, source: &str, options: &str) -> String {
    let directory = tempfile::tempdir().unwrap();
    std::fs::write(directory.path().join(file_name), source).unwrap();
    let mut command = common::build_command(&format!("run {file_name} --lanes 1 {options}"));
    let (status, stdout, stderr) = common::capture_output(command.current_dir(&directory));
    assert_eq!(status, 0, "{stdout}{stderr}");
    stdout
}

/// Returns the four elements of lane 0 in the text report's first export.
fn parse_first_lane(report: &str) -> Vec<&str> {
    report.lines().nth(1).unwrap().split_whitespace().skip(1).collect()
}

#[test]
fn cf_index_applies_from_the_next_clause() {
    let constants = "--const 0=u32:10,0,0,0 --const 1=u32:20,0,0,0";
    let report = run_fixture(&format!("cfidx-same-clause.s --lanes 1 {constants}"));
    assert_eq!(report["exports"]["pixel0"][0][0], 10);

    let clause = "ALU_EXTENDED: KCACHE_BANK_INDEX_MODE0(1)\nALU: KCACHE0(CB0:0-15)";
    for (chip, set_index) in
        [("cypress", "MOVA_INT ____, 1\nSET_CF_IDX0 ____"), ("cayman", "MOVA_INT R2.x, 1")]
    {
        let source = format!(
            ".chip {chip}\n{clause}\n{set_index}\nMOV R1.x, KC0[0].x\n{clause}\nMOV R1.y, KC0[0].x
             EXP_DONE: PIX0, R1.xy00\nEND_OF_PROGRAM"
        );
        let report = run_source("index.s", &source, constants);
        assert_eq!(parse_first_lane(&report), ["10", "20", "0", "0"], "{chip}");
    }
}

#[test]
fn assumed_loop_constant_that_ends_a_loop_is_reported() {
    let report = run_fixture("counter-ends-loop.s --lanes 1");
    assert_eq!(report["exports"]["pixel0"][0][0], 4095);
    assert_eq!(report["findings"][0]["code"], "loop-limit");
    assert!(report["findings"][0]["message"].as_str().unwrap().contains("assumed"));

    let report = run_fixture("counter-ends-loop.s --lanes 1 --loop-const 0=0x01000FFF");
    assert_eq!(report["findings"], json!([]));
}

#[test]
fn pop_wqm_activates_whole_quads() {
    let report = run_fixture("pop-wqm.s --lanes 8");
    let lanes = report["exports"]["pixel0"].as_array().unwrap();
    let values: Vec<_> = lanes.iter().map(|lane| lane[0].as_u64().unwrap() as u32).collect();
    assert_eq!(values, [ONE, ONE, ONE, ONE, 0, 0, 0, 0]);
}

#[test]
fn vertex_shader_ignores_kill() {
    let report = run_fixture("kill-in-vs.s --lanes 2");
    assert_eq!(report["exports"]["pos0"], json!([[0, 0, 0, ONE], [1, 0, 0, ONE]]));
}

#[test]
fn gsh_header_sets_the_clamp_mode_and_the_facing_channel() {
    let report = run_fixture("gsh-header.gsh --lanes 1");
    assert_eq!(report["exports"]["pixel0"][0], json!([r600emu::semantics::NAN, ONE, 0, 0]));
}

#[test]
fn listing_header_sets_the_clamp_mode_and_the_facing_channel() {
    let code = "; $SPI_PS_IN_CONTROL_1.FRONT_FACE_ENA = true
        ; $SPI_PS_IN_CONTROL_1.FRONT_FACE_ADDR = 1
        ; $SPI_PS_IN_CONTROL_1.FRONT_FACE_CHAN = 3
        ; $SPI_PS_IN_CONTROL_1.FRONT_FACE_ALL_BITS = true
        00 ALU:
          0 x: MOV R1.x, 0x7FC00000 CLAMP
            y: MOV R1.y, -2.0f CLAMP
            z: MOV R1.z, 3.0f CLAMP
        01 EXP_DONE: PIX0, R1
        END_OF_PROGRAM";
    for (dx10_clamp, clamped_nan) in [("false", "NaN"), ("true", "0")] {
        let source = format!("; $SQ_PGM_RESOURCES_PS.DX10_CLAMP = {dx10_clamp}\n{code}");
        let report = run_source("clamp.psh", &source, "");
        assert_eq!(parse_first_lane(&report), [clamped_nan, "0", "1.0", "-1"]);
    }
}

#[test]
fn special_floats_are_not_shown_as_integers() {
    let source = include_str!("../../data/check/hardware/nan-shown.s");
    assert_eq!(parse_first_lane(&run_source("nan.s", source, "--gpr 0=f32:0,inf,0,0"))[0], "NaN");

    let words = "--gpr 1=u32:0xff800000,0xff7fffff,0xffc00001,0xffffffff";
    let report = run_source("export.s", "EXP_DONE: PIX0, R1\nEND_OF_PROGRAM", words);
    assert_eq!(parse_first_lane(&report), ["-inf", "0xff7fffff", "0xffc00001", "-1"]);
}
