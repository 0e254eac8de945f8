//! Loading and saving of programs and data, both valid and corrupted.

mod amd;
mod c_arrays;
mod command;
mod corruption;
mod data;
mod elf;
mod formats;

use std::path::Path;

use r600emu::load::{Container, LoadError, Options, from_bytes};

const TABLES: &[u8] = include_bytes!("../../load/tables.o");
const PIXEL: &[u8] = include_bytes!("../../data/load/pixel.o");

/// Loads `bytes` as if from standard input, so that no file name influences format detection.
fn load_bytes(bytes: &[u8]) -> Result<Container, LoadError> {
    from_bytes(bytes, Path::new("-"), &Options::default())
}

#[track_caller]
fn assert_error_contains<T>(result: Result<T, impl ToString>, expected: &str) {
    let message = result.map(drop).map_err(|error| error.to_string()).unwrap_err();
    assert!(message.contains(expected), "`{message}` does not contain `{expected}`");
}
