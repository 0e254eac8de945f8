//! The packets that load and save the global data share (GDS), in which drivers keep atomic counters.

use super::error::PacketError;
use super::fields::GDS_APPEND_COUNT;
use super::packet::{Packet, check_range};
use super::registers::CONTEXT_REGISTERS;
use super::transfers::TransferUnit;
use crate::chip::Isa;
use crate::graphics::Address;

const APPEND_COUNTER_COUNT: u32 = 12;

impl TransferUnit<'_, '_> {
    /// Returns the address of `byte_count` bytes at `offset` in the GDS.
    pub(super) fn locate_in_gds(
        &self,
        offset: u32,
        byte_count: u32,
    ) -> Result<Address, PacketError> {
        let address = Address { buffer: self.state.data_share.clone(), offset };
        check_range(address, byte_count.into(), "an access to the global data share")
    }

    /// Returns the address of the append counter that is the register at byte `address`. Counter `n`
    /// is assumed to be word `n` of the GDS.
    fn locate_append_counter(&self, address: u32) -> Result<Address, PacketError> {
        let offset = address.wrapping_sub(GDS_APPEND_COUNT.get_address(Isa::Evergreen));
        (offset < 4 * APPEND_COUNTER_COUNT).ok_or_else(|| {
            PacketError::Invalid(format!("register {address:#x} is not an append counter"))
        })?;
        self.locate_in_gds(offset, 4)
    }

    pub fn execute_set_append_cnt(&mut self, packet: &Packet) -> Result<(), PacketError> {
        let [control, source] = packet.get_operands()?;
        let value = match control & 3 {
            0 => source.to_le_bytes().into(),
            3 => self.reader.read_address(source, 4)?.read_bytes(4),
            _ => {
                return Err(PacketError::from_feature(
                    "SET_APPEND_CNT from a register or from the GDS",
                ));
            }
        };
        self.locate_append_counter(CONTEXT_REGISTERS.start + 4 * (control >> 16))?
            .write_bytes(&value);
        Ok(())
    }

    /// Writes an append counter, a range of the GDS or a fence value to memory.
    pub fn execute_event_write_eos(&mut self, packet: &Packet) -> Result<(), PacketError> {
        let [_, destination, control, data] = packet.get_operands()?;
        let bytes = match control >> 29 {
            0 => self.locate_append_counter(data.saturating_mul(4))?.read_bytes(4),
            1 => {
                let (offset, byte_count) = (4 * (data & 0xffff), 4 * (data >> 16));
                self.locate_in_gds(offset, byte_count)?.read_bytes(byte_count as usize)
            }
            _ => data.to_le_bytes().into(),
        };
        self.write_memory(destination, &bytes)
    }
}
