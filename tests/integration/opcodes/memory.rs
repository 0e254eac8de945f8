//! The opcodes that access machine state: LDS, RATs, lane counts and interpolation.

use r600emu::chip::Isa;
use r600emu::isa::{AluFlags, AluOp, Opcode, RatOp};
use r600emu::launch::{Access, Arg, Buffer, Launch, Work};
use r600emu::program::Scalar;

use super::{parse_word, run_assembly};

const LANE_COUNT: u32 = 64;

/// Cases from the Evergreen manual's lists of `LDS_OP` and `RAT_INST`. Each has the mnemonics,
/// without `LDS_`, `_RET` and `_RTN`, and then the old word, the value, the guard and the new word.
const UPDATES: &[(&str, &str)] = &[
    ("ADD", "-1 3 0 2"),
    ("SUB", "1 3 0 -2"),
    ("RSUB", "1 3 0 2"),
    ("INC INC_UINT", "2 3 0 3"),
    ("INC INC_UINT", "-1 3 0 0"),
    ("DEC DEC_UINT", "3 3 0 2"),
    ("DEC DEC_UINT", "0 3 0 3"),
    ("DEC DEC_UINT", "-1 3 0 3"),
    ("MIN_INT MAX_UINT", "1 -1 0 -1"),
    ("MIN_UINT MAX_INT", "-1 1 0 1"),
    ("AND", "12 10 0 8"),
    ("OR", "12 10 0 14"),
    ("XOR", "12 10 0 6"),
    ("MSKOR", "0xabcd 0x1010 0xff 0xbb10"),
    ("WRITE XCHG STORE_RAW STORE_TYPED STORE_DWORD", "1 den 0 den"),
    ("STORE_RAW_FDENORM XCHG_FDENORM", "1 -den 0 -0.0"),
    ("BYTE_WRITE STORE_BYTE", "0x11223344 0xabcd 0 0x112233cd"),
    ("SHORT_WRITE STORE_SHORT", "0x11223344 0xabcdef 0 0x1122cdef"),
    ("CMP_STORE CMP_XCHG CMPXCHG_INT", "5 7 5 7"),
    ("CMP_STORE CMP_XCHG CMPXCHG_INT", "0.0 7 -0.0 0.0"),
    ("CMP_STORE_SPF CMP_XCHG_SPF CMPXCHG_FLT CMPXCHG_FDENORM", "0.0 2.0 -0.0 2.0"),
    ("CMP_STORE_SPF CMP_XCHG_SPF CMPXCHG_FLT CMPXCHG_FDENORM", "nan 2.0 nan nan"),
    ("CMPXCHG_FLT", "den 2.0 0.0 den"),
    ("CMPXCHG_FDENORM", "den 2.0 0.0 2.0"),
    ("NOP READ", "5 7 0 5"),
];

/// Cases for the other LDS operations, with `OFFSET(1)`. Memory initially has 0x80f1f2f3 at byte 0,
/// 2 at byte 4 and 3 at byte 256. Each case has the sources, and then the expected queues A and B
/// and the three words.
const TRANSFERS: &[(AluOp, &str, &str)] = &[
    (AluOp::LDS_BYTE_READ_RET, "1", "-14 0 0x80f1f2f3 2 3"),
    (AluOp::LDS_UBYTE_READ_RET, "3", "0x80 0 0x80f1f2f3 2 3"),
    (AluOp::LDS_SHORT_READ_RET, "2", "0xffff80f1 0 0x80f1f2f3 2 3"),
    (AluOp::LDS_USHORT_READ_RET, "0", "0xf2f3 0 0x80f1f2f3 2 3"),
    (AluOp::LDS_BYTE_WRITE, "2, 0x1ab", "0 0 0x80abf2f3 2 3"),
    (AluOp::LDS_SHORT_WRITE, "6, 0x1abcd", "0 0 0x80f1f2f3 0xabcd0002 3"),
    (AluOp::LDS_READ_REL_RET, "0", "0x80f1f2f3 2 0x80f1f2f3 2 3"),
    (AluOp::LDS_READ2_RET, "256, 4", "3 2 0x80f1f2f3 2 3"),
    (AluOp::LDS_READWRITE_RET, "4, 256, 9", "2 0 0x80f1f2f3 2 9"),
    (AluOp::LDS_WRITE_REL, "0, 8, 9", "0 0 8 9 3"),
    (AluOp::LDS_WRITE2, "0, 8, 9", "0 0 8 2 9"),
    (AluOp::LDS_XCHG_REL_RET, "0, 8, 9", "0x80f1f2f3 2 8 9 3"),
    (AluOp::LDS_XCHG2_RET, "0, 8, 9", "0x80f1f2f3 3 8 2 9"),
];

