//! The input of every stage: a program's words, its chip, and the metadata that its file declares.

mod bindings;
mod control_flow;
mod lines;
mod object;
mod shader;
mod signature;

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

pub use bindings::*;
pub(crate) use lines::LineRow;
pub use lines::{LineTable, SourceLocation};
pub use object::*;
pub use shader::*;
pub use signature::*;

use crate::chip::{Chip, Isa};
use crate::isa::{CfFlags, CfInst, FetchFormat, FetchInst, Group, Groups, Instruction, alu, fetch};

/// The maximum number of 64-bit words in a program, which is the range of an ALU clause's address.
pub const MAX_WORDS: usize = 1 << 22;
/// The maximum number of programs in an assembly file, a `.gsh` file or a Mesa log.
pub(crate) const MAX_PROGRAMS: usize = 1 << 17;

/// The id of the fetch buffer through which LLVM's code reads [`Program::constant_data`].
const CONSTANT_DATA_BUFFER_ID: u32 = 2;

/// The pipeline stage in which a program runs.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, strum::Display, strum::EnumString,
)]
#[serde(rename_all = "kebab-case")]
#[strum(ascii_case_insensitive)]
pub enum Stage {
    /// A kernel or compute shader.
    #[strum(to_string = "compute", serialize = "cs")]
    Compute,
    /// A vertex shader.
    #[strum(to_string = "vertex", serialize = "vs")]
    Vertex,
    /// A pixel shader.
    #[strum(to_string = "pixel", serialize = "ps", serialize = "fragment")]
    Pixel,
    /// The subroutine that `CALL_FS` calls; it ends with `RETURN`.
    #[strum(to_string = "fetch", serialize = "fs")]
    Fetch,
    /// A geometry shader.
    #[strum(to_string = "geometry", serialize = "gs")]
    Geometry,
    /// A tessellation control or evaluation shader.
    #[strum(to_string = "tessellation", serialize = "tcs", serialize = "tes")]
    Tessellation,
}

/// The launch convention of a program, which defines the locations of its inputs and the meaning of
/// its resources.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, strum::Display, strum::EnumString)]
#[strum(ascii_case_insensitive, serialize_all = "lowercase")]
pub enum Convention {
    /// The convention of LLVM, which is also the default for raw words and assembly.
    #[default]
    Llvm,
    /// The convention of Mesa's `r600` driver.
    Mesa,
    /// The convention of the Wii U's graphics library.
    Gx2,
    /// The convention of AMD's OpenCL runtime.
    Amd,
}

/// The content of a constant buffer that AMD's OpenCL runtime binds for a kernel.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ConstantBuffer {
    /// `__constant` data from the kernel's file.
    Data(Arc<[u8]>),
    /// The `__constant` buffer argument with this index.
    Argument(usize),
}

/// How precisely the file or the user specified [`Program::chip`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ChipKnown {
    /// The chip was specified.
    Exactly,
    /// Only the ISA was specified.
    IsaOnly,
    /// Neither the chip nor the ISA was specified.
    Assumed,
}

/// A literal that the loader set to an address in [`Program::constant_data`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Relocation {
    /// The offset of the literal in the program, in 32-bit words.
    pub dword: usize,
    /// The symbol that the literal points into.
    pub symbol: String,
    /// The symbol's offset, which has been added to the literal.
    pub offset: u32,
}

/// One kernel or shader.
#[derive(Clone, Debug, PartialEq)]
pub struct Program {
    /// The name of the program in its file.
    pub name: Option<String>,
    /// The CF instructions, followed by their clauses. Every address is an index into these words.
    pub words: Vec<u64>,
    /// The target chip.
    pub chip: &'static Chip,
    /// Whether the chip was specified or assumed.
    pub chip_known: ChipKnown,
    /// The pipeline stage, if it was specified.
    pub stage: Option<Stage>,
    /// The launch convention.
    pub convention: Convention,
    /// The declared `STACK_SIZE`.
    pub stack_size: Option<u32>,
    /// The declared `NUM_GPRS`.
    pub gprs: Option<u32>,
    /// The declared size in bytes of the program's own variables in local memory.
    pub lds_bytes: Option<u32>,
    /// The work-group size that the program was compiled for.
    pub local_size: Option<[u32; 3]>,
    /// The contents of LLVM's fetch buffer 2, which is the whole `.text` section of the object.
    pub constant_data: Arc<[u8]>,
    /// For [`Convention::Amd`], the constant buffers numbered 2 and above, keyed by number.
    pub constant_buffers: BTreeMap<u32, ConstantBuffer>,
    /// The literals that point into `constant_data`.
    pub relocations: Vec<Relocation>,
    /// The symbols and other sections of the object that contained the program.
    pub object: Arc<Object>,
    /// The source lines of `words`, which any change to their layout invalidates.
    pub lines: LineTable,
    /// The kernel's parameters, if it was compiled from source.
    pub signature: Option<Signature>,
    /// The inputs that a shader's file declares.
    pub shader: ShaderInterface,
}

