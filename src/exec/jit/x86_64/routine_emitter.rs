//! The calling convention of the `access_routines`, and the instructions that their parts share.
//!
//! A routine takes its arguments in the registers below and in [`LANES_ARGUMENT`], and may overwrite all
//! caller-saved registers. It sets the carry flag if it declines the access.

use iced_x86::Code::{self, Jne_rel32_64};
use iced_x86::Register::{self, EAX, RAX, XMM0};
use iced_x86::{Instruction, MemoryOperand};

use super::abi::LANES_ARGUMENT;
use super::assembler::{Assembler, emit};
use super::extension::Extension;
use crate::exec::jit::frame::Label;
use crate::exec::jit::region_cache::AccessFormat;
use crate::lane_mask::LaneMask;

/// The host address of the element of lane 0, for a contiguous access.
pub const HOST_ADDRESS: Register = Register::RSI;
/// The address of the vector register that holds or receives the elements.
pub const DATA: Register = Register::RDI;
/// The address of the vector register that holds the indices.
pub const INDICES: Register = Register::R9;
/// The address of the region cache.
pub const CACHE: Register = Register::R8;

/// Returns the address of the element whose index from [`HOST_ADDRESS`] is in `RAX`.
pub fn get_element_address(format: AccessFormat) -> MemoryOperand {
    MemoryOperand::with_base_index_scale(HOST_ADDRESS, RAX, format.index_bytes)
}

pub struct RoutineEmitter<'a> {
    pub assembler: &'a mut Assembler,
    pub extension: Extension,
    pub format: AccessFormat,
    pub lane_count: u32,
}

impl RoutineEmitter<'_> {
    /// Iterates over the first lane of each host vector.
    pub fn iter_vectors(&self) -> impl Iterator<Item = usize> + use<> {
        (0..self.lane_count as usize).step_by(self.extension.get_lane_count())
    }

    pub fn emit_binary(&mut self, [avx512, avx2]: [Code; 2], operands: [Register; 3]) {
        let [result, a, b] = operands;
        self.assembler.push_instruction(Instruction::with3(
            self.extension.select_variant(avx512, avx2),
            result,
            a,
            b,
        ));
    }

    pub fn emit_load(&mut self, vector: Register, address: MemoryOperand) {
        self.assembler.push_instruction(Instruction::with2(
            self.extension.get_load_code(),
            vector,
            address,
        ));
    }

    pub fn emit_store(&mut self, address: MemoryOperand, vector: Register) {
        self.assembler.push_instruction(Instruction::with2(
            self.extension.get_store_code(),
            address,
            vector,
        ));
    }

    pub fn emit_broadcast(&mut self, vector: Register, address: MemoryOperand) {
        self.assembler.push_instruction(Instruction::with2(
            self.extension.get_broadcast_code(),
            vector,
            address,
        ));
    }

    pub fn emit_constant(&mut self, vector: Register, value: u32) {
        let address = self.assembler.intern_constant(value);
        self.emit_broadcast(vector, address);
    }

    /// Fills `vector` with `EAX`.
    pub fn emit_splat(&mut self, vector: Register) {
        emit!(self.assembler, VEX_Vmovd_xmm_rm32, XMM0, EAX);
        self.assembler.push_instruction(Instruction::with2(
            self.extension.get_broadcast_code(),
            vector,
            XMM0,
        ));
    }

    pub fn emit_success(&mut self) {
        emit!(self.assembler, Clc);
        emit!(self.assembler, Retnq);
    }

    /// Jumps to `target` unless all lanes of the chip are active.
    pub fn emit_jump_if_partial(&mut self, target: Label) {
        emit!(self.assembler, Mov_r64_imm64, RAX, LaneMask::from_count(self.lane_count).0);
        emit!(self.assembler, Cmp_r64_rm64, LANES_ARGUMENT, RAX);
        self.assembler.emit_jump(Jne_rel32_64, target);
    }
}
