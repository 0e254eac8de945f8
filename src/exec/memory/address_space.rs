//! The guest's address space, and the translation of resource indices to offsets in its buffers.

use fearless_simd::Simd;

use super::buffer::BufferView;
use super::strided_range::StridedRange;
use crate::exec::simd::{AlignedLanes, LaneVector, Lanes};
use crate::graphics::ElementFormat;
use crate::lane_mask::LaneMask;

/// The address range of one buffer.
#[derive(Clone, Debug)]
pub struct Region {
    pub base_address: u32,
    /// The size. That of an argument is rounded up to whole words.
    pub byte_count: u32,
    /// The index of the argument that owns the buffer, or in a dispatch the id of its RAT. It is
    /// `None` for a buffer of the driver.
    pub argument_index: Option<usize>,
    /// The name that findings use for the buffer.
    pub name: String,
}

/// The memory that a fetch resource or RAT addresses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    /// The buffers of all arguments, each at its base address.
    Global,
    /// The region with this index, at address 0.
    Region(usize),
    /// The value that the last returning RAT operation produced for the lane.
    RatReturn,
}

/// A fetch resource.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Resource {
    pub scope: Scope,
    /// The distance in bytes between consecutive indices.
    pub stride: u32,
    /// The address of index 0 in `scope`.
    pub offset: u32,
    /// The format and the swizzle of a fetch with `USE_CONST_FIELDS`.
    pub format: ElementFormat,
    pub swizzle: [u32; 4],
    /// The result of `GET_BUFFER_RESINFO`, or `None` if that is the size in bytes.
    pub element_count: Option<u32>,
}

impl Resource {
    pub fn new(scope: Scope, stride: u32, format: ElementFormat) -> Self {
        Self { scope, stride, offset: 0, format, swizzle: [0, 1, 2, 3], element_count: None }
    }
}

/// Describes an access of `byte_count` bytes at address `index * stride + offset` in `scope`.
#[derive(Clone, Copy)]
pub struct Addressing {
    pub scope: Scope,
    pub stride: u32,
    pub offset: u32,
    pub byte_count: u32,
}

impl Addressing {
    /// Returns the byte address for each of `indices`.
    #[inline(always)]
    pub fn compute_addresses<S: Simd>(self, simd: S, indices: &Lanes) -> AlignedLanes {
        let (Self { stride, offset, .. }, indices) = (self, LaneVector::load(simd, indices));
        if stride == 1 {
            return indices.map_lanes(|index, _| index.wrapping_add(offset)).to_array();
        }
        // Saturate, so that an index beyond the address space does not wrap back into it.
        let max_index = (u32::MAX - offset).checked_div(stride).unwrap_or(u32::MAX);
        indices
            .map_lanes(|index, _| index.min(max_index).wrapping_mul(stride).wrapping_add(offset))
            .to_array()
    }
}

/// The lanes of an access that fall inside one region.
#[derive(Clone, Copy)]
pub struct RegionAccess {
    pub region_index: usize,
    /// The address of the region in the scope of the access.
    pub base_address: u32,
    pub lanes: LaneMask,
}

impl RegionAccess {
    /// Returns the byte offset, within the region, of each of `addresses`.
    #[inline(always)]
    pub fn compute_offsets<S: Simd>(self, simd: S, addresses: &Lanes) -> AlignedLanes {
        LaneVector::load(simd, addresses)
            .map_lanes(|address, _| address.wrapping_sub(self.base_address))
            .to_array()
    }

    /// Returns the index, within the region, of the word that contains each of `addresses`.
    #[inline(always)]
    pub fn compute_word_indices<S: Simd>(self, simd: S, addresses: &Lanes) -> AlignedLanes {
        LaneVector::load(simd, addresses)
            .map_lanes(|address, _| address.wrapping_sub(self.base_address) / 4)
            .to_array()
    }
}

/// One thread's view of all guest buffers.
pub struct AddressSpace<'a> {
    pub regions: &'a [Region],
    /// The contents of each region.
    pub buffers: Vec<BufferView<'a>>,
}

