//! Maps an image into executable memory, and enters it.

use memmap2::{Mmap, MmapMut};

use super::abi::EntryFunction;
use super::assembler::Image;
use crate::exec::jit::backend::ExecutableCode;
use crate::exec::jit::frame::Label;
use crate::exec::jit::runtime::RuntimeContext;

pub struct MappedImage {
    memory: Mmap,
    code_offset: usize,
    label_offsets: Vec<usize>,
}

impl MappedImage {
    /// Maps `image`, whose code must start with the prologue. Returns `None` if the system provides no
    /// executable memory.
    pub fn new(Image { bytes, code_offset, label_offsets }: Image) -> Option<Self> {
        let mut memory = MmapMut::map_anon(bytes.len()).ok()?;
        memory.copy_from_slice(&bytes);
        Some(Self { memory: memory.make_exec().ok()?, code_offset, label_offsets })
    }
}

impl ExecutableCode for MappedImage {
    /// This justifies `unsafe` because the interpreter takes several times as long, as measured in
    /// `docs/speed.md`.
    #[expect(unsafe_code)]
    fn call_label(&self, context: &mut RuntimeContext, label: Label) -> u32 {
        let code = &self.memory[self.code_offset..];
        // SAFETY: the memory is executable, and `code` starts with a function of this type. It uses only
        // instructions that the SIMD level proves the host to have, and `label` is one of its labels.
        // Each address that it accesses is either a fixed offset into a structure of `context` (`abi`),
        // or checked against a region cache (`index_checks`). The `CompiledProgram` that owns `self`
        // also owns the runtime calls to which the code refers.
        let entry = unsafe { std::mem::transmute::<*const u8, EntryFunction>(code.as_ptr()) };
        entry(context, code[self.label_offsets[label.0]..].as_ptr())
    }
}
