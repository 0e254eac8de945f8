//! The state that packets set: the registers, and the values that the command processor keeps itself.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::error::PacketError;
use super::fields::*;
use super::packet::{Opcode, PacketReader};
use super::registers::{CONTEXT_REGISTERS, RegisterField, RegisterFile, Registers};
use crate::chip::Isa;
use crate::graphics::{Address, SharedBuffer};

/// The values of `RESOURCE_TYPE`.
pub const VALID_TEXTURE: u32 = 2;
pub const VALID_BUFFER: u32 = 3;
pub const COLOR_TARGET_COUNT: u32 = 8;
pub const RAT_COUNT: u32 = 12;
/// The distance in bytes between the registers of consecutive RATs from 8 on.
const EXTRA_RAT_STRIDE: u32 = 0x1c;
/// The number of stages that have samplers, from Evergreen on.
const STAGE_COUNT: u32 = 6;
pub const STREAM_BUFFER_COUNT: u32 = 4;
/// The distance in bytes between the registers of consecutive stream-out buffers.
pub const STREAM_BUFFER_STRIDE: u32 = 16;
/// The distance in bytes between the border colour registers of consecutive stages, from Evergreen on.
const BORDER_COLOR_STRIDE: u32 = 20;

/// Returns the distance in bytes between the registers of consecutive colour buffers.
fn get_color_target_stride(isa: Isa) -> u32 {
    if isa >= Isa::Evergreen { 0x3c } else { 4 }
}

/// Returns the registers of colour buffer or RAT `index`.
pub fn select_color_target(registers: Registers, index: u32) -> Registers {
    let isa = registers.get_isa();
    match index.checked_sub(COLOR_TARGET_COUNT).filter(|_| COLOR8_BASE.exists_on(isa)) {
        Some(extra_index) => registers
            .select_element(1, COLOR8_BASE.get_address(isa) - COLOR_BASE.get_address(isa))
            .select_element(extra_index, EXTRA_RAT_STRIDE),
        None => registers.select_element(index, get_color_target_stride(isa)),
    }
}

/// Returns the size of a resource's descriptor in bytes.
pub fn get_resource_stride(isa: Isa) -> u32 {
    if isa >= Isa::Evergreen { 32 } else { 28 }
}

/// The state of one submission. A driver sets all of it again in each.
pub struct CommandState {
    pub file: RegisterFile,
    /// The global data share, which alone outlives the submission.
    pub data_share: SharedBuffer,
    /// The border colours from Evergreen on, keyed by stage number and sampler.
    border_colors: FxHashMap<(u32, u32), [u32; 4]>,
    /// The size of an index in bytes.
    pub index_size: u32,
    pub instance_count: u32,
    /// The addresses that indirect draws read their arguments and their indices from.
    pub argument_base: Option<Address>,
    pub index_base: Option<Address>,
    pub max_index_count: u32,
    /// The position of the next vertex in each stream-out buffer, in words.
    pub stream_offsets: [u32; STREAM_BUFFER_COUNT as usize],
    /// Whether any pixel was visible in the queries that predicate the draws.
    pub has_visible_pixels: bool,
    pub skips_predicated_packets: bool,
}

impl CommandState {
    pub fn new(isa: Isa, data_share: SharedBuffer) -> Self {
        Self {
            file: RegisterFile::new(isa),
            data_share,
            border_colors: FxHashMap::default(),
            index_size: 2,
            instance_count: 1,
            argument_base: None,
            index_base: None,
            max_index_count: 0,
            stream_offsets: Default::default(),
            has_visible_pixels: false,
            skips_predicated_packets: false,
        }
    }

