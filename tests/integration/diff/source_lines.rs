//! The source lines of an object that has a line table.

use std::fs;

use r600emu::chip::Chip;
use r600emu::toolchain::{Language, Source, Toolchain};
use r600emu::{asm, load};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use crate::common::{build_command, capture_output, parse_json_output};

const SOURCE: &str = "\
kernel void first(global int *out) { out[0] = 1; }
kernel void second(global int *out, global int *in) {
    int value = in[get_global_id(0)];
    out[value] = 3;
}
";

#[test]
#[ignore = "needs LLVM"]
fn finding_profile_and_page_show_the_line() {
    let directory = tempfile::tempdir().unwrap();
    fs::write(directory.path().join("k.cl"), SOURCE).unwrap();
    for flags in ["-g", "--clang-arg=-g", "--clang-arg=-gdwarf-4 --llc-arg=-function-sections"] {
        let build_run = |options: &str| {
            let launch =
                "--chip cypress --program second --global 1 --arg out:u32:1 --arg in:u32:9";
            let mut command = build_command(&format!("run k.cl {launch} {flags} {options}"));
            command.current_dir(&directory);
            command
        };
        let report = parse_json_output(&build_run("--json").output().unwrap());
        assert_eq!(
            report["findings"][0]["source"],
            serde_json::json!({ "file": "k.cl", "line": 4 }),
            "{flags}"
        );
        let (_, text, _) = capture_output(&mut build_run("--profile --html page.html"));
        let has_profile_line =
            text.lines().any(|line| line.contains("%  TEX") && line.ends_with("; k.cl:3"));
        assert!(has_profile_line && text.contains("--> k.cl:4 "), "{text}");
        assert!(fs::read_to_string(directory.path().join("page.html")).unwrap().contains("k.cl:4"));
    }
}

#[test]
#[ignore = "needs LLVM"]
fn listing_with_lines_assembles_and_a_damaged_table_never_panics() {
    let chip = Chip::named("cypress").unwrap();
    let toolchain =
        Toolchain { clang_args: vec!["-gline-tables-only".into()], ..Toolchain::default() };
    let object = toolchain.compile(&Source::new(Language::OpenCl, SOURCE), chip).unwrap().object;
    let program = load::elf::read(&object).unwrap().remove(1);
    let listing = asm::disassemble(&program).to_string();
    assert!(listing.contains("input.cl:4"), "{listing}");
    assert_eq!(asm::assemble(&listing, chip).unwrap()[0].words, program.words);

    let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
    let changed_count = (0..20_000).filter(|_| {
        let mut bytes = object.clone();
        bytes[random.random_range(0..object.len())] = random.random();
        load::elf::read(&bytes)
            .is_ok_and(|programs| programs.last().unwrap().lines != program.lines)
    });
    assert!(changed_count.count() > 0);
}
