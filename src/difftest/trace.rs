//! Attributes a mismatched element to the instruction and the lane that wrote it.

use super::coverage::format_addresses;
use super::{Difference, ElementLocation, Results};
pub use crate::analysis::lane_trace::LaneId;
use crate::analysis::lane_trace::{PathRecorder, PathSegment, Store, StoreRecorder, is_export_to};
use crate::analysis::{ResultLocation, WrongResult};
use crate::exec::{self, Observer};
use crate::finding::Finding;
use crate::launch::Launch;
use crate::program::Program;

/// The maximum number of segments that are shown at each end of a path.
const MAX_SEGMENTS_PER_END: usize = 6;

impl Difference {
    /// Returns the location of the difference for a view of the run.
    pub fn to_wrong_result(&self) -> WrongResult {
        let location = match self.location.clone() {
            ElementLocation::Buffer { arg, index } => {
                ResultLocation::Buffer { arg, offset: index * self.element.size() }
            }
            ElementLocation::Export { target, lane, .. } => ResultLocation::Export { target, lane },
        };
        WrongResult { label: self.location.to_string(), location }
    }
}

/// A completed run that can be repeated with an observer.
pub struct Replay<'a> {
    pub program: &'a Program,
    pub launch: &'a mut Launch,
    pub options: &'a exec::Options,
}

impl Replay<'_> {
    /// Adds to `finding` the CF address, lane and path that produced the element of `difference`.
    ///
    /// `find_expected_writer` maps an argument index and a byte offset to the lane that writes that
    /// byte according to the source.
    pub fn annotate_finding(
        &mut self,
        finding: Finding,
        difference: &Difference,
        find_expected_writer: impl FnOnce(usize, usize) -> Option<LaneId>,
    ) -> Finding {
        let (store_address, writer) = match difference.location {
            ElementLocation::Buffer { arg, index } => {
                self.find_buffer_writer(arg, index, difference.element.size(), find_expected_writer)
            }
            ElementLocation::Export { lane, .. } => {
                (None, Some(LaneId::from_work_item(self.program, 0, lane as u32, 0)))
            }
        };
        let path = writer.and_then(|writer| {
            let mut recorder = PathRecorder::new(writer);
            self.run_with_observer(&mut recorder);
            recorder.into_path()
        });
        let Some(path) = path else { return finding.help("nothing stored to it") };

        let lane = path.lane_index;
        let finding = finding.in_wave(path.wavefront, 1 << lane);
        let writer = match difference.location {
            ElementLocation::Buffer { .. } => {
                format!("lane {lane}, the work-item {:?},", path.item_id)
            }
            ElementLocation::Export { .. } => format!("lane {lane}"),
        };
        let path_text = format_path(&path.segments);
        match store_address.or_else(|| self.find_last_export(&difference.location, &path.segments))
        {
            Some(cf) => finding
                .at(cf)
                .help(format!("{writer} wrote it at CF {cf}; its path was CF {path_text}")),
            None => finding.help(format!("{writer} never wrote it; its path was CF {path_text}")),
        }
    }

    /// Returns the CF address and the lane of the store to element `element_index` of argument
    /// `arg_index`. If there was no store, returns only the lane that should have written it.
    fn find_buffer_writer(
        &mut self,
        arg_index: usize,
        element_index: usize,
        element_size: usize,
        find_expected_writer: impl FnOnce(usize, usize) -> Option<LaneId>,
    ) -> (Option<u32>, Option<LaneId>) {
        let byte_offset = element_index * element_size;
        let mut recorder = StoreRecorder::new(arg_index, byte_offset);
        self.run_with_observer(&mut recorder);
        let stores = recorder.into_stores();
        // Several lanes write to a dword of narrow elements, so the source identifies the writer.
        let is_narrow = element_size < 4;
        let is_ambiguous = is_narrow || stores.len() != 1;
        let expected = is_ambiguous.then(|| find_expected_writer(arg_index, byte_offset)).flatten();
        let is_expected = |store: &&Store| is_narrow && Some(store.lane) == expected;
        match stores.iter().rfind(is_expected).or(stores.last()) {
            Some(store) => (Some(store.cf), Some(store.lane)),
            None => (None, expected),
        }
    }

    fn run_with_observer(&mut self, observer: &mut dyn Observer) {
        // The same run has already succeeded, and an observer cannot change its result.
        let _ = Results::run_program(self.program, self.launch, self.options, Some(observer));
    }

    /// Returns the address of the last instruction in `path` that exports to `location`.
    fn find_last_export(&self, location: &ElementLocation, path: &[PathSegment]) -> Option<u32> {
        let ElementLocation::Export { target, .. } = location else { return None };
        let mut addresses = path.iter().flat_map(|segment| &segment.addresses).copied();
        addresses.rfind(|&cf| self.program.cf(cf).is_some_and(|inst| is_export_to(inst, target)))
    }
}

/// Formats `path` as, for example, `0-4, (2-4)x7, 2-3 6`.
pub fn format_path(path: &[PathSegment]) -> String {
    let format_segment = |PathSegment { addresses, repeat_count }: &PathSegment| {
        let ranges = format_addresses(addresses);
        if *repeat_count == 1 { ranges } else { format!("({ranges})x{repeat_count}") }
    };
    let mut parts: Vec<_> = path.iter().map(format_segment).collect();
    if parts.len() > 2 * MAX_SEGMENTS_PER_END + 1 {
        parts.splice(MAX_SEGMENTS_PER_END..parts.len() - MAX_SEGMENTS_PER_END, ["...".to_owned()]);
    }
    parts.join(", ")
}
