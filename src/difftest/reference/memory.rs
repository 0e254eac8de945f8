//! Memory that checks bounds and alignment, tracks undefined bits and detects races.
//!
//! An epoch is the execution of one work-item between two barriers. Each byte has an access record
//! for one epoch that wrote it and for one that read it. A record is retained until a barrier
//! orders it before the current epoch, so one run detects the conflicts of every order of the
//! work-items.

use std::collections::HashMap;
use std::ops::Range;

use super::Cause;
use super::bytecode::Access;
use super::value::{Format, Value, get_mask};
use crate::difftest::results::decode_le_bytes;
use crate::launch::Buffer;

/// The alignment that the hardware requires. A compiler may also rely on a larger declared one.
const HARDWARE_ALIGNMENT: u32 = 4;

/// [`Region::states`] grows in multiples of this many entries.
const STATE_GRANULARITY: usize = 256;

/// The size of the largest scalar.
const MAX_SCALAR_BYTES: usize = 16;

/// The values of [`ByteState::tag`], which describes the last store to a byte.
pub mod tag {
    pub const UNWRITTEN: u8 = 0;
    /// The tag of a scalar's first byte is its size, from 1 to 16, with this bit set for a float.
    pub const FLOAT: u8 = 0x20;
    /// A byte of a scalar other than the first.
    pub const CONTINUATION: u8 = 0x40;
    /// The last byte of an integer whose width is not a multiple of 8. Its padding bits are
    /// undefined.
    pub const PADDED: u8 = 0x41;
    /// A byte of an index into the table of stored pointers.
    pub const POINTER: u8 = 0x42;
}

/// The shadow state of one byte.
#[derive(Clone, Copy, Default)]
pub struct ByteState {
    /// The access record of a write: the epoch shifted left by one, with the low bit set if the
    /// access was atomic. 0 means no access.
    pub writer: u32,
    /// The access record of a read, encoded like `writer`.
    reader: u32,
    pub undefined_mask: u8,
    pub tag: u8,
}

/// Whether multiple work-items can access a region.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sharing {
    Private,
    Shared,
    /// Shared, and assumed never to be written, so reads are not recorded.
    AssumedReadOnly,
}

/// One buffer or variable.
pub struct Region {
    pub buffer: Buffer,
    /// The shadow state of each byte. Bytes beyond the end of this vector are defined and have no
    /// recorded access.
    pub states: Vec<ByteState>,
    /// A range that contains every written byte.
    pub written: Range<usize>,
    sharing: Sharing,
    has_unrecorded_reads: bool,
}

impl Region {
    pub fn new(buffer: Buffer, sharing: Sharing) -> Self {
        Self { buffer, states: Vec::new(), written: 0..0, sharing, has_unrecorded_reads: false }
    }

    /// Makes every byte undefined, and clears its access records.
    pub fn reset(&mut self) {
        self.states.clear();
        let undefined_state = ByteState { undefined_mask: u8::MAX, ..ByteState::default() };
        self.states.resize(self.buffer.bytes().len(), undefined_state);
    }

    /// Returns `states[range]`, extending `states` on demand because a kernel accesses only a small
    /// part of most buffers.
    #[inline]
    fn get_states_mut(states: &mut Vec<ByteState>, range: Range<usize>) -> &mut [ByteState] {
        if states.len() < range.end {
            states.resize(range.end.next_multiple_of(STATE_GRANULARITY), ByteState::default());
        }
        &mut states[range]
    }
}

/// The reason why an access failed.
#[derive(Clone, Copy, Debug)]
pub enum AccessError {
    Fault(Cause, Value),
    /// The region with this id, which was assumed to be read-only, is written after a read.
    UnrecordedReads(u32),
}

/// The logical time for race detection.
#[derive(Clone, Copy, Default)]
pub struct Clock {
    /// The current epoch.
    pub epoch: u32,
    /// The last epoch before the current barrier interval.
    pub interval_start: u32,
    /// The last epoch before the current work-group.
    pub group_start: u32,
}

impl Clock {
    /// The largest epoch that an access record can hold.
    pub const MAX_EPOCH: u32 = u32::MAX >> 1;

    /// Returns whether `record` is from another epoch that no barrier orders before the current
    /// one.
    #[inline]
    fn is_concurrent(self, record: u32) -> bool {
        let epoch = record >> 1;
        epoch != 0
            && epoch != self.epoch
            && (epoch > self.interval_start || epoch <= self.group_start)
    }

    /// Returns the record that replaces `record` after a non-concurrent access in the current
    /// epoch.
    #[inline]
    fn update_record(self, record: u32, is_atomic: bool) -> u32 {
        let was_non_atomic = record == self.epoch << 1;
        self.epoch << 1 | u32::from(is_atomic && !was_non_atomic)
    }
}

/// Conditions that do not end a run, but restrict which of its results can be compared.
#[derive(Default)]
pub struct Hazards {
    /// The first address to which concurrent work-items wrote different values.
    pub write_conflict: Option<Value>,
    /// The first address with less than its declared alignment.
    pub underaligned: Option<Value>,
    /// Whether concurrent atomic operations accessed one address.
    pub has_contended_atomics: bool,
}