fn parse_words<const N: usize>(text: &str) -> [u32; N] {
    text.split(' ').map(parse_word).collect::<Vec<_>>().try_into().unwrap()
}

/// Returns the cases in [`UPDATES`] for the mnemonic `name`.
fn find_update_cases(name: &str) -> impl Iterator<Item = [u32; 4]> {
    let name = name.trim_start_matches("LDS_").trim_end_matches("_RET").trim_end_matches("_RTN");
    let rows =
        UPDATES.iter().filter(move |(names, _)| names.split(' ').any(|mnemonic| mnemonic == name));
    rows.map(|(_, values)| parse_words(values))
}

fn list_opcodes<O: Opcode>() -> impl Iterator<Item = (O, Isa)> {
    let pairs = O::ALL.iter().flat_map(|&op| Isa::ALL.map(|isa| (op, isa)));
    pairs.filter(|(op, isa)| op.exists(*isa))
}

/// Runs a compute shader on a buffer filled with `old`. Returns the buffer and the export of R5.
fn run_shader(isa: Isa, body: &str, old: u32, lane_count: u32) -> (Vec<u32>, Vec<[u32; 4]>) {
    let text =
        format!(".stage compute\n.convention mesa\n{body}\nEXP_DONE: PIX0, R5\nEND_OF_PROGRAM");
    let buffer = Buffer::from_words(Scalar::U32, vec![old; lane_count as usize]);
    let args = vec![Arg::Buffer(Access::InOut, buffer)];
    let launch = Launch { work: Work::Lanes(lane_count), args, ..Launch::default() };
    let (outcome, final_launch) = run_assembly(isa, &text, &launch);
    assert_eq!(outcome.findings, [], "{text}");
    let exported = outcome.exports["pixel0"].iter().flatten().copied().collect();
    (final_launch.args[0].buffer().unwrap().words().into(), exported)
}

/// Returns assembly that runs `op` and pops queues A and B into R5.xy, with 0 for a queue that `op`
/// does not fill.
fn format_lds_operation(op: AluOp, sources: &str) -> String {
    let [a, b] =
        [(AluFlags::FILLS_QUEUE_A, "LDS_OQ_A_POP"), (AluFlags::FILLS_QUEUE_B, "LDS_OQ_B_POP")]
            .map(|(queue, source)| if op.is(queue) { source } else { "0" });
    format!("{op} ____, {sources}\nx: MOV R5.x, {a}\ny: MOV R5.y, {b}\n")
}

#[test]
fn lds_updates_match_the_manual() {
    for (op, isa) in list_opcodes::<AluOp>().filter(|(op, _)| op.is(AluFlags::LDS)) {
        let is_transfer = TRANSFERS.iter().any(|row| row.0 == op);
        assert!(is_transfer || find_update_cases(op.name()).next().is_some(), "{op} has no row");
        for [old, value, guard, new] in find_update_cases(op.name()) {
            let sources = match op.source_count() {
                1 => "R2.x".into(),
                2 => format!("R2.x, {value:#x}"),
                _ => format!("R2.x, {guard:#x}, {value:#x}"),
            };
            let body = format!(
                "ALU:\nLSHL_INT R2.x, R0.x, 2\nLDS_WRITE ____, R2.x, {old:#x}\n{}\
                 LDS_READ_RET ____, R2.x\nMOV R5.z, LDS_OQ_A_POP\nMOV R5.w, 0",
                format_lds_operation(op, &sources)
            );
            let returned = if op.is(AluFlags::FILLS_QUEUE_A) { old } else { 0 };
            let (_, actual) = run_shader(isa, &body, 0, LANE_COUNT);
            assert_eq!(actual, [[returned, 0, new, 0]; LANE_COUNT as usize], "{body}");
        }
    }
}

#[test]
fn lds_transfers_match_the_manual() {
    for &(op, sources, expected_state) in TRANSFERS {
        let [a, b, memory @ ..] = parse_words::<5>(expected_state);
        for (address, expected) in [0, 4, 256].into_iter().zip(memory) {
            let body = format!(
                "ALU:\nLDS_WRITE ____, 0, 0x80f1f2f3\nLDS_WRITE ____, 4, 2\nLDS_WRITE ____, 256, 3\n{}\
                 LDS_READ_RET ____, {address}\nMOV R5.z, LDS_OQ_A_POP\nMOV R5.w, 0",
                format_lds_operation(op, &format!("{sources} OFFSET(1)"))
            );
            assert_eq!(run_shader(Isa::Evergreen, &body, 0, 1).1, [[a, b, expected, 0]], "{body}");
        }
    }
}

