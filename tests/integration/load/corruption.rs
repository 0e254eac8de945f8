//! Mutation fuzzing of every input format. A corrupted file must produce an error or a program, and
//! any program can be checked, disassembled, finalized, saved and run without a panic.
//!
//! `DAMAGE_CASES` sets the number of cases for each format.

use std::fs;

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{RngSeed, TestRunner};
use r600emu::chip::Isa;
use r600emu::data::{self, ArgSpec};
use r600emu::emulate::{Settings, emulate};
use r600emu::launch::{Access, Arg, Buffer, Launch};
use r600emu::layout::Policy;
use r600emu::load::{Format, elf, gsh};
use r600emu::program::{Program, Scalar, Stage};
use r600emu::{asm, exec, finalize, piglit, timing};

use super::{PIXEL, TABLES, amd, c_arrays, load_bytes};
use crate::common::{encode_npy, list_files_with_extension, read_count_variable};

/// Boundary values for sizes, counts and addresses, as bytes and as text.
const BOUNDARY_VALUES: [&[u8]; 10] = [
    &[0; 4],
    &[0xff; 4],
    &[0xff, 0xff, 0xff, 0x7f],
    &[0x7f, 0xff, 0xff, 0xff],
    b"0",
    b"255",
    b"4294967295",
    b"18446744073709551615",
    b"-1",
    "\u{e9}\n".as_bytes(),
];

