//! Every opcode, on each engine and at every SIMD level of the host.

mod accuracy;
mod alu;
mod chains;
mod coverage;
mod edge_cases;
mod export_buffers;
mod float_modes;
mod kernel;
mod memory;
mod operands;
mod synchronization;

use r600emu::chip::Isa;
use r600emu::exec::{Options, Outcome};
use r600emu::launch::Launch;

use crate::common::{assemble_program, engines};

/// Runs `text` on every engine and asserts equal results. Returns the outcome and the updated
/// launch.
fn run_assembly(isa: Isa, text: &str, launch: &Launch) -> (Outcome, Launch) {
    let program = assemble_program(isa.default_chip().name, text);
    let (options, mut launch) = (Options { threads: 1, ..Options::default() }, launch.clone());
    let outcome = engines::run_on_all_engines(&program, &mut launch, &options);
    (outcome.unwrap_or_else(|error| panic!("{error}\n{text}")), launch)
}

/// Parses a 32-bit value in the notation of the test tables.
fn parse_word(text: &str) -> u32 {
    let (is_negative, digits) = (text.starts_with('-'), text.trim_start_matches('-'));
    let integer = match digits.strip_prefix("0x") {
        Some(hex) => u32::from_str_radix(hex, 16),
        None => digits.parse(),
    };
    if let Ok(integer) = integer {
        return if is_negative { integer.wrapping_neg() } else { integer };
    }
    let magnitude = match digits {
        "nan" => return r600emu::semantics::NAN,
        "den" => f32::from_bits(1),
        "min" => f32::MIN_POSITIVE,
        "max" => f32::MAX,
        _ => digits.parse().unwrap_or_else(|_| panic!("`{text}` is not a value")),
    };
    magnitude.to_bits() | u32::from(is_negative) << 31
}
