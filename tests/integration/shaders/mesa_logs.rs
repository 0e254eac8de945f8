//! Parsing of Mesa's logs, including ones that were reformatted or truncated.

use r600emu::check::check;
use r600emu::finding::Code;
use r600emu::load::mesa::{self, MesaError};
use r600emu::program::{ChipKnown, Input, InputKind, Program, Stage};

use super::{
    get_fixture_path, get_float_export, load_program, read_text, run_shader, try_run_shader,
};
use crate::common::{build_command, capture_output, create_lane_launch};

const PLAIN_LOG: &str = "mesa/10_discard/RV770.mesa-25.0.7.txt";
const SB_LOG: &str = "mesa/06_collatz/CEDAR.mesa-22.3.6-tgsi-sb.txt";

fn read_log(name: &str) -> String {
    read_text(&get_fixture_path(name))
}

fn parse_last_program(text: &str) -> Program {
    mesa::read(text).unwrap().pop().unwrap()
}

#[test]
fn complete_log_yields_every_program_with_its_metadata() {
    let programs = mesa::read(&read_log(PLAIN_LOG)).unwrap();
    let names: Vec<_> = programs.iter().map(|program| program.name.as_deref().unwrap()).collect();
    assert_eq!(names, ["shader0", "shader1", "shader2"]);
    let program = &programs[2];
    assert_eq!((program.chip.name, program.chip_known), ("rv770", ChipKnown::IsaOnly));
    assert_eq!(
        (program.stage, program.stack_size, program.shader.kills),
        (Some(Stage::Pixel), Some(2), true)
    );
    assert_eq!(program.shader.inputs, [Input { gpr: 0, kind: InputKind::Parameter(0) }]);
}

#[test]
fn sb_log_has_the_chip_and_the_shader_before_and_after_optimization() {
    let [before, after] = &mesa::read(&read_log(SB_LOG)).unwrap()[..] else {
        panic!("not two programs")
    };
    assert_eq!(after.name, Some(format!("{}-opt", before.name.as_ref().unwrap())));
    assert!(after.words.len() < before.words.len());
    for program in [before, after] {
        assert_eq!((program.chip.name, program.chip_known), ("cedar", ChipKnown::Exactly));
        assert_eq!((program.stage, program.shader.inputs.len()), (Some(Stage::Vertex), 2));
    }
}

#[test]
fn renderer_string_selects_the_chip() {
    let program = parse_last_program(&format!(
        "GL_RENDERER = AMD RV730 (DRM 2.50.0)\n{}",
        read_log(PLAIN_LOG)
    ));
    assert_eq!((program.chip.name, program.chip_known), ("rv730", ChipKnown::Exactly));
}

#[test]
fn compute_shader_declares_its_work_group_size() {
    let nir = parse_last_program(&read_log("mesa/18_shared_scan/CEDAR.mesa-22.3.6.txt"));
    assert_eq!((nir.local_size, nir.lds_bytes), (Some([64, 1, 1]), Some(256)));
    let tgsi = parse_last_program(&read_log("mesa/18_shared_scan/CYPRESS.mesa-22.3.6-tgsi.txt"));
    assert_eq!((tgsi.stage, tgsi.local_size), (Some(Stage::Compute), Some([64, 1, 1])));
}

#[test]
fn quoting_and_whitespace_changes_are_ignored() {
    for original in [PLAIN_LOG, SB_LOG, "logs/blocks.22.log", "logs/mesa-2012.txt"].map(read_log) {
        let map_lines = |edit: fn(&str) -> String| original.lines().map(edit).collect::<String>();
        for reformatted in [
            map_lines(|line| format!("    {line}\r\n")),
            map_lines(|line| format!("{}\r", line.trim())),
            map_lines(|line| format!("> {line}\n\n")),
            map_lines(|line| format!("{}\nDRM_SHIM: noise\n", line.replace(' ', "\u{a0}"))),
            format!("\u{feff}```\n{original}```"),
        ] {
            assert!(mesa::recognises(&reformatted));
            assert_eq!(mesa::read(&reformatted), mesa::read(&original));
        }
    }
}

#[test]
fn stage_of_a_bare_listing_is_inferred_from_its_exports() {
    let text = read_log(PLAIN_LOG);
    let listing = text[text.rfind("bytecode").unwrap()..].split("____________").next().unwrap();
    let program = parse_last_program(listing);
    assert_eq!(
        (program.stage, program.words),
        (Some(Stage::Pixel), parse_last_program(&text).words)
    );
}

#[test]
fn listing_with_a_missing_line_is_rejected() {
    let text = read_log(PLAIN_LOG);
    let lines: Vec<_> = text[text.rfind("bytecode").unwrap()..].lines().collect();
    let end = lines.iter().position(|line| line.starts_with("------")).unwrap();
    for removed_index in 1..end {
        let remaining = [&lines[..removed_index], &lines[removed_index + 1..]].concat().join("\n");
        let result = mesa::read(&remaining);
        assert!(
            matches!(result, Err(MesaError::Damaged { line: 1, .. })),
            "{}",
            lines[removed_index]
        );
    }
    assert_eq!(mesa::read(&lines[2..].join("\n")), Err(MesaError::NoProgram));
}

#[test]
fn header_size_must_match_the_listed_words() {
    let text =
        "bytecode 4000000000 dw -- 1 gprs\nshader 0 -- E\n0000 C0000000 95200FFF  EXPORT_DONE";
    assert!(mesa::read(text).unwrap_err().to_string().contains("no line contains address 2"));
}

fn get_error_codes(program: &Program) -> Vec<Code> {
    let findings = check(program, None).findings;
    findings.iter().filter(|finding| finding.is_error()).map(|finding| finding.code).collect()
}

