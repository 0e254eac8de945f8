//! A coverage-guided search for launches that execute all of a program.
//!
//! No single choice of values keeps the indices and loop counts of every kernel in range. The
//! search therefore starts with a fixed list of launch configurations, and the host reference
//! discards those on which the source is undefined. It then mutates each configuration that
//! executed a new CF instruction or produced a new comparison outcome, until there is no more
//! progress. Its limits count operations rather than time, so a verdict is reproducible on every
//! host.

mod goals;
mod interface;
mod launch_builder;
mod mutation;
mod solver;
mod values;

use std::collections::{HashMap, VecDeque};

pub use interface::Interface;
use launch_builder::MAX_BUFFER_ELEMENTS;
pub use launch_builder::{LaunchBuilder, LaunchConfig};
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use values::Distribution::{self, *};
use values::ValueConfig;

use self::interface::Target;
use super::reference::{Cause, ComparisonSite, Fault, Observation, Orderings};
use crate::launch::{Launch, Work, WorkRange};
use crate::program::Stage;

/// The first configurations to try. Each entry is the work-group size, the distribution for buffers
/// and registers, and the distribution for by-value arguments.
const INITIAL_CONFIGS: [(u32, Distribution, Distribution); 24] = [
    (64, FullRange, Small),
    (64, Permutation, LaunchWidth),
    (64, Small, Permutation),
    (64, FullRange, FullRange),
    (256, FullRange, LaunchWidth),
    (256, Small, Small),
    (64, Negative, Negative),
    (64, Boundary, Boundary),
    (64, Constants, Constants),
    (64, Signed, Signed),
    (64, Logarithmic, Small),
    (64, Extreme, LaunchWidth),
    (64, Ascending, Repeated(8)),
    (64, Boolean, Repeated(1)),
    (64, Small, Repeated(2)),
    (128, Small, Repeated(4)),
    (32, Permutation, Small),
    (16, Small, LaunchWidth),
    (256, Permutation, Repeated(1)),
    (256, Small, Repeated(16)),
    (64, Repeated(0), Repeated(0)),
    (64, Repeated(1), Small),
    (1, Small, Small),
    (1, Boundary, Boundary),
];
/// The index into [`INITIAL_CONFIGS`] from which work-groups of 64 have irregular sizes and global
/// offsets.
const FIRST_IRREGULAR_CONFIG: usize = 7;
/// The exclusive limit on the global offset for 1 to 3 dimensions, which keeps ids within a
/// generated buffer.
const MAX_OFFSETS: [u32; 3] = [1 << 14, 1 << 7, 1 << 4];
/// The number of configurations that are tried regardless of their cost.
const MIN_ATTEMPTS: usize = 4;
const MAX_ATTEMPTS: usize = 4000;
/// The search ends after this many attempts without progress, if every CF instruction has executed.
const STALL_LIMIT: usize = 64;
/// Replaces [`STALL_LIMIT`] while some CF instruction has not executed.
const UNCOVERED_STALL_LIMIT: usize = 400;
/// The maximum cost of one round, in operations of the host reference or their equivalent.
const ROUND_BUDGET: u64 = 30_000_000;
/// The operation limit per lane of a launch, for each round. A later round starts only if a launch
/// exceeded the limit and the coverage is incomplete.
const STEPS_PER_LANE: [u64; 3] = [1 << 12, 1 << 17, 1 << 21];

/// The outcome of one launch, which guides the search.
#[derive(Default)]
pub struct Feedback {
    /// Whether the results of the launch were compared.
    pub is_valid: bool,
    pub has_new_coverage: bool,
    pub fault: Option<Fault>,
    /// One entry for each comparison site in the source.
    pub observations: Vec<Observation>,
    /// The cost of the launch, in operations of the host reference.
    pub cost: u64,
}

/// The progress of the comparison over all launches so far.
#[derive(Clone, Copy)]
pub struct Progress {
    pub has_results: bool,
    pub is_fully_covered: bool,
}

