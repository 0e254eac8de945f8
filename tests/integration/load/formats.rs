//! Format detection, program selection, and the diagnostics for unsupported files.

use std::path::Path;

use r600emu::chip::{Chip, Isa};
use r600emu::finding::{Code, Finding};
use r600emu::load::{self, Format, Options};
use r600emu::program::{ChipKnown, Program, Stage};

use super::{PIXEL, TABLES, assert_error_contains, load_bytes};

fn create_options(name: &str) -> Options {
    Options { chip: Some(Chip::named(name).unwrap()), ..Options::default() }
}

fn assemble_example(isa: Isa) -> Program {
    let text = "if PRED_SETGT_INT R0.x, 5 { MOV R1.x, 1 } else { MOV R1.x, 2 }
                EXP_DONE: PIX0, R1
                END_OF_PROGRAM";
    r600emu::asm::assemble(text, isa.default_chip()).unwrap().remove(0)
}

#[test]
fn isa_of_raw_words_is_detected() {
    for isa in Isa::ALL {
        let container = load_bytes(&assemble_example(isa).to_bytes()).unwrap();
        let program = &container.programs[0];
        assert_eq!(container.format, Format::Raw);
        assert_eq!((program.chip, program.chip_known), (isa.default_chip(), ChipKnown::Assumed));
    }
}

#[test]
fn cemu_dump_name_sets_chip_and_stage() {
    let name = Path::new("dump/0123456789abcdef_00000000000003C9_vs.bin");
    let bytes = assemble_example(Isa::R700).to_bytes();
    let program = &load::from_bytes(&bytes, name, &Options::default()).unwrap().programs[0];
    assert_eq!((program.chip.name, program.stage), ("latte", Some(Stage::Vertex)));
}

#[test]
fn raw_fetch_shader_gets_the_fetch_stage() {
    for isa in Isa::ALL {
        let text = "TEX:\nSEMFETCH R1, R0.x, b160 DATA_FORMAT(35)\nRETURN";
        let text = if isa == Isa::Cayman { text.into() } else { text.replace("TEX", "VTX") };
        let bytes = r600emu::asm::assemble(&text, isa.default_chip()).unwrap()[0].to_bytes();
        let options = Options { chip: Some(isa.default_chip()), ..Options::default() };
        for content in [&bytes, text.as_bytes()] {
            let program = &load::from_bytes(content, Path::new("-"), &options).unwrap().programs[0];
            assert_eq!(program.stage, Some(Stage::Fetch), "{isa}");
            assert!(!r600emu::check::check(program, None).findings.iter().any(Finding::is_error));
        }
        assert_eq!(load_bytes(&bytes).unwrap().programs[0].stage, Some(Stage::Fetch), "{isa}");
    }
    let unmatched_return = load_bytes(b"ALU:\nMOV R0.x, 1\nRETURN").unwrap();
    assert_eq!(unmatched_return.programs[0].stage, None);
}

#[test]
fn decaf_dump_name_sets_chip_and_stage() {
    let words: [u64; 4] =
        [0x8180_0000_0000_0002, 0x8a00_0000 << 32, 0x0c15_1000_2c00_a001, 1 << 19];
    let bytes: Vec<u8> = words.into_iter().flat_map(u64::to_le_bytes).collect();
    let path = Path::new("dump/shader_fetch_0x10A4C300.bin");
    let program = &load::from_bytes(&bytes, path, &Options::default()).unwrap().programs[0];
    assert_eq!((program.chip.name, program.stage), ("latte", Some(Stage::Fetch)));
    let unnamed = &load_bytes(&bytes).unwrap().programs[0];
    assert_eq!((unnamed.isa(), unnamed.stage), (Isa::R700, Some(Stage::Fetch)));
}

#[test]
fn chip_option_must_match_a_declared_isa() {
    let open = |bytes, chip| load::from_bytes(bytes, Path::new("k"), &create_options(chip));
    assert_eq!(open(TABLES, "cedar").unwrap().programs[0].chip.name, "cedar");
    assert_error_contains(open(TABLES, "cayman"), "this is Evergreen code");
    let raw = assemble_example(Isa::R700).to_bytes();
    assert_eq!(open(&raw, "cayman").unwrap().programs[0].chip_known, ChipKnown::Exactly);
}

