//! The results of one run of the source, with the type and definedness of each.

use std::collections::BTreeMap;
use std::ops::Range;

use super::memory::{ByteState, tag};
use crate::difftest::results::{Field, OutputId, Results, decode_le_bytes};

/// A run of the source that ended without a fault.
pub struct Execution {
    /// The buffers and exports. Undefined bits have an arbitrary value.
    pub results: Results,
    /// Whether any floating-point operation executed.
    pub(in crate::difftest) uses_floats: bool,
    /// Whether the order of atomic operations can change a result.
    pub(in crate::difftest) has_contended_atomics: bool,
    /// A description of the first byte to which concurrent work-items wrote different values.
    pub(in crate::difftest) write_conflict: Option<String>,
    /// A description of the first access that had the alignment that the hardware requires, but
    /// less than its declared alignment.
    pub(in crate::difftest) underaligned_access: Option<String>,
    /// For each buffer argument, the states of its bytes and a range that contains all written
    /// bytes.
    pub(super) buffer_states: BTreeMap<usize, (Vec<ByteState>, Range<usize>)>,
    /// For each export target and lane, a mask of the undefined channels.
    pub(super) undefined_channels: BTreeMap<String, Vec<u8>>,
    /// For each barrier interval, the last epoch before it and its work-group index.
    pub(super) intervals: Vec<(u32, u32)>,
}

impl Execution {
    /// Returns the scalar that contains the byte at `offset` of `output`, with the type of the last
    /// store to it.
    pub(in crate::difftest) fn get_field(&self, output: &OutputId, offset: usize) -> Field {
        let element = self.results.get_element(output, offset);
        let states = match output {
            OutputId::Export(target) => {
                let channels = self.undefined_channels.get(target);
                let is_undefined =
                    channels.is_some_and(|lanes| lanes[offset / 16] >> (offset / 4 % 4) & 1 != 0);
                let is_written = self.results.read(output, element).is_some();
                let undefined_mask = if is_undefined { u32::MAX.into() } else { 0 };
                return Field { undefined_mask, is_written, is_defined: !is_undefined, ..element };
            }
            OutputId::Argument(index) => &self.buffer_states[index].0,
        };
        let element_states = states.get(element.get_range()).unwrap_or_default();
        if element_states.iter().all(|state| state.tag == tag::UNWRITTEN) {
            return element;
        }
        let is_continuation = |state: &ByteState| state.tag == tag::CONTINUATION;
        let start = offset
            - states[..=offset]
                .iter()
                .rev()
                .take(8)
                .take_while(|state| is_continuation(state))
                .count()
                .min(offset);
        let first_tag = states[start].tag;
        let size = usize::from(first_tag & !tag::FLOAT);
        let is_intact = (1..=8).contains(&size)
            && offset < start + size
            && states
                .get(start + 1..start + size)
                .is_some_and(|tail| tail.iter().all(is_continuation));
        let (start, size) = if is_intact { (start, size) } else { (offset, 1) };
        let bytes = &states[start..start + size];
        let undefined_mask = decode_le_bytes(bytes.iter().map(|state| state.undefined_mask)) as u64;
        Field {
            offset: start,
            size,
            is_float: is_intact && first_tag & tag::FLOAT != 0,
            undefined_mask,
            is_written: bytes[0].tag != tag::UNWRITTEN,
            is_defined: undefined_mask == 0 || bytes[0].tag == tag::PADDED,
        }
    }

    /// Returns the numbers of defined and of undefined scalars that the source wrote.
    pub(in crate::difftest) fn count_written_fields(&self) -> (usize, usize) {
        let (mut defined_count, mut undefined_count) = (0, 0);
        for output in self.results.list_outputs() {
            let Range { start: mut offset, end } = match &output {
                OutputId::Argument(index) => self.buffer_states[index].1.clone(),
                OutputId::Export(target) => 0..16 * self.undefined_channels[target].len(),
            };
            while offset < end {
                let field = self.get_field(&output, offset);
                defined_count += usize::from(field.is_written && field.is_defined);
                undefined_count += usize::from(field.is_written && !field.is_defined);
                offset = field.get_range().end;
            }
        }
        (defined_count, undefined_count)
    }

    /// Returns whether no written result depends on uninitialized memory, poison or conflicting
    /// writes.
    pub fn has_only_defined_results(&self) -> bool {
        self.count_written_fields().1 == 0
    }

    /// Returns whether any written bit is undefined, including those of padding.
    pub(in crate::difftest) fn has_undefined_bits(&self) -> bool {
        let mut states = self.buffer_states.values().flat_map(|(states, _)| states);
        states.any(|state| state.undefined_mask != 0)
            || self.undefined_channels.values().flatten().any(|&channels| channels != 0)
    }

    /// Returns the indices of the work-group and the work-item that wrote byte `offset` of argument
    /// `index`.
    pub(in crate::difftest) fn find_writer(
        &self,
        index: usize,
        offset: usize,
    ) -> Option<(u32, u32)> {
        let epoch = self.buffer_states.get(&index)?.0.get(offset)?.writer >> 1;
        let position =
            self.intervals.partition_point(|&(start, _)| start < epoch).checked_sub(1)?;
        let (interval_start, group) = self.intervals[position];
        Some((group, epoch - interval_start - 1))
    }
}
