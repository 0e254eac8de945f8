//! Classifies the results of one launch, using the source to determine which are defined.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use super::reference::{Execution, Fault, HostFunction, Rounding, RunOptions, Schedule};
use super::results::{Differences, Field, OutputId, Results};
use super::tolerance::{RangeCheck, SampleRange, is_within_ulps};
use crate::launch::Launch;

/// The seeds of the runs with perturbed rounding, in batches. A later batch runs only if a
/// difference remains outside the tolerance.
const ROUNDING_BATCHES: [Range<u32>; 3] = [0..6, 6..32, 32..96];
/// The seeds of the runs with random schedules, in batches. Three fixed schedules precede them.
const SCHEDULE_BATCHES: [Range<u32>; 2] = [0..3, 3..32];
/// No new batch starts once the sample runs of one launch have executed this many operations.
const MAX_SAMPLE_STEPS: u64 = 500_000_000;

/// The number of results that were compared, and the number excluded for each reason.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
pub struct Counts {
    /// Results that were written and are equal, exactly or within their tolerance.
    #[serde(skip)]
    pub agreeing: usize,
    /// Results that depend on uninitialized state, `undef`, poison or conflicting writes.
    pub undefined: usize,
    /// Results that depend on the order of atomic operations.
    pub order_dependent: usize,
    /// Results that are too sensitive to rounding to be bounded.
    pub unbounded: usize,
}

impl std::ops::AddAssign for Counts {
    fn add_assign(&mut self, other: Self) {
        self.agreeing += other.agreeing;
        self.undefined += other.undefined;
        self.order_dependent += other.order_dependent;
        self.unbounded += other.unbounded;
    }
}

/// The classification of the results of one launch.
pub enum Assessment {
    Match {
        counts: Counts,
        /// Whether some results are equal only within a tolerance.
        is_inexact: bool,
    },
    Mismatch(Differences),
    /// The results differ from every sampled run of the source, but may still be valid. The string
    /// is the reason.
    Inconclusive(Differences, &'static str),
}

/// Two sets of results to compare.
#[derive(Clone, Copy)]
pub struct ResultPair<'a> {
    pub expected: &'a Results,
    pub actual: &'a Results,
    /// Whether `expected` comes from another build, in which case an export that only `actual` has
    /// is also a difference.
    pub is_symmetric: bool,
    /// The distance in ULPs up to which two `float`s are equal, regardless of the source.
    pub ulps: Option<u32>,
}

impl ResultPair<'_> {
    fn list_outputs(&self) -> BTreeSet<OutputId> {
        let other_outputs = self.is_symmetric.then(|| self.actual.list_outputs());
        self.expected.list_outputs().into_iter().chain(other_outputs.unwrap_or_default()).collect()
    }

    fn read_both(&self, output: &OutputId, field: Field) -> [Option<u64>; 2] {
        [self.expected, self.actual].map(|results| results.read(output, field))
    }

    /// Calls `visit` for each field that differs by more than `self.ulps`. Returns whether any
    /// field differs within that tolerance.
    fn visit_differences(
        &self,
        get_field: impl Fn(&OutputId, usize) -> Field,
        mut visit: impl FnMut(&OutputId, Field),
    ) -> bool {
        let mut is_inexact = false;
        for output in self.list_outputs() {
            for field in self.expected.find_differing_fields(self.actual, &output, &get_field) {
                let ulps = self.ulps.filter(|_| field.is_float && field.size == 4);
                match ulps.is_some_and(|ulps| is_within_ulps(self.read_both(&output, field), ulps))
                {
                    true => is_inexact = true,
                    false => visit(&output, field),
                }
            }
        }
        is_inexact
    }

    /// Compares two builds that have no source.
    ///
    /// `variants` holds the results of each build with different uninitialized state and the
    /// reverse wavefront order. A result that changes in both builds is undefined. `initial` holds
    /// the buffers from before the run.
    pub fn assess_builds(&self, variants: [&Results; 2], initial: &Results) -> Assessment {
        let get_element = |output: &OutputId, offset| self.expected.get_element(output, offset);
        let is_undefined = |output: &OutputId, field| {
            let [expected, actual] = self.read_both(output, field);
            expected != variants[0].read(output, field) && actual != variants[1].read(output, field)
        };
        let mut differences = Differences::default();
        let is_inexact = self.visit_differences(get_element, |output, field| {
            if !is_undefined(output, field) {
                differences.add(output, field, self.expected, self.actual);
            }
        });
        if differences.count > 0 {
            return Assessment::Mismatch(differences);
        }
        let mut counts = Counts::default();
        let is_deterministic = std::ptr::eq(self.expected, variants[0]);
        for output in self.expected.list_outputs() {
            for field in self.expected.find_differing_fields(initial, &output, get_element) {
                match !is_deterministic && is_undefined(&output, field) {
                    true => counts.undefined += 1,
                    false => counts.agreeing += 1,
                }
            }
        }
        Assessment::Match { counts, is_inexact }
    }
}