#[test]
fn program_is_selected_by_name_or_index() {
    let container = load_bytes(TABLES).unwrap();
    for (selector, index) in [("zed", 0), ("a", 1), ("0", 0), ("1", 1), ("last", 1)] {
        assert_eq!(container.position(Some(selector)), Ok(index));
    }
    let candidates = container.position(None).unwrap_err().candidates.to_string();
    assert!(candidates.contains("1  a  (compute"), "{candidates}");
    assert_error_contains(container.position(Some("2")), "there is no program `2`");
    assert_eq!(load_bytes(PIXEL).unwrap().position(None), Ok(0));
}

#[test]
fn common_input_errors_have_specific_messages() {
    assert_error_contains(load_bytes(b""), "empty");
    assert_error_contains(load_bytes(&vec![0; 5 << 20]), "limit of 524288 CF instructions");
    assert_error_contains(load_bytes(b"BC\xc0\xde\x35\x14\0\0"), "llvm-dis");
    assert_error_contains(load_bytes(b"\xff\xfeA\0L\0U\0"), "UTF-8");
    assert_error_contains(
        load_bytes(b"\t.text\n\t.section\t.AMDGPU.config,\"\",@progbits\n"),
        "-filetype=obj",
    );
    assert_error_contains(load_bytes(b"#version 330\nvoid main() {}\n"), "GLSL");
    for isa in Isa::ALL {
        let bytes = assemble_example(isa).to_bytes();
        assert_error_contains(load_bytes(&bytes[..bytes.len() - 3]), "truncated");
        for unit_size in [4, 8] {
            let swapped: Vec<u8> =
                bytes.chunks(unit_size).flat_map(|chunk| chunk.iter().rev()).copied().collect();
            assert_error_contains(load_bytes(&swapped), &format!("--reverse-bytes={unit_size}"));
        }
    }
}

#[test]
fn extension_selects_the_output_format() {
    let (directory, container) = (tempfile::tempdir().unwrap(), load_bytes(PIXEL).unwrap());
    for (name, format) in [("p.bin", Format::Raw), ("p.O", Format::Elf), ("p.s", Format::Assembly)]
    {
        let path = directory.path().join(name);
        load::save(&container, &path).unwrap();
        let saved = load::open(&path, &Options::default()).unwrap();
        assert_eq!(
            (saved.format, &saved.programs[0].words),
            (format, &container.programs[0].words)
        );
    }
    assert_error_contains(
        load::save(&container, &directory.path().join("p.gsh")),
        "must be a .gsh",
    );
    assert_error_contains(
        load::save(&load_bytes(TABLES).unwrap(), &directory.path().join("k.bin")),
        "a raw binary contains one program",
    );
    let mut single_program = load_bytes(TABLES).unwrap();
    single_program.programs.pop();
    assert_error_contains(
        load::save(&single_program, &directory.path().join("k.bin")),
        "constants",
    );
    assert_eq!(directory.path().read_dir().unwrap().count(), 3);
}

#[test]
#[ignore = "needs LLVM"]
fn source_is_compiled_and_a_crash_is_a_finding() {
    let source = include_str!("../../load/tables.ll");
    let programs = load_bytes(source.as_bytes()).unwrap().programs;
    assert_eq!(programs[1].signature.as_ref().unwrap().parameters.len(), 2);
    assert_eq!(programs[1].chip_known, ChipKnown::Assumed);

    let unselectable = source.replace("addrspace(4)", "addrspace(2)");
    let finding = load_bytes(unselectable.as_bytes()).unwrap_err().finding().unwrap();
    assert_eq!(finding.code, Code::CompilerFailed);
    assert!(
        load_bytes(source.replace("ret void", "ret").as_bytes()).unwrap_err().finding().is_none()
    );
}
