//! Collects the exports of a batch of vertices.

use std::collections::BTreeMap;

use crate::exec::{ExportBlock, ExportSink, ExportTarget};

const PARAMETER_COUNT: usize = 32;

/// Each list has one value for each vertex, or is empty if the shader never exported to it.
pub struct VertexOutputs {
    pub positions: [Vec<[u32; 4]>; 4],
    pub parameters: Vec<Vec<[u32; 4]>>,
    /// The writes to `stream`, keyed by buffer and by word offset in the vertex.
    pub stream_writes: BTreeMap<(u32, u32), StreamWrite>,
    stream: u32,
    vertex_count: usize,
    lanes_per_wavefront: usize,
}

#[derive(Default)]
pub struct StreamWrite {
    /// Bit `n` is set if word `n` of each value is written.
    pub component_mask: u8,
    pub values: Vec<[u32; 4]>,
}

impl VertexOutputs {
    pub fn new(stream: u32, vertex_count: usize, lanes_per_wavefront: usize) -> Self {
        Self {
            positions: Default::default(),
            parameters: vec![Vec::new(); PARAMETER_COUNT],
            stream_writes: BTreeMap::new(),
            stream,
            vertex_count,
            lanes_per_wavefront,
        }
    }

    /// Returns position export `export_index` of `vertex`, or zeros if there is none.
    pub fn get_position(&self, export_index: Option<usize>, vertex: u32) -> [u32; 4] {
        let values = export_index.and_then(|index| self.positions.get(index));
        values.and_then(|values| values.get(vertex as usize)).copied().unwrap_or_default()
    }
}

impl ExportSink for VertexOutputs {
    fn consume_exports(&mut self, wavefront_index: u64, _: u64, blocks: &[ExportBlock]) -> bool {
        let first_vertex = wavefront_index as usize * self.lanes_per_wavefront;
        for block in blocks {
            let values = match block.target {
                ExportTarget::Position(index) => &mut self.positions[index as usize],
                ExportTarget::Parameter(index) => &mut self.parameters[index as usize],
                ExportTarget::Stream { stream, buffer, offset } if stream == self.stream => {
                    let write = self.stream_writes.entry((buffer, offset)).or_default();
                    write.component_mask |= block.component_mask;
                    &mut write.values
                }
                _ => continue,
            };
            values.resize(self.vertex_count, [0; 4]);
            block.lanes.iter().for_each(|lane| values[first_vertex + lane] = block.get_value(lane));
        }
        true
    }
}