/// The state of the search.
pub struct InputSearch<'a> {
    pub builder: LaunchBuilder<'a>,
    sites: &'a [ComparisonSite],
    /// The outcomes that each comparison site has produced in valid launches.
    observed_orderings: Vec<Orderings>,
    rng: Xoshiro256PlusPlus,
    /// The configurations to try before any random one.
    queue: VecDeque<LaunchConfig>,
    /// The configurations that target a comparison outcome. They alternate with random ones.
    probes: VecDeque<LaunchConfig>,
    /// The number of probes started, by comparison site, target offset, input and member.
    probe_counts: HashMap<(usize, u64, usize, usize), u32>,
    /// The valid configurations that made progress, each with its observed comparison operands.
    corpus: Vec<(LaunchConfig, Vec<Observation>)>,
    /// The number of configurations that have been tried.
    pub attempt_count: usize,
    max_attempt_count: usize,
    stalled_count: usize,
    round: usize,
    round_cost: u64,
    /// The configurations that exceeded the operation limit of this round.
    over_limit_configs: Vec<LaunchConfig>,
}

impl<'a> InputSearch<'a> {
    pub fn new(
        builder: LaunchBuilder<'a>,
        sites: &'a [ComparisonSite],
        max_attempt_count: Option<usize>,
    ) -> Self {
        let mut search = Self {
            sites,
            observed_orderings: vec![Orderings::empty(); sites.len()],
            rng: Xoshiro256PlusPlus::seed_from_u64(builder.user_launch.seed),
            builder,
            queue: VecDeque::new(),
            probes: VecDeque::new(),
            probe_counts: HashMap::new(),
            corpus: Vec::new(),
            attempt_count: 0,
            max_attempt_count: max_attempt_count.unwrap_or(MAX_ATTEMPTS),
            stalled_count: 0,
            round: 0,
            round_cost: 0,
            over_limit_configs: Vec::new(),
        };
        let count = if search.has_inputs() { INITIAL_CONFIGS.len() } else { 1 };
        for (index, &(item_count, buffer_distribution, scalar_distribution)) in
            INITIAL_CONFIGS[..count].iter().enumerate()
        {
            let work =
                search.choose_work(item_count, index >= FIRST_IRREGULAR_CONFIG && item_count == 64);
            let mut config = search.create_config(work, |is_scalar, _| {
                if is_scalar { scalar_distribution } else { buffer_distribution }
            });
            config.bool_constants =
                [0, u32::MAX].get(index).copied().unwrap_or(config.bool_constants);
            if index == 0 && search.builder.source.is_none() {
                // Reproduce the launch that the `run` command builds from the same options.
                config = search.create_config(work, |_, _| Small);
                let Launch { seed, bool_constants, .. } = *search.builder.user_launch;
                config = LaunchConfig {
                    seed,
                    bool_constants,
                    uses_defaults: true,
                    uses_floats: false,
                    ..config
                };
            }
            search.queue.push_back(config);
        }
        search
    }

    /// Returns whether the user's launch leaves any input unspecified.
    pub fn has_inputs(&self) -> bool {
        !self.builder.interface.is_empty()
    }

    /// Returns whether `config` has a dimension that the search added and the kernel never queries.
    pub fn has_unused_dimension(&self, config: &LaunchConfig) -> bool {
        let dimension_count = self
            .builder
            .source
            .filter(|_| self.is_work_variable())
            .map_or(3, |source| source.dimensions);
        matches!(config.work, Work::Range(range) if range.dimensions > dimension_count)
    }

    pub fn is_first_attempt(&self) -> bool {
        self.attempt_count <= 1
    }

    /// Returns the host reference's operation limit for a launch of `lane_count` lanes.
    pub fn get_step_limit(&self, lane_count: usize) -> u64 {
        if self.has_inputs() {
            STEPS_PER_LANE[self.round] * lane_count.max(128) as u64
        } else {
            u64::MAX
        }
    }

