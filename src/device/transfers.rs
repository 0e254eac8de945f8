//! The packets that copy, write or test memory.

use super::error::{PacketError, reject_feature};
use super::packet::{Packet, PacketReader};
use super::state::CommandState;
use crate::graphics::{Address, CompareFunction};
use crate::pipeline::QueryCounters;

/// The bit that marks a counter in memory as written.
const COUNTER_VALID: u64 = 1 << 63;

/// The events that write counters.
const ZPASS_DONE: u32 = 0x15;
const SAMPLE_PIPELINESTAT: u32 = 0x1e;
const SAMPLE_STREAMOUTSTATS: u32 = 0x20;
const SAMPLE_OTHER_STREAMS: std::ops::RangeInclusive<u32> = 1..=3;
/// The number of pipeline statistics before Evergreen, which adds those of tessellation and compute.
const R600_STATISTIC_COUNT: usize = 8;

/// Executes the packets that access memory. The GPU is idle between packets.
pub struct TransferUnit<'a, 'b> {
    pub state: &'a mut CommandState,
    pub reader: &'a mut PacketReader<'b>,
}

impl TransferUnit<'_, '_> {
    pub fn execute_cp_dma(&mut self, packet: &Packet) -> Result<(), PacketError> {
        const SELECT_GDS: u32 = 1;
        const SOURCE_IS_DATA: u32 = 2;
        let [source, control, destination, _, command] = packet.get_operands()?;
        let (source_select, destination_select, byte_count) =
            (control >> 29 & 3, control >> 20 & 3, command & 0x1f_ffff);
        // The bits that select the register space also select the GDS.
        let is_gds =
            [source_select, destination_select].map(|select| u32::from(select == SELECT_GDS));
        let unsupported_bits = command >> 22 & !(is_gds[0] << 4 | is_gds[1] << 5);
        reject_feature(unsupported_bits != 0, "CP_DMA with a byte swap or a register")?;
        let bytes = match source_select {
            SOURCE_IS_DATA => source.to_le_bytes().repeat(byte_count.div_ceil(4) as usize),
            SELECT_GDS => self.locate_in_gds(source, byte_count)?.read_bytes(byte_count as usize),
            _ => {
                self.reader.read_address(source, byte_count.into())?.read_bytes(byte_count as usize)
            }
        };
        let address = match destination_select {
            SELECT_GDS => self.locate_in_gds(destination, byte_count)?,
            _ => self.reader.read_address(destination, byte_count.into())?,
        };
        address.write_bytes(&bytes[..byte_count as usize]);
        Ok(())
    }

    pub fn execute_mem_write(&mut self, packet: &Packet) -> Result<(), PacketError> {
        const DATA_32: u32 = 1 << 18;
        let [offset, control, low, high] = packet.get_operands()?;
        let bytes = [low, high].map(u32::to_le_bytes);
        self.write_memory(
            offset,
            &bytes.as_flattened()[..if control & DATA_32 != 0 { 4 } else { 8 }],
        )
    }

    pub fn execute_copy_dw(&mut self, packet: &Packet) -> Result<(), PacketError> {
        let [control, source, _, destination] = packet.get_operands()?;
        let value = self.read_operand(source, control & 1 != 0)?;
        if control & 2 != 0 {
            return self.write_memory(destination, &value.to_le_bytes());
        }
        self.state.file.write_register(destination.saturating_mul(4), value);
        Ok(())
    }

    pub fn execute_cond_write(&mut self, packet: &Packet) -> Result<(), PacketError> {
        let [control, source, _, reference, mask, destination, _, value] = packet.get_operands()?;
        let is_satisfied = test_condition(
            control,
            self.read_operand(source, control & 0x10 != 0)? & mask,
            reference,
        );
        if control & 0x100 != 0 {
            let address = self.reader.read_address(destination, 4)?;
            address.write_bytes(&value.to_le_bytes()[..if is_satisfied { 4 } else { 0 }]);
        } else if is_satisfied {
            self.state.file.write_register(destination.saturating_mul(4), value);
        }
        Ok(())
    }

    /// A wait for a status register always ends. A wait for memory ends at once or never.
    pub fn execute_wait_reg_mem(&mut self, packet: &Packet) -> Result<(), PacketError> {
        let [control, offset, _, reference, mask] = packet.get_operands()?;
        if control & 0x10 == 0 {
            return Ok(());
        }
        let value = self.read_operand(offset & !3, true)? & mask;
        test_condition(control, value, reference).ok_or_else(|| {
            PacketError::Invalid(format!(
                "WAIT_REG_MEM never ends: memory has {value:#x} and the reference is {reference:#x}"
            ))
        })
    }

