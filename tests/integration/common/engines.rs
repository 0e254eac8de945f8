//! Runs a program on every engine and SIMD level of the host, and compares the results.

use std::sync::LazyLock;

use r600emu::exec::{self, Engine, Hooks, Options, Outcome, RunError, SimdLevel};
use r600emu::launch::Launch;
use r600emu::program::Program;

use super::report_skip;

/// The SIMD levels of the host. The first use reports each missing level as skipped.
pub static SIMD_LEVELS: LazyLock<Vec<SimdLevel>> = LazyLock::new(|| {
    let levels: Vec<SimdLevel> = SimdLevel::available().collect();
    for level in [SimdLevel::Avx2, SimdLevel::Avx512] {
        if !levels.contains(&level) {
            report_skip(&format!("the interpreter and the JIT at {level}, which the host lacks"));
        }
    }
    levels
});

/// Returns `options` for the interpreter at each SIMD level, and for the JIT where it exists.
pub fn list_engine_options(options: &Options) -> impl Iterator<Item = Options> {
    let configurations = SIMD_LEVELS
        .iter()
        .flat_map(|&level| [(level, Engine::Interpret), (level, Engine::Compile)])
        .filter(|&configuration| configuration != (SimdLevel::Baseline, Engine::Compile));
    configurations.map(|(level, engine)| Options { simd: Some(level), engine, ..options.clone() })
}

/// Runs `program` on every engine, and asserts that the buffers, findings and counts are equal.
/// Returns the common result, and updates the buffers of `launch`.
#[track_caller]
pub fn run_on_all_engines(
    program: &Program,
    launch: &mut Launch,
    options: &Options,
) -> Result<Outcome, RunError> {
    let mut runs = list_engine_options(options).map(|options| {
        let mut launch = launch.clone();
        let mut result = exec::run(program, &mut launch, &options, Hooks::default());
        if let Ok(outcome) = &mut result {
            assert_eq!(std::mem::take(&mut outcome.compiled), options.engine == Engine::Compile);
        }
        (options, result, launch)
    });
    let (_, expected, expected_launch) = runs.next().expect("every host has the baseline level");
    for (options, actual, actual_launch) in runs {
        let listing = r600emu::asm::disassemble(program);
        assert!(
            actual == expected,
            "{options:?}: expected\n{expected:?}\nfound\n{actual:?}\n{listing}"
        );
        assert!(
            actual_launch.args == expected_launch.args,
            "{options:?}: buffers differ\n{listing}"
        );
    }
    *launch = expected_launch;
    expected
}
