//! Detects conflicting accesses by different wavefronts.
//!
//! Each location keeps the stamps of its last write and of one read. A wavefront runs from one barrier
//! to the next without interruption, so it suffices to keep the oldest read that is still concurrent.

use fearless_simd::{Level, Simd};

use super::ordering::{AccessMode, AccessOrder, AccessSite, ConcurrentStamps};
use crate::exec::memory::{BufferView, StridedRange};
use crate::exec::simd::{LaneVector, Lanes, SimdTask, dispatch_task};
use crate::lane_mask::LaneMask;

/// The padding that lets a vector access start at any stamp.
const PADDING_STAMPS: usize = 64;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum MemorySpace {
    Local,
    Region(usize),
}

/// An access to `byte_count` bytes at each of the `offsets` of `lanes`, all of which are in bounds.
#[derive(Clone, Copy)]
pub struct MemoryAccess<'a> {
    pub space: MemorySpace,
    pub mode: AccessMode,
    pub lanes: LaneMask,
    pub offsets: &'a Lanes,
    pub byte_count: u32,
}

/// The `lanes` of an access that conflict with earlier ones. The first conflicts with `other`.
pub struct Race {
    pub lanes: LaneMask,
    pub other: AccessSite,
}

/// The stamps of one memory. Each array is empty until its first access.
#[derive(Default)]
struct History {
    byte_count: usize,
    /// Whether there is a stamp for each byte, as there is after a narrow access, or for each word.
    is_split: bool,
    reads: Vec<u32>,
    writes: Vec<u32>,
}

impl History {
    fn new(byte_count: usize) -> Self {
        Self { byte_count, ..Self::default() }
    }

    fn split_into_bytes(&mut self) {
        self.is_split = true;
        for stamps in [&mut self.reads, &mut self.writes] {
            *stamps = stamps.iter().flat_map(|&stamp| [stamp; 4]).collect();
        }
    }

    fn allocate_stamps(&mut self, mode: AccessMode) {
        let count = self.byte_count.div_ceil(4) * if self.is_split { 4 } else { 1 };
        let stamps = if mode == AccessMode::Read { &mut self.reads } else { &mut self.writes };
        if stamps.is_empty() {
            *stamps = vec![0; count + PADDING_STAMPS];
        }
    }
}

pub struct RaceDetector {
    level: Level,
    order: AccessOrder,
    /// The history of local memory, followed by one for each region.
    histories: Vec<History>,
    /// For each region, the region whose history it uses, or `None` if it cannot be written.
    region_owners: Vec<Option<usize>>,
}

impl RaceDetector {
    /// `byte_counts` are the sizes of local memory and of each region.
    pub fn new(
        level: Level,
        byte_counts: impl Iterator<Item = usize>,
        region_owners: Vec<Option<usize>>,
    ) -> Self {
        let histories = byte_counts.map(History::new).collect();
        Self { level, order: AccessOrder::default(), histories, region_owners }
    }

    /// Records `access`, made at `site` after `phase` barriers, and returns its first conflict.
    /// `is_unchanged` returns whether a lane writes the value that its location already holds.
    pub fn record_access(
        &mut self,
        (site, phase): (AccessSite, u64),
        access: MemoryAccess,
        is_unchanged: &dyn Fn(usize) -> bool,
    ) -> Option<Race> {
        let history_index = match access.space {
            _ if access.lanes.is_empty() => return None,
            MemorySpace::Local => 0,
            MemorySpace::Region(index) => 1 + self.region_owners[index]?,
        };
        if self.order.is_full() {
            self.order = AccessOrder::default();
            self.histories.iter_mut().for_each(|old| *old = History::new(old.byte_count));
        }
        let stamp = self.order.begin_access(site, phase);
        let (order, history) = (&self.order, &mut self.histories[history_index]);
        let check = AccessCheck { order, history, access, site, stamp, is_unchanged };
        let race = dispatch_task(self.level, check);
        self.order.finish_access(site);
        race
    }
}

/// The comparison of one access with the history of its memory.
struct AccessCheck<'a> {
    order: &'a AccessOrder,
    history: &'a mut History,
    access: MemoryAccess<'a>,
    site: AccessSite,
    stamp: u32,
    is_unchanged: &'a dyn Fn(usize) -> bool,
}

