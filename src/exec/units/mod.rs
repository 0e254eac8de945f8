//! The functional units: everything that an instruction does besides arithmetic and control flow.
//!
//! Each is a function of a worker, a wavefront and the lanes to execute on. The interpreter and
//! compiled code call the same functions.

mod alu_effects;
mod bounds;
mod control_findings;
mod data_share;
mod export;
mod fetch_clause;
mod fetch_result;
mod gds;
mod global_gpr;
mod image;
mod lds;
mod memory_instruction;
mod observed_writes;
mod parameters;
mod rat;
mod relative_gpr;
mod sanitize;
mod scatter;
mod scratch;
mod stage_output;
mod texture;
mod vertex_fetch;
mod wave_sync;

pub use alu_effects::execute_effect;
pub use control_findings::{
    check_stack_is_empty, report_control_fault, report_invalid_instruction, report_runaway,
    validate_stack,
};
pub use export::check_exports_are_done;
pub use fetch_clause::{execute_fetch, execute_fetch_clause};
pub use memory_instruction::execute_memory_instruction;
pub use parameters::{PARAMETER_MEMORY_BYTES, store_parameters};
pub use rat::execute_rat_write;
pub use sanitize::{check_branch, check_effect, create_sanitizer, initialize_shadow};
pub use wave_sync::WaveSyncUnit;
