//! Programs and containers that are embedded in C source.

use std::path::Path;

use r600emu::check::check;
use r600emu::finding::Code;
use r600emu::load::{self, Container, Format, Options};
use r600emu::program::Stage;

use super::{TABLES, assert_error_contains, load_bytes};
use crate::common;

const GSH: &[u8] = include_bytes!("../../data/load/pair.gsh");
/// An R700 pixel shader that exports red.
const RED_WORDS: [u64; 3] = [0xa000_0000_0000_0002, 0x9420_0b20_0000_0000, 0x0000_0c90_8000_00f9];
pub const RED_ELEMENTS: &str =
    "0x00000002, 0xa0000000, 0x00000000, 0x94200b20, 0x800000f9, 0x00000c90";
/// Two `SET_CONTEXT_REG` packets.
const REGISTER_STATE: &str = "const u32 state[] = { 0xc0016900, 0x200, 0, 0xc0026900, 0xb4, 0, \
                              0x3f800000 };\n";

pub fn format_array(name: &str, bytes: &[u8]) -> String {
    format!("unsigned char {name}[] = {{ {} }};\n", format!("{bytes:?}").trim_matches(['[', ']']))
}

fn get_names(container: &Container) -> Vec<&str> {
    container.programs.iter().map(|program| program.name.as_deref().unwrap()).collect()
}

#[test]
fn every_array_spelling_yields_the_same_words() {
    let bytes: Vec<u8> = RED_WORDS.into_iter().flat_map(u64::to_le_bytes).collect();
    let sources = [
        format!("/* u32 x[] = {{ */\nstatic const unsigned int red[] = {{\n{RED_ELEMENTS},\n}};"),
        format!("\u{feff}#include <a.h>\r\n// it's\r\nconst u32 red[6] =\r\n{{ {RED_ELEMENTS} }};"),
        format!("void f() {{ u32 red[N] __attribute__((aligned(256))) = {{ {RED_ELEMENTS} }}; }}"),
        format!("[[gnu::used]] alignas(256) const uint32_t red[] {{ {RED_ELEMENTS} }};"),
        format!("constexpr std::array<std::uint32_t, 6> red{{{{ {RED_ELEMENTS} }}}};"),
        format!("char *s = \"x[] = {{\";\n/*\n#version 330\n*/ u32 red[] = {{ {RED_ELEMENTS} }};"),
        "u32 red[][2] = { {02, 0XA0000000UL}, {(u32)0, UINT32_C(0x94200b20)}, {0x8000'00f9, 3216} };"
            .into(),
        "u64 red[] = { 0xa000000000000002ull, 0x94200b2000000000ull, 0xc90800000f9ull };".into(),
        "u32 red[] = { 0x02000000, 0xa0, 0, 0x200b2094, 0xf9000080, 0x900c0000 };".into(),
        "u32 red[] = { 2, 0xa0000000, 0, 0x94200b20,\n#ifdef __BIG_ENDIAN\n#if X > 1\n1,\n#endif\n\
         #elif 0\n2,\n#else\n0x800000f9,\n#endif\n#if !defined(X)\n0xc90\n#endif\n};"
            .into(),
        format_array("red", &bytes),
    ];
    for source in sources {
        let container =
            load_bytes(source.as_bytes()).unwrap_or_else(|error| panic!("{source}: {error}"));
        assert_eq!(get_names(&container), ["red"], "{source}");
        assert_eq!(container.programs[0].words, RED_WORDS, "{source}");
        assert_eq!(container.programs[0].likely_stage(), Some(Stage::Pixel), "{source}");
    }
}

#[test]
fn declared_length_pads_with_zeros() {
    let container = load_bytes(format!("u32 red[8] = {{ {RED_ELEMENTS} }};").as_bytes()).unwrap();
    assert_eq!(container.programs[0].words, [&RED_WORDS[..], &[0]].concat());
}

#[test]
fn embedded_containers_load_with_their_headers() {
    let expected = load_bytes(GSH).unwrap();
    assert_eq!(load_bytes(format_array("shader", GSH).as_bytes()).unwrap(), expected);
    let source = format_array("shader", GSH) + &format_array("object", TABLES);
    let container = load_bytes(source.as_bytes()).unwrap();
    assert_eq!(get_names(&container), ["shader.vs0", "shader.ps0", "object.zed", "object.a"]);
    assert_eq!(container.programs[1].stack_size, expected.programs[1].stack_size);
}

