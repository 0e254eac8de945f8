//! The arithmetic opcodes: edge values against the manuals, and random values against scalar code.

use r600emu::chip::Isa;
use r600emu::isa::{AluFlags, AluOp, Opcode, Slots};
use r600emu::launch::{Launch, Work};
use r600emu::semantics::{self, Function, MultiSlotInput, OpcodeSemantics};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{Rng, SeedableRng};

use super::{edge_cases, run_assembly};

/// The word of each source in each slot.
type Sources = [[u32; 4]; 3];

/// The `MOVA*` results that the test can observe: each GPR near R16 contains its offset from R16.
const OBSERVABLE_ADDRESSES: std::ops::RangeInclusive<i32> = -8..=8;

/// Returns the number of vector slots that `op` occupies.
pub fn get_slot_count(op: AluOp, isa: Isa) -> usize {
    match op.slots(isa) {
        Slots::Pair => 2,
        Slots::Three => 3,
        Slots::Four => 4,
        _ => 1,
    }
}

/// Returns a pixel shader that applies `op` to R1, R2 and R3, and exports the result and the
/// predicate.
fn format_shader(op: AluOp, isa: Isa, modifiers: &str) -> String {
    let mut text = ".stage pixel\n.gprs 25\nALU:\n".to_owned();
    for chan in "xyzw".chars().take(get_slot_count(op, isa)) {
        let slot = if op.slots(isa) == Slots::Trans { 't' } else { chan };
        let sources: String = (1..=op.source_count()).map(|n| format!(", R{n}.{chan}")).collect();
        let target = if op.is(AluFlags::MOVA) { "____".into() } else { format!("R4.{chan}") };
        let update = if op.is(AluFlags::PRED_SET) && chan == 'x' { "UPDATE_PRED" } else { "" };
        text += &format!("{slot}: {op} {target}{sources} {modifiers} {update}\n");
    }
    match semantics::get_semantics(op, isa) {
        OpcodeSemantics::Chain { slot_offset: neighbour, .. } => {
            let chan = ['x', 'y', 'z'][neighbour as usize];
            text += &format!("{chan}: MOV ____, R{}.x\n", op.source_count() + 1);
        }
        OpcodeSemantics::Address(_) => text += "MOV R4.x, R16[AR.x].x\n",
        _ if op.is(AluFlags::PRED_SET) => text += "MOV R5.x, 1 PRED_SEL_ONE\n",
        _ => {}
    }
    text + "EXP: PIX0, R4\nEXP_DONE: PIX1, R5\nEND_OF_PROGRAM"
}

/// The output of one lane. `result` is `None` if the lane is killed.
#[derive(Debug, PartialEq)]
struct LaneResult {
    result: Option<Vec<u32>>,
    condition: bool,
}

impl LaneResult {
    fn new(op: AluOp, isa: Isa, result: [u32; 4], condition: bool) -> Self {
        let is_killed = condition && op.is(AluFlags::KILL);
        let condition = condition && op.is(AluFlags::KILL | AluFlags::PRED_SET);
        Self { result: (!is_killed).then(|| result[..get_slot_count(op, isa)].into()), condition }
    }
}

fn run_opcode(op: AluOp, isa: Isa, modifiers: &str, lanes: &[Sources]) -> Vec<LaneResult> {
    let mut launch = Launch { work: Work::Lanes(lanes.len() as u32), ..Launch::default() };
    let column = |source: usize| lanes.iter().flat_map(|lane| lane[source]).collect();
    launch.gprs.extend((0..3).map(|source| (source as u32 + 1, column(source))));
    // An out-of-range address reads R0.
    let initial_gprs =
        OBSERVABLE_ADDRESSES.map(|address| (16 + address, address)).chain([(0, -256), (5, 0)]);
    launch.gprs.extend(initial_gprs.map(|(gpr, value)| (gpr as u32, vec![value as u32; 4])));
    let (outcome, _) = run_assembly(isa, &format_shader(op, isa, modifiers), &launch);
    let export = |name: &str, lane: usize| *outcome.exports.get(name)?.get(lane)?;
    let lane = |lane| {
        let condition = export("pixel1", lane).is_none_or(|predicate| predicate[0] == 1);
        LaneResult::new(op, isa, export("pixel0", lane).unwrap_or_default(), condition)
    };
    (0..lanes.len()).map(lane).collect()
}

/// Returns the opcodes whose result is a function of their sources, with each ISA that has them.
pub fn list_arithmetic_opcodes() -> impl Iterator<Item = (AluOp, Isa)> {
    let pairs = AluOp::ALL.iter().flat_map(|&op| Isa::ALL.map(|isa| (op, isa)));
    pairs.filter(|&(op, isa)| {
        let meaning = semantics::get_semantics(op, isa);
        op.exists(isa) && !matches!(meaning, OpcodeSemantics::Stateful | OpcodeSemantics::Undefined)
    })
}

#[test]
fn edge_values_match_the_manuals() {
    let mut failures = String::new();
    for edge_cases::EdgeCase { line, op, isa, modifiers, sources, result, condition } in
        edge_cases::parse_edge_cases()
    {
        // The other lanes differ, so that the engine cannot treat the sources as constants.
        let actual = run_opcode(op, isa, &modifiers, &[sources, [[1; 4]; 3]]).swap_remove(0);
        if actual != LaneResult::new(op, isa, result, condition == Some(true)) {
            failures += &format!("{op} on {isa} returns {actual:x?}: {line}\n");
        }
    }
    assert!(failures.is_empty(), "{failures}");
}

