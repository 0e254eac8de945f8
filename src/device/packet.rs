//! Splits a command stream into PM4 packets.

use super::error::PacketError;
use crate::graphics::{Address, SharedBuffer};

/// The number of words that the kernel's table has for each relocation.
const WORDS_PER_RELOCATION: u32 = 4;

/// The opcodes of type-3 packets, from AMD's "Radeon R6xx/R7xx Acceleration" and "Radeon
/// Evergreen/Northern Islands Acceleration".
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::FromRepr)]
#[strum(serialize_all = "SCREAMING_SNAKE_CASE")]
#[repr(u8)]
pub enum Opcode {
    Nop = 0x10,
    SetBase = 0x11,
    ClearState = 0x12,
    IndexBufferSize = 0x13,
    DeallocState = 0x14,
    DispatchDirect = 0x15,
    DispatchIndirect = 0x16,
    SetPredication = 0x20,
    CondExec = 0x22,
    /// Before Evergreen, this code is `START_3D_CMDBUF`.
    DrawIndirect = 0x24,
    DrawIndexIndirect = 0x25,
    IndexBase = 0x26,
    ContextControl = 0x28,
    IndexType = 0x2a,
    DrawIndex = 0x2b,
    DrawIndexAuto = 0x2d,
    DrawIndexImmd = 0x2e,
    NumInstances = 0x2f,
    StrmoutBufferUpdate = 0x34,
    CopyDw = 0x3b,
    WaitRegMem = 0x3c,
    MemWrite = 0x3d,
    CpDma = 0x41,
    PfpSyncMe = 0x42,
    SurfaceSync = 0x43,
    CondWrite = 0x45,
    EventWrite = 0x46,
    EventWriteEop = 0x47,
    EventWriteEos = 0x48,
    SetConfigReg = 0x68,
    SetContextReg = 0x69,
    SetAluConst = 0x6a,
    SetBoolConst = 0x6b,
    SetLoopConst = 0x6c,
    SetResource = 0x6d,
    SetSampler = 0x6e,
    SetCtlConst = 0x6f,
    StrmoutBaseUpdate = 0x72,
    SurfaceBaseUpdate = 0x73,
    SetAppendCnt = 0x75,
}

/// A type-3 packet.
pub struct Packet<'a> {
    pub code: u8,
    /// Whether the packet is skipped while the predicate is false.
    pub is_predicated: bool,
    /// Whether the packet applies to the compute state, and not to the graphics state.
    pub is_compute: bool,
    pub body: &'a [u32],
}

impl Packet<'_> {
    /// Returns the first `N` words of the body.
    pub fn get_operands<const N: usize>(&self) -> Result<[u32; N], PacketError> {
        self.body.first_chunk().copied().ok_or_else(|| {
            let (code, length) = (self.code, self.body.len());
            PacketError::Invalid(format!("packet {code:#04x} has {length} operands; expected {N}"))
        })
    }
}

pub struct PacketReader<'a> {
    words: &'a [u32],
    /// The buffer of each relocation.
    buffers: &'a [SharedBuffer],
    /// The index of the next word.
    pub position: usize,
}

impl<'a> PacketReader<'a> {
    pub fn new(words: &'a [u32], buffers: &'a [SharedBuffer]) -> Self {
        Self { words, buffers, position: 0 }
    }

    /// Skips the type-2 packets, which are padding. Returns whether another packet follows.
    pub fn skip_padding(&mut self) -> bool {
        while self.words.get(self.position).is_some_and(|header| header >> 30 == 2) {
            self.position += 1;
        }
        self.position < self.words.len()
    }

    /// Reads the packet at the current position. After an error, the reader is at the end.
    pub fn read_packet(&mut self) -> Result<Packet<'a>, PacketError> {
        let start = std::mem::replace(&mut self.position, self.words.len());
        let header = self.words.get(start).copied().unwrap_or(0);
        let (packet_type, length) = (header >> 30, (header >> 16 & 0x3fff) as usize + 1);
        if packet_type != 3 {
            return Err(PacketError::Unsupported(format!("packets of type {packet_type}")));
        }
        let body = self.words.get(start + 1..start + 1 + length).ok_or_else(|| {
            PacketError::Invalid(format!(
                "a packet of {length} operands extends past the end of the stream"
            ))
        })?;
        self.position = start + 1 + length;
        Ok(Packet {
            code: (header >> 8) as u8,
            is_predicated: header & 1 != 0,
            is_compute: header & 2 != 0,
            body,
        })
    }

    /// Consumes the next packet if it is a `NOP`, and returns the buffer of the relocation that it names.
    pub fn read_relocation(&mut self) -> Result<Option<SharedBuffer>, PacketError> {
        const NOP_HEADER: u32 = 3 << 22 | Opcode::Nop as u32;
        let Some(&[header, offset]) = self.words[self.position..].first_chunk() else {
            return Ok(None);
        };
        if header >> 8 != NOP_HEADER {
            return Ok(None);
        }
        self.position += 2;
        let (index, count) = (offset / WORDS_PER_RELOCATION, self.buffers.len());
        let buffer = self.buffers.get(index as usize).cloned().map(Some);
        buffer.ok_or_else(|| {
            PacketError::Invalid(format!("relocation {index} is past the {count} relocations"))
        })
    }

    /// Returns the address at byte `offset` in the buffer of the next relocation, which must have
    /// `byte_count` bytes from there.
    pub fn read_address(&mut self, offset: u32, byte_count: u64) -> Result<Address, PacketError> {
        let buffer = self.read_relocation()?;
        let buffer = buffer
            .ok_or_else(|| PacketError::Invalid("the packet's address has no relocation".into()))?;
        check_range(Address { buffer, offset }, byte_count, "the packet's data")
    }
}

/// Returns `address` if its buffer has `byte_count` bytes from there. `name` describes those bytes.
pub fn check_range(address: Address, byte_count: u64, name: &str) -> Result<Address, PacketError> {
    let (offset, size) = (address.offset, address.buffer.count_bytes());
    match u64::from(offset) + byte_count <= size {
        true => Ok(address),
        false => Err(PacketError::Invalid(format!(
            "{name}, {byte_count} bytes at offset {offset}, extends past its buffer of {size} bytes"
        ))),
    }
}
