//! Stores the values that one thread's wavefronts export.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use crate::exec::export_sink::ExportBlock;
use crate::exec::export_target::ExportTarget;
use crate::lane_mask::LaneMask;

#[derive(Default)]
pub struct ExportBuffer {
    pub blocks: Vec<ExportBlock>,
    /// The index in `blocks` for each target and wavefront index.
    block_indices: FxHashMap<(ExportTarget, u64), usize>,
    targets: BTreeSet<ExportTarget>,
}

impl ExportBuffer {
    pub fn get_block(&mut self, target: ExportTarget, wavefront_index: u64) -> &mut ExportBlock {
        let index = *self.block_indices.entry((target, wavefront_index)).or_insert_with(|| {
            self.targets.insert(target);
            self.blocks.push(ExportBlock {
                target,
                wavefront_index,
                lanes: LaneMask::NONE,
                component_mask: 0,
                components: [[0; 64]; 4],
            });
            self.blocks.len() - 1
        });
        &mut self.blocks[index]
    }

    pub fn count_targets(&self) -> usize {
        self.targets.len()
    }

    pub fn clear_blocks(&mut self) {
        self.blocks.clear();
        self.block_indices.clear();
    }

    /// Removes the blocks of wavefront `wavefront_index`, and returns them.
    pub fn take_blocks(&mut self, wavefront_index: u64) -> Vec<ExportBlock> {
        let taken =
            self.blocks.extract_if(.., |block| block.wavefront_index == wavefront_index).collect();
        let keys = self.blocks.iter().map(|block| (block.target, block.wavefront_index));
        self.block_indices = keys.zip(0..).collect();
        taken
    }
}
