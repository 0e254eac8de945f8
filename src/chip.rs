//! The table of supported chips.
//!
//! Wavefront sizes and errata follow LLVM's subtarget table and Mesa's `r600` driver. Pool sizes,
//! SIMD counts and vertex caches follow Linux's `radeon` driver.

use std::fmt;
use std::str::FromStr;

use bitflags::bitflags;
use serde::{Serialize, Serializer};

/// An instruction set. Barts, Turks and Caicos use Evergreen's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, strum::Display)]
pub enum Isa {
    /// Radeon HD 2000 and 3000.
    R600,
    /// Radeon HD 4000 and the Wii U.
    R700,
    /// Radeon HD 5000 and most of HD 6000.
    Evergreen,
    /// Radeon HD 6900 and Trinity, which have four ALU slots instead of five.
    Cayman,
}

impl Isa {
    /// Every ISA, oldest first. Every per-ISA table uses this order.
    pub const ALL: [Isa; 4] = [Isa::R600, Isa::R700, Isa::Evergreen, Isa::Cayman];

    /// Returns the chip to assume if only the ISA is known.
    pub fn default_chip(self) -> &'static Chip {
        let name = ["rv670", "rv770", "cypress", "cayman"][self as usize];
        Chip::named(name).expect("`CHIPS` contains the default chip of each ISA")
    }

    /// Returns the chips that implement this ISA, oldest first.
    pub fn chips(self) -> impl Iterator<Item = &'static Chip> {
        CHIPS.iter().filter(move |chip| chip.isa == self)
    }

    /// Returns whether an ALU group has the fifth, transcendental slot.
    pub fn has_trans_slot(self) -> bool {
        self != Isa::Cayman
    }

    /// Returns the maximum number of instructions in a fetch clause.
    pub fn max_fetch_clause(self) -> u32 {
        if self == Isa::R600 { 8 } else { 16 }
    }
}

bitflags! {
    /// The errata and optional units that distinguish a chip from others of its ISA.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Traits: u8 {
        /// Vertex fetches use a dedicated cache.
        const VERTEX_CACHE = 1;
        /// `ALU_PUSH_BEFORE` can corrupt the stack at an entry boundary.
        const BOUNDARY_ERRATUM = 1 << 1;
        /// The chip is Barts, Turks or Caicos, on which LLVM reserves one more sub-entry inside
        /// loops.
        const NORTHERN_ISLANDS = 1 << 2;
        /// A GPR read in the group after a relative write can return the old value.
        const RELATIVE_WRITE_ERRATUM = 1 << 3;
        /// AMD's own stack sizes are known for this chip, so the `amd` sizing rule applies.
        const VENDOR_SIZES = 1 << 4;
        /// The `_64` opcodes and `FMA` exist.
        const DOUBLES = 1 << 5;
        /// A vertex fetch reads the two-bit component of a signed `FMT_2_10_10_10` as unsigned.
        const UNSIGNED_ALPHA_ERRATUM = 1 << 6;
    }
}

/// The properties of one GPU model.
#[derive(Debug, PartialEq, Eq)]
pub struct Chip {
    /// Mesa's name for the chip, in lower case.
    pub name: &'static str,
    /// The `-mcpu` value with which LLVM compiles for the chip.
    pub llvm_name: &'static str,
    /// The `e_flags` of an object built for [`Chip::llvm_name`].
    pub elf_flags: u32,
    /// The instruction set.
    pub isa: Isa,
    /// The number of lanes in a wavefront: 16, 32 or 64.
    pub lanes: u32,
    /// The number of stack entries in each SIMD's pool.
    pub stack_entries: u32,
    /// The number of GPRs per lane in each SIMD's pool.
    pub gprs: u32,
    /// The number of shader engines.
    pub engines: u32,
    /// The number of SIMDs on the full die, summed over all engines.
    pub simds: u32,
    /// The maximum number of resident wavefronts in one engine.
    pub wavefront_slots: u32,
    /// The errata and optional units.
    pub traits: Traits,
}

// Abbreviations for the last column of `CHIPS`.
const NONE: Traits = Traits::empty();
const VC: Traits = Traits::VERTEX_CACHE;
const BOUNDARY: Traits = Traits::BOUNDARY_ERRATUM;
const NI: Traits = Traits::NORTHERN_ISLANDS;
const REL: Traits = Traits::RELATIVE_WRITE_ERRATUM;
const AMD: Traits = Traits::VENDOR_SIZES;
const F64: Traits = Traits::DOUBLES;
const A2: Traits = Traits::UNSIGNED_ALPHA_ERRATUM;

macro_rules! chips {
    ($($name:ident $llvm:ident $elf:literal $isa:ident $lanes:literal $stack:literal $gprs:literal
       $engines:literal x $simds:literal $slots:literal $($traits:ident)|+;)*) => {
        &[$(Chip {
            name: stringify!($name),
            llvm_name: stringify!($llvm),
            elf_flags: $elf,
            isa: Isa::$isa,
            lanes: $lanes,
            stack_entries: $stack,
            gprs: $gprs,
            engines: $engines,
            simds: $engines * $simds,
            wavefront_slots: $slots,
            traits: NONE$(.union($traits))+,
        }),*]
    };
}

