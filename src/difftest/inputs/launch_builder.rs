//! Builds a launch from its configuration: the work sizes and a distribution for each input.

use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use super::goals::Probe;
use super::interface::{Input, Interface, Target};
use super::values::ValueConfig;
use crate::chip::Chip;
use crate::difftest::reference::Format;
use crate::difftest::source_info::Layout;
use crate::difftest::{ReferenceError, SourceInfo};
use crate::exec::NdRange;
use crate::graphics::{Edge, Filter, Sampler};
use crate::launch::{Access, Arg, Buffer, Launch, Work};
use crate::program::{Scalar, Stage, Uniform, ValueType};

const MIN_BUFFER_ELEMENTS: usize = 1 << 15;
pub const MAX_BUFFER_ELEMENTS: usize = 1 << 24;
const CONSTANT_BUFFER_WORDS: usize = Uniform::MAX_WORDS as usize;
const CONSTANT_REGISTER_WORDS: usize = 4 * 256;
const SAMPLER_COUNT: u32 = 18;
/// Without a source, a launch with more lanes uses only the emulator's default inputs, which need
/// no memory per lane.
const MAX_LANES_WITHOUT_SOURCE: usize = 1 << 16;

/// The parameters that determine one generated launch.
#[derive(Clone, Debug)]
pub struct LaunchConfig {
    pub work: Work,
    /// One entry for each of [`Interface::inputs`].
    pub values: Vec<ValueConfig>,
    /// Whether untyped words are generated as floats.
    pub uses_floats: bool,
    /// Whether inputs that have default values use them.
    pub uses_defaults: bool,
    /// The seed for the default inputs, the loop constants and the samplers.
    pub seed: u64,
    pub bool_constants: u32,
    /// The solver step that produced this configuration, if any.
    pub probe: Option<Probe>,
}

/// Completes the user's launch with generated inputs.
pub struct LaunchBuilder<'a> {
    pub interface: Interface,
    pub user_launch: &'a Launch,
    pub source: Option<&'a SourceInfo<'a>>,
    pub chip: &'static Chip,
}

