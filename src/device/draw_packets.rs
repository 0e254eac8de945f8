//! Reads the indices and the counts of each kind of draw or dispatch packet.

use super::error::PacketError;
use super::fields::*;
use super::packet::{Opcode, Packet, PacketReader, check_range};
use super::state::CommandState;
use crate::graphics::Address;
use crate::pipeline::Indices;

/// The bit of the draw initiator that takes the vertex count from a stream-out buffer.
const USE_OPAQUE: u32 = 1 << 6;
/// The limit on the number of indices that are read from memory.
const MAX_INDEX_COUNT: u32 = 1 << 26;

/// Returns the indices of the draw `packet`. An indirect draw also sets registers of `state`.
pub fn read_indices(
    opcode: Opcode,
    packet: &Packet,
    state: &mut CommandState,
    reader: &mut PacketReader,
) -> Result<Indices, PacketError> {
    let index_size = state.index_size;
    match opcode {
        Opcode::DrawIndex => {
            let [offset, _, count] = packet.get_operands()?;
            read_index_buffer(reader.read_address(offset, 0)?, count, index_size)
        }
        Opcode::DrawIndexImmd => {
            let [count, _] = packet.get_operands()?;
            let bytes: Vec<u8> =
                packet.body[2..].iter().flat_map(|word| word.to_le_bytes()).collect();
            let bytes = bytes.get(..count as usize * index_size as usize);
            let bytes = bytes.ok_or_else(|| {
                PacketError::Invalid(format!("{opcode} has fewer than its {count} indices"))
            })?;
            Ok(unpack_indices(bytes, index_size))
        }
        Opcode::DrawIndirect => {
            let [count, instance_count, first_vertex, first_instance] =
                read_arguments(packet, state)?;
            set_indirect_state(state, instance_count, first_vertex, first_instance);
            Ok(Indices::Sequential(count))
        }
        Opcode::DrawIndexIndirect => {
            let [count, instance_count, first_index, base_vertex, first_instance] =
                read_arguments(packet, state)?;
            set_indirect_state(state, instance_count, base_vertex, first_instance);
            let base = state.index_base.clone();
            let Address { buffer, offset } = base
                .ok_or_else(|| PacketError::Invalid(format!("no INDEX_BASE precedes {opcode}")))?;
            let offset = offset.saturating_add(first_index.saturating_mul(index_size));
            let count = count.min(state.max_index_count.saturating_sub(first_index));
            read_index_buffer(Address { buffer, offset }, count, index_size)
        }
        _ => {
            let ([count, initiator], registers) = (packet.get_operands()?, state.get_registers());
            let filled_size = registers
                .get(DRAW_OPAQUE_BUFFER_FILLED_SIZE)
                .saturating_sub(registers.get(DRAW_OPAQUE_OFFSET));
            let opaque_count =
                (filled_size / 4).checked_div(registers.get(DRAW_OPAQUE_VERTEX_STRIDE));
            Ok(Indices::Sequential(if initiator & USE_OPAQUE != 0 {
                opaque_count.unwrap_or(0)
            } else {
                count
            }))
        }
    }
}

/// Returns the number of work-groups on each axis of the dispatch `packet`.
pub fn read_group_counts(
    opcode: Opcode,
    packet: &Packet,
    state: &CommandState,
) -> Result<[u32; 3], PacketError> {
    match opcode {
        Opcode::DispatchIndirect => read_arguments(packet, state),
        _ => packet.get_operands(),
    }
}

fn read_index_buffer(
    address: Address,
    count: u32,
    index_size: u32,
) -> Result<Indices, PacketError> {
    if count > MAX_INDEX_COUNT {
        return Err(PacketError::Invalid(format!(
            "the draw has {count} indices, over the limit of {MAX_INDEX_COUNT}"
        )));
    }
    let byte_count = count * index_size;
    let address = check_range(address, byte_count.into(), "the index buffer")?;
    Ok(unpack_indices(&address.read_bytes(byte_count as usize), index_size))
}

fn unpack_indices(bytes: &[u8], index_size: u32) -> Indices {
    Indices::Explicit(match index_size {
        2 => bytes.as_chunks().0.iter().map(|&index| u16::from_le_bytes(index).into()).collect(),
        _ => bytes.as_chunks().0.iter().map(|&index| u32::from_le_bytes(index)).collect(),
    })
}

fn read_arguments<const N: usize>(
    packet: &Packet,
    state: &CommandState,
) -> Result<[u32; N], PacketError> {
    let [relative_offset] = packet.get_operands()?;
    let base = state.argument_base.clone();
    let Address { buffer, offset } =
        base.ok_or_else(|| PacketError::Invalid("no SET_BASE precedes an indirect draw".into()))?;
    let address = Address { buffer, offset: offset.saturating_add(relative_offset) };
    let words =
        check_range(address, 4 * N as u64, "the argument list of an indirect draw")?.read_words(N);
    Ok(std::array::from_fn(|index| words[index]))
}

fn set_indirect_state(
    state: &mut CommandState,
    instance_count: u32,
    base_vertex: u32,
    first_instance: u32,
) {
    let isa = state.get_registers().get_isa();
    state.instance_count = instance_count;
    state.file.write_register(BASE_VTX_LOC.get_address(isa), base_vertex);
    state.file.write_register(START_INST_LOC.get_address(isa), first_instance);
}