#[test]
fn every_opcode_has_edge_values() {
    let rows = edge_cases::parse_edge_cases();
    let has_row =
        |(op, isa): &(AluOp, Isa)| rows.iter().any(|row| (row.op, row.isa) == (*op, *isa));
    assert_eq!(list_arithmetic_opcodes().filter(|opcode| !has_row(opcode)).collect::<Vec<_>>(), []);
}

/// Evaluates the semantics of `op` for one lane, without the engine or SIMD code.
fn evaluate_scalar(op: AluOp, isa: Isa, sources: Sources) -> LaneResult {
    let slots = [0, 1, 2, 3].map(|chan| sources.map(|source| source[chan]));
    let joint = |function: semantics::MultiSlotFunction| {
        [0, 1, 2, 3]
            .map(|chan| function(&MultiSlotInput { chan, sources: slots, ..Default::default() }))
    };
    let [a, b, c] = slots[0];
    let (result, condition) = match semantics::get_semantics(op, isa) {
        OpcodeSemantics::Compute(function) | OpcodeSemantics::Chain { function, .. } => {
            let scale = semantics::get_output_scale(op, 0).unwrap_or(Function::Mov);
            (
                slots.map(|[a, b, c]| scale.evaluate_lane(function.evaluate_lane(a, b, c), 0, 0)),
                false,
            )
        }
        OpcodeSemantics::Address(function) => ([function.evaluate_lane(a, b, c); 4], false),
        OpcodeSemantics::Compare { comparison, true_value: yes, false_value: no } => {
            let condition = comparison.evaluate_lane(a, b);
            ([if condition { yes } else { no }; 4], condition)
        }
        OpcodeSemantics::Select(comparison) => {
            ([if comparison.evaluate_lane(a, 0) { b } else { c }; 4], false)
        }
        OpcodeSemantics::Reduce { map: each, fold } => {
            let [x, y, z, w] = slots.map(|[a, b, c]| each.evaluate_lane(a, b, c));
            (
                [fold.evaluate_lane(fold.evaluate_lane(x, y, 0), fold.evaluate_lane(z, w, 0), 0);
                    4],
                false,
            )
        }
        OpcodeSemantics::MultiSlot(function) => (joint(function), false),
        OpcodeSemantics::MultiSlotCompare { condition, result } => {
            (joint(result), joint(condition)[0] != 0)
        }
        meaning => unreachable!("{meaning:?}"),
    };
    LaneResult::new(op, isa, result, condition)
}

pub fn collect_edge_words() -> Vec<u32> {
    edge_cases::parse_edge_cases()
        .iter()
        .flat_map(|row| row.sources.map(|slots| slots[0]))
        .collect()
}

/// Returns random bits, a small integer, a float of moderate magnitude, or one of `edges`.
pub fn generate_word(rng: &mut Xoshiro256PlusPlus, edges: &[u32]) -> u32 {
    let bits = rng.next_u32();
    match rng.next_u32() % 4 {
        0 => bits,
        1 => (bits % 80).wrapping_sub(8),
        2 => (bits.cast_signed() as f32 / 1e8).to_bits(),
        _ => edges[bits as usize % edges.len()],
    }
}

#[test]
fn random_values_match_scalar_evaluation() {
    let (edges, mut rng) = (collect_edge_words(), Xoshiro256PlusPlus::seed_from_u64(600));
    for (op, isa) in list_arithmetic_opcodes() {
        let mut lane = || [[(); 4]; 3].map(|slots| slots.map(|()| generate_word(&mut rng, &edges)));
        let lanes: Vec<Sources> = (0..1000).map(|_| lane()).collect();
        for (&sources, actual) in lanes.iter().zip(run_opcode(op, isa, "", &lanes)) {
            let expected = evaluate_scalar(op, isa, sources);
            let address = expected.result.as_ref().map_or(0, |result| result[0].cast_signed());
            if !op.is(AluFlags::MOVA) || OBSERVABLE_ADDRESSES.contains(&address) {
                assert_eq!(actual, expected, "{op} on {isa} of {sources:x?}");
            }
        }
    }
}

#[test]
fn declared_function_properties_hold() {
    let (edges, mut rng) = (collect_edge_words(), Xoshiro256PlusPlus::seed_from_u64(700));
    let is_denormal = |bits| f32::from_bits(bits).is_subnormal();
    for (op, isa) in list_arithmetic_opcodes() {
        let OpcodeSemantics::Compute(function) = semantics::get_semantics(op, isa) else {
            continue;
        };
        assert_eq!(function.get_source_count(), op.source_count(), "{op}");
        for _ in 0..2000 {
            let [a, b, c] = [(); 3].map(|()| generate_word(&mut rng, &edges));
            let result = function.evaluate_lane(a, b, c);
            let is_sound = (!function.is_commutative()
                || function.evaluate_lane(b, a, c) == result)
                && !(function.has_float_result() && is_denormal(result))
                && ([a, b, c].into_iter().any(is_denormal)
                    || function.specialize_for_flushed_sources().evaluate_lane(a, b, c) == result);
            assert!(is_sound, "{op} of {a:x} {b:x} {c:x}");
        }
    }
}
