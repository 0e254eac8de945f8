//! Encodes instructions, labels and constants into one relocatable image.

use iced_x86::{Code, Encoder, IcedError, Instruction, MemoryOperand, Register};
use rustc_hash::FxHashMap;

use crate::exec::jit::frame::Label;

/// The nominal address of the code. Any value will do that leaves space for the constants below it.
const ORIGIN: u64 = 1 << 30;
/// The size of an entry of the constant pool, which is that of an AVX2 vector.
const ENTRY_WORDS: usize = 8;
const CACHE_LINE_WORDS: usize = 16;

/// Encodes one instruction from the name of its [`Code`] and its operands.
macro_rules! emit {
    ($assembler:expr, $code:ident) => {
        $assembler.push_instruction(Ok(iced_x86::Instruction::with(iced_x86::Code::$code)))
    };
    ($assembler:expr, $code:ident, $a:expr) => {
        $assembler.push_instruction(iced_x86::Instruction::with1(iced_x86::Code::$code, $a))
    };
    ($assembler:expr, $code:ident, $a:expr, $b:expr) => {
        $assembler.push_instruction(iced_x86::Instruction::with2(iced_x86::Code::$code, $a, $b))
    };
    ($assembler:expr, $code:ident, $a:expr, $b:expr, $c:expr) => {
        $assembler.push_instruction(iced_x86::Instruction::with3(iced_x86::Code::$code, $a, $b, $c))
    };
}
pub(super) use emit;

#[derive(Clone, Copy)]
pub enum HostOperand {
    Register(Register),
    Memory(MemoryOperand),
}

/// Returns the memory operand `[base + offset]`.
pub fn create_address(base: Register, offset: impl TryInto<i32>) -> MemoryOperand {
    let offset = offset.try_into().ok().expect("no structure is as large as 2 GiB");
    MemoryOperand::with_base_displ(base, offset.into())
}

/// Returns the address `offset` bytes after `address`, which has no index.
pub fn add_offset(address: MemoryOperand, offset: usize) -> MemoryOperand {
    create_address(address.base, address.displacement + offset as i64)
}

/// The constant pool, followed by the code.
pub struct Image {
    pub bytes: Vec<u8>,
    /// The offset of the first instruction in `bytes`.
    pub code_offset: usize,
    /// The offset of each label from the first instruction.
    pub label_offsets: Vec<usize>,
}

pub struct Assembler {
    encoder: Encoder,
    code_size: usize,
    label_offsets: Vec<usize>,
    /// The end offset and the target of each jump.
    jumps: Vec<(usize, Label)>,
    /// The constants, which grow downwards from the code so that each address is known immediately.
    constants: Vec<[u32; ENTRY_WORDS]>,
    constant_indices: FxHashMap<u32, usize>,
}

impl Assembler {
    pub fn new() -> Self {
        Self {
            encoder: Encoder::new(64),
            code_size: 0,
            label_offsets: Vec::new(),
            jumps: Vec::new(),
            constants: vec![[7, 6, 5, 4, 3, 2, 1, 0]],
            constant_indices: FxHashMap::default(),
        }
    }

    pub fn push_instruction(&mut self, instruction: Result<Instruction, IcedError>) {
        let address = ORIGIN + self.code_size as u64;
        self.code_size += instruction
            .and_then(|instruction| self.encoder.encode(&instruction, address))
            .expect("the back end uses only valid instruction forms");
    }

    pub fn get_code_size(&self) -> usize {
        self.code_size
    }

    pub fn create_label(&mut self) -> Label {
        self.label_offsets.push(usize::MAX);
        Label(self.label_offsets.len() - 1)
    }

    pub fn bind_label(&mut self, label: Label) {
        self.label_offsets[label.0] = self.code_size;
    }

    /// Returns a label that is bound to the next instruction.
    pub fn bind_new_label(&mut self) -> Label {
        let label = self.create_label();
        self.bind_label(label);
        label
    }

    /// Emits a jump or a call to `target`. The encoding of `code` must end in a 32-bit displacement.
    pub fn emit_jump(&mut self, code: Code, target: Label) {
        self.push_instruction(Instruction::with_branch(code, ORIGIN));
        self.jumps.push((self.code_size, target));
    }

    /// Returns the address of eight words in the constant pool that hold `value`.
    pub fn intern_constant(&mut self, value: u32) -> MemoryOperand {
        let index = *self.constant_indices.entry(value).or_insert_with(|| {
            self.constants.push([value; _]);
            self.constants.len() - 1
        });
        get_constant_address(index)
    }

    /// Returns the address of the eight words 7, 6, ..., 0.
    pub fn get_descending_sequence() -> MemoryOperand {
        get_constant_address(0)
    }

    pub fn into_image(mut self) -> Image {
        let mut code = self.encoder.take_buffer();
        for (end_offset, label) in self.jumps {
            let target =
                i32::try_from(self.label_offsets[label.0]).expect("every jump target is bound");
            code[end_offset - 4..end_offset]
                .copy_from_slice(&(target - end_offset as i32).to_le_bytes());
        }
        self.constants
            .resize(self.constants.len().next_multiple_of(CACHE_LINE_WORDS / ENTRY_WORDS), [0; _]);
        let mut bytes: Vec<u8> =
            self.constants.iter().rev().flatten().flat_map(|word| word.to_le_bytes()).collect();
        let code_offset = bytes.len();
        bytes.append(&mut code);
        Image { bytes, code_offset, label_offsets: self.label_offsets }
    }
}

fn get_constant_address(index: usize) -> MemoryOperand {
    create_address(Register::RIP, ORIGIN - (4 * ENTRY_WORDS * (index + 1)) as u64)
}
