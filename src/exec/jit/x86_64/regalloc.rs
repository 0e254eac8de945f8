//! Allocates host registers for one strip of a block in a single pass, and encodes its instructions.
//!
//! If no register is free, it evicts the value whose next use is furthest away, preferring one that is
//! already in memory.

use iced_x86::Register::{self, AL, EAX, R8, R9, R10, R11, RAX, XMM0};
use iced_x86::{Code, Instruction, MemoryOperand, OpKind};

use super::abi;
use super::assembler::{Assembler, HostOperand, create_address, emit};
use super::extension::Extension;
use super::machine_ir::{
    Destination, MachineBlock, MachineInst, RegisterClass, Variable, VariableKind,
};
use crate::exec::jit::frame::WideSlot;
use crate::exec::jit::vector_ir::{Location, SPILL_REGISTERS};
use crate::exec::registers::VReg;

/// In a repeated strip, holds the index of its first lane.
pub const FIRST_LANE: Register = Register::RCX;
/// In a repeated strip, holds [`abi::REGISTER_FILE`] advanced to its first lane.
pub const STRIP_REGISTER_FILE: Register = Register::RSI;
/// In a repeated strip that reads a mask, holds [`abi::FRAME`] advanced to the bit of its first lane.
pub const STRIP_FRAME: Register = Register::RDI;
/// Collect the bits of the first [`Strip::mask_slots`]. Those of the others are collected in memory.
pub const MASK_ACCUMULATORS: [Register; 4] = [R8, R9, R10, R11];

/// The value of [`VirtualRegister::next_use`] after the last use.
const NO_USE: u32 = u32::MAX;

#[derive(Clone, Copy)]
pub struct Strip<'a> {
    pub vector_count: usize,
    /// The end index of each sequence of instructions that is emitted for one host vector before it is
    /// repeated for the next.
    pub bundle_ends: &'a [usize],
    /// The masks that the block stores.
    pub mask_slots: &'a [WideSlot],
    /// Whether the strip is the body of a loop, as opposed to starting at lane 0.
    pub is_repeated: bool,
}

/// The memory from which a value can be loaded.
#[derive(Clone, Copy, PartialEq, Eq)]
enum MemoryLocation {
    Input(Location),
    /// One of the [`SPILL_REGISTERS`].
    Spill(VReg),
    Constant(u32),
}

/// One variable in one host vector of the strip.
#[derive(Clone, Copy)]
struct VirtualRegister {
    vector_index: usize,
    class: RegisterClass,
    host_index: Option<usize>,
    memory: Option<MemoryLocation>,
    /// The position of the next instruction that reads the value.
    next_use: u32,
}

/// The index of a [`VirtualRegister`] for each operand of an instruction.
type OperandIds = [Option<usize>; 5];

/// Emits `block` for the adjacent host vectors of `strip`, with their bundles interleaved.
pub fn emit_strip(assembler: &mut Assembler, block: &MachineBlock, strip: Strip) {
    let vector_count = strip.vector_count;
    let create_virtual_register = |id: usize| VirtualRegister {
        vector_index: id % vector_count,
        class: block.get_register_class((id / vector_count) as Variable),
        host_index: None,
        memory: match block.variables[id / vector_count] {
            VariableKind::Input(location) => Some(MemoryLocation::Input(location)),
            VariableKind::Constant(bits) => Some(MemoryLocation::Constant(bits)),
            VariableKind::Vector | VariableKind::Mask => None,
        },
        next_use: NO_USE,
    };
    let inputs = block.variables.iter().zip(0..).filter_map(|(kind, variable)| match *kind {
        VariableKind::Input(location) => Some((location, variable)),
        _ => None,
    });
    let allocator = RegisterAllocator {
        block,
        extension: block.extension,
        assembler,
        strip,
        inputs: inputs.collect(),
        virtual_registers: (0..block.variables.len() * vector_count)
            .map(create_virtual_register)
            .collect(),
        host_contents: [[0; 32]; 2],
        free_registers: block.get_register_counts().map(|count| ((1u64 << count) - 1) as u32),
        pinned: [0; 2],
        free_spill_slots: [(1 << SPILL_REGISTERS.len()) - 1; 8],
        loaded_pointer: None,
    };
    allocator.emit_instructions();
}