#[test]
fn data_arrays_are_skipped_and_reported() {
    let hashes = (0..256_u32).map(|index| index.wrapping_mul(0x9e37_79b9).rotate_left(index));
    let table = format!("{:?}", hashes.collect::<Vec<_>>()).replace('[', "{").replace(']', "}");
    let source = format!(
        "{REGISTER_STATE}u32 hashes[] = {table};\nfloat quad[] = {{ 0.5f }};\n\
         u32 red[] = {{ {RED_ELEMENTS} }};"
    );
    let container = load_bytes(source.as_bytes()).unwrap();
    assert_eq!(get_names(&container), ["red"]);
    assert!(matches!(container.format, Format::CArrays { skipped } if skipped.0.len() == 3));

    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("blit.c");
    std::fs::write(&path, source).unwrap();
    let (status, _, stderr) = common::capture_output(common::build_command("check").arg(&path));
    assert_eq!(status, 0);
    assert!(stderr.contains("quad: line 3: `0.5f` is not an integer literal"), "{stderr}");
}

#[test]
fn program_with_an_error_is_still_checked() {
    let source = format!("u32 red[] = {{ {} }};", RED_ELEMENTS.replace("0x942", "0x940"));
    let findings = check(&load_bytes(source.as_bytes()).unwrap().programs[0], None).findings;
    assert!(findings.iter().any(|finding| finding.code == Code::MissingEnd), "{findings:?}");
}

#[test]
fn assembly_with_brackets_and_braces_is_not_c() {
    let text = "if PRED_SETE R0.x, R1[AR.x] { MOV R0.x, 1 }\nEND_OF_PROGRAM";
    assert_eq!(load_bytes(text.as_bytes()).unwrap().format, Format::Assembly);
}

#[test]
fn errors_name_the_array_and_line() {
    for (source, expected) in [
        (REGISTER_STATE.into(), "state: line 1: its elements do not start with CF instructions"),
        ("\nu32 red[] = { 2, 0xa0000000,".into(), "line 2: the initializer of `red` has no"),
        ("u32 red[] = { 2,\r\nALU(1) };".into(), "red: line 2: `ALU` is not an integer literal"),
        ("u32 red[] = { 2\n0xa0 };".into(), "red: line 2: `0xa0` is not"),
        ("u32 red[] = {\n#if A > 1\n2\n#endif\n};".into(), "red: line 2: `#if A > 1` is not"),
        (format!("u32 red[] = {{ {RED_ELEMENTS}, 0 }};"), "array `red`: its 28 bytes"),
        (format_array("shader", &GSH[..100]), "line 1: array `shader`: the .gsh file is damaged"),
        ("#version 330\nint a[] = { 1 };".into(), "GLSL"),
    ] {
        assert_error_contains(load_bytes(source.as_bytes()), expected);
    }
    let header = load::from_bytes(b"extern u32 red[];", Path::new("a.h"), &Options::default());
    assert_error_contains(header, "defines no array");
}

#[test]
#[ignore = "needs Linux 3.11's or earlier *_blit_shaders.c in $R600EMU_BLIT_SHADERS"]
fn corpus_linux_blit_shaders_have_no_errors() {
    let directory = common::get_corpus_directory("R600EMU_BLIT_SHADERS");
    for (file_prefix, array_prefix, chips) in [
        ("r600", "r6xx", &["r600", "rv610", "rv670", "rv710", "rv770"][..]),
        ("evergreen", "evergreen", &["cedar", "cypress", "barts"]),
        ("cayman", "cayman", &["cayman"]),
    ] {
        let path = directory.join(format!("{file_prefix}_blit_shaders.c"));
        let chips = chips.iter().map(|name| r600emu::chip::Chip::named(name).unwrap()).map(Some);
        for chip in chips.chain([None]) {
            let container = load::open(&path, &Options { chip, ..Options::default() }).unwrap();
            assert_eq!(
                get_names(&container),
                ["vs", "ps"].map(|stage| format!("{array_prefix}_{stage}"))
            );
            for program in &container.programs {
                let findings = check(program, None).findings;
                assert!(!findings.iter().any(|finding| finding.is_error()), "{findings:?}");
            }
        }
    }
}