impl AddressSpace<'_> {
    /// Returns the index and the base address of the last region of `scope` that starts at or before
    /// `address`.
    #[inline(always)]
    pub fn find_region(&self, scope: Scope, address: u32) -> Option<(usize, u32)> {
        if let Scope::Region(index) = scope {
            return Some((index, 0));
        }
        let index = self.regions.iter().rposition(|region| {
            region.argument_index.is_some() && region.base_address <= address
        })?;
        Some((index, self.regions[index].base_address))
    }

    /// Returns the region index and the byte offsets of an access whose `indices` are uniform or
    /// increase by `index_stride` in `lanes`, if it is aligned and in bounds for all 64 lanes.
    #[inline(always)]
    pub fn resolve_strided_access<S: Simd>(
        &self,
        simd: S,
        addressing: Addressing,
        indices: &Lanes,
        lanes: LaneMask,
        index_stride: u32,
    ) -> Option<(usize, StridedRange)> {
        let Addressing { scope, stride, offset, byte_count } = addressing;
        let indices = StridedRange::from_values(simd, indices, lanes, index_stride)?;
        let address = indices.start.checked_mul(stride)?.checked_add(offset)?;
        let (region_index, base_address) = self.find_region(scope, address)?;
        let range = StridedRange { start: address - base_address, stride: indices.stride * stride };
        let end_offset = range.start.checked_add(63 * range.stride + byte_count)?;
        let is_aligned = range.start & (byte_count.min(4) - 1) == 0;
        (end_offset <= self.regions[region_index].byte_count && is_aligned)
            .then_some((region_index, range))
    }

    /// Resolves an access whose `addresses` are aligned and inside one region for all of `lanes`,
    /// which must not be empty. Returns `None` for any other access.
    #[inline(always)]
    pub fn resolve_single_region<S: Simd>(
        &self,
        simd: S,
        addressing: Addressing,
        addresses: &Lanes,
        lanes: LaneMask,
    ) -> Option<RegionAccess> {
        let (region_index, base_address) =
            self.find_region(addressing.scope, addresses[lanes.get_first_lane()])?;
        let max_offset =
            self.regions[region_index].byte_count.checked_sub(addressing.byte_count)?;
        // Rotating moves misaligned bits to the top, so one comparison checks bounds and alignment.
        let shift = addressing.byte_count.min(4) / 2;
        let invalid_lanes = LaneVector::load(simd, addresses).find_lanes(|address| {
            address.wrapping_sub(base_address).rotate_right(shift) > max_offset >> shift
        });
        let access = RegionAccess { region_index, base_address, lanes };
        (lanes & invalid_lanes).is_empty().then_some(access)
    }

    /// Removes the next lanes that access one region from `pending`, and returns their access. Lanes
    /// whose address is outside every region move from `pending` to `out_of_bounds`.
    #[inline(always)]
    pub fn resolve_next_region<S: Simd>(
        &self,
        simd: S,
        addressing: Addressing,
        addresses: &Lanes,
        pending: &mut LaneMask,
        out_of_bounds: &mut LaneMask,
    ) -> Option<RegionAccess> {
        while let Some(first_lane) = pending.iter().next() {
            if let Some((region_index, base_address)) =
                self.find_region(addressing.scope, addresses[first_lane])
            {
                let region_size = self.regions[region_index].byte_count;
                let offset_limit = (region_size + 1).saturating_sub(addressing.byte_count);
                let lanes = *pending
                    & LaneVector::load(simd, addresses)
                        .find_lanes(|address| address.wrapping_sub(base_address) < offset_limit);
                if !lanes.is_empty() {
                    *pending &= !lanes;
                    return Some(RegionAccess { region_index, base_address, lanes });
                }
            }
            *out_of_bounds |= LaneMask::from_lane(first_lane);
            *pending &= !LaneMask::from_lane(first_lane);
        }
        None
    }
}
