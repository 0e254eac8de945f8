//! Lowers a program to the [`ir`](super::ir) for one launch. This is the engine's only optimiser.
//!
//! `decode` builds a simplified graph for each ALU clause. `liveness` then finds the dead stores, and
//! the stores that need not preserve inactive lanes, and `optimize` applies its results.

mod clause;
mod context;
mod decode;
mod lane_paths;
mod liveness;
mod optimize;
mod register_tracker;
mod simplify;

pub use context::LoweringContext;
pub use optimize::lower_program;
