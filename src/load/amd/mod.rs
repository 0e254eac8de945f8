//! The program binaries of AMD's OpenCL runtime, as `clGetProgramInfo` returns them.
//!
//! The outer ELF file has two symbols for each kernel: `__OpenCL_NAME_kernel` is a CAL image with
//! the code, and `__OpenCL_NAME_metadata` is text that describes the arguments.

mod cal;
mod metadata;

use std::collections::BTreeMap;
use std::sync::Arc;

use object::read::elf::{FileHeader, SectionHeader, Sym};
use object::{LittleEndian as LE, SectionIndex, elf};

use crate::chip::Chip;
use crate::program::{ConstantBuffer, Convention, Program, Stage};

type Header = elf::FileHeader32<LE>;

const SYMBOL_PREFIX: &[u8] = b"__OpenCL_";
/// The `e_machine` value of `CAL_TARGET_600`. The values of the other targets follow in order.
const FIRST_MACHINE: u16 = 1001;
/// The chips of `CALtarget` in AMD's `caltarget.h`. Empty names are GCN or unreleased chips.
const TARGET_CHIPS: [&str; 25] = [
    "r600", "rv610", "rv630", "rv670", "rv770", "rv770", "rv710", "rv730", "cypress", "juniper",
    "redwood", "cedar", "sumo", "sumo2", "palm", "cayman", "", "barts", "turks", "caicos", "", "",
    "", "aruba", "aruba",
];
/// An upper bound of `CALtarget`, including the GCN chips.
const MAX_TARGET: u16 = 64;
/// The maximum length of a symbol name, in bytes.
const MAX_SYMBOL_NAME_BYTES: usize = 1024;

/// An error in loading an AMD OpenCL binary.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum AmdError {
    /// The binary is truncated or inconsistent.
    #[error("the AMD OpenCL binary is truncated or damaged: {0}")]
    Damaged(String),
    /// The binary targets a chip outside the R600 family. The field is its `e_machine`.
    #[error(
        "this AMD OpenCL binary is for a GCN or unknown chip (e_machine {0:#x}); build it for an \
         Evergreen or Cayman device"
    )]
    UnsupportedTarget(u16),
    /// The binary contains only source, LLVM IR or AMD IL.
    #[error("the AMD OpenCL binary contains no kernel with machine code; build it with -fbin-exe")]
    NoMachineCode,
    /// One kernel cannot be loaded.
    #[error("kernel `{name}`: {error}")]
    Kernel {
        /// The kernel's name.
        name: String,
        /// The error in its image or metadata.
        error: Box<AmdError>,
    },
}

impl From<object::Error> for AmdError {
    fn from(error: object::Error) -> Self {
        Self::Damaged(error.to_string())
    }
}

/// Returns the `CALtarget` of an AMD OpenCL binary, or `None` for any other file.
pub(super) fn get_target(bytes: &[u8]) -> Option<u16> {
    let &[.., low, high] = bytes.first_chunk::<20>().filter(|_| super::elf::recognises(bytes))?;
    u16::from_le_bytes([low, high]).checked_sub(FIRST_MACHINE).filter(|&index| index < MAX_TARGET)
}

/// Returns the kernels of the binary `bytes` for `target`, in order of name.
pub(super) fn read_kernels(bytes: &[u8], target: u16) -> Result<Vec<Program>, AmdError> {
    let chip = TARGET_CHIPS.get(usize::from(target)).and_then(|name| Chip::named(name).ok());
    let chip = chip.ok_or(AmdError::UnsupportedTarget(FIRST_MACHINE + target))?;
    let symbols = read_symbols(bytes)?;
    let get_symbol = |name: String| symbols.get(&name).copied();
    let constant_buffers = (2..16)
        .filter_map(|bank| Some((bank, get_symbol(format!("{bank}_global"))?)))
        .map(|(bank, data)| (bank, ConstantBuffer::Data(Arc::from(data))))
        .collect();
    let template = Program {
        stage: Some(Stage::Compute),
        convention: Convention::Amd,
        constant_buffers,
        ..Program::new(chip, Vec::new())
    };
    let mut kernels = Vec::new();
    for (symbol_name, image) in &symbols {
        let Some(name) = symbol_name.strip_suffix("_kernel") else { continue };
        let mut kernel = Program { name: Some(name.into()), ..template.clone() };
        let metadata = get_symbol(format!("{name}_metadata")).map(String::from_utf8_lossy);
        cal::read_image(image, &mut kernel)
            .and_then(|()| {
                metadata.map_or(Ok(()), |text| metadata::apply_metadata(&text, &mut kernel))
            })
            .map_err(|error| AmdError::Kernel { name: name.into(), error: error.into() })?;
        kernels.push(kernel);
    }
    if kernels.is_empty() { Err(AmdError::NoMachineCode) } else { Ok(kernels) }
}

/// Returns the contents of the symbols that start with [`SYMBOL_PREFIX`], keyed by the name without
/// that prefix.
fn read_symbols(bytes: &[u8]) -> Result<BTreeMap<String, &[u8]>, AmdError> {
    let sections = Header::parse(bytes)?.sections(LE, bytes)?;
    let table = sections.symbols(LE, bytes, elf::SHT_SYMTAB)?;
    let (mut symbols, mut total_size) = (BTreeMap::new(), 0);
    for symbol in table.iter() {
        let Some(name) = symbol.name(LE, table.strings())?.strip_prefix(SYMBOL_PREFIX) else {
            continue;
        };
        let name = String::from_utf8_lossy(&name[..name.len().min(MAX_SYMBOL_NAME_BYTES)]);
        let section = sections.section(SectionIndex(symbol.st_shndx(LE).0.into()))?;
        let (offset, size) = (symbol.st_value(LE) as usize, symbol.st_size(LE) as usize);
        let content = section.data(LE, bytes)?.get(offset..).and_then(|tail| tail.get(..size));
        total_size += size;
        let content = content.filter(|_| total_size <= bytes.len()).ok_or_else(|| {
            AmdError::Damaged(format!("symbol `{name}` exceeds its section or overlaps another"))
        })?;
        symbols.insert(name.into_owned(), content);
    }
    Ok(symbols)
}
