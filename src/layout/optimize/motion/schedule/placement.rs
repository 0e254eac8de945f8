//! A block whose operations have their clauses, groups and slots.

use crate::isa::Slot;

/// An operation in its group.
#[derive(Clone, Copy)]
pub struct Placement {
    pub node_index: usize,
    /// The first slot that it occupies.
    pub slot: Slot,
    /// The channel of its result, if it has only one.
    pub chan: u32,
}

pub struct PackedBlock {
    /// The groups of each CF instruction, sorted by slot. A fetch or a store is alone in its group.
    pub clauses: Vec<Vec<Vec<Placement>>>,
    /// The channel of each value.
    pub channels: Vec<u32>,
}
