//! Keeps the executable of a program between launches, so that it is lowered and compiled once.

use std::collections::BTreeMap;

use super::driver::{ConstantReads, LaunchSetup};
use super::error::LaunchError;
use super::executable::Executable;
use super::lower::{self, LoweringContext};
use super::memory::{Resource, Scope};
use super::options::SimdLevel;
use super::registers::{AffineForm, GprSet, VReg};
use crate::control::ControlConstants;
use crate::program::{Program, Stage};
use crate::stack::Rule;

/// The executable of the latest launch of one program.
#[derive(Default)]
pub struct ExecutableCache(Option<CacheEntry>);

pub(super) struct CacheEntry {
    key: CacheKey,
    /// The constants that lowering has folded into the code, and the value of each in order.
    pub constant_reads: ConstantReads,
    constant_values: Vec<Option<u32>>,
    pub executable: Executable,
}

/// The settings that select the translations of a lowered program.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct TranslationOptions {
    pub simd: Option<SimdLevel>,
    pub rule: Option<Rule>,
    pub is_timed: bool,
    pub reports_each_step: bool,
    pub requests_sanitizers: bool,
}

/// Everything that an executable depends on, apart from the program and its constants. That includes
/// the inputs of `jit::CompileOptions`.
#[derive(PartialEq)]
struct CacheKey {
    translation: TranslationOptions,
    poison: u32,
    is_observed: bool,
    is_manual_push: bool,
    stage: Stage,
    has_partial_quad: bool,
    affine_gprs: Vec<(VReg, AffineForm)>,
    control_constants: ControlConstants,
    /// The sizes are omitted, because only a running wavefront reads them.
    resources: BTreeMap<u32, Resource>,
    invalid_resource: Option<Resource>,
    index_offsets: [u32; 2],
    rats: BTreeMap<u32, Scope>,
    image_ids: Vec<u32>,
    fetch_shader: Option<Vec<u64>>,
}

impl CacheKey {
    fn new(context: &LoweringContext, translation: TranslationOptions) -> Self {
        let &LoweringContext { setup, poison, is_observed, is_manual_push } = context;
        let bindings = &setup.bindings;
        let omit_size = |(&id, &resource)| (id, Resource { element_count: None, ..resource });
        Self {
            translation,
            poison,
            is_observed,
            is_manual_push,
            stage: setup.size.stage,
            has_partial_quad: setup.stage.has_partial_quad(),
            affine_gprs: setup.list_affine_gprs(&GprSet::ALL),
            control_constants: setup.control_constants,
            resources: bindings.resources.iter().map(omit_size).collect(),
            invalid_resource: bindings.invalid_resource,
            index_offsets: bindings.index_offsets,
            rats: bindings.rats.clone(),
            image_ids: bindings.images.keys().copied().collect(),
            fetch_shader: bindings.fetch_shader.as_ref().map(|shader| shader.words.clone()),
        }
    }
}

impl ExecutableCache {
    /// Returns the executable of `program` for `context`, which is built unless the previous one is
    /// the same. Every call must pass the same `program`.
    pub(super) fn get_or_build(
        &mut self,
        program: &Program,
        context: &LoweringContext,
        translation: TranslationOptions,
    ) -> Result<&mut CacheEntry, LaunchError> {
        let key = CacheKey::new(context, translation);
        let is_current = |entry: &CacheEntry| {
            // The number of resident work-groups depends on the size of the launch.
            entry.key == key
                && entry.executable.lowered.resident_group_count.is_none()
                && read_constants(context.setup, &entry.constant_reads)
                    .eq(entry.constant_values.iter().copied())
        };
        let entry = match self.0.take().filter(is_current) {
            Some(entry) => entry,
            None => {
                let (lowered, constant_reads) = lower::lower_program(program, context)?;
                let is_sanitized =
                    translation.requests_sanitizers && lowered.resident_group_count.is_none();
                CacheEntry {
                    key,
                    constant_values: read_constants(context.setup, &constant_reads).collect(),
                    constant_reads,
                    executable: Executable::new(
                        lowered,
                        translation.reports_each_step,
                        is_sanitized,
                    ),
                }
            }
        };
        Ok(self.0.insert(entry))
    }
}

fn read_constants(setup: &LaunchSetup, reads: &ConstantReads) -> impl Iterator<Item = Option<u32>> {
    reads.iter().map(|&(bank, dword_index)| setup.bindings.get_constant(bank, dword_index))
}
