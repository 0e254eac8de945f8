//! The work sizes of a launch in the execution model of the host reference.

use super::ReferenceError;
use crate::chip::Chip;
use crate::exec::NdRange;
use crate::launch::{Work, WorkRange};
use crate::program::Stage;
use crate::toolchain::Entry;

impl NdRange {
    /// Resolves the sizes of `work` for `entry` on `chip`. Each lane of a shader becomes a
    /// work-group with one work-item.
    pub(super) fn for_entry(
        work: Work,
        entry: &Entry,
        chip: &Chip,
    ) -> Result<Self, ReferenceError> {
        if let Work::Grid { width, height } = work {
            return Err(ReferenceError::Launch(format!(
                "`Launch::work` is a {width}x{height} grid, but a comparison with source code requires a lane count or a work range"
            )));
        }
        let sizes = Self::new(chip, entry.local_size, work)?;
        let lane_counts = [sizes.global.iter().product(), 1, 1];
        Ok(match entry.stage {
            Stage::Compute => sizes,
            _ => Self { global: lane_counts, local: [1; 3], groups: lane_counts, ..sizes },
        })
    }

    pub(super) fn to_work_range(self) -> WorkRange {
        let Self { dimensions, global, local, offset, .. } = self;
        WorkRange { dimensions, global, local: Some(local), offset }
    }

    pub(super) fn count_groups(&self) -> u32 {
        self.groups.iter().product()
    }

    pub(super) fn count_group_items(&self) -> u32 {
        self.local.iter().product()
    }
}
