//! The stack size that a set of frames requires under each sizing rule.

use std::ops::Index;

use serde::{Serialize, Serializer};

use crate::chip::{Chip, Isa, Traits};

/// The kind of a stack frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Frame {
    /// The active mask from before a branch. It occupies one sub-entry.
    Push,
    /// A push in whole-quad mode. It occupies a whole entry.
    WholeQuad,
    /// The masks, counter and index of a loop. They occupy a whole entry.
    Loop,
    /// A return address.
    Call,
}

/// A stack depth: the frame counts from which the sizing rules compute a size.
///
/// The value depends on the order of the frames, so it is built one frame at a time. To pop a
/// frame, restore the value from before the frame was pushed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Nest {
    /// The number of loop frames.
    pub loops: u16,
    /// The number of whole-quad push frames.
    pub whole_quads: u16,
    /// The number of ordinary push frames.
    pub pushes: u16,
    /// The number of call frames.
    pub calls: u8,
    /// Whether a push frame other than the outermost was pushed inside a loop.
    pub inner_push_in_loop: bool,
}

impl Nest {
    /// Returns the stack depth after pushing `frame`.
    #[inline]
    #[must_use]
    pub fn open(mut self, frame: Frame) -> Self {
        match frame {
            Frame::Push => {
                self.inner_push_in_loop |= self.pushes > 0 && self.entries() > 0;
                self.pushes = self.pushes.saturating_add(1);
            }
            Frame::WholeQuad => self.whole_quads = self.whole_quads.saturating_add(1),
            Frame::Loop => self.loops = self.loops.saturating_add(1),
            Frame::Call => self.calls = self.calls.saturating_add(1),
        }
        self
    }

    /// Returns the number of frames that occupy a whole entry.
    #[inline]
    pub fn entries(self) -> u32 {
        u32::from(self.loops) + u32::from(self.whole_quads)
    }

    /// Returns the number of sub-entries that pushes and calls occupy, excluding any reserve.
    pub fn sub_entries(self, chip: &Chip) -> u32 {
        let call_size = if chip.lanes == 16 { 2 } else { 1 };
        u32::from(self.pushes) + u32::from(self.calls) * call_size
    }

    /// Returns `reserve` if the stack has an ordinary push frame, and 0 otherwise.
    fn get_push_reserve(self, reserve: u32) -> u32 {
        if self.pushes > 0 { reserve } else { 0 }
    }

    /// Returns LLVM's count of sub-entries, including its reserve.
    pub(super) fn count_llvm_sub_entries(self, chip: &Chip) -> u32 {
        let reserve = self.get_push_reserve([2, 2, 1, 0][chip.isa as usize]);
        let has_second_reserve = self.inner_push_in_loop && chip.has(Traits::NORTHERN_ISLANDS);
        self.sub_entries(chip) + reserve + u32::from(has_second_reserve)
    }

    /// Returns Mesa's count of sub-entries, including whole entries and its reserve.
    pub fn mesa_sub_entries(self, chip: &Chip) -> u32 {
        let used_sub_entries = self.entries() * chip.entry_size() + self.sub_entries(chip);
        used_sub_entries
            + match chip.isa {
                Isa::R600 | Isa::R700 => self.get_push_reserve(2),
                Isa::Evergreen => self.get_push_reserve(1),
                Isa::Cayman => 2 * u32::from(used_sub_entries > 0),
            }
    }

    /// Returns the manuals' `STACK_SIZE`, with `reserve` extra sub-entries if the stack has a push
    /// frame.
    pub(super) fn compute_manual_size(self, chip: &Chip, reserve: u32) -> u32 {
        let sub_entries = self.sub_entries(chip) + self.get_push_reserve(reserve);
        self.entries() + sub_entries.div_ceil(chip.entry_size())
    }
}

impl std::fmt::Display for Nest {
    /// Formats the frame counts, such as "1 loop and 3 pushes".
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let counts = [
            (self.loops, "loop", "loops"),
            (self.whole_quads, "whole-quad push", "whole-quad pushes"),
            (self.calls.into(), "call", "calls"),
            (self.pushes, "push", "pushes"),
        ];
        let parts: Vec<String> = counts
            .into_iter()
            .filter(|&(count, ..)| count > 0)
            .map(|(count, singular, plural)| {
                format!("{count} {}", if count == 1 { singular } else { plural })
            })
            .collect();
        f.write_str(&if parts.is_empty() { "no frames".to_owned() } else { parts.join(" and ") })
    }
}

impl FromIterator<Frame> for Nest {
    /// Pushes `frames` onto an empty stack, outermost first.
    fn from_iter<I: IntoIterator<Item = Frame>>(frames: I) -> Self {
        frames.into_iter().fold(Self::default(), Self::open)
    }
}

/// The source of the formula that sizes the stack.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, strum::Display, strum::EnumString)]
#[serde(rename_all = "lowercase")]
#[strum(ascii_case_insensitive, serialize_all = "lowercase")]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub enum Rule {
    /// AMD's ISA manuals.
    Manual,
    /// LLVM's control-flow finalizer.
    Llvm,
    /// Mesa's NIR back end.
    Mesa,
    /// A fit to the sizes that Wii U binaries declare.
    Amd,
}

impl Rule {
    /// Every rule.
    pub const ALL: [Rule; 4] = [Rule::Manual, Rule::Llvm, Rule::Mesa, Rule::Amd];

    /// Returns the `STACK_SIZE` that `depth` requires on `chip`.
    ///
    /// `program_has_push` is whether the program has an ordinary push at any address. Only
    /// [`Rule::Amd`] depends on it.
    pub fn size(self, chip: &Chip, depth: Nest, program_has_push: bool) -> u32 {
        match self {
            Rule::Manual => depth.compute_manual_size(chip, 2),
            Rule::Llvm => depth.entries() + depth.count_llvm_sub_entries(chip).div_ceil(4),
            Rule::Mesa => depth.mesa_sub_entries(chip).div_ceil(4),
            Rule::Amd if depth == Nest::default() => 0,
            Rule::Amd => {
                let reserve = 2 * u32::from(program_has_push || depth.pushes > 0);
                depth.entries() + (depth.sub_entries(chip) + reserve).div_ceil(4)
            }
        }
    }
}

/// The required `STACK_SIZE` under each rule, indexed by [`Rule`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Needs([u32; 4]);

impl Needs {
    /// Returns the sizes that `depth` requires on `chip`. See [`Rule::size`].
    pub fn of(chip: &Chip, depth: Nest, program_has_push: bool) -> Self {
        Self(Rule::ALL.map(|rule| rule.size(chip, depth, program_has_push)))
    }

    /// Returns the maximum of `self` and `other` under each rule.
    #[must_use]
    pub fn max(self, other: Self) -> Self {
        Self(Rule::ALL.map(|rule| self[rule].max(other[rule])))
    }
}

impl Index<Rule> for Needs {
    type Output = u32;

    fn index(&self, rule: Rule) -> &u32 {
        &self.0[rule as usize]
    }
}

impl std::fmt::Display for Needs {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&Rule::ALL.map(|rule| format!("{rule} {}", self[rule])).join(", "))
    }
}

impl Serialize for Needs {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(Rule::ALL.into_iter().zip(self.0))
    }
}
