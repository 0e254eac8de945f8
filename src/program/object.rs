//! The contents of an `llc` object other than its code, retained so that the object can be written
//! again.

/// The symbols and additional sections of an ELF object, which all of its programs share.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Object {
    /// The byte offset of the constants in
    /// [`Program::constant_data`](super::Program::constant_data).
    pub data_start: u32,
    /// The symbol table, in order. It is empty if the object has only one global symbol per
    /// function.
    pub symbols: Vec<Symbol>,
    /// The sections after `.AMDGPU.config`, in order. It is empty if the object has only the
    /// default note section.
    pub sections: Vec<Section>,
}

/// An ELF symbol.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Symbol {
    /// The symbol's name.
    pub name: String,
    /// The name of the symbol's section, or an empty string if it has none.
    pub section: String,
    /// The symbol's offset in its section.
    pub value: u32,
    /// The symbol's size in bytes.
    pub size: u32,
    /// The `st_info` field, which holds the binding and type.
    pub info: u8,
    /// The `st_other` field, which holds the visibility.
    pub other: u8,
}

/// An ELF section that the emulator does not use, such as `.comment`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Section {
    /// The section's name.
    pub name: String,
    /// The `sh_type` field.
    pub kind: u32,
    /// The `sh_flags` field.
    pub flags: u32,
    /// The alignment in bytes.
    pub align: u32,
    /// The `sh_entsize` field.
    pub entry_size: u32,
    /// The size in bytes. `.bss` has a size but no contents.
    pub size: u32,
    /// The section's contents.
    pub bytes: Vec<u8>,
}
