//! Does the work of a driver: turns a program and a launch into memory bindings, constants and the
//! initial state of each wavefront. It executes no instruction.

mod abi;
mod attribution;
mod bindings;
mod compute;
mod draw;
mod export_store;
mod nd_range;
mod position;
mod setup;
mod shader;
mod write_back;

pub use attribution::attribute_findings;
pub use bindings::{Bindings, ConstantReads};
pub use nd_range::NdRange;
pub use position::{LoadedParameters, WavefrontPosition};
pub use setup::{LaunchSetup, StageSetup};
pub use write_back::write_back_memory;