    /// Returns the next configuration to try, or `None` if the search has ended.
    pub fn choose_config(&mut self, progress: Progress) -> Option<LaunchConfig> {
        let is_complete = progress.has_results && progress.is_fully_covered;
        let stall_limit = if is_complete { STALL_LIMIT } else { UNCOVERED_STALL_LIMIT };
        let is_exhausted = self.round_cost > ROUND_BUDGET && self.attempt_count >= MIN_ATTEMPTS
            || self.queue.is_empty()
                && self.probes.is_empty()
                && (self.stalled_count >= stall_limit || !self.has_inputs());
        if self.attempt_count >= self.max_attempt_count {
            return None;
        } else if is_exhausted {
            let round_count =
                if progress.has_results { STEPS_PER_LANE.len() - 1 } else { STEPS_PER_LANE.len() };
            if is_complete || self.over_limit_configs.is_empty() || self.round + 1 >= round_count {
                return None;
            }
            (self.round, self.round_cost, self.stalled_count) = (self.round + 1, 0, 0);
            self.over_limit_configs.sort_by_key(|config| match config.work {
                Work::Range(range) => range.global.iter().product(),
                _ => 0u32,
            });
            self.queue = std::mem::take(&mut self.over_limit_configs).into();
        }
        self.attempt_count += 1;
        let may_probe = !self.attempt_count.is_multiple_of(3) || self.stalled_count >= stall_limit;
        let queued = self.queue.pop_front().or_else(|| self.probes.pop_front_if(|_| may_probe));
        Some(queued.unwrap_or_else(|| self.generate_config()))
    }

    /// Records the `feedback` from `launch`, which was built from `config`.
    pub fn record_feedback(&mut self, config: LaunchConfig, launch: &Launch, feedback: Feedback) {
        self.round_cost = self.round_cost.saturating_add(feedback.cost);
        self.stalled_count += 1;
        let probed_config = config.clone();
        let config = LaunchConfig { probe: None, ..config };
        match feedback.fault {
            Some(Fault { cause: Cause::StepLimit, .. }) => self.over_limit_configs.push(config),
            Some(Fault {
                cause: Cause::OutOfBounds, buffer_offset: Some((index, offset)), ..
            }) => {
                self.enlarge_buffer(config, index, offset as usize);
            }
            _ if feedback.is_valid => {
                let mut has_progress = feedback.has_new_coverage;
                for (orderings, observation) in
                    self.observed_orderings.iter_mut().zip(&feedback.observations)
                {
                    has_progress |= !orderings.contains(observation.orderings);
                    *orderings |= observation.orderings;
                }
                if has_progress || self.corpus.is_empty() {
                    self.stalled_count = 0;
                    self.start_probes(&config, launch, &feedback.observations);
                    self.corpus.push((config, feedback.observations.clone()));
                }
            }
            _ => {}
        }
        self.continue_probe(&probed_config, &feedback.observations);
    }

    /// Queues `config` again with buffer `index` enlarged beyond byte `offset`, because the source
    /// may assume a fixed buffer size. Does nothing once any launch has been valid.
    fn enlarge_buffer(&mut self, mut config: LaunchConfig, index: usize, offset: usize) {
        const MIN_GROWTH: usize = 4;
        let is_generated = self.builder.user_launch.args.is_empty();
        let Some(values) = config.values.get_mut(index).filter(|_| is_generated) else { return };
        let has_small_values =
            matches!(values.distribution, Small | Permutation | Ascending | Boolean | Repeated(_));
        if self.corpus.is_empty()
            && has_small_values
            && offset < MAX_BUFFER_ELEMENTS
            && values.minimum_size < MAX_BUFFER_ELEMENTS
        {
            values.minimum_size = MIN_GROWTH * offset.max(values.minimum_size).max(1 << 16);
            self.queue.push_back(config);
        }
    }