    pub fn get_registers(&self) -> Registers<'_> {
        self.file.as_view()
    }

    /// Returns the border colour of `sampler`. The stages are numbered PS, VS, GS, HS, LS, CS.
    pub fn get_border_color(&self, stage_number: u32, sampler: u32) -> [u32; 4] {
        let registers = self.get_registers();
        match registers.is_evergreen_or_later() {
            true => self.border_colors.get(&(stage_number, sampler)).copied().unwrap_or_default(),
            false => registers
                .select_element(stage_number, 0x200)
                .select_element(sampler, 16)
                .get_array(BORDER_COLOR_RED),
        }
    }

    /// Executes a `SET_` packet, which writes `values` from word `offset` of a register space, and
    /// consumes its relocations.
    pub fn set_registers(
        &mut self,
        opcode: Opcode,
        offset: u32,
        values: &[u32],
        reader: &mut PacketReader,
    ) -> Result<(), PacketError> {
        let isa = self.get_registers().get_isa();
        let space = get_register_space(opcode, isa);
        if u64::from(offset) + values.len() as u64 > space.len() as u64 / 4 {
            let count = values.len();
            return Err(PacketError::Invalid(format!(
                "{opcode} writes {count} registers from offset {offset}, past the end of its register space"
            )));
        }
        let addresses = space.start + 4 * offset..space.start + 4 * (offset + values.len() as u32);
        for (address, &value) in addresses.clone().step_by(4).zip(values) {
            self.file.write_register(address, value);
            if matches!(opcode, Opcode::SetContextReg | Opcode::SetConfigReg)
                && is_address_register(isa, address)
            {
                self.file.bind_buffer(address, reader.read_relocation()?);
            }
        }
        match opcode {
            Opcode::SetResource => self.relocate_resources(addresses, reader)?,
            Opcode::SetConfigReg if isa >= Isa::Evergreen => self.store_border_colors(addresses),
            _ => {}
        }
        Ok(())
    }

    /// Consumes one relocation for each buffer in `addresses`, and two for each texture.
    fn relocate_resources(
        &mut self,
        addresses: Range<u32>,
        reader: &mut PacketReader,
    ) -> Result<(), PacketError> {
        let isa = self.get_registers().get_isa();
        for address in addresses.step_by(get_resource_stride(isa) as usize) {
            let offset = address - BUFFER_BASE_ADDRESS.get_address(isa);
            let fields: &[RegisterField] =
                match self.get_registers().select_element(1, offset).get(RESOURCE_TYPE) {
                    VALID_TEXTURE => &[TEX_BASE_ADDRESS, TEX_MIP_ADDRESS],
                    VALID_BUFFER => &[BUFFER_BASE_ADDRESS],
                    _ => &[],
                };
            for field in fields {
                self.file.bind_buffer(field.get_address(isa) + offset, reader.read_relocation()?);
            }
        }
        Ok(())
    }

    /// Stores the border colour of each stage whose alpha register is in `addresses`.
    fn store_border_colors(&mut self, addresses: Range<u32>) {
        for stage_number in 0..STAGE_COUNT {
            let stage = self.file.as_view().select_element(stage_number, BORDER_COLOR_STRIDE);
            let alpha_address = BORDER_COLOR_RED.get_address(stage.get_isa())
                + stage_number * BORDER_COLOR_STRIDE
                + 12;
            if addresses.contains(&alpha_address) {
                let key = (stage_number, stage.get(BORDER_COLOR_INDEX));
                self.border_colors.insert(key, stage.get_array(BORDER_COLOR_RED));
            }
        }
    }
}

/// Returns the byte addresses that the `SET_` packet `opcode` can write.
fn get_register_space(opcode: Opcode, isa: Isa) -> Range<u32> {
    match (opcode, isa >= Isa::Evergreen) {
        (Opcode::SetConfigReg, _) => 0x8000..0xb000,
        (Opcode::SetContextReg, _) => CONTEXT_REGISTERS,
        (Opcode::SetResource, false) => 0x3_8000..0x3_c000,
        (Opcode::SetResource, true) => 0x3_0000..0x3_8000,
        (Opcode::SetSampler, _) => 0x3_c000..0x3_cff0,
        (Opcode::SetCtlConst, false) => 0x3_cff0..0x3_e200,
        (Opcode::SetCtlConst, true) => 0x3_cff0..0x3_ff0c,
        (Opcode::SetLoopConst, false) => 0x3_e200..0x3_e380,
        (Opcode::SetLoopConst, true) => 0x3_a200..0x3_a500,
        (Opcode::SetBoolConst, false) => 0x3_e380..0x3_e38c,
        (Opcode::SetBoolConst, true) => 0x3_a500..0x3_a518,
        _ => 0..0,
    }
}

/// Returns whether the register at `address` holds an address that the device uses. Each such
/// register precedes the others of its packet that have a relocation.
fn is_address_register(isa: Isa, address: u32) -> bool {
    // The first register of each array, the number of elements, and their distance.
    let arrays = [
        (PGM_START_PS, 1, 4),
        (PGM_START_VS, 1, 4),
        (PGM_START_FS, 1, 4),
        (PGM_START_LS, 1, 4),
        (PGM_START_GS, 1, 4),
        (PGM_START_ES, 1, 4),
        (PGM_START_HS, 1, 4),
        (ESGS_RING_BASE, 1, 4),
        (GSVS_RING_BASE, 1, 4),
        (HS_ALU_CONST_CACHE, 16, 4),
        (ALU_CONST_CACHE, 48, 4),
        (LS_ALU_CONST_CACHE, 16, 4),
        (COLOR8_BASE, RAT_COUNT - COLOR_TARGET_COUNT, EXTRA_RAT_STRIDE),
        (IMMED_BASE, RAT_COUNT, 4),
        (DEPTH_BASE, 1, 4),
        (STENCIL_BASE, 1, 4),
        (COLOR_BASE, COLOR_TARGET_COUNT, get_color_target_stride(isa)),
        (STRMOUT_BUFFER_BASE, STREAM_BUFFER_COUNT, STREAM_BUFFER_STRIDE),
    ];
    arrays.into_iter().any(|(first, count, stride)| {
        let offset = address.wrapping_sub(first.get_address(isa));
        offset < count * stride && offset.is_multiple_of(stride)
    })
}