#[test]
fn pop_dequeues_from_both_lds_queues() {
    let body = "ALU:\nLDS_WRITE_REL ____, 0, 7, 8 OFFSET(1)\n\
                LDS_READ2_RET ____, 0, 4\nLDS_READ_RET ____, 4\nLDS_READ2_RET ____, 4, 0\n\
                MOV R5.x, LDS_OQ_A_POP\nMOV R5.y, LDS_OQ_A_POP\nMOV R5.z, LDS_OQ_A\nMOV R5.w, LDS_OQ_B_POP";
    assert_eq!(run_shader(Isa::Evergreen, body, 0, 1).1, [[7, 8, 8, 7]]);
}

#[test]
fn rat_operations_match_the_manual() {
    for (op, isa) in list_opcodes::<RatOp>() {
        assert!(find_update_cases(op.name()).next().is_some(), "{op} has no row");
        let is_byte_addressed = matches!(op, RatOp::STORE_BYTE | RatOp::STORE_SHORT);
        for [old, value, guard, new] in find_update_cases(op.name()) {
            // Evergreen compares with w and Cayman with z.
            let body = format!(
                "ALU:\nLSHL_INT R2.x, R0.x, {}\nMOV R3.x, {value:#x}\nMOV R3.y, R0.x\n\
                 MOV R3.z, {guard:#x}\nMOV R3.w, {guard:#x}\nMEM_RAT: {op} RAT0[R2].x, R3\n\
                 TEX:\nVFETCH R5.x000, R0.x, b160 DATA_FORMAT(13)",
                if is_byte_addressed { 2 } else { 0 }
            );
            let (memory, returned) = run_shader(isa, &body, old, LANE_COUNT);
            assert_eq!(memory, [new; LANE_COUNT as usize], "{body}");
            assert!(!op.returns() || returned == [[old, 0, 0, 0]; LANE_COUNT as usize], "{body}");
        }
    }
}

#[test]
fn atomics_on_one_word_accumulate_every_lane() {
    let body = "ALU:\nMOV R2.x, 0\nLDS_WRITE ____, 0, 0\nLDS_ADD ____, 0, R0.x\nLDS_READ_RET ____, 0\n\
                MOV R5.x, LDS_OQ_A_POP\nMEM_RAT: ADD RAT0[R2].x, R0";
    let (memory, exported) = run_shader(Isa::Evergreen, body, 0, LANE_COUNT);
    let sum = (0..LANE_COUNT).sum();
    assert_eq!((memory[0], exported[0][0]), (sum, sum));
}

#[test]
fn documented_compaction_sequence_counts_lanes() {
    let body = "ALU:\nx: MBCNT_32LO_ACCUM_PREV_INT R5.x, 0x55555555\ny: MBCNT_32HI_INT R5.y, 0x55555555\n\
                z: BCNT_ACCUM_PREV_INT R5.z, 0x55555555\nw: BCNT_INT R5.w, 0x55555555";
    let expected = (0..LANE_COUNT)
        .map(|lane| lane.div_ceil(2))
        .map(|count| [count, count.saturating_sub(16), 32, 16]);
    assert_eq!(run_shader(Isa::Evergreen, body, 0, LANE_COUNT).1, expected.collect::<Vec<_>>());
}

#[test]
fn flat_parameter_interpolates_to_itself() {
    let mut launch = Launch { work: Work::Lanes(1), ..Launch::default() };
    launch.params.insert(0, parse_words::<4>("1.0 2.0 3.0 4.0").into());
    launch.gprs.insert(0, parse_words::<4>("0.25 0.5 0 0").into());
    for (op, slots, expected) in [
        ("INTERP_XY", "xyzw", "1.0 2.0"),
        ("INTERP_ZW", "xyzw", "_ _ 3.0 4.0"),
        ("INTERP_X", "xy", "1.0"),
        ("INTERP_Z", "zw", "_ _ 3.0"),
        ("INTERP_LOAD_P0", "xyzw", "1.0 2.0 3.0 4.0"),
        ("INTERP_LOAD_P10", "xyzw", "0 0 0 0"),
        ("INTERP_LOAD_P20", "xyzw", "0 0 0 0"),
    ] {
        let line = |(chan, ij)| {
            let weight = if op.contains("LOAD") { String::new() } else { format!("R0.{ij}, ") };
            format!("{chan}: {op} R5.{chan}, {weight}Param0.{chan}\n")
        };
        let group: String = slots.chars().zip("yxyx".chars()).map(line).collect();
        let text = format!(".stage pixel\nALU:\n{group}EXP_DONE: PIX0, R5\nEND_OF_PROGRAM");
        let actual = run_assembly(Isa::Evergreen, &text, &launch).0.exports["pixel0"][0].unwrap();
        let mut pairs = actual.into_iter().zip(expected.split(' '));
        assert!(
            pairs.all(|(actual, expected)| expected == "_" || actual == parse_word(expected)),
            "{op} returns {actual:x?}"
        );
    }
}
