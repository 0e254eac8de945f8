//! Detects that the addresses of a wavefront's lanes are uniform or evenly spaced.

use fearless_simd::Simd;

use crate::exec::simd::{LaneVector, Lanes};
use crate::lane_mask::LaneMask;

/// The offsets `start + lane * stride`, one for each lane.
#[derive(Clone, Copy)]
pub struct StridedRange {
    pub start: u32,
    pub stride: u32,
}

impl StridedRange {
    /// Returns the range that `values` form in `lanes`, if its stride is `stride` or 0. `lanes` must
    /// not be empty.
    #[inline(always)]
    pub fn from_values<S: Simd>(
        simd: S,
        values: &Lanes,
        lanes: LaneMask,
        stride: u32,
    ) -> Option<Self> {
        let (first_lane, last_lane) = (lanes.get_first_lane(), lanes.get_last_lane());
        let (first_value, last_value) = (values[first_lane], values[last_lane]);
        let values = LaneVector::load(simd, values);
        if first_value == last_value {
            let is_uniform = values.map_lanes(|value, _| value ^ first_value).is_zero_in(lanes);
            return is_uniform.then_some(Self { start: first_value, stride: 0 });
        }
        // The first and last lanes reject most scattered accesses without a vector operation.
        if last_value.wrapping_sub(first_value) != (last_lane - first_lane) as u32 * stride {
            return None;
        }
        let start = first_value.checked_sub(first_lane as u32 * stride)?;
        let differences = values.map_lanes(|value, lane| value.wrapping_sub(lane * stride) ^ start);
        differences.is_zero_in(lanes).then_some(Self { start, stride })
    }

    /// Converts byte offsets to word indices, and adds `word_offset` to each.
    #[inline(always)]
    pub fn to_words(self, word_offset: u32) -> Self {
        Self { start: self.start / 4 + word_offset, stride: self.stride / 4 }
    }

    #[inline(always)]
    pub fn get_offset(self, lane: usize) -> u32 {
        self.start + lane as u32 * self.stride
    }
}
