//! The number of wavefronts that can be resident on a SIMD, and the resource that limits it.

use serde::Serialize;

use super::trace::DispatchSize;
use crate::chip::Chip;
use crate::program::{Program, Stage};

/// A resource that resident wavefronts share.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
pub enum Limit {
    /// The sequencer's wavefront slots.
    #[strum(to_string = "wavefront slots")]
    Slots,
    /// The work-groups that a SIMD can track.
    #[strum(to_string = "work-group slots")]
    Groups,
    /// The register file.
    #[strum(to_string = "GPRs")]
    Gprs,
    /// Local memory.
    #[strum(to_string = "local memory")]
    Lds,
    /// The pool of stack entries.
    #[strum(to_string = "stack entries")]
    Stack,
}

/// The limits of a SIMD that are parameters of the cycle model.
#[derive(Clone, Copy)]
pub struct SimdLimits {
    /// The maximum number of resident work-groups.
    pub groups_per_simd: u32,
    /// The number of GPRs that are reserved for clause temporaries.
    pub reserved_gprs: u32,
}

impl SimdLimits {
    /// The values in AMD's OpenCL optimisation guide.
    pub const DEFAULT: Self = Self { groups_per_simd: 8, reserved_gprs: 8 };
}

/// The wavefront capacity of one SIMD.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Occupancy {
    /// The number of resident wavefronts, a multiple of the wavefronts per work-group.
    pub wavefronts: u32,
    /// The resource that limits `wavefronts`.
    pub limit: Limit,
}

impl Occupancy {
    /// Computes the occupancy for wavefronts that each use `gpr_count` GPRs and `stack_size` stack
    /// entries. Assumes that the stage has exclusive use of the SIMD's pools and that at least one
    /// work-group fits.
    pub(crate) fn new(
        chip: &Chip,
        simd_limits: SimdLimits,
        shape: DispatchSize,
        gpr_count: u32,
        stack_size: u32,
    ) -> Self {
        let wavefronts_per_group = shape.wavefronts_per_group;
        let count_groups = |pool_size: u32, per_wave: u32| {
            pool_size
                .checked_div(per_wave)
                .map_or(u32::MAX, |wave_count| wave_count / wavefronts_per_group)
        };
        let limits = [
            (Limit::Slots, count_groups(chip.wavefront_slots * chip.engines, chip.simds)),
            (
                Limit::Groups,
                if shape.stage == Stage::Compute { simd_limits.groups_per_simd } else { u32::MAX },
            ),
            (Limit::Gprs, count_groups(chip.gprs - simd_limits.reserved_gprs, gpr_count)),
            (Limit::Lds, Chip::LDS_BYTES.checked_div(shape.lds_bytes).unwrap_or(u32::MAX)),
            (Limit::Stack, count_groups(chip.stack_entries, stack_size)),
        ];
        let (limit, group_count) =
            limits.into_iter().min_by_key(|&(_, group_count)| group_count).unwrap_or(limits[0]);
        Self { wavefronts: group_count.max(1) * wavefronts_per_group, limit }
    }
}

/// Returns the number of work-groups of a launch of `size` that the chip of `program` holds at once.
/// It uses the default limits, because no result may depend on the cycle model.
pub fn count_resident_groups(program: &Program, size: DispatchSize) -> u64 {
    let gpr_count = program.gprs.unwrap_or_else(|| program.gprs_named());
    let stack_size = program.stack_size.unwrap_or(0);
    let occupancy = Occupancy::new(program.chip, SimdLimits::DEFAULT, size, gpr_count, stack_size);
    let groups_per_simd = occupancy.wavefronts / size.wavefronts_per_group;
    size.group_count.min((groups_per_simd * program.chip.simds).into())
}
