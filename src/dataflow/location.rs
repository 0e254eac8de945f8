//! The storage of one lane, and the shared state that orders operations.

use std::ops::BitOr;

use crate::isa::Slot;

/// A GPR channel, a channel of `PV`, `PS`, or one of the constants of this type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Location(u16);

impl Location {
    pub const PREDICATE: Self = Self(8);
    /// The contents of global memory, which every fetch reads.
    pub const MEMORY: Self = Self(9);
    /// The history of the effects on memory. Each reads and writes it, which fixes their order.
    pub const EFFECT_ORDER: Self = Self(10);
    const FIRST_GPR: u16 = 12;
    /// The upper bound of [`Self::get_index`].
    pub const COUNT: usize = Self::FIRST_GPR as usize + 4 * 128;

    pub fn from_gpr(gpr: u32, chan: u32) -> Self {
        Self(Self::FIRST_GPR + (4 * gpr + chan) as u16)
    }

    /// Returns the location that holds the result of `slot` in the next group.
    pub fn from_slot(slot: Slot) -> Self {
        Self(slot as u16)
    }

    pub fn get_index(self) -> usize {
        self.0.into()
    }

    /// Returns the GPR and the channel, if the location is one.
    pub fn to_gpr(self) -> Option<(u32, u32)> {
        let offset = u32::from(self.0.checked_sub(Self::FIRST_GPR)?);
        Some((offset / 4, offset % 4))
    }
}

/// A set of GPR channels, with one bit set of GPRs for each channel. It ignores other locations.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct LocationSet([u128; 4]);

impl LocationSet {
    pub fn insert(&mut self, location: Location) {
        if let Some((gpr, chan)) = location.to_gpr() {
            self.0[chan as usize] |= 1 << gpr;
        }
    }

    pub fn contains(self, location: Location) -> bool {
        location.to_gpr().is_some_and(|(gpr, chan)| self.0[chan as usize] >> gpr & 1 != 0)
    }

    #[must_use]
    pub fn subtract(self, other: Self) -> Self {
        Self(std::array::from_fn(|chan| self.0[chan] & !other.0[chan]))
    }

    pub fn is_disjoint(self, other: Self) -> bool {
        self.subtract(other) == self
    }

    pub fn iter_locations(self) -> impl Iterator<Item = Location> {
        (0..4).flat_map(move |chan| {
            let gprs = self.0[chan as usize];
            (0..gprs.bit_width())
                .filter(move |gpr| gprs >> gpr & 1 != 0)
                .map(move |gpr| Location::from_gpr(gpr, chan))
        })
    }
}

impl BitOr for LocationSet {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(std::array::from_fn(|chan| self.0[chan] | other.0[chan]))
    }
}

impl FromIterator<Location> for LocationSet {
    fn from_iter<I: IntoIterator<Item = Location>>(locations: I) -> Self {
        let mut set = Self::default();
        locations.into_iter().for_each(|location| set.insert(location));
        set
    }
}
