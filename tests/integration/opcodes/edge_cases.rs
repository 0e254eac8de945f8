//! Parses the edge cases in `edges.txt`.

use r600emu::chip::Isa;
use r600emu::isa::{AluOp, Opcode, Slots};

use super::parse_word;

/// The values of one line, for one opcode on one ISA.
pub struct EdgeCase {
    pub line: &'static str,
    pub op: AluOp,
    pub isa: Isa,
    pub modifiers: String,
    /// The word of each source in each slot.
    pub sources: [[u32; 4]; 3],
    pub result: [u32; 4],
    pub condition: Option<bool>,
}

pub fn parse_edge_cases() -> Vec<EdgeCase> {
    let mut cases = Vec::new();
    for line in include_str!("../../data/opcodes/edges.txt").lines() {
        let text = line.split('#').next().unwrap();
        if text.trim().is_empty() {
            continue;
        }
        let (names, values) = text.split_once(':').expect(line);
        let (sources, result) = values.split_once('=').unwrap();
        let (modifiers, names): (Vec<_>, Vec<_>) =
            names.split_whitespace().partition(|&name| name == "CLAMP" || name.contains('('));
        for (op, isa) in names.into_iter().flat_map(parse_opcodes) {
            let (mut sources, mut result) = (sources.split_whitespace(), result.split_whitespace());
            cases.push(EdgeCase {
                line,
                op,
                isa,
                modifiers: modifiers.join(" "),
                sources: [(); 3]
                    .map(|()| parse_source(sources.next().unwrap_or("0"), op.slots(isa))),
                result: parse_slot_words(result.next().unwrap(), |high, low| {
                    [low, high, low, high]
                }),
                condition: result.next().map(|text| text == "yes"),
            });
        }
    }
    cases
}

fn parse_opcodes(name: &str) -> impl Iterator<Item = (AluOp, Isa)> {
    let (name, isa_filter) =
        name.split_once('@').map_or((name, None), |(name, isa)| (name, Some(isa)));
    let op = AluOp::from_name(name).unwrap_or_else(|| panic!("`{name}` is not an opcode"));
    let is_selected = move |isa: &Isa| {
        op.exists(*isa) && isa_filter.is_none_or(|isa_name| isa_name == isa.to_string())
    };
    Isa::ALL.into_iter().filter(is_selected).map(move |isa| (op, isa))
}

fn parse_source(text: &str, slots: Slots) -> [u32; 4] {
    parse_slot_words(text, |high, low| {
        [high, if slots == Slots::Four { high } else { low }, high, low]
    })
}

/// Returns the word of the value `text` in each slot. A list of fewer than four words is repeated.
fn parse_slot_words(text: &str, split_double: impl Fn(u32, u32) -> [u32; 4]) -> [u32; 4] {
    if let Some(double) = text.strip_prefix('d').and_then(|digits| digits.parse::<f64>().ok()) {
        return split_double((double.to_bits() >> 32) as u32, double.to_bits() as u32);
    }
    let words: Vec<_> = text.split(',').map(parse_word).collect();
    std::array::from_fn(|slot| words[slot % words.len()])
}