struct RegisterAllocator<'a> {
    block: &'a MachineBlock,
    extension: Extension,
    assembler: &'a mut Assembler,
    strip: Strip<'a>,
    inputs: Vec<(Location, Variable)>,
    virtual_registers: Vec<VirtualRegister>,
    /// For each class and host register that is not free, the virtual register that it holds.
    host_contents: [[usize; 32]; 2],
    /// For each class, the set of host registers that hold no value.
    free_registers: [u32; 2],
    /// For each class, the set of host registers that the current instruction uses.
    pinned: [u32; 2],
    /// For each host vector of the strip, the set of free spill slots.
    free_spill_slots: [u128; 8],
    /// The slot whose host address is in `RAX`.
    loaded_pointer: Option<WideSlot>,
}

impl RegisterAllocator<'_> {
    /// Returns the virtual register of `variable` in one host vector. All vectors share a uniform input.
    fn get_id(&self, variable: Variable, vector_index: usize) -> usize {
        let is_shared = match self.block.variables[variable as usize] {
            VariableKind::Input(location) => location.is_uniform(),
            kind => matches!(kind, VariableKind::Constant(_)),
        };
        variable as usize * self.strip.vector_count + if is_shared { 0 } else { vector_index }
    }

    fn emit_instructions(mut self) {
        // A backward pass finds the next use after each operand, and leaves each value's first use.
        let mut schedule = Vec::with_capacity(self.block.insts.len() * self.strip.vector_count);
        let mut position = (self.block.insts.len() * self.strip.vector_count) as u32;
        let Strip { bundle_ends, .. } = self.strip;
        for (index, &end) in bundle_ends.iter().enumerate().rev() {
            let bundle = &self.block.insts
                [index.checked_sub(1).map_or(0, |previous| bundle_ends[previous])..end];
            for vector_index in (0..self.strip.vector_count).rev() {
                for inst in bundle.iter().rev() {
                    position -= 1;
                    let operands = inst.operands.map(|variable| {
                        let id = self.get_id(variable?, vector_index);
                        Some((id, self.virtual_registers[id].next_use))
                    });
                    for (id, _) in operands.into_iter().flatten() {
                        self.virtual_registers[id].next_use = position;
                    }
                    schedule.push((inst, vector_index, operands));
                }
            }
        }
        for (inst, vector_index, operands) in schedule.into_iter().rev() {
            for (id, next_use) in operands.into_iter().flatten() {
                self.virtual_registers[id].next_use = next_use;
            }
            self.emit_instruction(inst, vector_index, operands.map(|operand| Some(operand?.0)));
        }
    }

    fn emit_instruction(&mut self, inst: &MachineInst, vector_index: usize, ids: OperandIds) {
        let mut operands = self.prepare_operands(inst, ids);
        let destination = match inst.destination {
            Destination::Variable(variable) => {
                HostOperand::Register(self.define_result(self.get_id(variable, vector_index), ids))
            }
            Destination::Memory(Location::Mask(_) | Location::UniformMask(_)) => {
                HostOperand::Register(EAX)
            }
            Destination::Memory(location) => {
                self.reload_before_overwrite(location, vector_index);
                if let (Location::Scalar(_), Some(HostOperand::Register(source))) =
                    (location, &mut operands[0])
                {
                    *source =
                        XMM0 + (*source as u32 - self.extension.get_vector_register(0) as u32);
                }
                HostOperand::Memory(
                    self.emit_address(MemoryLocation::Input(location), vector_index),
                )
            }
        };
        self.assembler.push_instruction(Ok(encode_instruction(inst, destination, operands)));
        match inst.destination {
            Destination::Memory(Location::Mask(slot)) => self.emit_mask_bits(slot, vector_index),
            Destination::Memory(Location::UniformMask(slot)) => {
                emit!(self.assembler, Movsx_r64_rm8, RAX, AL);
                emit!(self.assembler, Mov_rm64_r64, abi::get_wide_slot_address(slot), RAX);
            }
            _ => {}
        }
        for id in ids.into_iter().flatten() {
            self.release_if_dead(id);
            let VirtualRegister { vector_index, memory, next_use, .. } =
                &mut self.virtual_registers[id];
            if let Some(MemoryLocation::Spill(slot)) = memory.take_if(|_| *next_use == NO_USE) {
                self.free_spill_slots[*vector_index] |= 1 << (slot.0 - SPILL_REGISTERS.start);
            }
        }
    }

    /// Loads the operands of `inst` into host registers, except one that is better read from memory.
    fn prepare_operands(
        &mut self,
        inst: &MachineInst,
        ids: OperandIds,
    ) -> [Option<HostOperand>; 5] {
        self.pinned = [0; 2];
        ids.into_iter().flatten().for_each(|id| self.pin_register(id));
        let mut operands = [None; 5];
        for index in (0..5).filter(|&index| Some(index) != inst.memory_operand_index) {
            operands[index] = ids[index].map(|id| HostOperand::Register(self.load_register(id)));
        }
        if let Some(index) = inst.memory_operand_index {
            operands[index] = ids[index].map(|id| match self.find_memory_operand(id) {
                Some(address) => HostOperand::Memory(address),
                None => HostOperand::Register(self.load_register(id)),
            });
        }
        operands
    }

    /// Returns the address of one host vector of `memory`, which is valid until the next call.
    fn emit_address(&mut self, memory: MemoryLocation, vector_index: usize) -> MemoryOperand {
        let lane = vector_index * self.extension.get_lane_count();
        let (register_file, frame, first_lane) = match self.strip.is_repeated {
            true => (STRIP_REGISTER_FILE, STRIP_FRAME, FIRST_LANE),
            false => (abi::REGISTER_FILE, abi::FRAME, Register::None),
        };
        match memory {
            MemoryLocation::Constant(bits) => self.assembler.intern_constant(bits),
            MemoryLocation::Spill(register)
            | MemoryLocation::Input(Location::Register(register)) => {
                abi::get_vreg_address(register_file, register, lane)
            }
            MemoryLocation::Input(Location::Scalar(slot)) => abi::get_scalar_address(slot),
            MemoryLocation::Input(Location::Mask(slot)) => abi::get_mask_address(frame, slot, lane),
            MemoryLocation::Input(Location::UniformMask(slot)) => abi::get_wide_slot_address(slot),
            MemoryLocation::Input(Location::Indirect(slot)) => {
                if self.loaded_pointer.replace(slot) != Some(slot) {
                    emit!(self.assembler, Mov_r64_rm64, RAX, abi::get_wide_slot_address(slot));
                }
                let scale = if self.strip.is_repeated { 4 } else { 1 };
                MemoryOperand { index: first_lane, scale, ..create_address(RAX, lane * 4) }
            }
        }
    }

    fn get_host_register(&self, class: RegisterClass, host_index: usize) -> Register {
        match class {
            RegisterClass::Mask => Register::K1 + host_index as u32,
            RegisterClass::Vector => self.extension.get_vector_register(host_index),
        }
    }

    fn pin_register(&mut self, id: usize) {
        let VirtualRegister { class, host_index, .. } = self.virtual_registers[id];
        self.pinned[class as usize] |= host_index.map_or(0, |host_index| 1 << host_index);
    }

    /// Returns the address of `id`, unless it is in a host register or is worth loading into a free one.
    fn find_memory_operand(&mut self, id: usize) -> Option<MemoryOperand> {
        let VirtualRegister { vector_index, host_index, memory, next_use, .. } =
            self.virtual_registers[id];
        let has_free_register = self.free_registers[RegisterClass::Vector as usize] != 0;
        if host_index.is_some() || next_use != NO_USE && has_free_register {
            return None;
        }
        let (memory, is_avx512) = (memory?, self.extension.is_avx512());
        let is_broadcast = match memory {
            MemoryLocation::Spill(_)
            | MemoryLocation::Input(Location::Register(_) | Location::Indirect(_)) => false,
            MemoryLocation::Constant(_) => is_avx512,
            MemoryLocation::Input(Location::Scalar(_)) if is_avx512 => true,
            MemoryLocation::Input(_) => return None,
        };
        Some(MemoryOperand { is_broadcast, ..self.emit_address(memory, vector_index) })
    }

    /// Assigns a host register to `id`, and evicts another value if none is free.
    fn allocate_register(&mut self, id: usize) -> Register {
        let class = self.virtual_registers[id].class;
        let (contents, free) =
            (&self.host_contents[class as usize], self.free_registers[class as usize]);
        let mut host_index = free.trailing_zeros() as usize;
        if free == 0 {
            let indices = 0..self.block.get_register_counts()[class as usize];
            let unpinned = indices.filter(|index| self.pinned[class as usize] >> index & 1 == 0);
            let evicted = unpinned.max_by_key(|&index| {
                let content = &self.virtual_registers[contents[index]];
                (content.memory.is_some(), content.next_use)
            });
            host_index = evicted.expect("no instruction uses every register");
            self.evict_value(contents[host_index], self.get_host_register(class, host_index));
        }
        self.free_registers[class as usize] &= !(1 << host_index);
        self.host_contents[class as usize][host_index] = id;
        self.virtual_registers[id].host_index = Some(host_index);
        self.pin_register(id);
        self.get_host_register(class, host_index)
    }

    /// Removes `id` from `host_register`, and spills it unless it is already in memory.
    fn evict_value(&mut self, id: usize, host_register: Register) {
        self.virtual_registers[id].host_index = None;
        let VirtualRegister { vector_index, class, memory: None, .. } = self.virtual_registers[id]
        else {
            return;
        };
        let slot_index = self.free_spill_slots[vector_index].ilog2();
        self.free_spill_slots[vector_index] ^= 1 << slot_index;
        let slot = VReg(SPILL_REGISTERS.start + slot_index as u16);
        let code = if class == RegisterClass::Mask {
            Code::VEX_Kmovw_m16_kr
        } else {
            self.extension.get_store_code()
        };
        let address = self.emit_address(MemoryLocation::Spill(slot), vector_index);
        self.assembler.push_instruction(Instruction::with2(code, address, host_register));
        self.virtual_registers[id].memory = Some(MemoryLocation::Spill(slot));
    }

    /// Returns the host register of `id`, and loads it from memory if necessary.
    fn load_register(&mut self, id: usize) -> Register {
        let VirtualRegister { vector_index, class, host_index, memory, .. } =
            self.virtual_registers[id];
        if let Some(host_index) = host_index {
            return self.get_host_register(class, host_index);
        }
        let host_register = self.allocate_register(id);
        let memory = memory.expect("a live value is in a register or in memory");
        let code = match memory {
            _ if class == RegisterClass::Mask => Code::VEX_Kmovw_kr_km16,
            MemoryLocation::Input(Location::Mask(_)) => Code::VEX_Vpbroadcastb_ymm_xmmm8,
            MemoryLocation::Input(location) if location.is_uniform() => {
                self.extension.get_broadcast_code()
            }
            MemoryLocation::Constant(_) => self.extension.get_broadcast_code(),
            _ => self.extension.get_load_code(),
        };
        let address = self.emit_address(memory, vector_index);
        self.assembler.push_instruction(Instruction::with2(code, host_register, address));
        if code == Code::VEX_Vpbroadcastb_ymm_xmmm8 {
            // Move the bit of each lane to its sign.
            let shift_counts = Assembler::get_descending_sequence();
            emit!(
                self.assembler,
                VEX_Vpsllvd_ymm_ymm_ymmm256,
                host_register,
                host_register,
                shift_counts
            );
        }
        host_register
    }

    /// Returns the host register for `result_id`. It holds the tied operand, if there is one.
    fn define_result(&mut self, result_id: usize, operand_ids: OperandIds) -> Register {
        let Some(tied_id) = operand_ids[MachineInst::TIED] else {
            operand_ids.into_iter().flatten().for_each(|id| self.release_if_dead(id));
            return self.allocate_register(result_id);
        };
        let VirtualRegister { host_index, next_use, .. } = self.virtual_registers[tied_id];
        let host_index = host_index.expect("the tied operand has been loaded");
        let tied_register = self.get_host_register(RegisterClass::Vector, host_index);
        if next_use == NO_USE {
            self.virtual_registers[result_id].host_index =
                self.virtual_registers[tied_id].host_index.take();
            self.host_contents[RegisterClass::Vector as usize][host_index] = result_id;
            return tied_register;
        }
        let result_register = self.allocate_register(result_id);
        let code = self.extension.get_load_code();
        self.assembler.push_instruction(Instruction::with2(code, result_register, tied_register));
        result_register
    }

    fn release_if_dead(&mut self, id: usize) {
        let VirtualRegister { class, host_index, next_use, .. } = &mut self.virtual_registers[id];
        if let Some(host_index) = host_index.take_if(|_| *next_use == NO_USE) {
            self.free_registers[*class as usize] |= 1 << host_index;
        }
    }

    /// Loads the initial content of `location` into a host register, if it is still live.
    fn reload_before_overwrite(&mut self, location: Location, vector_index: usize) {
        if let Some(&(_, variable)) = self.inputs.iter().find(|(input, _)| *input == location) {
            let id = self.get_id(variable, vector_index);
            if self.virtual_registers[id].next_use != NO_USE {
                self.load_register(id);
                self.virtual_registers[id]
                    .memory
                    .take_if(|memory| matches!(memory, MemoryLocation::Input(_)));
            }
        }
    }

    /// Adds the mask bits of one host vector, which are in `RAX`, to those of `slot`.
    fn emit_mask_bits(&mut self, slot: WideSlot, vector_index: usize) {
        self.loaded_pointer = None;
        if vector_index > 0 {
            emit!(
                self.assembler,
                Shl_rm64_imm8,
                RAX,
                (vector_index * self.extension.get_lane_count()) as u32
            );
        }
        if self.strip.is_repeated {
            emit!(self.assembler, VEX_Shlx_r64_rm64_r64, RAX, RAX, FIRST_LANE);
        }
        match self.strip.mask_slots.iter().zip(MASK_ACCUMULATORS).find(|&(&known, _)| known == slot)
        {
            Some((_, accumulator)) => emit!(self.assembler, Or_r64_rm64, accumulator, RAX),
            None => emit!(self.assembler, Or_rm64_r64, abi::get_wide_slot_address(slot), RAX),
        }
    }
}