#[derive(Clone, Debug)]
enum Edit {
    FlipBit(u8),
    Overwrite(&'static [u8]),
    Insert(&'static [u8]),
    Remove(usize),
    CopyFrom(Index, usize),
    Truncate,
}

fn generate_edit() -> impl Strategy<Value = (Index, Edit)> {
    let boundary_value = || prop::sample::select(&BOUNDARY_VALUES[..]);
    let edit = prop_oneof![
        8 => (0..8_u8).prop_map(Edit::FlipBit),
        3 => boundary_value().prop_map(Edit::Overwrite),
        1 => boundary_value().prop_map(Edit::Insert),
        1 => (1..40_usize).prop_map(Edit::Remove),
        2 => (any::<Index>(), 1..40_usize).prop_map(|(source, length)| Edit::CopyFrom(source, length)),
        1 => Just(Edit::Truncate),
    ];
    (any::<Index>(), edit)
}

fn apply_edit(mut bytes: Vec<u8>, (offset, edit): (Index, Edit)) -> Vec<u8> {
    let length = bytes.len();
    let offset = offset.index(length.max(1));
    let overwrite = |bytes: &mut [u8], replacement: &[u8]| {
        bytes[offset..]
            .iter_mut()
            .zip(replacement)
            .for_each(|(old, replacement)| *old = *replacement);
    };
    match edit {
        _ if length == 0 => {}
        Edit::FlipBit(bit) => bytes[offset] ^= 1 << bit,
        Edit::Overwrite(replacement) => overwrite(&mut bytes, replacement),
        Edit::Insert(replacement) => {
            drop(bytes.splice(offset..offset, replacement.iter().copied()))
        }
        Edit::Remove(count) => drop(bytes.drain(offset..length.min(offset + count))),
        Edit::CopyFrom(source, count) => {
            let copy: Vec<_> = bytes[source.index(length)..].iter().take(count).copied().collect();
            overwrite(&mut bytes, &copy);
        }
        Edit::Truncate => bytes.truncate(offset),
    }
    bytes
}

/// Calls `accepts` on corrupted copies of `samples`. Asserts that every original is accepted, and
/// that some copies are accepted and some rejected, so that both the parser and later stages are
/// tested.
fn fuzz_samples(samples: Vec<Vec<u8>>, accepts: impl Fn(&[u8]) -> bool) {
    for (index, sample) in samples.iter().enumerate() {
        assert!(accepts(sample), "sample {index} is rejected before it is corrupted");
    }
    let cases = read_count_variable("DAMAGE_CASES", 400) as u32;
    let config = ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(10),
        failure_persistence: None,
        ..ProptestConfig::default()
    };
    let accepted_count = std::cell::Cell::new(0);
    let strategy = (0..samples.len(), prop::collection::vec(generate_edit(), 1..4));
    let result = TestRunner::new(config).run(&strategy, |(sample_index, edits)| {
        let bytes = edits.into_iter().fold(samples[sample_index].clone(), apply_edit);
        accepted_count.set(accepted_count.get() + u32::from(accepts(&bytes)));
        Ok(())
    });
    result.unwrap();
    assert!(
        (1..cases).contains(&accepted_count.get()),
        "{} of {cases} accepted",
        accepted_count.get()
    );
}

fn read_example_programs() -> Vec<Vec<u8>> {
    list_files_with_extension("programs", "s").iter().map(|path| fs::read(path).unwrap()).collect()
}

fn read_mesa_logs() -> Vec<Vec<u8>> {
    let paths = ["tests/data/shaders", "tests/shaders"]
        .into_iter()
        .flat_map(|directory| list_files_with_extension(directory, "txt"));
    let logs =
        paths.filter(|path| !path.ends_with("inputs.txt") && !path.ends_with("expected.txt"));
    logs.map(|path| fs::read(path).unwrap()).collect()
}

fn load_and_exercise(bytes: &[u8]) -> bool {
    let Ok(container) = load_bytes(bytes) else { return false };
    if let Format::Gsh { original } = &container.format {
        let _ = gsh::rewrite(original, &container.programs);
    }
    if let Ok(object) = elf::write(&container.programs) {
        let _ = elf::read(&object);
    }
    container.programs.iter().rev().take(2).for_each(exercise_program);
    true
}

fn exercise_program(program: &Program) {
    let reassembled = asm::assemble(&asm::disassemble(program).to_string(), program.chip).unwrap();
    assert_eq!(reassembled[0].words, program.words);
    let _ = finalize::finalize_program(program, &Policy::default().into());

    let mut launch = Launch::default();
    if program.isa() >= Isa::Evergreen
        && program.likely_stage().is_none_or(|stage| stage == Stage::Compute)
    {
        launch.args = vec![Arg::Buffer(Access::InOut, Buffer::zeroed(Scalar::U32, 256)); 3];
    }
    let settings = Settings {
        exec: exec::Options { threads: 1, max_steps: 300, ..exec::Options::default() },
        timing: Some(timing::Config::for_chip(program.chip)),
    };
    let _ = emulate(program, &mut launch, &settings, None);
}

#[test]
fn corrupted_raw_words_cause_no_panic() {
    let samples = [read_example_programs(), read_mesa_logs(), vec![TABLES.into()]].concat();
    let programs = samples.iter().map(|bytes| load_bytes(bytes).unwrap().programs.pop().unwrap());
    fuzz_samples(programs.map(|program| program.to_bytes()).collect(), load_and_exercise);
}

#[test]
fn corrupted_objects_cause_no_panic() {
    fuzz_samples(vec![TABLES.into(), PIXEL.into()], load_and_exercise);
}

#[test]
fn corrupted_assembly_causes_no_panic() {
    let listing = asm::disassemble_all(&elf::read(TABLES).unwrap());
    fuzz_samples([read_example_programs(), vec![listing.into()]].concat(), load_and_exercise);
}

#[test]
fn corrupted_mesa_logs_cause_no_panic() {
    fuzz_samples(read_mesa_logs(), load_and_exercise);
}

#[test]
fn corrupted_gsh_files_cause_no_panic() {
    // The vertex and pixel shader that `shaders/gsh.rs` builds.
    fuzz_samples(vec![include_bytes!("../../data/load/pair.gsh").into()], load_and_exercise);
}

#[test]
fn corrupted_amd_binaries_cause_no_panic() {
    fuzz_samples(
        vec![amd::builder::build_kernel(amd::SCALE, amd::SCALE_METADATA)],
        load_and_exercise,
    );
}

#[test]
fn corrupted_c_source_causes_no_panic() {
    let words = format!("u32 red[6] = {{\n#ifndef A\n{}\n#endif\n}};", c_arrays::RED_ELEMENTS);
    let object = c_arrays::format_array("object", PIXEL);
    fuzz_samples(vec![words.into(), object.into()], load_and_exercise);
}

#[test]
fn corrupted_data_files_cause_no_panic() {
    let directory = tempfile::tempdir().unwrap();
    let array = encode_npy(">i8", "False", "(2, 2)", &[0; 32]);
    let table = b"left,right\r\n1,-2.5e3\r\n0x10,nan # a comment\r\n".to_vec();
    for (name, sample) in [("in.npy", array), ("in.csv", table)] {
        let path = &directory.path().join(name);
        fuzz_samples(vec![sample], |bytes| {
            fs::write(path, bytes).unwrap();
            data::read_buffer(path, Scalar::F32).is_ok()
        });
    }
}

#[test]
fn corrupted_arguments_cause_no_panic() {
    let samples = ["f32x4:1,2,3,4", "inout:i16:random:64", "out:u32:4096", "local:1024"];
    fuzz_samples(samples.map(Vec::from).into(), |bytes| {
        String::from_utf8_lossy(bytes).parse::<ArgSpec>().is_ok()
    });
}

#[test]
fn corrupted_piglit_headers_cause_no_panic() {
    let directory = tempfile::tempdir().unwrap();
    let paths = [directory.path().join("k.program_test")];
    let header = "[config]\nkernel_name: k\ndimensions: 1\nglobal_size: 4 0 0\n[test]\n\
                  arg_in: 1 int2 7 0x10\narg_in: 2 buffer uchar[4] repeat 1 2\n\
                  arg_out: 0 buffer float3[1] 0x1.8p1 nan \\\n -inf tolerance 2 ulp\n";
    fuzz_samples(vec![header.into()], |bytes| {
        fs::write(&paths[0], bytes).unwrap();
        piglit::TestSuite::from_paths(&paths, None).is_ok()
    });
}
