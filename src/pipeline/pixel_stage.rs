//! Collects the quads of a batch of primitives, and shades them whenever there are enough.

use std::sync::Arc;

use super::assembly::{Primitive, Topology};
use super::error::DrawError;
use super::output_merger::{OutputMerger, OutputState};
use super::raster_state::RasterState;
use super::rasterizer::{Shape, rasterize_strip};
use super::setup::PrimitiveSetup;
use super::stage_binding::StageBinding;
use super::stage_runner::StageRunner;
use super::vertex_outputs::VertexOutputs;
use crate::graphics::{PixelInputLayout, Quad, QuadBatch, RasterPrimitive};

const QUADS_PER_BATCH: usize = 1 << 16;

/// The state of the stages from the clipper on.
pub struct FragmentState {
    pub raster: RasterState,
    pub input_layout: Arc<PixelInputLayout>,
    pub pixel_stage: StageBinding,
    pub output: OutputState,
}

pub struct PixelStage<'a, 'b> {
    runner: &'a mut StageRunner<'b>,
    state: &'a mut FragmentState,
    parameters: Arc<[Vec<[u32; 4]>]>,
    quads: Vec<Quad>,
    primitives: Vec<RasterPrimitive>,
}

impl<'a, 'b> PixelStage<'a, 'b> {
    pub fn new(
        runner: &'a mut StageRunner<'b>,
        state: &'a mut FragmentState,
        parameters: Arc<[Vec<[u32; 4]>]>,
    ) -> Self {
        Self { runner, state, parameters, quads: Vec::new(), primitives: Vec::new() }
    }

    pub fn process_primitives(
        mut self,
        topology: Topology,
        primitives: &[Primitive],
        outputs: &VertexOutputs,
    ) -> Result<(), DrawError> {
        let mut shapes = Vec::new();
        for primitive in primitives {
            let passes_clipper = PrimitiveSetup::new(&self.state.raster, outputs, primitive)
                .build_shapes(topology, &mut shapes);
            let statistics = &mut self.runner.counters.statistics;
            statistics.clipper_inputs += 1;
            statistics.clipper_outputs += u64::from(passes_clipper);
            shapes.drain(..).try_for_each(|shape| self.rasterize_shape(&shape))?;
        }
        self.shade_quads()
    }

    fn rasterize_shape(&mut self, shape: &Shape) -> Result<(), DrawError> {
        let mut primitive_index = self.primitives.len();
        for top_row in shape.iter_strips() {
            let previous_count = self.quads.len();
            rasterize_strip(
                shape,
                &self.state.raster,
                top_row,
                primitive_index as u32,
                &mut self.quads,
            );
            if self.quads.len() > previous_count && self.primitives.len() == primitive_index {
                self.primitives.push(shape.primitive.clone());
            }
            if self.quads.len() >= QUADS_PER_BATCH {
                self.shade_quads()?;
                primitive_index = 0;
            }
        }
        Ok(())
    }

    fn shade_quads(&mut self) -> Result<(), DrawError> {
        if self.quads.is_empty() {
            return Ok(());
        }
        let FragmentState { input_layout, pixel_stage, output, .. } = self.state;
        let mut batch = QuadBatch {
            quads: std::mem::take(&mut self.quads),
            primitives: std::mem::take(&mut self.primitives),
            parameters: self.parameters.clone(),
            layout: input_layout.clone(),
        };
        let wavefront_size = self.runner.get_wavefront_size();
        let simd_level = self.runner.get_simd_level()?;
        if output.tests_before_shader {
            let mut merger = OutputMerger::new(output, &batch, simd_level, wavefront_size);
            let quads = merger.list_passing_quads();
            self.runner.counters.passed_pixels += merger.finish_batch();
            batch.quads = quads;
        }
        let batch = Arc::new(batch);
        let mut merger = OutputMerger::new(output, &batch, simd_level, wavefront_size);
        let result = self.runner.run_pixels(pixel_stage, batch.clone(), &mut merger);
        self.runner.counters.passed_pixels += merger.finish_batch();
        result
    }
}
