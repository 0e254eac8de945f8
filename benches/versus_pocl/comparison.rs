//! Compares the results of the benchmark kernels, compiled by LLVM for four chips, with PoCL's.

use std::error::Error;

use r600emu::asm;
use r600emu::emulate::{Settings, emulate};
use rayon::prelude::*;

use crate::kernels::{self, Kernel};
use crate::pocl::PoclKernel;

const CHIPS: [&str; 4] = ["cypress", "barts", "cedar", "cayman"];

/// Returns an error that lists every kernel and chip whose results differ from PoCL's.
pub fn compare_results(kernels: &[Kernel]) -> Result<(), Box<dyn Error>> {
    let mut failures = Vec::new();
    for kernel in kernels {
        let (expected, _) = PoclKernel::new(kernel)?.run_once()?;
        let chips = CHIPS.into_par_iter();
        failures.par_extend(chips.filter_map(|chip| find_mismatch(kernel, chip, &expected)));
    }
    if !failures.is_empty() {
        return Err(failures.join("; ").into());
    }
    println!("{} kernels match PoCL on {} chips", kernels.len(), CHIPS.len());
    Ok(())
}

/// Runs `kernel` on `chip`. Returns a description of the failure if the run reports an error or
/// its output differs from `expected`. Panics if the program does not round-trip through assembly.
fn find_mismatch(kernel: &Kernel, chip: &str, expected: &[u32]) -> Option<String> {
    let (program, mut launch) = (kernel.compile_for_chip(chip), kernel.create_launch());
    let listing = asm::disassemble(&program).to_string();
    assert_eq!(asm::assemble(&listing, program.chip).unwrap()[0].words, program.words);
    let run = emulate(&program, &mut launch, &Settings::default(), None).unwrap();
    let word_pairs = kernels::get_output(&launch).iter().zip(expected);
    let mismatch_count = word_pairs.filter(|(actual, expected)| actual != expected).count();
    (mismatch_count > 0 || run.has_errors()).then(|| {
        format!("{} on {chip}: {mismatch_count} words differ, {:?}", kernel.name, run.findings)
    })
}