impl SimdTask for AccessCheck<'_> {
    type Output = Option<Race>;

    #[inline(always)]
    fn run_with_simd<S: Simd>(self, simd: S) -> Option<Race> {
        let MemoryAccess { space, mode, lanes, offsets, byte_count } = self.access;
        let offsets = LaneVector::load(simd, offsets);
        if !self.history.is_split
            && !offsets.map_lanes(|offset, _| (offset | byte_count) % 4).is_zero_in(lanes)
        {
            self.history.split_into_bytes();
        }
        self.history.allocate_stamps(mode);
        let shift = if self.history.is_split { 0 } else { 2 };
        let concurrent = self.order.get_concurrent_stamps(space == MemorySpace::Local);
        let mut race = None;
        for index in 0..byte_count >> shift {
            let indices = offsets.map_lanes(|offset, _| (offset >> shift).wrapping_add(index));
            let cells = Cells::new(simd, indices, lanes);
            let writes = cells.find_concurrent(&mut self.history.writes, concurrent);
            let reads = cells.find_concurrent(&mut self.history.reads, concurrent);
            if race.is_none()
                && !(writes.is_empty() && (reads.is_empty() || mode != AccessMode::Write))
            {
                race = self.find_conflict(&cells.indices, writes, reads);
            }
            match mode {
                AccessMode::Read => cells.write_stamp(&mut self.history.reads, self.stamp, !reads),
                _ => cells.write_stamp(&mut self.history.writes, self.stamp, lanes),
            }
        }
        race
    }
}

impl AccessCheck<'_> {
    /// Examines the lanes whose stamps at `indices` show concurrent `writes` or `reads`.
    ///
    /// A write of the value that another write has stored cannot change a result. The hardware reads a
    /// word at once, so a read does not conflict with an atomic operation.
    #[inline(never)]
    fn find_conflict(&self, indices: &Lanes, writes: LaneMask, reads: LaneMask) -> Option<Race> {
        use AccessMode::*;
        let find_other = |lane: usize| {
            let candidates = [(writes, &self.history.writes), (reads, &self.history.reads)];
            candidates.into_iter().find_map(|(lanes, stamps)| {
                let stamp = lanes.contains_lane(lane).then(|| stamps[indices[lane] as usize])?;
                let other = self.order.get_site(stamp);
                let conflicts = match (self.site.mode, other.mode) {
                    (Write, Write) => !(self.is_unchanged)(lane),
                    (first, second) => first == Write || second == Write,
                };
                (conflicts && !self.order.is_ordered_before(stamp, self.site.wavefront))
                    .then_some(other)
            })
        };
        let lanes: LaneMask =
            (writes | reads).iter().filter(|&lane| find_other(lane).is_some()).collect();
        Some(Race { lanes, other: find_other(lanes.iter().next()?)? })
    }
}

/// One stamp of a history for each of `lanes`.
struct Cells<S: Simd> {
    simd: S,
    indices: Lanes,
    lanes: LaneMask,
    /// Present if the indices are uniform or contiguous.
    range: Option<StridedRange>,
}

impl<S: Simd> Cells<S> {
    #[inline(always)]
    fn new(simd: S, indices: LaneVector<S>, lanes: LaneMask) -> Self {
        let indices = indices.to_array().0;
        Self { simd, indices, lanes, range: StridedRange::from_values(simd, &indices, lanes, 1) }
    }

    /// Returns the lanes whose element of `stamps` is among the `concurrent` ones.
    #[inline(always)]
    fn find_concurrent(&self, stamps: &mut [u32], concurrent: ConcurrentStamps) -> LaneMask {
        let values = match self.range {
            _ if stamps.is_empty() => return LaneMask::NONE,
            Some(StridedRange { start, stride: 0 }) => {
                let is_concurrent = concurrent.contains_stamp(stamps[start as usize]);
                return if is_concurrent { self.lanes } else { LaneMask::NONE };
            }
            Some(range) => BufferView::from_private(stamps).read_contiguous(self.simd, range),
            None => BufferView::from_private(stamps).gather_words(
                self.simd,
                &self.indices,
                0,
                self.lanes,
            ),
        };
        self.lanes & values.find_lanes(|stamp| concurrent.contains_stamp(stamp))
    }

    /// Writes `stamp` to the elements of `stamps` whose lanes are in `mask`.
    #[inline(always)]
    fn write_stamp(&self, stamps: &mut [u32], stamp: u32, mask: LaneMask) {
        let lanes = self.lanes & mask;
        match self.range {
            _ if lanes.is_empty() => {}
            Some(StridedRange { start, stride: 0 }) => stamps[start as usize] = stamp,
            Some(range) => BufferView::from_private(stamps).write_strided(
                self.simd,
                range,
                &[stamp; 64],
                lanes,
            ),
            None => lanes.for_each_lane(|lane| stamps[self.indices[lane] as usize] = stamp),
        }
    }
}
