//! The execution engine.
//!
//! [`run`] binds the launch (`driver`), lowers the program (`lower`), and distributes the work-groups
//! over threads (`dispatch`). On each thread, the `scheduler` runs wavefronts in the `interpreter`, and
//! switches to the `jit` if the launch is long. `docs/architecture.md` lists the layers.

mod counted_control;
mod dispatch;
mod driver;
mod error;
mod executable;
mod executable_cache;
mod export_sink;
mod export_target;
mod interleaver;
mod interpreter;
mod ir;
mod jit;
mod lower;
mod memory;
mod observer;
mod occupancy;
mod options;
mod outcome;
mod registers;
mod sanitizer;
mod scheduler;
mod simd;
mod state;
mod support;
mod thread_pool;
pub mod trace;
mod units;

use dispatch::Dispatch;
pub use dispatch::Hooks;
use driver::LaunchSetup;
pub(crate) use driver::NdRange;
pub use error::{LaunchError, RegisterKind, RunError, WorkSize};
pub(crate) use executable_cache::ExecutableCache;
use executable_cache::TranslationOptions;
pub use export_sink::{ExportBlock, ExportSink};
pub(crate) use export_target::{ExportTarget, format_export_name};
use fearless_simd::Level;
use lower::LoweringContext;
pub use observer::{Masks, Memory, MemoryWrite, Observer, OpenFrame, WaveView};
pub(crate) use occupancy::SimdLimits;
pub use occupancy::{Limit, Occupancy};
pub use options::{Engine, Options, POISON, SanitizerMode, SimdLevel, WavefrontOrder};
pub use outcome::{CfCount, Export, Outcome};
pub(crate) use registers::VReg;
pub use simd::Lanes;
pub(crate) use support::MissingFeature;

use crate::launch::{Arg, Launch};
use crate::program::{Program, Stage};
use crate::stack::StackValidator;

/// Runs `program`, and modifies the buffers of `launch` in place.
///
/// The findings cover only the paths that execute. [`emulate`](crate::emulate::emulate) also checks
/// every path, and counts cycles.
pub fn run(
    program: &Program,
    launch: &mut Launch,
    options: &Options,
    hooks: Hooks,
) -> Result<Outcome, RunError> {
    run_cached(program, &mut ExecutableCache::default(), launch, options, hooks)
}

/// Returns the SIMD level that `options` selects.
pub(crate) fn select_simd_level(options: &Options) -> Result<Level, LaunchError> {
    match options.simd {
        Some(level) => simd::detect_level(level).ok_or(LaunchError::SimdLevelUnavailable(level)),
        None => Ok(Level::new()),
    }
}

/// Like [`run`], with the `cache` of the earlier launches of `program`.
pub(crate) fn run_cached(
    program: &Program,
    cache: &mut ExecutableCache,
    launch: &mut Launch,
    options: &Options,
    mut hooks: Hooks,
) -> Result<Outcome, RunError> {
    let level = select_simd_level(options)?;
    let run_shader =
        |shader: &Program, launch: &mut Launch| run(shader, launch, options, Hooks::default());
    let mut setup = LaunchSetup::new(program, launch, level, &run_shader)?;
    let trace_options = hooks.trace.as_mut().map(|sink| sink.begin_launch(setup.size));

    let context = LoweringContext {
        setup: &setup,
        poison: options.poison,
        is_observed: hooks.observer.is_some(),
        is_manual_push: options.manual_push,
    };
    let records_paths =
        trace_options.as_ref().is_some_and(|trace| !trace.detailed_wavefronts.is_empty());
    let translation = TranslationOptions {
        simd: options.simd,
        rule: options.rule,
        is_timed: trace_options.is_some(),
        reports_each_step: hooks.observer.is_some() || records_paths,
        requests_sanitizers: options.sanitizers.applies_to(setup.stage.count_items()),
    };
    let entry = cache.get_or_build(program, &context, translation)?;
    setup.validate_constant_reads(program, launch, &entry.constant_reads)?;
    let executable = &entry.executable;
    if executable.lowered.reads_parameter_base && setup.size.stage == Stage::Pixel {
        setup.lds_limit = units::PARAMETER_MEMORY_BYTES;
    }
    if translation.requests_sanitizers && !executable.is_sanitized {
        let note = "the sanitizers do not support GLOBAL_WAVE_SYNC or sequential sections";
        setup.bindings.notes.push(note.into());
    }

    let mut driver_buffers = std::mem::take(&mut setup.bindings.driver_buffers);
    let argument_buffers = launch.args.iter_mut().filter_map(|arg| match arg {
        Arg::Buffer(_, buffer) => Some(buffer.words_mut()),
        _ => None,
    });
    let contents =
        argument_buffers.chain(driver_buffers.iter_mut().map(Vec::as_mut_slice)).collect();
    let dispatch = Dispatch {
        executable,
        setup: &setup,
        options,
        stack_validator: StackValidator::new(program, options.rule),
        level,
        trace_options,
    };
    let outcome = dispatch.run_launch(contents, hooks)?;
    entry.executable.record_work(&outcome);
    driver::write_back_memory(program, &setup.bindings, driver_buffers, &mut launch.graphics);
    let exports = setup.export_store.into_exports(setup.stage.count_items());
    let outcome = Outcome { exports, notes: setup.bindings.notes, ..outcome };
    Ok(driver::attribute_findings(program, &setup.bindings.defaults, outcome)?)
}
