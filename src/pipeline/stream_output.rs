//! Appends the vertices of primitives to the stream-out buffers.

use super::assembly::Primitive;
use super::vertex_outputs::VertexOutputs;
use crate::graphics::{Address, STREAM_COUNT};
use crate::lane_mask::iter_set_bits;

pub struct StreamState {
    /// The buffers that any stream writes.
    pub buffers: Vec<StreamBuffer>,
    /// For each enabled stream, the mask of its buffers.
    pub buffer_masks: [Option<u32>; STREAM_COUNT],
    pub rasterized_stream: usize,
}

impl StreamState {
    /// Returns the buffers of `stream`, or `None` if its output is disabled.
    pub fn select_buffers(&mut self, stream: usize) -> Option<Vec<&mut StreamBuffer>> {
        let mask = self.buffer_masks[stream]?;
        Some(self.buffers.iter_mut().filter(|buffer| mask >> buffer.index & 1 != 0).collect())
    }
}

/// A stream-out buffer. Its size, stride and offset are in words.
pub struct StreamBuffer {
    /// The index with which the shader selects the buffer.
    pub index: u32,
    pub base: Address,
    pub size: u32,
    pub stride: u32,
    /// The position of the next vertex.
    pub offset: u32,
}

/// Writes `corner_count` vertices of each of `primitives`, until one of `buffers` is full. Returns the
/// number of primitives that were written.
pub fn write_primitives(
    buffers: &mut [&mut StreamBuffer],
    outputs: &VertexOutputs,
    primitives: &[Primitive],
    corner_count: usize,
) -> u64 {
    let get_capacity = |buffer: &&mut StreamBuffer| {
        let free_words = buffer.size.saturating_sub(buffer.offset) as usize;
        free_words.checked_div(buffer.stride as usize * corner_count).unwrap_or(usize::MAX)
    };
    let primitive_count = buffers.iter().map(get_capacity).min().unwrap_or(0).min(primitives.len());
    for buffer in buffers {
        let corners = primitives[..primitive_count].iter();
        for &vertex in corners.flat_map(|primitive| &primitive.vertices[..corner_count]) {
            buffer.append_vertex(outputs, vertex as usize);
        }
        buffer.base.mark_modified(4 * u64::from(buffer.size));
    }
    primitive_count as u64
}

impl StreamBuffer {
    fn append_vertex(&mut self, outputs: &VertexOutputs, vertex: usize) {
        let writes = outputs.stream_writes.range((self.index, 0)..(self.index + 1, 0));
        for (&(_, first_word), write) in writes {
            for component in iter_set_bits(write.component_mask.into()) {
                let offset = self.offset.saturating_add(first_word + component as u32);
                if offset < self.size {
                    let word_index = (self.base.offset / 4).saturating_add(offset);
                    self.base.buffer.write_bits(
                        word_index,
                        write.values[vertex][component],
                        u32::MAX,
                    );
                }
            }
        }
        self.offset += self.stride;
    }
}
