//! Maps the buffer arguments of a Mesa shader to storage buffer slots.

use std::collections::BTreeSet;

use super::{Resource, UsedInputs};
use crate::program::{BlockKind, Convention, Program};

/// Returns the number of buffer arguments required to bind all storage buffers of `program`, or 0
/// if it is not a Mesa shader.
pub fn count_storage_arguments(program: &Program) -> usize {
    match program.convention {
        Convention::Mesa => {
            get_argument_slots(program, &UsedInputs::from_program(program), 0).len()
        }
        _ => 0,
    }
}

/// Returns the storage slots that the instructions of `program` read or write.
pub(crate) fn get_used_slots(program: &Program, used_inputs: &UsedInputs) -> BTreeSet<u32> {
    let written_slots =
        used_inputs.rats.iter().filter_map(|rat| rat.checked_sub(program.shader.rat_base));
    let fetched_slots = used_inputs.buffers.values().filter_map(|resource| match *resource {
        Resource::Storage(slot) => Some(slot),
        _ => None,
    });
    written_slots.chain(fetched_slots).collect()
}

/// Returns the slot of each buffer argument. These are the slots of the declared blocks in binding
/// order or, if none is declared, at least `minimum_count` consecutive slots that extend to the
/// last used one.
pub(crate) fn get_argument_slots(
    program: &Program,
    used_inputs: &UsedInputs,
    minimum_count: u32,
) -> Vec<u32> {
    let declared_slots: Vec<_> =
        program.shader.get_blocks(BlockKind::Storage).map(|block| block.slot).collect();
    if !declared_slots.is_empty() {
        return declared_slots;
    }
    let first_slot = program.shader.storage_base;
    let end_slot = get_used_slots(program, used_inputs).last().map_or(0, |last| last + 1);
    (first_slot..end_slot.max(first_slot + minimum_count)).collect()
}
