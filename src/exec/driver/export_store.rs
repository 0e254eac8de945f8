//! The memory in which a launch without an export sink collects its results.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use fearless_simd::{Level, SimdBase, SimdInterleaved, u32x4};

use crate::exec::export_sink::ExportBlock;
use crate::exec::export_target::ExportTarget;
use crate::exec::outcome::Export;
use crate::lane_mask::Lanes;
use crate::vectorize::vectorize;

/// The values of each target, which all threads add to. A list grows as far as it has been written, so
/// that it is initialised and written while it is in the host's cache.
#[derive(Default)]
pub struct ExportStore(Mutex<BTreeMap<ExportTarget, Export>>);

impl ExportStore {
    /// Stores `blocks` for a launch of `item_count` items. `list_items` returns an item for each lane
    /// of a block.
    pub fn store_blocks(
        &self,
        simd_level: Level,
        blocks: &[ExportBlock],
        item_count: usize,
        list_items: impl Fn(&ExportBlock) -> Lanes,
    ) {
        let mut exports = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        for block in blocks {
            let export =
                exports.entry(block.target).or_insert_with(|| Vec::with_capacity(item_count));
            store_block(simd_level, export, block, &list_items(block));
        }
    }

    /// Returns the exports by target name, each with `item_count` entries.
    pub fn into_exports(self, item_count: usize) -> BTreeMap<String, Export> {
        let exports = self.0.into_inner().unwrap_or_else(PoisonError::into_inner);
        let finish_export = |(target, mut export): (ExportTarget, Export)| {
            export.resize(item_count, None);
            (target.to_string(), export)
        };
        exports.into_iter().map(finish_export).collect()
    }
}

fn store_block(simd_level: Level, export: &mut Export, block: &ExportBlock, items: &Lanes) {
    let mut values = [[0; 4]; 64];
    let last_item = vectorize!(simd_level, simd => {
        let [x, y, z, w] = &block.components;
        for (quad, values) in values.as_chunks_mut::<4>().0.iter_mut().enumerate() {
            let load_quad = |lanes: &Lanes| u32x4::from_slice(simd, &lanes[4 * quad..][..4]);
            let components = [load_quad(x), load_quad(y), load_quad(z), load_quad(w)];
            u32x4::store_four_interleaved(components, values.as_flattened_mut());
        }
        items.iter().fold(0, |last, &item| last.max(item)) as usize
    });
    if export.len() <= last_item {
        export.resize(last_item + 1, None);
    }
    let export = &mut export[..];
    block.lanes.for_each_lane(|lane| export[items[lane] as usize] = Some(values[lane]));
}
