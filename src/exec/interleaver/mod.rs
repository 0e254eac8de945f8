//! Runs a launch whose wavefronts wait for each other in other ways than at `GROUP_BARRIER`: at a
//! `GLOBAL_WAVE_SYNC`, or for their turn in a sequential section.
//!
//! It runs on one thread, and switches wavefronts only where they halt. Both engines halt at the same
//! instructions, so the order is deterministic.

mod group;
mod launch;
mod reorder_buffer;

pub use launch::run_interleaved;