/// The test oracle for one launch: a run of the source, plus sample runs with other roundings and
/// schedules.
pub struct Oracle<'a> {
    function: &'a HostFunction,
    options: RunOptions,
    /// The run with exact arithmetic and the forward schedule.
    pub execution: Execution,
    /// Whether an export may hold the bits of an integer.
    has_untyped_exports: bool,
    /// The number of operations that the sample runs have executed.
    pub sample_step_count: u64,
    /// The byte offsets of the fields that depend on the schedule, by output.
    order_dependent: BTreeMap<OutputId, BTreeSet<usize>>,
    /// The ranges of the fields that depend on rounding, by output and byte offset.
    sample_ranges: BTreeMap<OutputId, BTreeMap<usize, SampleRange>>,
    schedule_batch_count: usize,
    rounding_batch_count: usize,
}

impl<'a> Oracle<'a> {
    pub fn new(
        function: &'a HostFunction,
        options: RunOptions,
        execution: Execution,
        has_untyped_exports: bool,
    ) -> Self {
        Self {
            function,
            options,
            execution,
            has_untyped_exports,
            sample_step_count: 0,
            order_dependent: BTreeMap::new(),
            sample_ranges: BTreeMap::new(),
            schedule_batch_count: 0,
            rounding_batch_count: 0,
        }
    }

    /// Compares `actual` with `other_build`, or with the source's results if that is `None`.
    ///
    /// Returns an error if the source faults on `launch` with another rounding or schedule.
    pub fn assess(
        &mut self,
        actual: &Results,
        other_build: Option<&Results>,
        ulps: Option<u32>,
        launch: &Launch,
    ) -> Result<Assessment, Fault> {
        if self.schedule_batch_count == 0 {
            self.sample_schedules(launch)?;
        }
        loop {
            let expected = other_build.unwrap_or(&self.execution.results);
            let assessment = self.classify(ResultPair {
                expected,
                actual,
                is_symmetric: other_build.is_some(),
                ulps,
            });
            if let Assessment::Match { is_inexact: false, .. } = assessment {
                return Ok(assessment);
            } else if self.rounding_batch_count == 0 && self.execution.uses_floats {
                // No tolerance is needed if one valid evaluation of the source matches every bit.
                let sample = self.sample_rounding(launch, Rounding::ChipLike)?;
                let is_exact = |output: OutputId| {
                    let get_field = |output: &OutputId, offset| sample.get_field(output, offset);
                    sample
                        .results
                        .find_differing_fields(actual, &output, get_field)
                        .next()
                        .is_none()
                };
                if other_build.is_none() && sample.results.list_outputs().into_iter().all(is_exact)
                {
                    return Ok(Assessment::Match {
                        counts: self.count_results(false),
                        is_inexact: true,
                    });
                }
                self.sample_roundings(launch)?;
            } else if matches!(assessment, Assessment::Match { .. })
                || !self.run_next_batches(launch)?
            {
                return Ok(assessment);
            }
        }
    }