/// Returns the first `line_count` lines of a log with at least the programs `shader0` to `shader5`.
fn truncate_log(line_count: usize) -> String {
    read_log("logs/int-uniform.26.log").split_inclusive('\n').take(line_count).collect()
}

#[test]
fn dump_format_before_2013_loads_and_runs() {
    let program = load_program("mesa-2012.txt", "shader0");
    assert_eq!((program.chip.name, program.gprs, program.stack_size), ("rv770", Some(1), None));
    assert_eq!(
        get_float_export(&run_shader(&program, create_lane_launch(1)), "pixel0"),
        [[1.0, 0.0, 0.0, 1.0]]
    );

    let fetch_shader = "bytecode 2 dw -- 0 gprs ---\n     E\n0000 00000000 CF\n0001 85000000 CF";
    assert_eq!(parse_last_program(fetch_shader).stage, Some(Stage::Fetch));
}

#[test]
fn unscheduled_instructions_are_an_error_of_the_next_listing_only() {
    let programs = mesa::read(&(read_log("logs/unscheduled.log") + &read_log(PLAIN_LOG))).unwrap();
    let codes: Vec<_> = programs.iter().map(get_error_codes).collect();
    assert_eq!(codes, [vec![Code::CompilerFailed], vec![], vec![], vec![]]);

    assert_eq!(programs[0].shader.compiler_errors, ["Unscheduled ALU vec ops"]);
}

#[test]
fn compiler_error_without_a_listing_is_recorded() {
    for message in [
        "shader: MESA_SHADER_VERTEX\nUnscheduled Tex ops:",
        "EE ../r600/r600_sfn.cpp:95 r600_shader_from_nir - translation from NIR failed !",
    ] {
        let container = mesa::read_container(&format!("{}{message}", read_log(PLAIN_LOG))).unwrap();
        assert_eq!((container.programs.len(), container.incomplete.len()), (3, 1));
        assert_eq!(container.position(Some("2")), Ok(2));
        let error = container.position(Some("last")).unwrap_err().to_string();
        assert!(error.contains("for a shader that it does not list"), "{error}");
    }
}

#[test]
fn pixel_shader_without_an_export_is_an_error() {
    assert_eq!(
        get_error_codes(&parse_last_program(&read_log("logs/no-export.log"))),
        [Code::MissingExport]
    );
}

#[test]
fn stack_size_that_mesa_forces_is_not_reported_as_waste() {
    for name in ["logs/vertex-id.BARTS.log", "logs/ls.26.log", "mesa/CYPRESS.fetch-shader.txt"] {
        for program in mesa::read(&read_log(name)).unwrap() {
            assert_eq!(check(&program, None).findings, [], "{name}: {:?}", program.name);
        }
    }
}

#[test]
fn vertex_shader_that_feeds_a_later_stage_has_no_missing_export() {
    for (log_name, name) in [("ls.26.log", "shader4"), ("es.26.log", "shader10")] {
        let program = load_program(log_name, name);
        assert_eq!(get_error_codes(&program), []);
        assert_eq!(try_run_shader(&program, &mut create_lane_launch(1)).unwrap().findings, []);
    }
}

#[test]
fn truncated_log_keeps_its_complete_programs() {
    let container = mesa::read_container(&truncate_log(496)).unwrap();
    assert_eq!(container.programs, mesa::read(&read_log("logs/int-uniform.26.log")).unwrap()[..5]);
    assert_eq!(container.position(Some("4")), Ok(4));
    for choice in ["last", "shader5", "5"] {
        let error = container.position(Some(choice)).unwrap_err().to_string();
        assert!(error.contains("shader5") && error.contains("is incomplete"), "{error}");
    }
}

#[test]
fn truncation_at_any_line_never_changes_a_program() {
    let text = read_log("logs/two-stages.26.log");
    let (complete, lines) = (mesa::read(&text).unwrap(), Vec::from_iter(text.lines()));
    let mut checked_count = 0;
    for line_count in 1..lines.len() {
        let prefix = lines[..line_count].join("\n");
        let Ok(container) = mesa::read_container(&prefix) else { continue };
        let metadata_count = prefix.matches("_fill_data(").count();
        for (index, program) in container.programs.iter().enumerate() {
            assert_eq!(program.words, complete[index].words, "{line_count} lines");
            assert!(index >= metadata_count || *program == complete[index], "{line_count} lines");
            checked_count += 1;
        }
    }
    assert!(checked_count > 0, "no prefix of the log loads");
}

#[test]
fn corrupted_listing_does_not_renumber_later_programs() {
    let text = read_log(PLAIN_LOG);
    let first_cf = text.lines().find(|line| line.starts_with("0000 ")).unwrap();
    let container = mesa::read_container(&text.replacen(first_cf, "", 1)).unwrap();
    assert_eq!(container.position(Some("shader2")), Ok(1));
    assert!(container.position(Some("1")).is_err());
}

#[test]
fn check_reports_the_complete_programs_and_names_the_truncated_one() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("truncated.log");
    std::fs::write(&path, truncate_log(496)).unwrap();
    let (status, stdout, stderr) = capture_output(build_command("check").arg(&path));
    assert_eq!(status, 2);
    assert!(stdout.contains("checked 5 programs"), "{stdout}");
    assert!(stderr.contains("shader5") && stderr.contains("line 491"), "{stderr}");

    assert_eq!(capture_output(build_command("check --program shader2").arg(&path)).0, 0);
    let (status, stdout, _) = capture_output(build_command("disasm").arg(&path));
    assert_eq!((status, stdout.as_str()), (2, ""));
}