#[derive(Default)]
pub struct Memory {
    pub regions: Vec<Region>,
    pub clock: Clock,
    pub hazards: Hazards,
    /// The pointers that have been stored to memory. The four bytes of a stored pointer hold its
    /// index into this table.
    stored_pointers: Vec<Value>,
    pointer_indices: HashMap<Value, u32>,
}

impl Memory {
    pub fn load(
        &mut self,
        pointer: Value,
        access: Access,
        width: u8,
    ) -> Result<Value, AccessError> {
        let size = usize::from(width).div_ceil(8);
        let (region_id, range) = self.resolve_scalar(pointer, access, size)?;
        self.record_read(region_id, range.clone(), access.is_atomic)?;
        let region = &self.regions[region_id];
        let bits = decode_le_bytes(region.buffer.bytes()[range.clone()].iter().copied());
        let states =
            region.states.get(range.start..range.end.min(region.states.len())).unwrap_or_default();
        if access.format == Format::Pointer
            && states.first().is_some_and(|state| state.tag == tag::POINTER)
        {
            let is_intact = states.iter().all(|state| state.tag == tag::POINTER);
            let stored = self.stored_pointers.get(bits as usize).filter(|_| is_intact);
            return Ok(stored.copied().unwrap_or(Value::POISON));
        }
        let undefined_mask = decode_le_bytes(states.iter().map(|state| state.undefined_mask));
        // The padding bits must be zero or undefined, as after a store of the same type.
        let mask = get_mask(width);
        let is_valid = bits & !undefined_mask & !mask == 0;
        Ok(if is_valid {
            Value { bits: bits & mask, undefined_mask: undefined_mask & mask }
        } else {
            Value::POISON
        })
    }

    pub fn store(
        &mut self,
        pointer: Value,
        access: Access,
        width: u8,
        mut value: Value,
    ) -> Result<(), AccessError> {
        let size = usize::from(width).div_ceil(8);
        let (region_id, range) = self.resolve_scalar(pointer, access, size)?;
        let mut tags = [tag::CONTINUATION; MAX_SCALAR_BYTES];
        tags[0] = size as u8 | if access.format == Format::Float { tag::FLOAT } else { 0 };
        if access.format == Format::Pointer && value.split_pointer().0 != 0 {
            // The source does not define the address of an object, so the stored bits are
            // undefined.
            let index = *self.pointer_indices.entry(value).or_insert_with(|| {
                self.stored_pointers.push(value);
                self.stored_pointers.len() as u32 - 1
            });
            (value, tags) =
                (Value { bits: index.into(), ..Value::POISON }, [tag::POINTER; MAX_SCALAR_BYTES]);
        } else if !width.is_multiple_of(8) {
            tags[size - 1] = if value.is_defined() { tag::PADDED } else { 1 };
            value.undefined_mask |= !get_mask(width);
        }
        let (bytes, undefined_mask) =
            (value.bits.to_le_bytes(), value.undefined_mask.to_le_bytes());
        let contents = (0..size).map(|index| (bytes[index], undefined_mask[index], tags[index]));
        self.write_bytes(region_id, range, access.is_atomic, contents)
    }

    pub fn copy(
        &mut self,
        destination: Value,
        source: Value,
        size: usize,
    ) -> Result<(), AccessError> {
        let (source_id, source_range) = self.resolve_range(source, 0, size)?;
        let (region_id, range) = self.resolve_range(destination, 0, size)?;
        self.record_read(source_id, source_range.clone(), false)?;
        let region = &self.regions[source_id];
        let read_byte = |offset: usize| {
            let state = region.states.get(offset).copied().unwrap_or_default();
            // A byte of an input has no recorded type, and is copied as an integer of size 1.
            (region.buffer.bytes()[offset], state.undefined_mask, state.tag.max(1))
        };
        let contents: Vec<_> = source_range.map(read_byte).collect();
        self.write_bytes(region_id, range, false, contents.iter().copied())
    }

    pub fn fill(
        &mut self,
        destination: Value,
        byte: Value,
        size: usize,
    ) -> Result<(), AccessError> {
        let (region_id, range) = self.resolve_range(destination, 0, size)?;
        self.write_bytes(
            region_id,
            range,
            false,
            std::iter::repeat((byte.bits as u8, byte.undefined_mask as u8, 1)),
        )
    }

    /// Resolves `access` like [`Self::resolve_range`], and also checks its alignment.
    #[inline]
    fn resolve_scalar(
        &mut self,
        pointer: Value,
        access: Access,
        size: usize,
    ) -> Result<(usize, Range<usize>), AccessError> {
        let resolved = self.resolve_range(pointer, access.offset, size)?;
        let misalignment = pointer.split_pointer().1 & ((1 << access.alignment_log2) - 1);
        if !misalignment.is_multiple_of(HARDWARE_ALIGNMENT) {
            return Err(AccessError::Fault(Cause::Misaligned, pointer));
        } else if misalignment != 0 {
            self.hazards.underaligned.get_or_insert(pointer);
        }
        Ok(resolved)
    }