    /// Runs the next batch of schedules and of roundings. Returns whether either batch ran.
    pub fn run_next_batches(&mut self, launch: &Launch) -> Result<bool, Fault> {
        if self.sample_step_count > MAX_SAMPLE_STEPS {
            return Ok(false);
        }
        Ok(self.sample_schedules(launch)? | self.sample_roundings(launch)?)
    }

    fn run_sample(&mut self, launch: &Launch, options: RunOptions) -> Result<Execution, Fault> {
        // A sample may follow a longer path than the first run, which may be close to the limit.
        let options = RunOptions { step_limit: options.step_limit.saturating_mul(4), ..options };
        let run =
            self.function.run(launch, options).expect("the first run has validated the launch");
        self.sample_step_count += run.step_count;
        run.outcome
    }

    /// Runs the next batch of schedules. Returns `false` if none remains or no atomics contend.
    fn sample_schedules(&mut self, launch: &Launch) -> Result<bool, Fault> {
        let batch = SCHEDULE_BATCHES.get(self.schedule_batch_count);
        let Some(seeds) = batch.filter(|_| self.execution.has_contended_atomics) else {
            return Ok(false);
        };
        let lockstep = [false, true].map(|is_reversed| Schedule::Lockstep { is_reversed });
        let fixed_schedules =
            lockstep.into_iter().chain([Schedule::Reverse]).filter(|_| seeds.start == 0);
        for schedule in fixed_schedules.chain(seeds.clone().map(Schedule::Random)) {
            let sample = self.run_sample(launch, RunOptions { schedule, ..self.options })?;
            for output in sample.results.list_outputs() {
                let offsets = self
                    .find_changed_fields(&sample, &output)
                    .into_iter()
                    .map(|field| field.offset);
                self.order_dependent.entry(output).or_default().extend(offsets);
            }
        }
        self.schedule_batch_count += 1;
        Ok(true)
    }

    /// Runs the next batch of roundings. Returns `false` if none remains or the source uses no
    /// floats.
    fn sample_roundings(&mut self, launch: &Launch) -> Result<bool, Fault> {
        let batch = ROUNDING_BATCHES.get(self.rounding_batch_count);
        let Some(seeds) = batch.filter(|_| self.execution.uses_floats) else { return Ok(false) };
        for seed in seeds.clone() {
            self.sample_rounding(launch, Rounding::Perturbed(seed))?;
        }
        self.rounding_batch_count += 1;
        Ok(true)
    }

    /// Runs the source with `rounding`, and adds the fields that change to `self.sample_ranges`.
    fn sample_rounding(&mut self, launch: &Launch, rounding: Rounding) -> Result<Execution, Fault> {
        let sample = self.run_sample(launch, RunOptions { rounding, ..self.options })?;
        for output in sample.results.list_outputs() {
            for field in self.find_changed_fields(&sample, &output) {
                let exact = self.execution.results.read(&output, field);
                let typed_field = self.get_typed_field(&output, field);
                let sample_ranges = self.sample_ranges.entry(output.clone()).or_default();
                let sample_range = sample_ranges
                    .entry(field.offset)
                    .or_insert_with(|| SampleRange::new(typed_field, exact));
                match sample.get_field(&output, field.offset).is_defined {
                    true => sample_range.add_sample(sample.results.read(&output, field)),
                    false => sample_range.add_undefined_sample(),
                }
            }
        }
        Ok(sample)
    }

    fn find_changed_fields(&self, sample: &Execution, output: &OutputId) -> Vec<Field> {
        let get_field = |output: &OutputId, offset| self.execution.get_field(output, offset);
        self.execution.results.find_differing_fields(&sample.results, output, get_field).collect()
    }