    pub fn execute_event_write(
        &mut self,
        packet: &Packet,
        counters: &QueryCounters,
    ) -> Result<(), PacketError> {
        let [event] = packet.get_operands()?;
        let list_primitives = |stream: u32| {
            let counts = counters.streams[stream as usize];
            [counts.generated_primitives, counts.written_primitives]
        };
        let statistics: &[u64] = bytemuck::cast_slice(std::slice::from_ref(&counters.statistics));
        let values = match event & 0x3f {
            ZPASS_DONE => &[counters.passed_pixels][..],
            SAMPLE_STREAMOUTSTATS => &list_primitives(0),
            stream if SAMPLE_OTHER_STREAMS.contains(&stream) => &list_primitives(stream),
            SAMPLE_PIPELINESTAT if self.state.get_registers().is_evergreen_or_later() => statistics,
            SAMPLE_PIPELINESTAT => &statistics[..R600_STATISTIC_COUNT],
            // The other events flush caches.
            _ => return Ok(()),
        };
        let [_, offset] = packet.get_operands()?;
        let bytes: Vec<u8> =
            values.iter().flat_map(|value| (value | COUNTER_VALID).to_le_bytes()).collect();
        self.write_memory(offset, &bytes)
    }

    /// Writes a fence value, or `timestamp`.
    pub fn execute_event_write_eop(
        &mut self,
        packet: &Packet,
        timestamp: u64,
    ) -> Result<(), PacketError> {
        let [_, offset, control, low, high] = packet.get_operands()?;
        match control >> 29 {
            0 => Ok(()),
            1 => self.write_memory(offset, &low.to_le_bytes()),
            2 => self.write_memory(offset, [low, high].map(u32::to_le_bytes).as_flattened()),
            _ => self.write_memory(offset, &timestamp.to_le_bytes()),
        }
    }

    pub fn execute_strmout_buffer_update(&mut self, packet: &Packet) -> Result<(), PacketError> {
        let [control, destination, _, source] = packet.get_operands()?;
        let index = control as usize >> 8 & 3;
        if control & 1 != 0 {
            self.write_memory(
                destination,
                &self.state.stream_offsets[index].wrapping_mul(4).to_le_bytes(),
            )?;
        }
        match control >> 1 & 3 {
            0 => self.state.stream_offsets[index] = source,
            2 => self.state.stream_offsets[index] = self.read_operand(source, true)? / 4,
            _ => {}
        }
        Ok(())
    }

    pub fn execute_set_predication(&mut self, packet: &Packet) -> Result<(), PacketError> {
        const DRAW_IF_VISIBLE: u32 = 1 << 8;
        const CONTINUE: u32 = 1 << 31;
        let [offset, control] = packet.get_operands()?;
        let read_counters = |address: Address| -> Vec<u64> {
            address.read_bytes(32).as_chunks().0.iter().copied().map(u64::from_le_bytes).collect()
        };
        let continues = control & CONTINUE != 0;
        self.state.has_visible_pixels = match control >> 16 & 7 {
            0 => {
                self.state.skips_predicated_packets = false;
                return Ok(());
            }
            // The pixel counts at the start and at the end of a query.
            1 => {
                let counts = read_counters(self.reader.read_address(offset, 16)?);
                counts[0] != counts[1] || continues && self.state.has_visible_pixels
            }
            // Two pairs of primitive counts. "Visible" means that no primitive overflowed.
            _ => {
                let counts = read_counters(self.reader.read_address(offset, 32)?);
                let is_complete =
                    counts[2].wrapping_sub(counts[0]) == counts[3].wrapping_sub(counts[1]);
                is_complete && (!continues || self.state.has_visible_pixels)
            }
        };
        self.state.skips_predicated_packets =
            self.state.has_visible_pixels != (control & DRAW_IF_VISIBLE != 0);
        Ok(())
    }

    /// Reads the word at byte `location` of the next relocation, or the register with that word index.
    fn read_operand(&mut self, location: u32, is_memory: bool) -> Result<u32, PacketError> {
        match is_memory {
            true => Ok(self.reader.read_address(location, 4)?.buffer.read_word(location / 4)),
            false => Ok(self.state.file.read_register(location.saturating_mul(4))),
        }
    }

    /// Writes `bytes` at `offset` in the buffer of the next relocation.
    pub(super) fn write_memory(&mut self, offset: u32, bytes: &[u8]) -> Result<(), PacketError> {
        self.reader.read_address(offset, bytes.len() as u64)?.write_bytes(bytes);
        Ok(())
    }
}

/// Evaluates the function in the low bits of `control`: always, <, <=, ==, !=, >= or >.
fn test_condition(control: u32, value: u32, reference: u32) -> bool {
    CompareFunction([7, 1, 3, 2, 5, 6, 4, 7][control as usize % 8]).test_values(value, reference)
}
