//! The rounding and denormal modes of `SET_MODE`.

use r600emu::semantics::{FloatMode, OpcodeSemantics, get_semantics};
use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;

use super::alu::{collect_edge_words, generate_word, list_arithmetic_opcodes};
use super::kernel::TestKernel;
use super::parse_word;

const UPWARD: u32 = 1;
const DOWNWARD: u32 = 2;
const TOWARD_ZERO: u32 = 3;
const DENORMAL_SOURCES: u32 = 4;
const DENORMAL_RESULTS: u32 = 8;
const DENORMALS: u32 = DENORMAL_SOURCES | DENORMAL_RESULTS;

/// Runs `body` with the words of `sources` in `R2`, `R3` and `R4`, and returns `R5`.
fn run_clause(body: &str, sources: &[[u32; 4]]) -> [u32; 4] {
    let mut kernel = TestKernel::new("cypress", &format!("ALU: | {body}"));
    kernel.launch.gprs.extend((2..).zip(sources.iter().map(|words| words.to_vec())));
    kernel.collect_results(&[])[0]
}

fn run_single(mode: u32, mnemonic: &str, operands: &str) -> u32 {
    let sources: Vec<_> = operands.split(' ').map(|text| [parse_word(text); 4]).collect();
    let names: String = (2..).take(sources.len()).map(|gpr| format!(", R{gpr}.x")).collect();
    run_clause(
        &format!("SET_MODE ____ SRC0_SEL({mode}) SRC1_SEL(13) | {mnemonic} R5.x{names}"),
        &sources,
    )[0]
}

#[test]
fn single_precision_rounds_in_each_direction() {
    // The results to nearest, upward, downward and toward zero.
    for (mnemonic, operands, results) in [
        ("ADD", "1.0 1e-10", "1.0 0x3f800001 1.0 1.0"),
        ("ADD", "-1.0 1e-10", "-1.0 0xbf7fffff -1.0 0xbf7fffff"),
        ("ADD", "1.0 -1.0", "0.0 0.0 -0.0 0.0"),
        ("ADD", "inf -inf", "nan nan nan nan"),
        ("MUL_IEEE", "0x3f800001 0x3f800001", "0x3f800002 0x3f800003 0x3f800002 0x3f800002"),
        ("MUL", "max -2.0", "-inf -max -inf -max"),
        ("MUL", "0.0 inf", "0.0 0.0 0.0 0.0"),
        ("MOV*2", "max", "inf inf max max"),
        ("MULADD_IEEE", "0x3f800001 0x3f800001 0xbf800002", "0.0 0x34000000 -0.0 0.0"),
        ("FMA", "0x3f800001 0x3f800001 0xbf800002", "0x28800000 0x28800000 0x28800000 0x28800000"),
        ("FMA", "1.0 1.0 -1e-10", "1.0 1.0 0x3f7fffff 0x3f7fffff"),
        ("INT_TO_FLT", "-16777217", "-16777216.0 -16777216.0 -16777218.0 -16777216.0"),
        ("UINT_TO_FLT", "-1", "0x4f800000 0x4f800000 0x4f7fffff 0x4f7fffff"),
        ("FRACT", "-1e-10", "1.0 1.0 0x3f7fffff 0x3f7fffff"),
    ] {
        for (mode, expected) in (0..).zip(results.split(' ')) {
            let actual = run_single(mode, mnemonic, operands);
            assert_eq!(actual, parse_word(expected), "{mnemonic} {operands} in mode {mode}");
        }
    }
}

#[test]
fn single_precision_flushes_sources_and_results_separately() {
    // The results if no denormal is allowed, sources are, results are, and both are.
    for (mnemonic, operands, results) in [
        ("ADD", "min den", "min 0x00800001 min 0x00800001"),
        ("ADD", "den den", "0 0 0 2"),
        ("MUL_IEEE", "min -0.5", "-0.0 -0.0 0x80400000 0x80400000"),
        ("MULADD", "min 0.5 min", "min min 0x00c00000 0x00c00000"),
        ("MAX", "den -1.0", "0 0 0 den"),
        ("CEIL", "den", "0 1.0 0 1.0"),
        ("SETGT", "den 0.0", "0 1.0 0 1.0"),
        ("CNDE", "den 7 8", "7 8 7 8"),
        ("PRED_SET_RESTORE", "den", "0 0 0 den"),
        ("ADD_INT", "1 1", "2 2 2 2"),
    ] {
        for (mode, expected) in
            [0, DENORMAL_SOURCES, DENORMAL_RESULTS, DENORMALS].into_iter().zip(results.split(' '))
        {
            let actual = run_single(mode, mnemonic, operands);
            assert_eq!(actual, parse_word(expected), "{mnemonic} {operands} in mode {mode}");
        }
    }
}

/// Runs a double-precision opcode on the bits of `operands`, and returns `R5`.
fn run_double(
    [single, double]: [u32; 2],
    mnemonic: &str,
    slots: &str,
    operands: &[u64],
) -> [u32; 4] {
    let sources: Vec<_> =
        operands.iter().map(|&bits| [bits as u32, (bits >> 32) as u32, 0, 0]).collect();
    let format_slot = |slot| {
        // `FREXP_64` reads its source like a pair.
        let reads_low_word = slots.ends_with(slot) || mnemonic == "FREXP_64" && slot == 'y';
        let channel = if reads_low_word { 'x' } else { 'y' };
        let names: String =
            (2..).take(sources.len()).map(|gpr| format!(", R{gpr}.{channel}")).collect();
        format!("| {slot}: {mnemonic} R5.{slot}{names}")
    };
    let group: String = slots.chars().map(format_slot).collect();
    run_clause(&format!("SET_MODE ____ SRC0_SEL({single}) SRC1_SEL({double}) {group}"), &sources)
}

