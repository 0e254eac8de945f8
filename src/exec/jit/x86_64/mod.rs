//! The back end for x86-64 with AVX2 or AVX-512.
//!
//! A vector block passes through instruction selection (`select`), is repeated across the lanes
//! (`strips`), and is given registers and encoded (`regalloc`).

mod abi;
mod access_routines;
mod assembler;
mod backend;
mod executable;
mod extension;
mod index_checks;
mod inline_access;
mod machine_ir;
mod regalloc;
mod routine_emitter;
mod scalar;
mod select;
mod strips;
mod transfers;

pub use backend::X86Backend;
