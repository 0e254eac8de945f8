//! The ELF objects that `llc` writes.
//!
//! `.text` contains the functions, followed by their constants. `.AMDGPU.config` contains one
//! record of register values for each function, in order.

mod config;
mod extension;
mod lines;
mod read;
mod text;
mod write;

use object::elf;
pub use read::read;
pub use write::write;

use crate::program::{Section, Symbol};

const TEXT_SECTION: &str = ".text";
/// The relocation that adds a symbol's address to a word.
const R_AMDGPU_ABS32: elf::RelocationType = elf::RelocationType(6);
/// The section type of `.llvm_addrsig`, which is a list of symbol indices.
const SHT_LLVM_ADDRSIG: u32 = 0x6fff_4c03;

/// An error in reading or writing an ELF object.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum ElfError {
    /// The object is truncated or inconsistent.
    #[error("the ELF object is truncated or damaged: {0}")]
    Damaged(String),
    /// The object targets a GCN or later GPU.
    #[error(
        "this is an amdgcn object, for GCN or later; compile with -mtriple=r600-- and a chip such \
         as -mcpu=cypress"
    )]
    Gcn,
    /// The file targets another processor. The field is its `e_machine`.
    #[error(
        "this ELF file is for another processor (e_machine {0}); compile with -mtriple=r600-- and \
         a chip such as -mcpu=cypress"
    )]
    OtherMachine(u16),
    /// The object's `e_flags` identify no supported chip.
    #[error("the object's e_flags, {0:#x}, identify no chip of the R600 family")]
    UnknownChip(u32),
    /// The object contains no code.
    #[error("the object has no function, or its symbols have been stripped")]
    NoFunction,
    /// A relocation refers to a symbol that is not a constant in the object.
    #[error("the code takes the address of `{0}`, which is not a constant defined in the object")]
    Unresolved(String),
    /// The programs cannot be represented in an object.
    #[error("cannot write an object: {0}")]
    Unwritable(String),
    /// A program to be written has no [`stack_size`](crate::program::Program::stack_size).
    #[error("cannot write an object: program {program_index} declares no stack size")]
    MissingStackSize {
        /// The program's index in the list to be written.
        program_index: usize,
    },
}

impl From<object::Error> for ElfError {
    fn from(error: object::Error) -> Self {
        Self::Damaged(error.to_string())
    }
}

/// Returns whether `bytes` start with the ELF magic number.
pub fn recognises(bytes: &[u8]) -> bool {
    bytes.starts_with(&elf::ELFMAG)
}

/// Returns the `.note.GNU-stack` section, which every object from `llc` has.
fn create_gnu_stack_section() -> Section {
    let name = ".note.GNU-stack".into();
    Section { name, kind: elf::SHT_PROGBITS.0, align: 1, ..Section::default() }
}

/// Returns the symbol that `llc` emits for an externally visible function or constant.
fn create_global_symbol(name: &str, kind: elf::SymbolType, value: u32, size: u32) -> Symbol {
    let info = elf::SymbolInfo::new(elf::STB_GLOBAL, kind).0;
    Symbol { name: name.into(), section: TEXT_SECTION.into(), value, size, info, other: 0 }
}

fn get_symbol_type(symbol: &Symbol) -> elf::SymbolType {
    elf::SymbolInfo(symbol.info).st_type()
}
