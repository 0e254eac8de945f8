//! An emulator and checker for AMD's R600, R700, Evergreen and Cayman GPUs.
//!
//! [`load`] turns a file into a [`Program`](program::Program), and [`emulate`](emulate::emulate)
//! checks every path of it, runs it on a [`Launch`](launch::Launch) and counts its cycles:
//!
//! ```
//! use r600emu::emulate::{Settings, emulate};
//! use r600emu::{launch::Launch, load, timing};
//!
//! let file = load::open("programs/collatz.bin".as_ref(), &load::Options::default())?;
//! let program = file.into_program(None)?;
//! let settings = Settings { timing: Some(timing::Config::for_chip(program.chip)), ..Default::default() };
//! let run = emulate(&program, &mut Launch::default(), &settings, None)?;
//! assert!(!run.has_errors());
//! assert_eq!(run.outcome.exports["pixel0"][26], Some([111, 0, 0, 0]));
//! println!("{} cycles; the stack needs {}", run.timing.unwrap().cycles, run.checked.needed);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! The stable API is [`chip`], [`program`], [`launch`], [`load`], [`asm`], [`check`], [`emulate`],
//! [`diff`], [`finding`], and the types in their signatures. The other modules implement the `r600emu`
//! command and may change. Disable the default feature `cli` to build without the command's
//! dependencies.

pub mod analysis;
pub mod asm;
pub mod bisect;
pub mod capture;
mod cfg;
pub mod check;
pub mod chip;
pub mod cleanup;
mod control;
pub mod convert;
pub mod corpus;
pub mod data;
mod dataflow;
pub mod device;
pub mod diff;
pub mod difftest;
pub mod discover;
pub mod emulate;
pub mod exec;
pub mod expectations;
pub mod file_diff;
pub mod files;
pub mod finalize;
pub mod finding;
pub mod fuzz;
pub mod graphics;
pub mod isa;
pub mod labels;
mod lane_mask;
pub mod launch;
pub mod launch_spec;
pub mod layout;
pub mod load;
pub mod opengl;
pub mod piglit;
pub mod pipeline;
pub mod program;
pub mod prove;
pub mod reduce;
pub mod report;
pub mod selection;
pub mod semantics;
pub mod shader_diff;
pub mod shader_test;
pub mod shard;
pub mod stack;
pub mod timing;
pub mod toolchain;
pub mod triage;
mod vectorize;
pub mod virtual_gpu;
pub mod workarounds;