    /// Returns `field` with `is_float` cleared if `output` is an export that may hold an integer.
    fn get_typed_field(&self, output: &OutputId, field: Field) -> Field {
        let is_untyped = self.has_untyped_exports && matches!(output, OutputId::Export(_));
        Field { is_float: field.is_float && !is_untyped, ..field }
    }

    fn classify(&self, pair: ResultPair) -> Assessment {
        let (mut mismatches, mut inconclusive) = (Differences::default(), Differences::default());
        let (mut reason, mut is_rounded) = ("", false);
        let get_field = |output: &OutputId, offset| self.execution.get_field(output, offset);
        let is_within_ulps = pair.visit_differences(get_field, |output, field| {
            let order_dependent =
                self.order_dependent.get(output).filter(|offsets| !offsets.is_empty());
            if order_dependent.is_some_and(|offsets| offsets.contains(&field.offset)) {
                return;
            }
            match (self.classify_field(pair, output, field), order_dependent) {
                (RangeCheck::InRange, _) => is_rounded = true,
                (RangeCheck::Mismatch, None) => {
                    mismatches.add(output, field, pair.expected, pair.actual)
                }
                (range_check, _) => {
                    inconclusive.add(output, field, pair.expected, pair.actual);
                    reason = match range_check {
                        _ if inconclusive.count > 1 => reason,
                        // The sampled schedules are not exhaustive.
                        RangeCheck::Mismatch => {
                            "other results in that buffer depend on the order of atomic operations"
                        }
                        _ => "that result depends on rounding too much to be bounded",
                    };
                }
            }
        });
        match (mismatches.count, inconclusive.count) {
            (0, 0) => Assessment::Match {
                counts: self.count_results(is_rounded),
                is_inexact: is_rounded || is_within_ulps,
            },
            (0, _) => Assessment::Inconclusive(inconclusive, reason),
            _ => Assessment::Mismatch(mismatches),
        }
    }

    fn classify_field(&self, pair: ResultPair, output: &OutputId, field: Field) -> RangeCheck {
        if !self.execution.uses_floats {
            return RangeCheck::Mismatch;
        }
        let sample_range = self
            .sample_ranges
            .get(output)
            .and_then(|sample_ranges| sample_ranges.get(&field.offset))
            .copied();
        let create_exact_range = || {
            SampleRange::new(
                self.get_typed_field(output, field),
                self.execution.results.read(output, field),
            )
        };
        let sample_range = sample_range.unwrap_or_else(create_exact_range);
        let [expected, actual] =
            pair.read_both(output, field).map(|bits| sample_range.classify(bits));
        expected.max(actual)
    }

    /// Counts the written results by category. If `needs_bounds` is set, unbounded results are
    /// excluded from the matching ones.
    fn count_results(&self, needs_bounds: bool) -> Counts {
        let (defined_count, undefined) = self.execution.count_written_fields();
        let mut counts = Counts { agreeing: defined_count, undefined, ..Counts::default() };
        let is_counted = |output, offset| {
            let field = self.execution.get_field(output, offset);
            usize::from(field.is_written && field.is_defined)
        };
        for (output, offsets) in &self.order_dependent {
            counts.order_dependent += offsets.len();
            counts.agreeing -=
                offsets.iter().map(|&offset| is_counted(output, offset)).sum::<usize>();
        }
        for (output, sample_ranges) in self.sample_ranges.iter().filter(|_| needs_bounds) {
            for (&offset, _) in
                sample_ranges.iter().filter(|(_, sample_range)| !sample_range.is_bounded())
            {
                if !self
                    .order_dependent
                    .get(output)
                    .is_some_and(|offsets| offsets.contains(&offset))
                {
                    counts.unbounded += 1;
                    counts.agreeing -= is_counted(output, offset);
                }
            }
        }
        counts
    }
}
