//! Launches the shaders of one draw, within the limits on its work.

use std::sync::Arc;

use fearless_simd::Level;

use super::counters::QueryCounters;
use super::error::{DrawError, MAX_PIXEL_COUNT, MAX_VERTEX_COUNT};
use super::shader_runner::ShaderRunner;
use super::stage_binding::StageBinding;
use crate::exec::{ExportSink, RunError, select_simd_level};
use crate::graphics::{DrawItems, InvocationBatch, QuadBatch, collect_coverage};

pub struct StageRunner<'a> {
    pub counters: &'a mut QueryCounters,
    runner: &'a mut ShaderRunner,
    draw_index: u64,
    invocation_count: u64,
    pixel_count: u64,
}

impl<'a> StageRunner<'a> {
    pub fn new(
        runner: &'a mut ShaderRunner,
        counters: &'a mut QueryCounters,
        draw_index: u64,
    ) -> Self {
        Self { counters, runner, draw_index, invocation_count: 0, pixel_count: 0 }
    }

    pub fn get_wavefront_size(&self) -> usize {
        self.runner.chip.lanes as usize
    }

    pub fn get_simd_level(&self) -> Result<Level, RunError> {
        Ok(select_simd_level(&self.runner.settings.exec)?)
    }

    /// Returns the value of memory that nothing has written.
    pub fn get_poison(&self) -> u32 {
        self.runner.settings.exec.poison
    }

    pub fn run_invocations(
        &mut self,
        stage: &mut StageBinding,
        batch: InvocationBatch,
        sink: &mut dyn ExportSink,
    ) -> Result<(), DrawError> {
        self.invocation_count += batch.lanes.len() as u64;
        (self.invocation_count <= MAX_VERTEX_COUNT).ok_or(DrawError::TooManyInvocations)?;
        self.run_items(stage, DrawItems::Invocations(batch.into()), sink)
    }

    pub fn run_pixels(
        &mut self,
        stage: &mut StageBinding,
        batch: Arc<QuadBatch>,
        sink: &mut dyn ExportSink,
    ) -> Result<(), DrawError> {
        self.pixel_count += 4 * batch.quads.len() as u64;
        (self.pixel_count <= MAX_PIXEL_COUNT).ok_or(DrawError::TooManyPixels)?;
        let masks = batch.quads.chunks(16).map(collect_coverage);
        let covered_count: u32 = masks.map(|mask| mask.count_lanes()).sum();
        self.counters.statistics.pixel_invocations += u64::from(covered_count);
        self.run_items(stage, DrawItems::Pixels(batch), sink)
    }

    fn run_items(
        &mut self,
        stage: &mut StageBinding,
        items: DrawItems,
        sink: &mut dyn ExportSink,
    ) -> Result<(), DrawError> {
        let has_completed = items.count_lanes() == 0
            || self.runner.run_stage(self.draw_index, stage, items, sink)?;
        has_completed.ok_or(DrawError::Stopped)
    }
}
