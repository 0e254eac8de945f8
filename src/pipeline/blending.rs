//! Combines a pixel shader's colour with the colour in a render target.

use fearless_simd::Level;

use crate::lane_mask::Lanes;
use crate::vectorize::{FloatLanes, clamp_float, map_lanes, order_nans, vectorize};

const ALPHA: usize = 3;

/// Red, green, blue and alpha, for each lane.
type Colors = [FloatLanes; 4];

#[derive(Clone, Copy)]
pub struct Blend {
    pub color: BlendEquation,
    pub alpha: BlendEquation,
    pub constant: [f32; 4],
    /// The range to which the shader's colours and the constant are clamped.
    pub input_range: Option<[f32; 2]>,
}

#[derive(Clone, Copy)]
pub struct BlendEquation {
    pub function: BlendFunction,
    /// The factor of the source, then that of the destination.
    pub factors: [BlendFactor; 2],
}

/// The variants are in the order of their encoding.
#[derive(Clone, Copy, strum::VariantArray)]
pub enum BlendFunction {
    Add,
    Subtract,
    Min,
    Max,
    ReverseSubtract,
}

#[derive(Clone, Copy)]
pub enum BlendFactor {
    Zero,
    One,
    /// The smaller of the source's alpha and one minus the destination's.
    SaturatedAlpha,
    Operand {
        operand: BlendOperand,
        uses_alpha: bool,
        is_inverted: bool,
    },
}

#[derive(Clone, Copy)]
pub enum BlendOperand {
    Source,
    /// The shader's second colour.
    SecondSource,
    Destination,
    Constant,
}

impl BlendFactor {
    /// Decodes a factor of `CB_BLEND_CONTROL`. Returns `None` for a reserved value, and for the two
    /// values that also override the other factor.
    pub fn from_code(code: u32) -> Option<Self> {
        use BlendOperand::*;
        let (operand, uses_alpha, first_code) = match code {
            0 => return Some(Self::Zero),
            1 => return Some(Self::One),
            10 => return Some(Self::SaturatedAlpha),
            2 | 3 => (Source, false, 2),
            4 | 5 => (Source, true, 4),
            6 | 7 => (Destination, true, 6),
            8 | 9 => (Destination, false, 8),
            13 | 14 => (Constant, false, 13),
            15 | 16 => (SecondSource, false, 15),
            17 | 18 => (SecondSource, true, 17),
            19 | 20 => (Constant, true, 19),
            _ => return None,
        };
        Some(Self::Operand { operand, uses_alpha, is_inverted: code != first_code })
    }
}

/// The operands of blending in one wavefront.
struct BlendInputs<'a> {
    blend: &'a Blend,
    sources: [&'a Colors; 2],
    destination: &'a Colors,
}

impl Blend {
    /// Returns the blended colours. `sources` holds the shader's first and second colour.
    pub fn blend_colors(
        &self,
        simd_level: Level,
        sources: [&[Lanes; 4]; 2],
        destination: &[Lanes; 4],
    ) -> [Lanes; 4] {
        let (sources, destination) =
            (sources.map(bytemuck::cast_ref), bytemuck::cast_ref(destination));
        let (inputs, mut colors) =
            (BlendInputs { blend: self, sources, destination }, [[0.0; 64]; 4]);
        vectorize!(simd_level, {
            for (channel, values) in colors.iter_mut().enumerate() {
                *values = inputs.blend_channel(channel);
            }
        });
        bytemuck::cast::<Colors, _>(colors)
    }
}

impl BlendInputs<'_> {
    #[inline(always)]
    fn blend_channel(&self, channel: usize) -> FloatLanes {
        let BlendEquation { function, factors } =
            if channel == ALPHA { self.blend.alpha } else { self.blend.color };
        let mut terms =
            [self.read_operand(BlendOperand::Source, channel), self.destination[channel]];
        if !matches!(function, BlendFunction::Min | BlendFunction::Max) {
            for (values, factor) in terms.iter_mut().zip(factors) {
                self.apply_factor(factor, channel, values);
            }
        }
        let [source, destination] = &terms;
        match function {
            BlendFunction::Add => {
                map_lanes!(lane => source[lane] + order_nans(source[lane], destination[lane]))
            }
            BlendFunction::Subtract => map_lanes!(lane => source[lane] - destination[lane]),
            BlendFunction::ReverseSubtract => map_lanes!(lane => destination[lane] - source[lane]),
            BlendFunction::Min => {
                map_lanes!(lane => select_minimum(source[lane], destination[lane]))
            }
            BlendFunction::Max => {
                map_lanes!(lane => -select_minimum(-source[lane], -destination[lane]))
            }
        }
    }

    #[inline(always)]
    fn read_operand(&self, operand: BlendOperand, channel: usize) -> FloatLanes {
        let values = match operand {
            BlendOperand::Source => &self.sources[0][channel],
            BlendOperand::SecondSource => &self.sources[1][channel],
            BlendOperand::Destination => return self.destination[channel],
            BlendOperand::Constant => &[self.blend.constant[channel]; 64],
        };
        match self.blend.input_range {
            Some(range) => map_lanes!(lane => clamp_float(values[lane], range)),
            None => *values,
        }
    }

    #[inline(always)]
    fn apply_factor(&self, factor: BlendFactor, channel: usize, values: &mut FloatLanes) {
        let factors = match factor {
            BlendFactor::Zero => return values.fill(0.0),
            BlendFactor::SaturatedAlpha if channel != ALPHA => {
                let alphas = self.read_operand(BlendOperand::Source, ALPHA);
                let stored_alphas = &self.destination[ALPHA];
                map_lanes!(lane => select_minimum(alphas[lane], 1.0 - stored_alphas[lane]))
            }
            BlendFactor::One | BlendFactor::SaturatedAlpha => return,
            BlendFactor::Operand { operand, uses_alpha, is_inverted } => {
                let factors = self.read_operand(operand, if uses_alpha { ALPHA } else { channel });
                if is_inverted { map_lanes!(lane => 1.0 - factors[lane]) } else { factors }
            }
        };
        *values = map_lanes!(lane => values[lane] * order_nans(values[lane], factors[lane]));
    }
}

/// Like `f32::min`, but returns `first` if the two are equal, as zeros of either sign are.
#[inline(always)]
fn select_minimum(first: f32, second: f32) -> f32 {
    if second < first || first.is_nan() { second } else { first }
}
