//! Applies the per-pixel tests to a pixel shader's exports, and writes them to the render targets.
//!
//! The tests follow the shader unless it declares that they precede it. The hardware also tests depth
//! first where that changes only the amount of work.

use std::array::from_fn;

use fearless_simd::Level;

use super::color_target::ColorTarget;
use super::depth_stencil::{DepthStencilInputs, DepthStencilState, SurfaceComponent};
use super::surface::QuadPositions;
use crate::exec::{ExportBlock, ExportSink, ExportTarget};
use crate::graphics::{
    CompareFunction, PixelQuantity, Quad, QuadBatch, collect_coverage, list_quad_origins,
};
use crate::lane_mask::{LaneMask, Lanes};
use crate::vectorize::{clamp_float, find_lanes, vectorize};

const ZEROS: [Lanes; 4] = [[0; 64]; 4];

#[derive(Default)]
pub struct OutputState {
    pub color_targets: Vec<ColorTarget>,
    pub alpha_test: Option<AlphaTest>,
    pub depth_stencil: DepthStencilState,
    /// Whether x, y and z of the depth export replace the depth, the stencil reference and the coverage.
    pub uses_depth_export: [bool; 3],
    /// Whether the stored depth and stencil values replace the shader's first colour.
    pub copies_depth_stencil: bool,
    pub counts_passed_pixels: bool,
    /// Whether only the pixels that pass the depth and stencil tests are shaded.
    pub tests_before_shader: bool,
}

#[derive(Clone, Copy)]
pub struct AlphaTest {
    pub function: CompareFunction,
    pub reference: f32,
    /// The bits of the exported alpha that reach the test.
    pub precision_mask: u32,
}

pub struct OutputMerger<'a> {
    state: &'a OutputState,
    batch: &'a QuadBatch,
    simd_level: Level,
    quads_per_wavefront: usize,
    passed_count: u64,
}

impl<'a> OutputMerger<'a> {
    pub fn new(
        state: &'a OutputState,
        batch: &'a QuadBatch,
        simd_level: Level,
        lanes_per_wavefront: usize,
    ) -> Self {
        Self {
            state,
            batch,
            simd_level,
            quads_per_wavefront: lanes_per_wavefront / 4,
            passed_count: 0,
        }
    }

    /// Marks the targets as modified, and returns the number of pixels that queries count.
    pub fn finish_batch(self) -> u64 {
        let DepthStencilState { depth, stencil, .. } = &self.state.depth_stencil;
        self.state.color_targets.iter().for_each(|target| target.surface.mark_modified());
        if self.state.depth_stencil.has_test() {
            depth.iter().chain(stencil).for_each(|target| target.surface.mark_modified());
        }
        if self.state.counts_passed_pixels { self.passed_count } else { 0 }
    }

    /// Applies the depth and stencil tests to the batch, and returns the quads with their passing pixels.
    pub fn list_passing_quads(&mut self) -> Vec<Quad> {
        let mut passing_quads = Vec::new();
        for quads in self.batch.quads.chunks(self.quads_per_wavefront) {
            let lanes = self.test_depth_stencil(
                quads,
                &self.list_positions(quads),
                None,
                collect_coverage(quads),
            );
            let quads = quads.iter().enumerate().map(|(index, &quad)| Quad {
                coverage: (lanes.0 >> (4 * index)) as u8 & 0xf,
                ..quad
            });
            passing_quads.extend(quads.filter(|quad| quad.coverage != 0));
        }
        passing_quads
    }

    fn list_positions(&self, quads: &[Quad]) -> QuadPositions {
        let ([columns, rows], mut layers) = (list_quad_origins(quads), [0; 16]);
        for (first_quad, run, primitive) in self.batch.iter_primitives(quads) {
            if primitive.layer != 0 {
                layers[first_quad..][..run.len()].fill(primitive.layer);
            }
        }
        [columns, rows, layers]
    }

    /// Returns the `lanes` that pass, and counts them. There is no `depth_export` before the shader.
    fn test_depth_stencil(
        &mut self,
        quads: &[Quad],
        positions: &QuadPositions,
        depth_export: Option<&[Lanes; 4]>,
        lanes: LaneMask,
    ) -> LaneMask {
        if !self.state.depth_stencil.has_test() || self.state.copies_depth_stencil {
            self.passed_count += u64::from(lanes.count_lanes());
            return lanes;
        }
        let get_export = |channel: usize| {
            self.state.uses_depth_export[channel].then_some(&depth_export?[channel])
        };
        let simd_level = self.simd_level;
        let mut depths = [0.0; 64];
        match get_export(0) {
            Some(bits) => depths = bytemuck::cast(*bits),
            None => self.batch.evaluate_pixels(
                simd_level,
                quads,
                PixelQuantity::Depth,
                bytemuck::cast_mut(&mut depths),
            ),
        }
        let mut front_lanes = LaneMask::NONE;
        for (first_quad, run, primitive) in self.batch.iter_primitives(quads) {
            for depths in &mut depths.as_chunks_mut::<4>().0[first_quad..][..run.len()] {
                *depths = depths.map(|depth| clamp_float(depth, primitive.depth_range));
            }
            if primitive.is_front_facing {
                front_lanes |=
                    LaneMask::from_count(4 * run.len() as u32) << (4 * first_quad as u32);
            }
        }
        let stencil_references = get_export(1);
        let inputs = DepthStencilInputs {
            simd_level,
            positions,
            depths: &depths,
            stencil_references,
            front_lanes,
        };
        let groups = split_overlapping_quads(quads, lanes);
        let lanes = groups.fold(LaneMask::NONE, |passing_lanes, group| {
            passing_lanes | self.state.depth_stencil.test_pixels(&inputs, group)
        });
        self.passed_count += u64::from(lanes.count_lanes());
        lanes
    }