fn encode_instruction(
    inst: &MachineInst,
    destination: HostOperand,
    operands: [Option<HostOperand>; 5],
) -> Instruction {
    let mut instruction = Instruction::default();
    instruction.set_code(inst.code);
    let mut operand_count = 0;
    for operand in
        [destination].into_iter().chain(operands[..MachineInst::TIED].iter().flatten().copied())
    {
        match operand {
            HostOperand::Register(register) => instruction.set_op_register(operand_count, register),
            HostOperand::Memory(memory) => {
                instruction.set_op_kind(operand_count, OpKind::Memory);
                instruction.set_memory_base(memory.base);
                instruction.set_memory_index(memory.index);
                instruction.set_memory_index_scale(memory.scale);
                instruction.set_memory_displacement64(memory.displacement as u64);
                instruction.set_memory_displ_size(memory.displ_size);
                instruction.set_is_broadcast(memory.is_broadcast);
            }
        }
        operand_count += 1;
    }
    if let Some(immediate) = inst.immediate {
        instruction.set_op_kind(operand_count, OpKind::Immediate8);
        instruction.set_immediate8(immediate);
    }
    if let Some(HostOperand::Register(mask)) = operands[MachineInst::WRITE_MASK] {
        instruction.set_op_mask(mask);
        instruction.set_zeroing_masking(inst.zeroes_masked_lanes);
    }
    instruction
}