impl LaunchBuilder<'_> {
    /// Returns `work` with its defaults resolved, its global size in x and its lane count.
    fn resolve_work(&self, work: Work) -> Result<(Work, u32, usize), ReferenceError> {
        let Some(source) = self.source else {
            let size = match work {
                Work::Wavefront => [self.chip.lanes, 1, 1],
                Work::Lanes(count) => [count, 1, 1],
                Work::Range(range) => range.global,
                Work::Grid { width, height } => [width, height, 1],
            };
            let lane_count =
                size.iter().fold(1usize, |count, &size| count.saturating_mul(size as usize));
            return Ok((work, size[0].clamp(1, MAX_LANES_WITHOUT_SOURCE as u32), lane_count));
        };
        let sizes = NdRange::for_entry(work, &source.entry, self.chip)?;
        let lane_count = sizes.count_groups() as usize * sizes.count_group_items() as usize;
        let max_lanes = MAX_BUFFER_ELEMENTS / 4;
        if !self.interface.is_empty() && lane_count > max_lanes {
            return Err(ReferenceError::Launch(format!(
                "the launch has {lane_count} lanes, but inputs are generated for at most {max_lanes}; specify the inputs"
            )));
        }
        let is_kernel = source.entry.stage == Stage::Compute;
        let work = if is_kernel {
            Work::Range(sizes.to_work_range())
        } else {
            Work::Lanes(sizes.count_groups())
        };
        Ok((work, sizes.global[0], lane_count))
    }

    /// Returns the launch for `config`, and its lane count.
    pub fn build_launch(&self, config: &LaunchConfig) -> Result<(Launch, usize), ReferenceError> {
        let (work, width, lane_count) = self.resolve_work(config.work)?;
        let mut launch = Launch { work, seed: config.seed, ..self.user_launch.clone() };
        let retains_defaults = self.source.is_none()
            && (config.uses_defaults
                || self.interface.has_indexing
                || lane_count > MAX_LANES_WITHOUT_SOURCE);
        let word_layout = Layout::new_scalar(
            if config.uses_floats { Format::Float } else { Format::Integer },
            32,
        );
        for (input, values) in self.interface.inputs.iter().zip(&config.values) {
            let Input { target, element, layout, word_types, has_unequal_defaults } = input;
            let layout = layout.as_ref().unwrap_or(&word_layout);
            let generate_buffer = |element: Scalar, count: usize| {
                let mut buffer = Buffer::zeroed(element, count);
                values.fill(buffer.bytes_mut(), layout, width, &self.interface.dictionary);
                buffer
            };
            let generate_words = |count| {
                let mut words = generate_buffer(Scalar::U32, count).words().to_vec();
                self.apply_word_types(&mut words, word_types, values, width);
                words
            };
            match *target {
                Target::Value { align } => {
                    launch.args.push(Arg::Value {
                        bytes: generate_buffer(Scalar::U8, layout.stride).bytes().into(),
                        align,
                    });
                }
                Target::Buffer { is_writable } => {
                    let byte_count =
                        values.minimum_size.max(lane_count.saturating_mul(2 * layout.stride));
                    let count =
                        lane_count.saturating_mul(16).max(byte_count.div_ceil(element.size()));
                    let buffer = generate_buffer(
                        *element,
                        count.clamp(MIN_BUFFER_ELEMENTS, MAX_BUFFER_ELEMENTS),
                    );
                    let access = if is_writable { Access::InOut } else { Access::In };
                    launch.args.push(Arg::Buffer(access, buffer));
                }
                Target::Local { size } => launch.args.push(Arg::Local(size)),
                _ if retains_defaults && !has_unequal_defaults => {}
                Target::Gpr(gpr) => {
                    launch.gprs.insert(gpr, generate_words(4 * lane_count));
                }
                Target::Parameter(number) => {
                    launch.params.insert(number, generate_words(4 * lane_count));
                }
                Target::Constants(Some(number)) => {
                    launch.constants.insert(number, generate_words(CONSTANT_BUFFER_WORDS));
                }
                Target::Constants(None) => launch.cfile = generate_words(CONSTANT_REGISTER_WORDS),
            }
        }
        if self.interface.reads_bool_constants {
            launch.bool_constants = config.bool_constants;
        }
        if config.seed != self.user_launch.seed {
            self.vary_fixed_function_state(&mut launch);
        }
        Ok((launch, lane_count))
    }

    /// Regenerates each of `words` that has a type in `types` as a value of that type.
    fn apply_word_types(
        &self,
        words: &mut [u32],
        types: &[Option<ValueType>],
        values: &ValueConfig,
        launch_width: u32,
    ) {
        if types.iter().all(Option::is_none) {
            return;
        }
        let [floats, integers] = [Format::Float, Format::Integer].map(|format| {
            let (mut typed_words, layout) =
                (vec![0u32; words.len()], Layout::new_scalar(format, 32));
            values.fill(
                bytemuck::cast_slice_mut(&mut typed_words),
                &layout,
                launch_width,
                &self.interface.dictionary,
            );
            typed_words
        });
        for (index, (word, value_type)) in words.iter_mut().zip(types.iter().cycle()).enumerate() {
            *word = match value_type {
                Some(ValueType::Float) => floats[index],
                Some(ValueType::Integer) => integers[index],
                Some(ValueType::Boolean) => (integers[index] & 1).wrapping_neg(),
                None => *word,
            };
        }
    }

    /// Sets the loop constants and samplers of `launch` to random values derived from its seed.
    fn vary_fixed_function_state(&self, launch: &mut Launch) {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(launch.seed);
        for &index in &self.interface.loop_constants {
            // Keep the index range small, since the loop may index a short array.
            let [count, start, step] = [0..5u32, 0..2, 0..2].map(|range| rng.random_range(range));
            launch.loop_constants.insert(index, count | start << 12 | step << 24);
        }
        for index in (0..SAMPLER_COUNT).filter(|_| self.interface.has_textures) {
            let filter = if rng.random() { Filter::Point } else { Filter::Bilinear };
            let edge = [Edge::Clamp, Edge::Wrap, Edge::Mirror]
                .choose(&mut rng)
                .copied()
                .unwrap_or_default();
            launch.graphics.samplers.entry(index).or_insert(Sampler {
                filter,
                edge,
                ..Sampler::default()
            });
        }
    }
}
