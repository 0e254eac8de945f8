//! The order that barriers and atomic operations impose on the memory accesses of a launch.
//!
//! A *stamp* is an index into the list of access sites, so stamps increase with time. Work-groups run one
//! after another, and so do the wavefronts between two barriers. The accesses that a barrier orders
//! therefore have one range of stamps, which a vector comparison can test.

use rustc_hash::FxHashMap;

use crate::finding::WaveId;

/// The number of sites after which the history is discarded, which bounds its size.
const MAX_SITE_COUNT: usize = 1 << 22;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AccessMode {
    Read,
    Write,
    Atomic { returns_value: bool },
}

/// The accesses of one mode that one wavefront makes at one CF instruction.
#[derive(Clone, Copy)]
pub struct AccessSite {
    pub wavefront: WaveId,
    pub cf: u32,
    pub mode: AccessMode,
}

/// The stamps of the accesses that no barrier orders before the current one.
#[derive(Clone, Copy)]
pub struct ConcurrentStamps {
    /// The number of stamps, from 1 on, that belong to earlier work-groups.
    foreign_count: u32,
    /// The stamps of the other wavefronts since the last barrier.
    phase_start: u32,
    phase_count: u32,
}

impl ConcurrentStamps {
    #[inline(always)]
    pub fn contains_stamp(self, stamp: u32) -> bool {
        (stamp.wrapping_sub(1) < self.foreign_count)
            | (stamp.wrapping_sub(self.phase_start) < self.phase_count)
    }
}

#[derive(Default)]
pub struct AccessOrder {
    /// The site of stamp `n` is element `n - 1`. Stamp 0 represents no access.
    sites: Vec<AccessSite>,
    /// The stamps since the last change of wavefront or synchronisation.
    current_stamps: FxHashMap<(u32, AccessMode), u32>,
    /// The wavefront of the latest access, and its phase.
    current: Option<(WaveId, u64)>,
    /// The first stamps of the current work-group, phase and time slice.
    group_start: u32,
    phase_start: u32,
    slice_start: u32,
    /// For each wavefront, and for each work-group, the first stamp that it has not released.
    wavefront_releases: FxHashMap<u64, u32>,
    group_releases: FxHashMap<u64, u32>,
    /// The first stamp after the latest acquisition by each wavefront in the current phase, and by the
    /// work-group in an earlier phase.
    wavefront_acquisitions: FxHashMap<u64, u32>,
    group_acquisition: u32,
}

impl AccessOrder {
    pub fn is_full(&self) -> bool {
        self.sites.len() >= MAX_SITE_COUNT
    }

    fn get_next_stamp(&self) -> u32 {
        self.sites.len() as u32 + 1
    }

    pub fn get_site(&self, stamp: u32) -> AccessSite {
        self.sites[stamp as usize - 1]
    }

    /// Returns the stamp of an access at `site` by a wavefront that has passed `phase` barriers.
    pub fn begin_access(&mut self, site: AccessSite, phase: u64) -> u32 {
        let (next_stamp, wavefront) = (self.get_next_stamp(), site.wavefront);
        let previous = self.current.replace((wavefront, phase));
        if previous != self.current {
            self.current_stamps.clear();
            self.slice_start = next_stamp;
            let same_group = previous.filter(|(other, _)| other.group == wavefront.group);
            if same_group.is_none_or(|(_, previous_phase)| previous_phase < phase) {
                self.phase_start = next_stamp;
                let acquisitions = self.wavefront_acquisitions.drain().map(|(_, stamp)| stamp);
                self.group_acquisition = acquisitions.fold(self.group_acquisition, u32::max);
            }
            if same_group.is_none() {
                (self.group_start, self.group_acquisition) = (next_stamp, 0);
            }
        }
        *self.current_stamps.entry((site.cf, site.mode)).or_insert_with(|| {
            self.sites.push(site);
            next_stamp
        })
    }

    /// An atomic operation releases the earlier accesses of its wavefront, and those of its work-group
    /// before the last barrier. If it returns a value, it also acquires all that has been released.
    pub fn finish_access(&mut self, site: AccessSite) {
        let AccessMode::Atomic { returns_value } = site.mode else { return };
        let (next_stamp, WaveId { index, group }) = (self.get_next_stamp(), site.wavefront);
        self.current_stamps.clear();
        self.wavefront_releases.insert(index, next_stamp);
        self.group_releases.insert(group, self.phase_start);
        if returns_value {
            self.wavefront_acquisitions.insert(index, next_stamp);
        }
    }

    /// Earlier work-groups are omitted if `is_local`, because each has its own local memory.
    pub fn get_concurrent_stamps(&self, is_local: bool) -> ConcurrentStamps {
        ConcurrentStamps {
            foreign_count: if is_local { 0 } else { self.group_start - 1 },
            phase_start: self.phase_start,
            phase_count: self.slice_start - self.phase_start,
        }
    }

    /// Returns whether program order or atomic operations order the access with `stamp` before the
    /// current access of `wavefront`.
    pub fn is_ordered_before(&self, stamp: u32, wavefront: WaveId) -> bool {
        let other = self.get_site(stamp).wavefront;
        let covers_stamp = |end: Option<&u32>| end.is_some_and(|&end| stamp < end);
        let is_acquired = stamp < self.group_acquisition
            || covers_stamp(self.wavefront_acquisitions.get(&wavefront.index));
        other == wavefront
            || is_acquired
                && (covers_stamp(self.wavefront_releases.get(&other.index))
                    || covers_stamp(self.group_releases.get(&other.group)))
    }
}