#[test]
fn double_precision_has_its_own_mode() {
    let [one, half, tiny, max, min] =
        [1.0, 0.5, 1e-30, f64::MAX, f64::MIN_POSITIVE].map(f64::to_bits);
    let encode_power = |power: i32| u64::from(power.cast_unsigned()) * 0x1_0000_0001;
    for (mode, mnemonic, slots, operands, expected) in [
        (0, "ADD_64", "xy", &[one, tiny][..], one),
        (UPWARD, "ADD_64", "xy", &[one, tiny], one + 1),
        (DOWNWARD, "ADD_64", "xy", &[one, tiny | 1 << 63], one - 1),
        (DENORMAL_SOURCES, "ADD_64", "xy", &[min, 1], min + 1),
        (DENORMAL_RESULTS, "ADD_64", "xy", &[min, 1], min),
        (TOWARD_ZERO, "MUL_64", "xyzw", &[max, max], max),
        (DENORMAL_SOURCES, "MUL_64", "xyzw", &[min, half], 0),
        (DENORMAL_RESULTS, "MUL_64", "xyzw", &[min, half], min / 2),
        (UPWARD, "FMA_64", "xyzw", &[one, one, tiny], one + 1),
        (DENORMALS, "LDEXP_64", "xy", &[one, encode_power(-1074)], 1),
        (DENORMALS, "LDEXP_64", "xy", &[1, encode_power(1074)], one),
        (TOWARD_ZERO, "LDEXP_64", "xy", &[one, encode_power(i32::MAX)], max),
        (DENORMALS, "FREXP_64", "xyzw", &[1], encode_power(-1073) << 32),
        (DENORMALS, "SETGT_64", "xy", &[1, 0], u64::MAX),
    ] {
        let [low, high, ..] = run_double([UPWARD | DENORMALS, mode], mnemonic, slots, operands);
        assert_eq!(u64::from(high) << 32 | u64::from(low), expected, "{mnemonic} in mode {mode}");
    }
    let convert = |modes| run_double(modes, "FLT64_TO_FLT32", "xy", &[one + 1])[0];
    assert_eq!([[UPWARD, 0], [0, UPWARD]].map(convert), [0x3f80_0001, 0x3f80_0000]);
}

#[test]
fn mode_lasts_from_its_group_to_the_next_mode_or_the_end_of_the_clause() {
    let add = |channel| format!("{channel}: ADD R5.{channel}, R2.x, R2.y");
    let body = format!(
        "{} | x: NOP ____ | {} | z: SET_MODE ____ SRC0_SEL({UPWARD}) | {} | ALU: | {}",
        add('x'),
        add('y'),
        add('z'),
        add('w')
    );
    let sources = [[1f32, 1e-10, 0.0, 0.0].map(f32::to_bits)];
    let one = sources[0][0];
    assert_eq!(run_clause(&body, &sources), [one, one + 1, one + 1, one]);
    let body =
        format!("SET_MODE ____ SRC0_SEL({UPWARD}) | {} | SET_MODE ____ | {}", add('x'), add('y'));
    assert_eq!(run_clause(&body, &sources), [one + 1, one, 0, 0]);
}

#[test]
fn dot_product_rounds_its_partial_sums_in_the_mode() {
    let group: String =
        "xyzw".chars().map(|slot| format!("| {slot}: DOT4 R5.{slot}, R2.{slot}, 1.0")).collect();
    let sources = [[1f32, 1e-10, 1e-10, 0.0].map(f32::to_bits)];
    assert_eq!(
        run_clause(&format!("SET_MODE ____ SRC0_SEL({UPWARD}) {group}"), &sources),
        [0x3f80_0002; 4]
    );
}

#[test]
fn evaluation_in_the_default_mode_equals_the_fast_path() {
    let (edges, mut rng) = (collect_edge_words(), Xoshiro256PlusPlus::seed_from_u64(87));
    for (op, isa) in list_arithmetic_opcodes() {
        for _ in 0..200 {
            let [a, b, c] = [(); 3].map(|()| generate_word(&mut rng, &edges));
            let is_equal = match get_semantics(op, isa) {
                OpcodeSemantics::Compute(function) => {
                    FloatMode::default().evaluate_function(function, [a, b, c])
                        == function.evaluate_lane(a, b, c)
                }
                OpcodeSemantics::Compare { comparison, .. } => {
                    FloatMode::default().evaluate_comparison(comparison, a, b)
                        == comparison.evaluate_lane(a, b)
                }
                _ => break,
            };
            assert!(is_equal, "{op} of {a:x} {b:x} {c:x}");
        }
    }
}

#[test]
fn modes_can_be_written_as_sources() {
    let [as_sources, as_fields] =
        ["SET_MODE ____, R13.x, R3.x", "SET_MODE ____ SRC0_SEL(13) SRC1_SEL(3)"].map(|text| {
            crate::common::assemble_program("cypress", &format!("ALU:\n{text}\nEND_OF_PROGRAM"))
                .words
        });
    assert_eq!(as_sources, as_fields);
}
