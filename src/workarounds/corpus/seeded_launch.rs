//! Builds a launch that fills the chip, for a program whose real inputs are unknown.
//!
//! An integer argument of a kernel may bound its work-items, which should all pass, or a loop, which
//! must end soon. Runs of one work-group decide: each integer starts small, and is raised if the
//! work-group then stays within a step limit, does no less work, and has no additional error. The
//! result depends on the order of the arguments, so both directions are tried on the whole launch.

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use crate::chip::Chip;
use crate::data::Element;
use crate::emulate::{Run, Settings};
use crate::graphics::{UsedInputs, count_storage_arguments};
use crate::launch::{Access, Arg, Buffer, Launch, Work, WorkRange};
use crate::program::{Convention, Parameter, ParameterKind, Program, Scalar, Stage};
use crate::workarounds::CompareError;
use crate::workarounds::runs::{count_simds, run_to_completion};

/// The default limit on the CF instructions of one wavefront.
pub const MAX_STEPS: u64 = 1 << 16;
/// The number of CF instructions up to which a raised argument may lengthen a wavefront.
const MAX_RAISED_STEPS: u64 = 1 << 11;
/// The approximate limit on the CF instructions of a whole launch. It can leave the chip underfilled.
const MAX_LAUNCH_STEPS: u64 = 1 << 22;
/// The number of times that a launch fills the chip.
const FILL_COUNT: u32 = 2;
/// The initial value of an integer argument, and the bound on the integers in a buffer.
const SMALL_INTEGER: u32 = 16;
/// The value of an integer argument that cannot be as large as the launch.
const MEDIUM_INTEGER: u32 = 64;
/// The length of a buffer, which holds [`SMALL_INTEGER`] elements for each lane of the largest launch.
const BUFFER_ELEMENTS: usize = 5 << 18;
const MAX_LOCAL_BYTES: u32 = 4 << 10;
/// The dwords of LLVM's parameter block that may hold the arguments of a kernel without a signature.
const ARGUMENT_DWORDS: std::ops::Range<usize> = 9..64;

/// Returns a launch of `program` whose data depends only on `seed`.
pub fn build_launch(
    program: &Program,
    seed: u64,
    settings: &Settings,
) -> Result<Launch, CompareError> {
    let mut builder = ArgumentBuilder { program, rng: Xoshiro256PlusPlus::seed_from_u64(seed) };
    let group_size = choose_group_size(program);
    let mut launch = Launch {
        work: create_work(program, group_size, 1),
        args: builder.build_arguments(),
        seed,
        ..Launch::default()
    };
    let (_, run) = run_to_completion(program, &launch, settings)?;

    let (chip, group_wavefronts) = (program.chip, run.outcome.wavefronts.max(1));
    let resident_count = match (&run.timing, count_simds(settings)) {
        (Some(timing), Some(simd_count)) => timing.occupancy.wavefronts * simd_count,
        _ => chip.wavefront_slots * chip.engines,
    };
    let max_steps = MAX_RAISED_STEPS.max(2 * run.outcome.count_cf_runs() / group_wavefronts);
    let wavefront_count = u64::from(FILL_COUNT * resident_count).min(MAX_LAUNCH_STEPS / max_steps);
    let work =
        create_work(program, group_size, wavefront_count.div_ceil(group_wavefronts).max(1) as u32);
    if let Work::Range(range) = work {
        let mut probe_settings = Settings { timing: None, ..settings.clone() };
        probe_settings.exec.max_steps = max_steps;
        let mut indices: Vec<usize> = (0..launch.args.len()).collect();
        let mut candidates = [(); 2].map(|()| {
            let mut probe = launch.clone();
            builder.raise_arguments(&mut probe, &indices, &run, range.global[0], &probe_settings);
            indices.reverse();
            Launch { work, ..probe }
        });
        let count_steps = |launch: &Launch| {
            run_to_completion(program, launch, &probe_settings)
                .map_or(0, |(_, run)| run.outcome.count_cf_runs())
        };
        let [forward, backward] = &candidates;
        let is_backward = program.signature.is_some()
            && forward.args != backward.args
            && count_steps(backward) > count_steps(forward);
        launch = std::mem::take(&mut candidates[usize::from(is_backward)]);
    }
    Ok(Launch { work, ..launch })
}

/// Returns the size of a work-group, or `None` for a graphics shader.
fn choose_group_size(program: &Program) -> Option<[u32; 3]> {
    // Every convention passes the local id in `R0`.
    let is_two_dimensional =
        UsedInputs::from_program(program).uninitialised_channels.contains(&(0, 1));
    let default_size = if is_two_dimensional { [16, 16, 1] } else { [256, 1, 1] };
    matches!(program.likely_stage(), None | Some(Stage::Compute))
        .then(|| program.local_size.unwrap_or(default_size))
}

