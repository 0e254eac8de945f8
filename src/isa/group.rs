//! ALU groups: the instructions that issue together, their slots and their literals.

use super::alu::{self, Operand, Special};
use super::{AluInst, Instruction, Slots};
use crate::chip::Isa;

/// The ALU that executes one instruction of a group.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, strum::Display)]
#[strum(serialize_all = "lowercase")]
#[allow(missing_docs, reason = "the four channels and the trans unit")]
pub enum Slot {
    X,
    Y,
    Z,
    W,
    T,
}

impl Slot {
    /// All slots, in issue order. The first four are indexed by channel.
    pub const ALL: [Slot; 5] = [Slot::X, Slot::Y, Slot::Z, Slot::W, Slot::T];
}

/// A sequence of instructions terminated by a `LAST` bit, and the literals that follow it.
///
/// A group is not validated: it may have too many instructions, assign two to one slot, or be
/// truncated by the end of its clause.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Group<'a> {
    isa: Isa,
    /// The address of the first instruction, in 64-bit units.
    pub address: usize,
    /// The encoded instructions.
    pub words: &'a [u64],
    /// The literal words that are inside the clause. Each contains two literals.
    pub literal_words: &'a [u64],
    /// The number of literal words that the sources require but that lie beyond the clause's end.
    pub missing_literal_words: usize,
}

impl<'a> Group<'a> {
    /// Returns the instructions, in order.
    pub fn insts(self) -> impl Iterator<Item = AluInst> + Clone + 'a {
        self.words.iter().map(move |&word| AluInst::decode(self.isa, word))
    }

    /// Returns each instruction with the slot that the hardware assigns to it.
    pub fn slots(self) -> impl Iterator<Item = (Slot, AluInst)> + Clone + 'a {
        assign_slots(self.insts())
    }

    /// Returns literal `index`, 0 to 3, or `None` if the group does not contain it.
    pub fn literal(self, index: u32) -> Option<u32> {
        let word = self.literal_words.get(index as usize / 2)?;
        Some((word >> (index % 2 * 32)) as u32)
    }

    /// Returns whether the last instruction has the `LAST` bit. If not, the clause's end truncated
    /// the group.
    pub fn is_closed(self) -> bool {
        self.insts().last().is_some_and(|inst| inst.has(alu::LAST))
    }

    /// Returns the address of the first word after the group and its literals.
    pub fn end(self) -> usize {
        self.address + self.words.len() + self.literal_words.len()
    }
}

/// Pairs each of a group's `insts` with its slot. No field encodes the trans slot: an instruction
/// uses it if the opcode requires it, or if the opcode allows it and the channel's vector slot is
/// occupied.
pub fn assign_slots<I: Iterator<Item = AluInst> + Clone>(
    insts: I,
) -> impl Iterator<Item = (Slot, AluInst)> + Clone {
    insts.scan([false; 5], |is_occupied, inst| {
        let (isa, chan) = (inst.isa(), inst.get(alu::DST_CHAN) as usize);
        let slot = match inst.op().map_or(Slots::Any, |op| op.slots(isa)) {
            Slots::Trans => Slot::T,
            Slots::Any if is_occupied[chan] && isa.has_trans_slot() => Slot::T,
            _ => Slot::ALL[chan],
        };
        is_occupied[slot as usize] = true;
        Some((slot, inst))
    })
}

/// Returns the number of 64-bit literal words that follow `insts`. A source counts even if the
/// opcode does not read it.
pub fn count_literal_words(insts: impl Iterator<Item = AluInst>) -> usize {
    let word_counts = insts.flat_map(AluInst::encoded_sources).filter_map(|source| {
        let reads_literal = matches!(
            source.operand,
            Operand::Special(Special::LITERAL | Special::LDS_DIRECT_A | Special::LDS_DIRECT_B)
        );
        reads_literal.then_some(source.chan as usize / 2 + 1)
    });
    word_counts.max().unwrap_or(0)
}

/// An iterator over the groups of an ALU clause.
#[derive(Clone, Debug)]
pub struct Groups<'a> {
    isa: Isa,
    address: usize,
    remaining_words: &'a [u64],
}

impl<'a> Groups<'a> {
    /// Creates an iterator over the clause `words`, which starts at `address`.
    pub fn new(isa: Isa, address: usize, words: &'a [u64]) -> Self {
        Self { isa, address, remaining_words: words }
    }
}

impl<'a> Iterator for Groups<'a> {
    type Item = Group<'a>;

    fn next(&mut self) -> Option<Group<'a>> {
        let decode = |word: &u64| AluInst::decode(self.isa, *word);
        let last_index = self.remaining_words.iter().position(|word| decode(word).has(alu::LAST));
        let (words, following_words) = self
            .remaining_words
            .split_at(last_index.or(self.remaining_words.len().checked_sub(1))? + 1);
        let required_count = count_literal_words(words.iter().map(decode));
        let (literal_words, remaining_words) =
            following_words.split_at(required_count.min(following_words.len()));
        let group = Group {
            isa: self.isa,
            address: self.address,
            words,
            literal_words,
            missing_literal_words: required_count - literal_words.len(),
        };
        (self.address, self.remaining_words) = (group.end(), remaining_words);
        Some(group)
    }
}
