//! Opcode tables. Each row defines an operation's mnemonic and its code on each ISA.

use crate::chip::Isa;

/// The table entry for an ISA that lacks the operation.
pub(super) const NO: u16 = u16::MAX;

/// One more than the largest code of any table.
pub(super) const CODE_COUNT: usize = 0x240;

/// An operation from one of the opcode tables.
pub trait Opcode: Copy + Eq + 'static {
    /// All operations, in table order.
    const ALL: &'static [Self];

    /// Returns the mnemonic used in the manuals.
    fn name(self) -> &'static str;

    /// Returns the operation whose mnemonic is `name`, ignoring ASCII case.
    fn from_name(name: &str) -> Option<Self>;

    /// Returns the operation's code on `isa`, or `None` if `isa` lacks it. In a table with several
    /// formats, bits 8 and above identify the format.
    fn code(self, isa: Isa) -> Option<u16>;

    /// Returns the operation that has `code` on `isa`.
    fn from_code(isa: Isa, code: u16) -> Option<Self>;

    /// Returns whether `isa` has the operation.
    fn exists(self, isa: Isa) -> bool {
        self.code(isa).is_some()
    }
}

/// Declares an [`Opcode`] enum from rows of `NAME [codes] info;`, with a private `get_info` method.
///
/// A row has one code for all ISAs, two for R600/R700 and Evergreen/Cayman, or one for each ISA.
macro_rules! opcodes {
    ($(#[$doc:meta])* $table:ident: $info:ty { $($name:ident [$($code:expr),+] $row:expr;)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(strum::Display, strum::EnumString, strum::IntoStaticStr)]
        #[strum(ascii_case_insensitive)]
        #[allow(non_camel_case_types, missing_docs, reason = "the variants are the manuals' mnemonics")]
        pub enum $table { $($name),* }

        impl $table {
            #[inline]
            fn get_info(self) -> $info {
                const ROWS: &[$info] = &[$($row),*];
                ROWS[self as usize]
            }
        }

        const _: () = {
            use $crate::chip::Isa;
            use $crate::isa::opcode::{CODE_COUNT, NO, Opcode};

            const CODES: &[[u16; 4]] = &[$($crate::isa::field::expand_per_isa([$($code),+])),*];
            static OPS_BY_CODE: [[Option<$table>; CODE_COUNT]; 4] = {
                let mut table = [[None; CODE_COUNT]; 4];
                let mut cell_index = 0;
                while cell_index < CODES.len() * 4 {
                    let (row, isa) = (cell_index / 4, cell_index % 4);
                    let code = CODES[row][isa];
                    if code != NO {
                        assert!(table[isa][code as usize].is_none(), "two opcodes share a code");
                        table[isa][code as usize] = Some(<$table as Opcode>::ALL[row]);
                    }
                    cell_index += 1;
                }
                table
            };

            impl Opcode for $table {
                const ALL: &'static [Self] = &[$(Self::$name),*];

                fn name(self) -> &'static str {
                    self.into()
                }

                fn from_name(name: &str) -> Option<Self> {
                    name.parse().ok()
                }

                #[inline]
                fn code(self, isa: Isa) -> Option<u16> {
                    Some(CODES[self as usize][isa as usize]).filter(|&code| code != NO)
                }

                #[inline]
                fn from_code(isa: Isa, code: u16) -> Option<Self> {
                    *OPS_BY_CODE[isa as usize].get(usize::from(code))?
                }
            }
        };
    };
}
pub(super) use opcodes;