    /// Returns the region id and the range of the `size` bytes at `pointer + displacement`.
    #[inline]
    fn resolve_range(
        &self,
        pointer: Value,
        displacement: u32,
        size: usize,
    ) -> Result<(usize, Range<usize>), AccessError> {
        let (region_id, offset) = pointer.split_pointer();
        let start = offset as usize + displacement as usize;
        let range = start..start.saturating_add(size);
        let kind = match self.regions.get(region_id as usize) {
            _ if !pointer.is_defined() => Cause::UndefinedValue,
            Some(region) if range.end <= region.buffer.bytes().len() => {
                return Ok((region_id as usize, range));
            }
            _ if region_id == 0 => Cause::InvalidPointer,
            _ => Cause::OutOfBounds,
        };
        Err(AccessError::Fault(
            kind,
            Value::new_pointer(region_id, offset.wrapping_add(displacement)),
        ))
    }

    #[inline]
    fn record_read(
        &mut self,
        region_id: usize,
        range: Range<usize>,
        is_atomic: bool,
    ) -> Result<(), AccessError> {
        let (clock, region) = (self.clock, &mut self.regions[region_id]);
        match region.sharing {
            Sharing::Private => {}
            Sharing::AssumedReadOnly => region.has_unrecorded_reads = true,
            Sharing::Shared => {
                for (offset, state) in
                    range.clone().zip(Region::get_states_mut(&mut region.states, range))
                {
                    if clock.is_concurrent(state.writer) {
                        self.hazards.require_atomic(is_atomic, state.writer, region_id, offset)?;
                    }
                    if !clock.is_concurrent(state.reader) {
                        state.reader = clock.update_record(state.reader, is_atomic);
                    } else if !is_atomic {
                        state.reader &= !1;
                    }
                }
            }
        }
        Ok(())
    }

    /// Writes `contents` to `range` of region `region_id`. Each item is the value, the undefined
    /// mask and the tag of one byte.
    #[inline]
    fn write_bytes(
        &mut self,
        region_id: usize,
        range: Range<usize>,
        is_atomic: bool,
        contents: impl Iterator<Item = (u8, u8, u8)> + Clone,
    ) -> Result<(), AccessError> {
        let (clock, region) = (self.clock, &mut self.regions[region_id]);
        if region.has_unrecorded_reads {
            return Err(AccessError::UnrecordedReads(region_id as u32));
        } else if region.sharing == Sharing::AssumedReadOnly && clock.epoch != 0 {
            region.sharing = Sharing::Shared;
        }
        let start = if region.written.is_empty() { range.start } else { region.written.start };
        region.written = start.min(range.start)..region.written.end.max(range.end);
        let bytes = &mut region.buffer.bytes_mut()[range.clone()];
        let states = Region::get_states_mut(&mut region.states, range.clone());
        // A conflict applies to all bytes, since equal ones may differ with another rounding.
        let has_conflict = region.sharing == Sharing::Shared
            && bytes.iter().zip(&*states).zip(contents.clone()).any(|((&byte, state), new)| {
                clock.is_concurrent(state.writer) && (byte, state.undefined_mask) != (new.0, new.1)
            });
        let targets = range.zip(bytes.iter_mut().zip(states));
        for ((offset, (byte, state)), (value, mut undefined_mask, mut tag)) in targets.zip(contents)
        {
            if region.sharing == Sharing::Shared {
                if clock.is_concurrent(state.reader) {
                    self.hazards.require_atomic(is_atomic, state.reader, region_id, offset)?;
                }
                if !clock.is_concurrent(state.writer) {
                    state.writer = clock.update_record(state.writer, is_atomic);
                } else if is_atomic || state.writer & 1 != 0 {
                    self.hazards.require_atomic(is_atomic, state.writer, region_id, offset)?;
                } else if has_conflict {
                    // Either write may be the last, so the byte is undefined until a barrier.
                    (undefined_mask, tag) =
                        (u8::MAX, if tag > tag::CONTINUATION { 1 } else { tag });
                    self.hazards
                        .write_conflict
                        .get_or_insert(Value::new_pointer(region_id as u32, offset as u32));
                }
            }
            (*byte, state.undefined_mask, state.tag) = (value, undefined_mask, tag);
        }
        Ok(())
    }
}

impl Hazards {
    /// Returns a race fault unless both the current access and the concurrent one in `record` are
    /// atomic.
    fn require_atomic(
        &mut self,
        is_atomic: bool,
        record: u32,
        region_id: usize,
        offset: usize,
    ) -> Result<(), AccessError> {
        if !is_atomic || record & 1 == 0 {
            return Err(AccessError::Fault(
                Cause::Race,
                Value::new_pointer(region_id as u32, offset as u32),
            ));
        }
        self.has_contended_atomics = true;
        Ok(())
    }
}
