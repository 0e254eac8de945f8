//! Decides whether the results that differ are wrong, from sample runs of the instrumented source.

use std::ops::Range;

use super::harness::Harness;
use super::inputs::InputGenerator;
use super::instrument::{FLAGS_VARIABLE, Flags, SAMPLE_UNIFORM, SampleKind, instrument_source};
use super::output::{FRAMEBUFFER_SIDE, Outputs};
use super::plan::Plan;
use crate::difftest::Counts;
use crate::opengl::{Context, GlError, ScalarType, ShaderSource};
use crate::program::Stage;
use crate::shader_test::{Item, ValueDifferences};

/// The seeds of each kind of sample. The second batch runs only if a result still seems wrong.
const SAMPLE_BATCHES: [Range<u32>; 2] = [0..6, 6..48];
/// The distance in units in the last place up to which floats are always equal.
const MIN_ULPS: u32 = 2;
/// A result is unbounded if its samples span more than this, and more than this part of its magnitude.
const MAX_WIDTH: f64 = 1.0 / 16.0;

pub struct Assessment {
    pub differences: ValueDifferences,
    /// The numbers of results that differ but are excluded.
    pub counts: Counts,
}

/// Runs a shader and its instrumented form on llvmpipe. Each is linked when it is first needed.
pub struct Assessor<'a> {
    context: Context,
    plan: &'a Plan,
    sources: &'a [ShaderSource],
    ulps: u32,
    reference: Option<Harness<'a>>,
    instrumented: Option<Harness<'a>>,
}

/// A result that differs, and the values that the samples have produced for it.
struct Candidate<'a> {
    name: &'a str,
    index: usize,
    scalar: ScalarType,
    actual: u64,
    expected: u64,
    /// The value in the first sample, which perturbs nothing.
    baseline: u64,
    /// The least and the greatest value under rounding errors.
    bounds: [f64; 2],
    is_undefined: bool,
    is_order_dependent: bool,
}

impl<'a> Assessor<'a> {
    pub fn new(
        context: Context,
        plan: &'a Plan,
        sources: &'a [ShaderSource],
        ulps: Option<u32>,
    ) -> Self {
        Self {
            context,
            plan,
            sources,
            ulps: ulps.unwrap_or(0).max(MIN_ULPS),
            reference: None,
            instrumented: None,
        }
    }

    pub fn run_reference(&mut self, inputs: &InputGenerator) -> Result<Outputs, GlError> {
        let harness = match &mut self.reference {
            Some(harness) => harness,
            empty => empty.insert(Harness::new(&mut self.context, self.plan, self.sources)?),
        };
        Ok(harness.run_launch(&mut self.context, inputs)?.outputs)
    }

    fn run_sample(
        &mut self,
        inputs: &InputGenerator,
        kind: SampleKind,
        seed: u32,
    ) -> Result<Outputs, GlError> {
        let harness = match &mut self.instrumented {
            Some(harness) => harness,
            empty => {
                let harness = instrument_source(self.sources).map_err(GlError::Unsupported);
                let harness = harness
                    .and_then(|source| Harness::new(&mut self.context, self.plan, &[source]));
                empty.insert(harness.map_err(|error| {
                    GlError::Unsupported(format!("a result differs or has a finding, but the source cannot be analysed for undefined behaviour: {error}"))
                })?)
            }
        };
        let mut inputs = inputs.clone();
        inputs.fixed_values.insert(SAMPLE_UNIFORM.into(), vec![kind as u64, seed.into()]);
        Ok(harness.run_launch(&mut self.context, &inputs)?.outputs)
    }

    fn collect_flags(&mut self, inputs: &InputGenerator) -> Result<Flags, GlError> {
        Ok(combine_flags(&self.run_sample(inputs, SampleKind::Exact, 0)?))
    }

    /// Returns whether any invocation loops too long or has undefined behaviour.
    pub fn has_undefined_behaviour(&mut self, inputs: &InputGenerator) -> Result<bool, GlError> {
        Ok(!self.collect_flags(inputs)?.is_empty())
    }