    /// Creates a configuration for `work`. `select_distribution` returns the distribution for each
    /// input; its first argument is whether the input is a by-value argument.
    fn create_config(
        &mut self,
        work: Work,
        mut select_distribution: impl FnMut(bool, &mut Xoshiro256PlusPlus) -> Distribution,
    ) -> LaunchConfig {
        let (rng, has_source) = (&mut self.rng, self.builder.source.is_some());
        let values = self.builder.interface.inputs.iter().map(|input| {
            let distribution =
                match select_distribution(matches!(input.target, Target::Value { .. }), rng) {
                    _ if input.has_unequal_defaults && self.builder.interface.has_indexing => {
                        Boolean
                    }
                    // Correct builds can differ on such floats, and only a source can show that.
                    Extreme | Logarithmic if !has_source => Signed,
                    distribution => distribution,
                };
            ValueConfig::new(distribution, rng.random())
        });
        let values: Vec<_> = values.collect();
        let has_constants = values.iter().any(|values| values.distribution == Constants);
        let may_use_integers =
            has_source || has_constants && !self.builder.interface.dictionary.integers.is_empty();
        let has_defaults = self.builder.interface.has_defaults;
        let uses_defaults = !has_source && !has_constants && rng.random_ratio(1, 3);
        LaunchConfig {
            work,
            values,
            uses_floats: !uses_defaults && !(may_use_integers && rng.random()),
            uses_defaults,
            seed: if has_defaults || !self.builder.interface.loop_constants.is_empty() {
                rng.random::<u32>().into()
            } else {
                self.builder.user_launch.seed
            },
            bool_constants: rng.random(),
            probe: None,
        }
    }

    /// Returns whether the search, rather than the user, chooses the work sizes.
    fn is_work_variable(&self) -> bool {
        let user_launch = self.builder.user_launch;
        self.builder.source.is_some()
            && user_launch.work == Work::Wavefront
            && user_launch.args.is_empty()
            && user_launch.gprs.is_empty()
    }

    /// Returns work sizes with about `item_count` work-items per group. If `is_irregular` is set,
    /// the sizes and global offsets are randomised.
    fn choose_work(&mut self, item_count: u32, is_irregular: bool) -> Work {
        let Some(source) = self.builder.source.filter(|_| self.is_work_variable()) else {
            return self.builder.user_launch.work;
        };
        if source.entry.stage != Stage::Compute {
            return Work::Lanes(64);
        }
        let rng = &mut self.rng;
        // If the kernel reads no id, all work-items are identical and race on any update.
        let is_single = !source.reads_id && !rng.random_ratio(1, 4);
        let exponent = if is_single { 0 } else { item_count.min(source.max_group_items).ilog2() };
        let dimension_count = source.dimensions;
        let get_local_size = |axis: u32| {
            if axis < dimension_count {
                1 << ((exponent + dimension_count - 1 - axis) / dimension_count)
            } else {
                1
            }
        };
        let (mut local, mut dimensions, mut offset) =
            ([0, 1, 2].map(get_local_size), dimension_count, [0; 3]);
        let mut group_counts = [0, 1, 2]
            .map(|axis| if source.reads_group_id && axis < dimension_count { 2 } else { 1 });
        if is_irregular {
            if dimension_count < 3 && local[0] >= 32 && rng.random_ratio(1, 4) {
                (local[0], local[dimension_count as usize], dimensions) =
                    (local[0] / 2, 2, dimension_count + 1);
            }
            for axis in 0..dimension_count as usize {
                local[axis] -=
                    rng.random_range(0..=local[axis] / 4) * u32::from(rng.random::<bool>());
                group_counts[axis] = rng.random_range(1..=2 * group_counts[axis] - 1);
                // A large offset produces high ids without a large launch.
                let offset_limit =
                    [1, 8, MAX_OFFSETS[dimension_count as usize - 1]].choose(rng).copied();
                offset[axis] = rng.random_range(0..offset_limit.unwrap_or(1));
            }
        }
        let local = source.entry.local_size.unwrap_or(local);
        let global = std::array::from_fn(|axis| local[axis].saturating_mul(group_counts[axis]));
        Work::Range(WorkRange { dimensions, global, local: Some(local), offset })
    }
}