impl Program {
    /// Creates a program for `chip` that consists of `words` and has no metadata.
    pub fn new(chip: &'static Chip, words: Vec<u64>) -> Self {
        Self {
            name: None,
            words,
            chip,
            chip_known: ChipKnown::Exactly,
            stage: None,
            convention: Convention::default(),
            stack_size: None,
            gprs: None,
            lds_bytes: None,
            local_size: None,
            constant_data: Arc::default(),
            constant_buffers: BTreeMap::new(),
            relocations: Vec::new(),
            object: Arc::default(),
            lines: LineTable::default(),
            signature: None,
            shader: ShaderInterface::default(),
        }
    }

    /// Returns the ISA of the target chip.
    #[inline]
    pub fn isa(&self) -> Isa {
        self.chip.isa
    }

    /// Returns whether neither the file nor the user specified the chip.
    pub fn chip_is_assumed(&self) -> bool {
        self.chip_known != ChipKnown::Exactly
    }

    /// Returns the words as little-endian bytes.
    pub fn to_bytes(&self) -> Vec<u8> {
        self.words.iter().flat_map(|word| word.to_le_bytes()).collect()
    }

    /// Decodes the word at `address` as a CF instruction. Returns `None` if `address` is out of
    /// bounds.
    #[inline]
    pub fn cf(&self, address: u32) -> Option<CfInst> {
        Some(CfInst::decode(self.isa(), *self.words.get(address as usize)?))
    }

    /// Returns the groups of the ALU clause in `slots`, truncated at the end of the program.
    pub fn groups(&self, slots: Range<usize>) -> Groups<'_> {
        Groups::new(self.isa(), slots.start, self.get_clamped_words(slots))
    }

    /// Returns the instructions of the fetch clause in `slots` with their addresses, truncated at
    /// the end of the program.
    pub fn fetches(&self, slots: Range<usize>) -> impl Iterator<Item = (usize, FetchInst)> + '_ {
        let (pairs, _) = self.get_clamped_words(slots.clone()).as_chunks();
        slots.step_by(2).zip(pairs.iter().map(|&words| FetchInst::decode(self.isa(), words)))
    }

    /// Returns the instructions of every fetch clause with their addresses.
    pub fn all_fetches(&self) -> impl Iterator<Item = (usize, FetchInst)> + '_ {
        let clauses = self.control_flow().filter(|(_, inst)| inst.is(CfFlags::FETCH_CLAUSE));
        clauses.filter_map(|(_, inst)| inst.clause()).flat_map(|slots| self.fetches(slots))
    }

    /// Returns the CF address and the groups of every ALU clause.
    pub fn iter_alu_clauses(&self) -> impl Iterator<Item = (u32, Groups<'_>)> {
        let clauses = self.control_flow().filter(|(_, inst)| inst.is(CfFlags::ALU_CLAUSE));
        clauses.filter_map(|(address, inst)| Some((address, self.groups(inst.clause()?))))
    }

    /// Returns whether any instruction fetches from [`Program::constant_data`].
    pub(crate) fn fetches_constant_data(&self) -> bool {
        self.all_fetches().any(|(_, inst)| {
            inst.format() == FetchFormat::Vertex
                && inst.get(fetch::vertex::BUFFER_ID) == CONSTANT_DATA_BUFFER_ID
        })
    }

    /// Returns whether the program fetches from [`Self::constant_data`] but has no relocations.
    pub(crate) fn reads_unrelocated_constants(&self) -> bool {
        self.relocations.is_empty() && self.fetches_constant_data()
    }

    /// Returns one more than the highest GPR that any clause writes, excluding the clause
    /// temporaries.
    pub fn gprs_named(&self) -> u32 {
        // Compilers write unused results to the GPR directly below the clause temporaries.
        const FIRST_TEMPORARY: u32 = 123;
        let groups = self.iter_alu_clauses().flat_map(|(_, groups)| groups);
        let writers = groups.flat_map(Group::insts).filter(|inst| inst.writes_private_gpr());
        let alu_destinations = writers.map(|inst| inst.get(alu::DST_GPR));
        let fetch_destinations = self.all_fetches().map(|(_, inst)| inst.get(fetch::DST_GPR));
        alu_destinations
            .chain(fetch_destinations)
            .filter(|&gpr| gpr < FIRST_TEMPORARY)
            .max()
            .unwrap_or(0)
            + 1
    }

    fn get_clamped_words(&self, slots: Range<usize>) -> &[u64] {
        self.words.get(slots.start..slots.end.min(self.words.len())).unwrap_or_default()
    }
}
