//! Shaders that Mesa compiled, against the results of their sources.
//!
//! Each subdirectory of `tests/shaders/mesa` has a GLSL source, its result for each of 64 lanes,
//! and dumps named `CHIP.mesa-VERSION.txt`. `inputs.txt` contains a uniform, then each lane's
//! input.

use std::path::Path;

use r600emu::finding::Code;
use r600emu::launch::{Access, Arg, Buffer};
use r600emu::program::{Scalar, Stage};

use super::{get_fixture_path, load_dump, read_text, try_run_shader};
use crate::common::{create_lane_launch, get_corpus_directory, list_files};

/// Mesa 22.3.6 reads an array element again after overwriting it; 25.0.7 drops three instructions.
const MISCOMPILED: [(&str, &str); 2] =
    [("14_array_sort", "mesa-22.3.6.txt"), ("20_push_until_full", "mesa-25.0.7.txt")];

/// Mesa 26.3.3 stores past the end of an array, in a lane that it discards in the same group. The
/// store can exceed `NUM_GPRS`, and changes no result.
const STORES_PAST_ARRAY: (&str, &str) = ("20_push_until_full", "mesa-26.3.3.txt");

/// Reads one vector of four hexadecimal words from each line, or `None` from a `discard` line.
fn read_vectors(path: &Path) -> Vec<Option<[u32; 4]>> {
    let parse_vector = |line: &str| {
        let words = line.split_whitespace().map(|word| u32::from_str_radix(word, 16).expect(line));
        words.collect::<Vec<_>>().try_into().expect(line)
    };
    read_text(path).lines().map(|line| (line != "discard").then(|| parse_vector(line))).collect()
}

fn run_dump(path: &Path, inputs: &[u32]) -> Vec<Option<[u32; 4]>> {
    let (program, mut launch) = (load_dump(path), create_lane_launch(64));
    let (uniform, per_lane) = (inputs[..4].to_vec(), inputs[4..].to_vec());
    launch.constants.insert(0, uniform);
    match program.stage.unwrap() {
        Stage::Vertex => launch.gprs.extend([(1, per_lane)]),
        Stage::Pixel => launch.params.extend([(0, per_lane)]),
        _ => launch.args.extend([
            Arg::Buffer(Access::In, Buffer::from_words(Scalar::U32, per_lane)),
            Arg::Buffer(Access::Out, Buffer::zeroed(Scalar::U32, 256)),
        ]),
    }
    let mut outcome = try_run_shader(&program, &mut launch).unwrap();
    let name = path.to_str().unwrap();
    if name.contains(STORES_PAST_ARRAY.0) && name.ends_with(STORES_PAST_ARRAY.1) {
        outcome.findings.retain(|finding| finding.code != Code::UndeclaredGpr);
    }
    let errors: Vec<_> = outcome.findings.iter().filter(|finding| finding.is_error()).collect();
    assert!(errors.is_empty(), "{}: {errors:?}", path.display());
    match launch.args.last().and_then(Arg::buffer) {
        Some(buffer) => buffer.words().as_chunks().0.iter().copied().map(Some).collect(),
        None => ["pixel0", "param0"].iter().find_map(|&name| outcome.exports.remove(name)).unwrap(),
    }
}

/// Runs every dump under `root`. Returns the numbers of correct and of miscompiled dumps.
fn run_cases(root: &Path) -> (usize, usize) {
    let inputs: Vec<_> =
        read_vectors(&root.join("inputs.txt")).into_iter().flatten().flatten().collect();
    let (mut correct_count, mut miscompiled_count, mut failures) = (0, 0, Vec::new());
    for path in list_files(root) {
        let name = path.to_str().unwrap();
        if name.contains(".mesa-") && path.parent() != Some(root) {
            let expected = read_vectors(&path.with_file_name("expected.txt"));
            let actual = run_dump(&path, &inputs);
            let mismatch_count = (0..64).filter(|&lane| actual[lane] != expected[lane]).count();
            let is_miscompiled = MISCOMPILED
                .iter()
                .any(|(case, version)| name.contains(case) && name.ends_with(version));
            if mismatch_count != if is_miscompiled { 45 } else { 0 } {
                failures.push(format!("{mismatch_count} lanes differ in {name}"));
            }
            *if is_miscompiled { &mut miscompiled_count } else { &mut correct_count } += 1;
        }
    }
    assert!(failures.is_empty(), "{failures:#?}");
    (correct_count, miscompiled_count)
}

#[test]
fn correct_dumps_match_and_miscompiled_dumps_differ() {
    assert_eq!(run_cases(&get_fixture_path("mesa/")), (21, 2));
}

#[test]
#[ignore = "needs MESA_CASES, a directory with the layout of tests/shaders/mesa"]
fn corpus_mesa_dumps_match_their_sources() {
    let (correct_count, miscompiled_count) = run_cases(&get_corpus_directory("MESA_CASES"));
    println!("{correct_count} dumps match; {miscompiled_count} miscompiled dumps differ");
    assert!(correct_count > 0);
}