    /// Returns the stored depth and stencil values as the red and green of a colour.
    fn read_depth_stencil(&self, positions: &QuadPositions) -> [Lanes; 4] {
        let DepthStencilState { depth, stencil, .. } = &self.state.depth_stencil;
        let components: [Option<&SurfaceComponent>; 4] =
            [depth.as_ref(), stencil.as_ref(), None, None];
        from_fn(|channel| {
            components[channel]
                .map_or([0; 64], |source| source.read_values(self.simd_level, positions))
        })
    }
}

impl ExportSink for OutputMerger<'_> {
    fn consume_exports(
        &mut self,
        wavefront_index: u64,
        valid_mask: u64,
        blocks: &[ExportBlock],
    ) -> bool {
        let quads = &self.batch.quads[wavefront_index as usize * self.quads_per_wavefront..];
        let (quads, state) = (&quads[..quads.len().min(self.quads_per_wavefront)], self.state);
        let find_block = |target| blocks.iter().find(|block| block.target == target);
        let get_components = |target| find_block(target).map_or(&ZEROS, |block| &block.components);

        let (mut lanes, depth_export) = (LaneMask(valid_mask), get_components(ExportTarget::Depth));
        if let Some(AlphaTest { function, reference, precision_mask }) = state.alpha_test {
            let alphas = &get_components(ExportTarget::Pixel(0))[3];
            lanes &= vectorize!(self.simd_level, simd => find_lanes!(simd, lane => {
                function.test_values(f32::from_bits(alphas[lane] & precision_mask), reference)
            }));
        }
        if state.uses_depth_export[2] {
            lanes = lanes.iter().filter(|&lane| depth_export[2][lane] & 1 != 0).collect();
        }
        let positions = self.list_positions(quads);
        if !state.tests_before_shader {
            lanes = self.test_depth_stencil(quads, &positions, Some(depth_export), lanes);
        }

        let second_color = get_components(ExportTarget::Pixel(1));
        for group in split_overlapping_quads(quads, lanes) {
            for target in &state.color_targets {
                if state.copies_depth_stencil {
                    target.write_colors(
                        self.simd_level,
                        &positions,
                        [&self.read_depth_stencil(&positions), &ZEROS],
                        group,
                    );
                } else if let Some(block) = find_block(ExportTarget::Pixel(target.export_index)) {
                    target.write_colors(
                        self.simd_level,
                        &positions,
                        [&block.components, second_color],
                        group & block.lanes,
                    );
                }
            }
        }
        true
    }

    fn uses_component(&self, target: ExportTarget, index: usize) -> bool {
        let state = self.state;
        match target {
            ExportTarget::Pixel(0) if index == 3 && state.alpha_test.is_some() => true,
            ExportTarget::Pixel(export_index) => state
                .color_targets
                .iter()
                .any(|target| target.export_index == export_index && target.writes_channel(index)),
            _ => state.uses_depth_export.get(index) == Some(&true),
        }
    }
}

/// Splits `lanes` into consecutive groups in which no pixel occurs twice, so that each group can be
/// tested and blended as a vector.
fn split_overlapping_quads(quads: &[Quad], lanes: LaneMask) -> impl Iterator<Item = LaneMask> {
    let mut start = 0;
    let groups = std::iter::from_fn(move || {
        let first = quads.get(start)?;
        let overlaps_earlier = |&index: &usize| {
            let quad = &quads[index];
            let overlaps = |other: &Quad| {
                (other.x, other.y) == (quad.x, quad.y) && other.coverage & quad.coverage != 0
            };
            quad.primitive_index != first.primitive_index
                && quads[start..index].iter().any(overlaps)
        };
        let has_one_primitive = first.primitive_index == quads[quads.len() - 1].primitive_index;
        let candidates = if has_one_primitive { 0..0 } else { start + 1..quads.len() };
        let end = candidates.into_iter().find(overlaps_earlier).unwrap_or(quads.len());
        let [earlier, included] = [start, end].map(|count| LaneMask::from_count(4 * count as u32));
        start = end;
        Some(lanes & included & !earlier)
    });
    groups.filter(|group| !group.is_empty())
}