    /// Returns whether the launch has no undefined behaviour, and the same results for `sample_count`
    /// choices of the undefined values.
    pub fn has_only_defined_results(
        &mut self,
        inputs: &InputGenerator,
        sample_count: u32,
    ) -> Result<bool, GlError> {
        let baseline = self.run_sample(inputs, SampleKind::Exact, 0)?;
        if !combine_flags(&baseline).is_empty() {
            return Ok(false);
        }
        for seed in 0..sample_count {
            let sample = self.run_sample(inputs, SampleKind::UndefinedValues, seed)?;
            if !list_candidates(&sample, &baseline, self.ulps).is_empty() {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Returns whether no result of the launch can be compared.
    pub fn is_launch_undefined(&mut self, inputs: &InputGenerator) -> Result<bool, GlError> {
        let flags = self.collect_flags(inputs)?;
        Ok(self.affects_whole_launch(flags))
    }

    /// llvmpipe ends the long loops of whole vectors early, and compute invocations share their results.
    fn affects_whole_launch(&self, flags: Flags) -> bool {
        flags.contains(Flags::LONG_LOOP) || !flags.is_empty() && self.plan.stage == Stage::Compute
    }

    /// Classifies the results in which `actual` and `expected` differ. Returns `None` if the launch must
    /// be discarded.
    pub fn assess_outputs(
        &mut self,
        inputs: &InputGenerator,
        actual: &Outputs,
        expected: &Outputs,
    ) -> Result<Option<Assessment>, GlError> {
        let mut candidates = list_candidates(actual, expected, self.ulps);
        if !candidates.is_empty() {
            let baseline = self.run_sample(inputs, SampleKind::Exact, 0)?;
            if self.affects_whole_launch(combine_flags(&baseline)) {
                return Ok(None);
            }
            for candidate in &mut candidates {
                candidate.baseline = candidate.find_value(&baseline).unwrap_or(candidate.expected);
                candidate.bounds = [candidate.scalar.decode_number(candidate.baseline); 2];
                candidate.add_sample(SampleKind::Exact, &baseline, actual);
            }
        }
        let mut kinds = vec![SampleKind::UndefinedValues, SampleKind::Rounding];
        kinds.extend((self.plan.stage == Stage::Compute).then_some(SampleKind::Order));
        for seeds in SAMPLE_BATCHES {
            if !candidates.iter().any(Candidate::is_wrong) {
                break;
            }
            for (kind, seed) in seeds.flat_map(|seed| kinds.iter().map(move |&kind| (kind, seed))) {
                let sample = self.run_sample(inputs, kind, seed)?;
                candidates
                    .iter_mut()
                    .for_each(|candidate| candidate.add_sample(kind, &sample, actual));
            }
        }
        let mut assessment =
            Assessment { differences: ValueDifferences::default(), counts: Counts::default() };
        for candidate @ Candidate { name, index, expected, .. } in &candidates {
            match () {
                () if candidate.is_wrong() => assessment
                    .differences
                    .add_difference(|| actual[*name].create_difference(name, *index, *expected)),
                () if candidate.is_undefined => assessment.counts.undefined += 1,
                () if candidate.is_order_dependent => assessment.counts.order_dependent += 1,
                () => assessment.counts.unbounded += usize::from(candidate.is_unbounded()),
            }
        }
        Ok(Some(assessment))
    }
}

fn combine_flags(sample: &Outputs) -> Flags {
    let words = sample.get(FLAGS_VARIABLE).into_iter().flat_map(|output| &output.values);
    Flags::from_bits_truncate(words.fold(0, |flags, word| flags | word) as u32)
}

fn list_candidates<'a>(actual: &'a Outputs, expected: &Outputs, ulps: u32) -> Vec<Candidate<'a>> {
    let mut candidates = Vec::new();
    for (name, output) in actual {
        let (scalar, Some(other)) = (output.value_type.scalar, expected.get(name)) else {
            continue;
        };
        for (index, (&actual, &expected)) in output.values.iter().zip(&other.values).enumerate() {
            if !are_equal(scalar, actual, expected, ulps) {
                let (is_undefined, is_order_dependent) = (false, false);
                candidates.push(Candidate {
                    name,
                    index,
                    scalar,
                    actual,
                    expected,
                    baseline: expected,
                    bounds: [0.0; 2],
                    is_undefined,
                    is_order_dependent,
                });
            }
        }
    }
    candidates
}

/// GLSL permits flushing denormals, and does not distinguish NaNs.
fn are_equal(scalar: ScalarType, left: u64, right: u64, ulps: u32) -> bool {
    let numbers = [left, right].map(|bits| scalar.decode_number(bits));
    let min_normal =
        if scalar == ScalarType::Double { f64::MIN_POSITIVE } else { f32::MIN_POSITIVE.into() };
    left == right
        || scalar == ScalarType::Bool && left != 0 && right != 0
        || scalar.is_float()
            && (left.abs_diff(right) <= ulps.into()
                || numbers.iter().all(|number| number.is_nan())
                || numbers.iter().all(|number| number.abs() < min_normal))
}

impl Candidate<'_> {
    fn find_value(&self, sample: &Outputs) -> Option<u64> {
        sample.get(self.name)?.values.get(self.index).copied()
    }

    fn add_sample(&mut self, kind: SampleKind, sample: &Outputs, actual: &Outputs) {
        let value = self.find_value(sample).unwrap_or(self.baseline);
        let (number, has_changed) = (self.scalar.decode_number(value), value != self.baseline);
        match kind {
            SampleKind::UndefinedValues => self.is_undefined |= has_changed,
            SampleKind::Order => self.is_order_dependent |= has_changed,
            SampleKind::Exact | SampleKind::Rounding => {
                self.is_undefined |= !number.is_finite() && has_changed;
                self.bounds = [self.bounds[0].min(number), self.bounds[1].max(number)];
            }
        }
        // A pixel's derivatives depend on the other pixels of its quad, which therefore share a flag.
        let flag_index = match actual[self.name].get_item(self.index) {
            Item::Pixel([x, y]) => Some((y / 2 * FRAMEBUFFER_SIDE as u32 + x / 2) as usize),
            Item::Vertex(index) => Some(index as usize),
            Item::Offset(_) => None,
        };
        self.is_undefined |= match (flag_index, sample.get(FLAGS_VARIABLE)) {
            (Some(index), Some(flags)) => flags.values[index] != 0,
            _ => kind == SampleKind::Exact && !combine_flags(sample).is_empty(),
        };
    }

    fn is_unbounded(&self) -> bool {
        let [min, max] = self.bounds;
        let absolute_limit = if self.scalar.is_float() { MAX_WIDTH } else { 1.0 };
        max - min > absolute_limit.max(MAX_WIDTH * min.abs().max(max.abs()))
    }

    /// Returns whether either value lies outside the samples' range, extended by twice its width.
    fn is_wrong(&self) -> bool {
        let [min, max] = self.bounds;
        let margin =
            if self.scalar.is_float() || max - min > 1.0 { 2.0 * (max - min) } else { 0.0 };
        let is_in_range = |bits| {
            (min - margin..=max + margin).contains(&self.scalar.decode_number(bits))
                || are_equal(self.scalar, bits, self.baseline, MIN_ULPS)
        };
        let is_excluded = self.is_undefined || self.is_order_dependent || self.is_unbounded();
        !is_excluded && !(is_in_range(self.actual) && is_in_range(self.expected))
    }
}
