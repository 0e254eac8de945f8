//! Collects the ring writes and the emitted vertices of a launch.

use crate::exec::{ExportBlock, ExportSink, ExportTarget};
use crate::graphics::STREAM_COUNT;
use crate::lane_mask::iter_set_bits;

/// The layout of the item that each lane has in a ring, in words.
#[derive(Clone, Copy, Default)]
pub struct RingLayout {
    pub item_size: u32,
    /// The start of each stream in an item.
    pub stream_offsets: [u32; STREAM_COUNT],
}

pub struct RingOutputs {
    pub words: Vec<u32>,
    /// For each lane and stream, whether each emitted vertex starts a strip.
    pub strip_starts: Vec<[Vec<bool>; STREAM_COUNT]>,
    layout: RingLayout,
    wavefront_size: usize,
}

impl RingLayout {
    /// Returns the number of words from the start of each stream to that of the next.
    pub fn list_stream_sizes(&self) -> [u32; STREAM_COUNT] {
        std::array::from_fn(|stream| {
            let end = self
                .stream_offsets
                .get(stream + 1)
                .map_or(self.item_size, |&end| end.min(self.item_size));
            end.saturating_sub(self.stream_offsets[stream])
        })
    }

    /// Returns the layout of a ring with one stream.
    pub fn from_item_size(item_size: u32) -> Self {
        Self { item_size, stream_offsets: [0, item_size, item_size, item_size] }
    }
}

impl RingOutputs {
    /// Creates a ring of `lane_count` items, whose words are `poison` until they are written.
    pub fn new(layout: RingLayout, lane_count: usize, wavefront_size: usize, poison: u32) -> Self {
        Self {
            words: vec![poison; lane_count * layout.item_size as usize],
            strip_starts: vec![Default::default(); lane_count],
            layout,
            wavefront_size,
        }
    }
}

impl ExportSink for RingOutputs {
    fn consume_exports(&mut self, wavefront_index: u64, _: u64, blocks: &[ExportBlock]) -> bool {
        let (first_lane, item_size) =
            (wavefront_index as usize * self.wavefront_size, self.layout.item_size as usize);
        for (block, lane) in
            blocks.iter().flat_map(|block| block.lanes.iter().map(move |lane| (block, lane)))
        {
            match block.target {
                ExportTarget::Ring { stream, offset } => {
                    let item = &mut self.words[(first_lane + lane) * item_size..][..item_size];
                    let first_word =
                        (self.layout.stream_offsets[stream as usize] + offset) as usize;
                    for channel in iter_set_bits(block.component_mask.into()) {
                        item.get_mut(first_word + channel)
                            .into_iter()
                            .for_each(|word| *word = block.components[channel][lane]);
                    }
                }
                // A lane emits its vertices in order, so their blocks are in order too.
                ExportTarget::EmittedVertex { stream, .. } => {
                    self.strip_starts[first_lane + lane][stream as usize]
                        .push(block.components[0][lane] != 0);
                }
                _ => {}
            }
        }
        true
    }
}