/// Returns at least `group_count` work-groups, or that many wavefronts of a graphics shader.
fn create_work(program: &Program, group_size: Option<[u32; 3]>, group_count: u32) -> Work {
    let Some(local) = group_size else { return Work::Lanes(group_count * program.chip.lanes) };
    let row_count = if local[1] > 1 { group_count.isqrt() } else { 1 };
    let global = [local[0] * group_count.div_ceil(row_count), local[1] * row_count, local[2]];
    let dimensions = local.iter().rposition(|&size| size > 1).unwrap_or(0) as u32 + 1;
    Work::Range(WorkRange { dimensions, global, local: Some(local), offset: [0; 3] })
}

struct ArgumentBuilder<'a> {
    program: &'a Program,
    rng: Xoshiro256PlusPlus,
}

impl ArgumentBuilder<'_> {
    fn build_arguments(&mut self) -> Vec<Arg> {
        let program = self.program;
        if let Some(signature) = &program.signature {
            let parameters = &signature.parameters;
            let local_count = parameters
                .iter()
                .filter(|parameter| parameter.kind == ParameterKind::Local)
                .count();
            let free_bytes = Chip::LDS_BYTES.saturating_sub(program.lds_bytes.unwrap_or(0));
            let local_bytes = (free_bytes / (local_count as u32 + 1)).min(MAX_LOCAL_BYTES) & !127;
            return parameters
                .iter()
                .map(|parameter| self.build_argument(parameter, local_bytes))
                .collect();
        }
        if program.convention == Convention::Llvm && choose_group_size(program).is_some() {
            let inputs = UsedInputs::from_program(program);
            let last_index =
                ARGUMENT_DWORDS.into_iter().rposition(|dword| inputs.has_constant(Some(0), dword));
            return vec![Arg::u32(SMALL_INTEGER); last_index.map_or(0, |index| index + 1)];
        }
        (0..count_storage_arguments(program)).map(|_| self.build_buffer(Scalar::U32)).collect()
    }

    fn build_argument(&mut self, parameter: &Parameter, local_bytes: u32) -> Arg {
        let scalar = parameter.element.unwrap_or(Scalar::U32);
        match parameter.kind {
            ParameterKind::Buffer { .. } => self.build_buffer(scalar),
            ParameterKind::Local => Arg::Local(local_bytes),
            ParameterKind::Value { size, align } => {
                let element = encode_element(scalar, 0.5, SMALL_INTEGER);
                Arg::Value {
                    bytes: element.into_iter().take(scalar.size()).cycle().take(size).collect(),
                    align,
                }
            }
        }
    }

    /// Returns a buffer of floats in [0, 1), or of integers that are valid as counts and indices.
    fn build_buffer(&mut self, scalar: Scalar) -> Arg {
        let mut buffer = Buffer::zeroed(scalar, BUFFER_ELEMENTS);
        for element in buffer.bytes_mut().chunks_exact_mut(scalar.size()) {
            let bits: u32 = self.rng.random();
            let fraction = f64::from(bits >> 8) / f64::from(1 << 24);
            element.copy_from_slice(
                &encode_element(scalar, fraction, bits % SMALL_INTEGER)[..scalar.size()],
            );
        }
        Arg::Buffer(Access::InOut, buffer)
    }

    /// Replaces each integer among the arguments `indices` of `launch`, whose run is `run`, with the first
    /// acceptable candidate. `width` is the global size in x. Without a signature, an integer may also be a pointer.
    fn raise_arguments(
        &mut self,
        launch: &mut Launch,
        indices: &[usize],
        run: &Run,
        width: u32,
        settings: &Settings,
    ) {
        let measure_run = |run: &Run| {
            let errors = run.findings.iter().filter(|finding| finding.is_error());
            (errors.count(), run.outcome.count_cf_runs())
        };
        let (mut error_count, mut step_count) = measure_run(run);
        for &index in indices {
            let Arg::Value { ref bytes, align } = launch.args[index] else { continue };
            let size = bytes.len().min(8);
            let encode_integer = |value: u32| Arg::Value {
                bytes: u64::from(value).to_le_bytes()[..size].into(),
                align,
            };
            let initial = encode_integer(SMALL_INTEGER);
            if size < 4 || launch.args[index] != initial {
                continue;
            }
            let pointer = self.program.signature.is_none().then(|| self.build_buffer(Scalar::U32));
            for candidate in pointer.into_iter().chain([width, MEDIUM_INTEGER].map(encode_integer))
            {
                launch.args[index] = candidate;
                if let Ok((_, new_run)) = run_to_completion(self.program, launch, settings)
                    && let (new_error_count, new_step_count) = measure_run(&new_run)
                    && new_error_count <= error_count
                    && new_step_count >= step_count
                {
                    (error_count, step_count) = (new_error_count, new_step_count);
                    break;
                }
                launch.args[index] = initial.clone();
            }
        }
    }
}

/// Returns the little-endian bytes of `float` or of `integer`, whichever `scalar` holds.
fn encode_element(scalar: Scalar, float: f64, integer: u32) -> [u8; 8] {
    let bits = if scalar.is_float() {
        Element::from_f64_rounded(scalar, float).to_bits()
    } else {
        integer.into()
    };
    bits.to_le_bytes()
}
