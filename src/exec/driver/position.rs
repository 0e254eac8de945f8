//! The position of a wavefront in its launch, and the lanes that it starts with.

use crate::finding::WaveId;
use crate::lane_mask::LaneMask;

#[derive(Clone, Copy, Default)]
pub struct WavefrontPosition {
    pub id: WaveId,
    pub index_in_group: u32,
}

impl WavefrontPosition {
    /// Returns the position of wavefront `index` of a launch.
    pub fn from_index(index: u64, wavefronts_per_group: u32) -> Self {
        let group_size = u64::from(wavefronts_per_group);
        Self {
            id: WaveId { index, group: index / group_size },
            index_in_group: (index % group_size) as u32,
        }
    }
}

#[derive(Clone, Copy)]
pub struct InitialMasks {
    /// The lanes that hold a work-item, vertex or pixel. All of them start active.
    pub present: LaneMask,
    /// The present lanes, without the helper pixels outside the image.
    pub valid: LaneMask,
}

/// The primitive whose planes the parameter registers of a wavefront hold in every lane. No instruction
/// writes those registers, so the next wavefront of the same primitive can keep them.
#[derive(Default)]
pub struct LoadedParameters(pub(super) Option<u32>);