/// Every chip, oldest first.
///
/// No driver has a table entry for the Wii U's Latte. Its binaries are consistent with 64 lanes;
/// its pool sizes and SIMD count are assumptions.
pub static CHIPS: &[Chip] = chips! {
//  name    LLVM    ELF  ISA       lanes stack GPRs SIMDs  slots
    r600    r600    0x01 R600      64    256   256  1 x 4  192 VC | REL;
    rv610   rs880   0x03 R600      16    128   128  1 x 2  192 REL;
    rv620   rs880   0x03 R600      16    128   128  1 x 2  192 REL;
    rs780   rs880   0x03 R600      16    128   128  1 x 2  192 NONE;
    rs880   rs880   0x03 R600      16    128   128  1 x 2  192 NONE;
    rv630   r630    0x02 R600      32    128   128  1 x 3  192 VC | REL;
    rv635   r630    0x02 R600      32    128   128  1 x 3  192 VC | REL;
    rv670   rv670   0x04 R600      64    256   192  1 x 4  192 VC | F64;
    rv710   rv710   0x05 R700      32    256   256  1 x 2  192 NONE;
    rv730   rv730   0x06 R700      32    256   128  1 x 8  248 VC;
    rv740   rv770   0x07 R700      64    512   256  1 x 8  248 VC | F64;
    rv770   rv770   0x07 R700      64    512   256  1 x 10 248 VC | REL | F64;
    latte   rv770   0x07 R700      64    256   256  1 x 2  192 VC | AMD;
    cedar   cedar   0x08 Evergreen 32    256   256  1 x 2  192 BOUNDARY;
    palm    cedar   0x08 Evergreen 32    256   256  1 x 2  192 BOUNDARY | A2;
    redwood redwood 0x0b Evergreen 64    256   256  1 x 5  248 VC | BOUNDARY;
    juniper juniper 0x0a Evergreen 64    512   256  1 x 10 248 VC;
    cypress cypress 0x09 Evergreen 64    512   256  2 x 10 248 VC | F64;
    hemlock cypress 0x09 Evergreen 64    512   256  2 x 10 248 VC | F64;
    sumo    sumo    0x0c Evergreen 64    256   256  1 x 5  248 BOUNDARY | A2;
    sumo2   sumo    0x0c Evergreen 64    512   256  1 x 2  248 BOUNDARY | A2;
    barts   barts   0x0d Evergreen 64    512   256  2 x 7  248 VC | BOUNDARY | NI | A2;
    turks   turks   0x10 Evergreen 64    256   256  1 x 6  248 VC | BOUNDARY | NI | A2;
    caicos  caicos  0x0e Evergreen 64    256   256  1 x 2  192 BOUNDARY | NI | A2;
    cayman  cayman  0x0f Cayman    64    512   256  2 x 12 256 F64 | A2;
    aruba   cayman  0x0f Cayman    64    512   256  1 x 6  256 F64 | A2;
};

impl Chip {
    /// The size in bytes of a SIMD's local memory on Evergreen and later chips.
    pub const LDS_BYTES: u32 = 32 << 10;

    /// Returns the chip whose Mesa or LLVM name is `name`, ignoring case.
    pub fn named(name: &str) -> Result<&'static Chip, UnknownChip> {
        let find_by = |get_name: fn(&Chip) -> &str| {
            CHIPS.iter().find(|chip| get_name(chip).eq_ignore_ascii_case(name.trim()))
        };
        find_by(|chip| chip.name)
            .or_else(|| find_by(|chip| chip.llvm_name))
            .ok_or_else(|| UnknownChip(name.to_owned()))
    }

    /// Returns the chip to assume if neither the chip nor the ISA is known.
    pub fn fallback() -> &'static Chip {
        Isa::Evergreen.default_chip()
    }

    /// Returns the Wii U's chip.
    pub fn latte() -> &'static Chip {
        Chip::named("latte").expect("`CHIPS` contains latte")
    }

    /// Returns the chip for an object whose `e_flags` field is `flags`.
    pub fn from_elf_flags(flags: u32) -> Option<&'static Chip> {
        let first_match = CHIPS.iter().find(|chip| chip.elf_flags == flags)?;
        Chip::named(first_match.llvm_name).ok()
    }

    /// Returns the number of sub-entries in a stack entry. A push occupies one sub-entry, and a
    /// loop occupies a whole entry.
    pub fn entry_size(&self) -> u32 {
        if self.lanes == 64 { 4 } else { 8 }
    }

    /// Returns whether the chip has all of `traits`.
    pub fn has(&self, traits: Traits) -> bool {
        self.traits.contains(traits)
    }
}

impl fmt::Display for Chip {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name)
    }
}

impl Serialize for Chip {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name)
    }
}

impl FromStr for &'static Chip {
    type Err = UnknownChip;

    fn from_str(name: &str) -> Result<Self, UnknownChip> {
        Chip::named(name)
    }
}

/// The error for an unrecognised chip name.
#[derive(Debug, thiserror::Error)]
#[error("no chip is named `{0}`; the chips are {names}", names = CHIPS.iter().map(|chip| chip.name).collect::<Vec<_>>().join(", "))]
pub struct UnknownChip(String);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn resolves_llvm_and_mesa_names() {
        assert_eq!(Chip::named("CYPRESS").unwrap().name, "cypress");
        assert_eq!(Chip::named("r630").unwrap().name, "rv630");
        assert_eq!(Chip::named("rs880").unwrap().name, "rs880");
        assert!(Chip::named("tahiti").is_err());
    }

    #[test]
    fn resolves_elf_flags_to_an_equivalent_chip() {
        for chip in CHIPS {
            let resolved_chip = Chip::from_elf_flags(chip.elf_flags).unwrap();
            assert_eq!((resolved_chip.llvm_name, resolved_chip.isa), (chip.llvm_name, chip.isa));
            assert_eq!(resolved_chip.lanes, chip.lanes);
        }
    }
}
