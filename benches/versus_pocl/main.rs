//! Runs each kernel on PoCL and on the emulator. Requires LLVM with libclc, and PoCL.
//!
//! - `cargo bench --bench versus_pocl [-- [--items N] [NAME...]]` prints the speed ratios.
//! - `cargo test --bench versus_pocl` compares the results on four chips.

mod comparison;
mod kernels;
mod pocl;
mod speed;

use std::error::Error;
use std::process::Command;

use clap::Parser;
use kernels::{Kernel, MIN_GLOBAL_SIZE};

/// The environment variable that limits PoCL's thread count.
const POCL_THREAD_LIMIT: &str = "POCL_MAX_PTHREAD_COUNT";

#[derive(Parser)]
struct Arguments {
    /// The kernels to run [default: all]
    names: Vec<String>,
    /// The work-item count: a power of two, at least the default
    #[arg(long, default_value_t = MIN_GLOBAL_SIZE, value_parser = parse_item_count)]
    items: u32,
    /// Set by `cargo bench`, and not by `cargo test`.
    #[arg(long, hide = true)]
    bench: bool,
}

fn parse_item_count(text: &str) -> Result<u32, String> {
    let is_valid = |count: &u32| count.is_power_of_two() && *count >= MIN_GLOBAL_SIZE;
    let item_count = text.parse().ok().filter(is_valid);
    item_count.ok_or(format!("expected a power of two that is at least {MIN_GLOBAL_SIZE}"))
}

fn main() -> Result<(), Box<dyn Error>> {
    if std::env::var_os(POCL_THREAD_LIMIT).is_none() {
        let status = Command::new(std::env::current_exe()?)
            .args(std::env::args().skip(1))
            .env(POCL_THREAD_LIMIT, "1")
            .status()?;
        std::process::exit(status.code().unwrap_or(1));
    }
    let Arguments { names, items, bench } = Arguments::parse();
    let mut kernels = Kernel::load_all(items);
    kernels.retain(|kernel| names.is_empty() || names.contains(&kernel.name));
    if kernels.is_empty() {
        return Err(format!("no kernel in benches/kernels matches {names:?}").into());
    }
    if bench {
        speed::print_speed_table(&kernels, items)
    } else {
        comparison::compare_results(&kernels)
    }
}
