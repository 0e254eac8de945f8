//! The validated index space of a compute launch.

use crate::chip::Chip;
use crate::exec::error::{LaunchError, WorkSize};
use crate::launch::{Work, WorkRange};
use crate::program::Stage;

const MAX_LAUNCH_ITEMS: u64 = 1 << 28;
const MAX_GROUP_ITEMS: u64 = 1024;
/// The maximum number of work-items in a work-group whose size the launch does not specify.
const MAX_DEFAULT_GROUP_ITEMS: u32 = 256;

/// An index space in which the local size divides the global size.
#[derive(Clone, Copy)]
pub struct NdRange {
    pub dimensions: u32,
    pub global: [u32; 3],
    pub local: [u32; 3],
    /// The number of work-groups in each dimension.
    pub groups: [u32; 3],
    pub offset: [u32; 3],
}

impl NdRange {
    /// Validates `work`. `required_local` is the work-group size that the program was compiled for.
    pub fn new(
        chip: &Chip,
        required_local: Option<[u32; 3]>,
        work: Work,
    ) -> Result<Self, LaunchError> {
        let WorkRange { dimensions, global, local, offset } =
            convert_to_range(chip, required_local, work)?;
        let to_work_size = |sizes| WorkSize { dimensions, sizes };
        if !(1..=MAX_LAUNCH_ITEMS).contains(&compute_volume(global)) {
            let global = to_work_size(global);
            return Err(LaunchError::GlobalSize { global, limit: MAX_LAUNCH_ITEMS });
        }
        let local = local.or(required_local).unwrap_or_else(|| choose_local_size(global));
        if !(1..=MAX_GROUP_ITEMS).contains(&compute_volume(local)) {
            let local = to_work_size(local);
            return Err(LaunchError::LocalSize { local, limit: MAX_GROUP_ITEMS });
        }
        if let Some(required) = required_local.filter(|&required| required != local) {
            return Err(LaunchError::LocalSizeMismatch { local: to_work_size(local), required });
        }
        let rounded_global = [0, 1, 2].map(|axis| global[axis].next_multiple_of(local[axis]));
        if rounded_global != global {
            return Err(LaunchError::IndivisibleGlobalSize {
                local: to_work_size(local),
                global: to_work_size(global),
                rounded_global: to_work_size(rounded_global),
            });
        }
        let groups = [0, 1, 2].map(|axis| global[axis] / local[axis]);
        Ok(Self { dimensions, global, local, groups, offset })
    }
}

fn convert_to_range(
    chip: &Chip,
    required_local: Option<[u32; 3]>,
    work: Work,
) -> Result<WorkRange, LaunchError> {
    let create_range =
        |dimensions, global| WorkRange { dimensions, global, local: None, offset: [0; 3] };
    match (work, required_local) {
        (Work::Range(range), _) => Ok(range),
        (Work::Lanes(item_count), _) => Ok(create_range(1, [item_count, 1, 1])),
        (Work::Wavefront, None) => Ok(create_range(1, [chip.lanes, 1, 1])),
        (Work::Wavefront, Some(global)) => {
            let last_axis = global.iter().rposition(|&size| size > 1).unwrap_or(0);
            Ok(create_range(last_axis as u32 + 1, global))
        }
        (Work::Grid { width, height }, _) => {
            Err(LaunchError::GridRequiresPixelShader { width, height, stage: Stage::Compute })
        }
    }
}

/// Returns, for each dimension in order, the largest divisor of its `global` size that keeps the
/// work-group within [`MAX_DEFAULT_GROUP_ITEMS`].
fn choose_local_size(global: [u32; 3]) -> [u32; 3] {
    let mut capacity = MAX_DEFAULT_GROUP_ITEMS;
    global.map(|size| {
        let divisor = (1..=capacity).rfind(|&divisor| size.is_multiple_of(divisor)).unwrap_or(1);
        capacity /= divisor;
        divisor
    })
}

/// Returns the saturating product of `sizes`.
pub fn compute_volume(sizes: [u32; 3]) -> u64 {
    sizes.into_iter().map(u64::from).fold(1, u64::saturating_mul)
}
