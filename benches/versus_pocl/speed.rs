//! Measures the emulator's speed relative to PoCL's.

use std::error::Error;
use std::time::Instant;

use r600emu::emulate::{Emulator, Settings};
use r600emu::exec::{Options, SimdLevel};
use r600emu::program::Program;
use r600emu::timing::Config;

use crate::kernels::{self, Kernel};
use crate::pocl::PoclKernel;

/// Every configuration runs once in each round, so that system noise affects all of them equally.
/// The minimum time over all rounds is reported.
const ROUND_COUNT: usize = 9;
/// The prefix of the kernels that were never used for tuning.
const UNSEEN_PREFIX: &str = "unseen-";

/// One configuration of the emulator.
#[derive(Clone, Copy)]
struct Column {
    title: &'static str,
    is_avx2: bool,
    is_timed: bool,
    thread_count: usize,
    /// Whether the time includes checking, lowering and compiling, which PoCL's time never does.
    is_first_launch: bool,
}

const PLAIN: Column = Column {
    title: "plain",
    is_avx2: false,
    is_timed: false,
    thread_count: 1,
    is_first_launch: false,
};
const COLUMNS: [Column; 7] = [
    PLAIN,
    Column { title: "AVX2", is_avx2: true, ..PLAIN },
    Column { title: "timing", is_timed: true, ..PLAIN },
    Column { title: "AVX2 timing", is_avx2: true, is_timed: true, ..PLAIN },
    Column { title: "first", is_first_launch: true, ..PLAIN },
    Column { title: "AVX2 first", is_avx2: true, is_first_launch: true, ..PLAIN },
    Column { title: "2 threads", thread_count: 2, ..PLAIN },
];

/// One value for each of [`COLUMNS`].
type Row = [f64; COLUMNS.len()];

impl Column {
    fn build_settings(self, program: &Program) -> Settings {
        let simd = find_avx2().filter(|_| self.is_avx2);
        Settings {
            exec: Options { simd, threads: self.thread_count, ..Options::default() },
            timing: self.is_timed.then(|| Config::for_chip(program.chip)),
        }
    }
}

/// Prints a Markdown table of speed ratios, with a row for each kernel.
pub fn print_speed_table(kernels: &[Kernel], item_count: u32) -> Result<(), Box<dyn Error>> {
    if find_avx2().is_none() {
        eprintln!("skipped: the host lacks AVX2, so those columns use the default SIMD level");
    }
    println!("Speed as a multiple of PoCL's on one thread, for {item_count} work-items\n");
    let titles = COLUMNS.map(|column| format!(" {:>11} |", column.title)).concat();
    println!("| Kernel         | PoCL, ms | r600emu, ms |{titles}");
    println!("|---|{}", "--:|".repeat(COLUMNS.len() + 2));
    let (mut rows, mut unseen_rows) = (Vec::new(), Vec::new());
    for kernel in kernels {
        let (pocl_seconds, emulator_seconds) = measure_kernel(kernel)?;
        let ratios = emulator_seconds.map(|seconds| pocl_seconds / seconds);
        let [pocl_ms, emulator_ms] =
            [pocl_seconds, emulator_seconds[0]].map(|seconds| seconds * 1e3);
        println!(
            "| {:<14} | {pocl_ms:>8.3} | {emulator_ms:>11.3} |{}",
            kernel.name,
            format_ratios(ratios)
        );
        rows.push(ratios);
        unseen_rows.extend(kernel.name.starts_with(UNSEEN_PREFIX).then_some(ratios));
    }
    print_geometric_means("geometric mean", &rows);
    print_geometric_means("of the unseen", &unseen_rows);
    Ok(())
}

fn print_geometric_means(title: &str, rows: &[Row]) {
    let means = std::array::from_fn(|column| {
        (rows.iter().map(|row| row[column].ln()).sum::<f64>() / rows.len() as f64).exp()
    });
    if !rows.is_empty() {
        println!("| {title:<14} | {:>8} | {:>11} |{}", "", "", format_ratios(means));
    }
}

fn format_ratios(ratios: Row) -> String {
    ratios.map(|ratio| format!(" {ratio:>11.2} |")).concat()
}

/// Returns PoCL's minimum time and the emulator's minimum time for each column, in seconds.
fn measure_kernel(kernel: &Kernel) -> Result<(f64, Row), Box<dyn Error>> {
    let (mut pocl_kernel, program) = (PoclKernel::new(kernel)?, kernel.compile_for_chip("cypress"));
    let (mut pocl_seconds, mut emulator_seconds) = (f64::MAX, [f64::MAX; _]);
    let settings = COLUMNS.map(|column| column.build_settings(&program));
    let mut emulators = settings.each_ref().map(|settings| Emulator::new(&program, settings));
    for _ in 0..ROUND_COUNT {
        let (expected, duration) = pocl_kernel.run_once()?;
        pocl_seconds = pocl_seconds.min(duration.as_secs_f64());
        for (index, column) in COLUMNS.iter().enumerate() {
            let (mut launch, start) = (kernel.create_launch(), Instant::now());
            if column.is_first_launch {
                emulators[index] = Emulator::new(&program, &settings[index]);
            }
            let run = emulators[index].run_launch(&mut launch, None)?;
            emulator_seconds[index] = start.elapsed().as_secs_f64().min(emulator_seconds[index]);
            if run.has_errors() || kernels::get_output(&launch) != expected {
                return Err(format!("{} differs from PoCL: {:?}", kernel.name, run.findings).into());
            }
        }
    }
    Ok((pocl_seconds, emulator_seconds))
}

fn find_avx2() -> Option<SimdLevel> {
    SimdLevel::available().find(|&level| level == SimdLevel::Avx2)
}
