//! The prover, on directed cases and against exhaustive execution.

mod command;
mod exhaustive;
mod kernels;
mod verdicts;
