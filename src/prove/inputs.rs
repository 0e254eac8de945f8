//! Compares the properties of two programs, other than their words, that affect their results.

use super::UnknownReason;
use crate::program::{Program, Stage};

/// Returns an error if the programs declare different values for a property. A property that a file
/// does not declare is an input of the launch.
pub fn require_same_properties(first: &Program, second: &Program) -> Result<(), UnknownReason> {
    fn has_conflict<T: PartialEq>(first: Option<T>, second: Option<T>) -> bool {
        first.zip(second).is_some_and(|(first, second)| first != second)
    }
    let has_loop_conflict = (first.shader.loop_constants.iter())
        .any(|(index, value)| has_conflict(Some(value), second.shader.loop_constants.get(index)));
    let is_data_moved = has_conflict(get_data_start(first), get_data_start(second));
    let conflicts = [
        ("instruction set", first.isa() != second.isa()),
        ("stage", has_conflict(first.stage, second.stage)),
        ("NUM_GPRS", has_conflict(first.gprs, second.gprs)),
        ("local memory size", has_conflict(first.lds_bytes, second.lds_bytes)),
        ("DX10_CLAMP", first.shader.clamp_keeps_nan != second.shader.clamp_keeps_nan),
        ("loop constants", has_loop_conflict),
        ("constant data", has_conflict(get_constants(first), get_constants(second))),
        ("address of the constant data", is_data_moved && first.reads_unrelocated_constants()),
        ("constant buffers", first.constant_buffers != second.constant_buffers),
    ];
    let conflict = conflicts.into_iter().find(|&(_, is_conflict)| is_conflict);
    conflict.map_or(Ok(()), |(property, _)| Err(UnknownReason::DifferentProperty(property)))
}

/// Returns the constant data that follows the code, if there is any.
fn get_constants(program: &Program) -> Option<&[u8]> {
    program.constant_data.get(program.object.data_start as usize..).filter(|data| !data.is_empty())
}

fn get_data_start(program: &Program) -> Option<u32> {
    get_constants(program).map(|_| program.object.data_start)
}

/// Returns whether a wavefront of `program` can start with helper lanes.
pub fn may_have_invalid_lanes(program: &Program) -> bool {
    matches!(program.stage, None | Some(Stage::Pixel))
}
