//! The depth and stencil tests.

use fearless_simd::Level;

use super::surface::{QuadPositions, Surface};
use crate::graphics::{CompareFunction, Component};
use crate::lane_mask::{LaneMask, Lanes};
use crate::vectorize::{FloatLanes, find_lanes, map_lanes, vectorize};

/// The depth or the stencil component of a surface.
pub struct SurfaceComponent {
    pub surface: Surface,
    pub component: Component,
}

#[derive(Default)]
pub struct DepthStencilState {
    pub depth: Option<SurfaceComponent>,
    pub stencil: Option<SurfaceComponent>,
    pub depth_test: Option<DepthTest>,
    /// The test for back faces, then for front faces.
    pub stencil_test: Option<[StencilFace; 2]>,
}

#[derive(Clone, Copy)]
pub struct DepthTest {
    pub function: CompareFunction,
    pub writes_depth: bool,
}

#[derive(Clone, Copy)]
pub struct StencilFace {
    pub function: CompareFunction,
    /// The operations if the stencil test fails, if the depth test fails, and if both pass.
    pub operations: [StencilOperation; 3],
    pub reference: u8,
    pub compare_mask: u8,
    pub write_mask: u8,
}

/// The variants are in the order of their encoding.
#[derive(Clone, Copy, strum::VariantArray)]
pub enum StencilOperation {
    Keep,
    Zero,
    Replace,
    Increment,
    Decrement,
    Invert,
    IncrementWrap,
    DecrementWrap,
}

/// The values with which the pixels of a wavefront enter the tests.
pub struct DepthStencilInputs<'a> {
    pub simd_level: Level,
    pub positions: &'a QuadPositions,
    pub depths: &'a FloatLanes,
    /// The stencil reference that the shader exports, if it does.
    pub stencil_references: Option<&'a Lanes>,
    pub front_lanes: LaneMask,
}

impl SurfaceComponent {
    /// Returns the word that contains the component, for the pixel at each of the byte `offsets`.
    fn read_words(&self, simd_level: Level, offsets: &Lanes) -> Lanes {
        self.surface.read_pixels(simd_level, offsets)[self.component.word_index]
    }

    /// Copies the component's bits from `words` to the pixels of `lanes`.
    fn write_words(&self, offsets: &Lanes, words: &Lanes, lanes: LaneMask) {
        let (buffer, component) = (&self.surface.address.buffer, self.component);
        buffer.scatter_bits((offsets, component.word_index), words, component.get_mask(), lanes);
    }

    /// Returns the register value of the component at each of `positions`.
    pub fn read_values(&self, simd_level: Level, positions: &QuadPositions) -> Lanes {
        let words =
            self.read_words(simd_level, &self.surface.compute_offsets(simd_level, positions));
        let mut values = [0; 64];
        self.component.decode_lanes(simd_level, &words, &mut values);
        values
    }
}

impl StencilOperation {
    fn apply_to(self, value: u8, reference: u8) -> u8 {
        match self {
            Self::Keep => value,
            Self::Zero => 0,
            Self::Replace => reference,
            Self::Increment => value.saturating_add(1),
            Self::Decrement => value.saturating_sub(1),
            Self::Invert => !value,
            Self::IncrementWrap => value.wrapping_add(1),
            Self::DecrementWrap => value.wrapping_sub(1),
        }
    }
}

impl DepthStencilState {
    pub fn has_test(&self) -> bool {
        self.depth_test.is_some() || self.stencil_test.is_some()
    }

    /// Tests `lanes`, whose pixels must differ, and updates the surfaces. Returns the lanes that
    /// pass. A test whose surface is absent passes.
    pub fn test_pixels(&self, inputs: &DepthStencilInputs, lanes: LaneMask) -> LaneMask {
        let Some((stencil, faces)) = self.stencil.as_ref().zip(self.stencil_test) else {
            return self.test_depths(inputs, lanes);
        };
        let offsets = stencil.surface.compute_offsets(inputs.simd_level, inputs.positions);
        let (words, shift) =
            (stencil.read_words(inputs.simd_level, &offsets), stencil.component.shift);
        let get_operands = |lane: usize| {
            let face = &faces[usize::from(inputs.front_lanes.contains_lane(lane))];
            let reference =
                inputs.stencil_references.map_or(face.reference, |values| values[lane] as u8);
            (face, reference, (words[lane] >> shift) as u8)
        };
        let passes_stencil = |&lane: &usize| {
            let (face, reference, stored) = get_operands(lane);
            face.function.test_values(reference & face.compare_mask, stored & face.compare_mask)
        };
        let stencil_lanes: LaneMask = lanes.iter().filter(passes_stencil).collect();
        let passing_lanes = self.test_depths(inputs, stencil_lanes);
        let new_words = map_lanes!(lane => {
            let (face, reference, stored) = get_operands(lane);
            let passed_count = usize::from(stencil_lanes.contains_lane(lane))
                + usize::from(passing_lanes.contains_lane(lane));
            let value = face.operations[passed_count].apply_to(stored, reference);
            u32::from(value & face.write_mask | stored & !face.write_mask) << shift
        });
        stencil.write_words(&offsets, &new_words, lanes);
        passing_lanes
    }

    fn test_depths(&self, inputs: &DepthStencilInputs, lanes: LaneMask) -> LaneMask {
        let Some((depth, test)) = self.depth.as_ref().zip(self.depth_test) else { return lanes };
        let (simd_level, component) = (inputs.simd_level, depth.component);
        let (offsets, mut incoming) =
            (depth.surface.compute_offsets(simd_level, inputs.positions), [0; 64]);
        component.encode_lanes(simd_level, bytemuck::cast_ref(inputs.depths), &mut incoming);
        let (stored, mask) = (depth.read_words(simd_level, &offsets), component.get_mask());
        let mut passing_lanes = vectorize!(simd_level, simd => {
            let function = test.function;
            if component.width == 32 {
                let [incoming, stored]: [FloatLanes; 2] = bytemuck::cast([incoming, stored]);
                return find_lanes!(simd, lane => function.test_values(incoming[lane], stored[lane]));
            }
            find_lanes!(simd, lane => function.test_values(incoming[lane], stored[lane] & mask))
        });
        passing_lanes &= lanes;
        if test.writes_depth {
            depth.write_words(&offsets, &incoming, passing_lanes);
        }
        passing_lanes
    }
}
