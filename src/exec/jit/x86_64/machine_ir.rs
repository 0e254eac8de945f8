//! Host instructions on variables, for one host vector's worth of lanes, before register allocation.

use iced_x86::Code;

use super::extension::Extension;
use crate::exec::jit::frame::{ScalarSlot, WideSlot};
use crate::exec::jit::vector_ir::{Coverage, Location};

/// An index into [`MachineBlock::variables`].
pub type Variable = u32;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum VariableKind {
    /// The result of an instruction, in a vector register.
    Vector,
    /// The result of an instruction, in a mask register.
    Mask,
    /// The content of a location at the start of the block.
    Input(Location),
    Constant(u32),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum RegisterClass {
    Vector,
    Mask,
}

#[derive(Clone, Copy)]
pub enum Destination {
    Variable(Variable),
    Memory(Location),
}

#[derive(Clone, Copy)]
pub struct MachineInst {
    pub code: Code,
    pub destination: Destination,
    /// Three sources, followed by [`Self::TIED`] and [`Self::WRITE_MASK`].
    pub operands: [Option<Variable>; 5],
    /// The index of the source that may be a memory operand.
    pub memory_operand_index: Option<usize>,
    pub immediate: Option<u8>,
    /// Whether the lanes outside the write mask are set to zero.
    pub zeroes_masked_lanes: bool,
}

impl MachineInst {
    /// The index of the operand that the destination register must hold before the instruction.
    pub const TIED: usize = 3;
    /// The index of the AVX-512 write mask.
    pub const WRITE_MASK: usize = 4;

    /// Creates an instruction whose second source, or only source, may be a memory operand.
    pub fn new(code: Code, sources: &[Variable]) -> Self {
        let mut operands = [None; 5];
        operands.iter_mut().zip(sources).for_each(|(operand, &source)| *operand = Some(source));
        Self {
            code,
            destination: Destination::Variable(0),
            operands,
            memory_operand_index: sources.len().checked_sub(1).map(|last| last.min(1)),
            immediate: None,
            zeroes_masked_lanes: false,
        }
    }

    pub fn with_immediate(self, immediate: u8) -> Self {
        Self { immediate: Some(immediate), ..self }
    }

    pub fn with_register_sources(self) -> Self {
        Self { memory_operand_index: None, ..self }
    }

    pub fn with_operand(mut self, index: usize, variable: Variable) -> Self {
        self.operands[index] = Some(variable);
        self
    }
}

pub struct MachineBlock {
    pub extension: Extension,
    pub variables: Vec<VariableKind>,
    pub insts: Vec<MachineInst>,
    pub coverage: Coverage,
    /// The constants that are stored after the instructions.
    pub constant_scalars: Vec<(ScalarSlot, u32)>,
}

impl MachineBlock {
    pub fn get_register_class(&self, variable: Variable) -> RegisterClass {
        match self.variables[variable as usize] {
            VariableKind::Mask => RegisterClass::Mask,
            VariableKind::Input(Location::Mask(_) | Location::UniformMask(_))
                if self.extension.is_avx512() =>
            {
                RegisterClass::Mask
            }
            _ => RegisterClass::Vector,
        }
    }

    /// Returns the number of allocatable host registers, indexed by [`RegisterClass`].
    pub fn get_register_counts(&self) -> [usize; 2] {
        self.extension.select_variant([32, 7], [16, 0])
    }

    /// Iterates over the slots to which the block stores one bit for each lane.
    pub fn iter_mask_stores(&self) -> impl Iterator<Item = WideSlot> {
        self.insts.iter().filter_map(|inst| match inst.destination {
            Destination::Memory(Location::Mask(slot)) => Some(slot),
            _ => None,
        })
    }
}
