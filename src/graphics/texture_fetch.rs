//! Decodes a texture instruction.

use crate::chip::Isa;
use crate::isa::fetch::DST_SWIZZLE;
use crate::isa::fetch::texture::{
    COORD_TYPE_X, COORD_TYPE_Y, COORD_TYPE_Z, INST_MOD, LOD_BIAS, OFFSET_X, OFFSET_Y, OFFSET_Z,
};
use crate::isa::{FetchInst, FetchOp, Instruction};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum TextureOperation {
    Sample,
    /// One channel of the four texels of a bilinear sample.
    Gather {
        channel: usize,
    },
    /// The weights of a bilinear sample.
    Weights,
    Load,
    /// The width, height and depth, followed by the number of levels.
    Size,
    /// The width, height and depth, followed by the number of samples.
    SampleCount,
    Lod,
    /// The difference between two lanes of the quad whose indices differ by `lane_stride`.
    Gradient {
        lane_stride: usize,
        is_fine: bool,
    },
    /// Sets gradients, offsets or the index of a cube map for a later instruction.
    SetState(FetchOp),
}

/// The origin of the level of detail, before the w coordinate and the biases are added.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum LodSource {
    Zero,
    /// The differences between the coordinates of the quad.
    Quad,
    /// The operands of `SET_GRADIENTS_H` and `SET_GRADIENTS_V`.
    Gradients,
}

/// A decoded texture instruction.
#[derive(Clone, Copy, Debug)]
pub(crate) struct TextureFetch {
    pub(super) operation: TextureOperation,
    pub(super) isa: Isa,
    pub(super) is_normalised: [bool; 3],
    /// The offset in texels, or `None` if `SET_TEXTURE_OFFSETS` supplies it.
    pub(super) offset: Option<[f32; 3]>,
    /// The index of the coordinate that holds the reference value for depth comparison.
    pub(super) reference_index: Option<usize>,
    pub(super) lod_source: LodSource,
    pub(super) adds_w_to_lod: bool,
    pub(super) lod_bias: f32,
    /// Bit `n` is set if the destination swizzle selects result channel `n`.
    pub(super) channel_mask: u32,
}

impl TextureFetch {
    /// Decodes `inst`. Returns `None` if its result depends on the memory layout of the texture.
    pub fn from_instruction(inst: FetchInst) -> Option<Self> {
        use FetchOp::*;
        let (op, modifier) = (inst.op()?, inst.get(INST_MOD) as usize);
        let create_gradient =
            |lane_stride| TextureOperation::Gradient { lane_stride, is_fine: modifier == 1 };
        let operation = match op {
            SAMPLE | SAMPLE_L | SAMPLE_LB | SAMPLE_LZ | SAMPLE_G | SAMPLE_G_L | SAMPLE_G_LB
            | SAMPLE_G_LZ | SAMPLE_C | SAMPLE_C_L | SAMPLE_C_LB | SAMPLE_C_LZ | SAMPLE_C_G
            | SAMPLE_C_G_L | SAMPLE_C_G_LB | SAMPLE_C_G_LZ => TextureOperation::Sample,
            FETCH4 | GATHER4 | GATHER4_O | GATHER4_C | GATHER4_C_O => {
                TextureOperation::Gather { channel: modifier }
            }
            GET_LERP => TextureOperation::Weights,
            LD if modifier == 0 => TextureOperation::Load,
            GET_TEXTURE_RESINFO => TextureOperation::Size,
            GET_NUMBER_OF_SAMPLES => TextureOperation::SampleCount,
            GET_LOD => TextureOperation::Lod,
            GET_GRADIENTS_H => create_gradient(1),
            GET_GRADIENTS_V => create_gradient(2),
            SET_GRADIENTS_H | SET_GRADIENTS_V | KEEP_GRADIENTS | SET_TEXTURE_OFFSETS
            | SET_CUBEMAP_INDEX => TextureOperation::SetState(op),
            _ => return None,
        };
        // Mesa puts the reference value in z when w holds a level of detail.
        let reference_index = match op {
            SAMPLE_C_L | SAMPLE_C_LB | SAMPLE_C_G_L => Some(2),
            SAMPLE_C | SAMPLE_C_LZ | SAMPLE_C_G | SAMPLE_C_G_LB | SAMPLE_C_G_LZ | GATHER4_C
            | GATHER4_C_O => Some(3),
            _ => None,
        };
        let (lod_source, adds_w_to_lod) = match op {
            SAMPLE | SAMPLE_C | GET_LOD => (LodSource::Quad, false),
            SAMPLE_LB | SAMPLE_C_LB => (LodSource::Quad, true),
            SAMPLE_G | SAMPLE_C_G | SAMPLE_C_G_LB => (LodSource::Gradients, false),
            SAMPLE_G_LB => (LodSource::Gradients, true),
            SAMPLE_L | SAMPLE_C_L | SAMPLE_G_L | SAMPLE_C_G_L => (LodSource::Zero, true),
            _ => (LodSource::Zero, false),
        };
        let half_texels =
            [OFFSET_X, OFFSET_Y, OFFSET_Z].map(|field| (inst.get(field) as i32) << 27 >> 27);
        Some(Self {
            operation,
            isa: inst.isa(),
            is_normalised: [COORD_TYPE_X, COORD_TYPE_Y, COORD_TYPE_Z].map(|field| inst.has(field)),
            offset: (!matches!(op, GATHER4_O | GATHER4_C_O))
                .then(|| half_texels.map(|halves| halves as f32 / 2.0)),
            reference_index,
            lod_source,
            adds_w_to_lod,
            lod_bias: ((inst.get(LOD_BIAS) as i32) << 25 >> 25) as f32 / 16.0,
            channel_mask: DST_SWIZZLE.iter().fold(0, |mask, &select| mask | 1 << inst.get(select)),
        })
    }

    /// Returns whether the result depends on the instruction's texture.
    pub fn reads_texture(&self) -> bool {
        !matches!(self.operation, TextureOperation::Gradient { .. } | TextureOperation::SetState(_))
    }

    /// Returns whether the result consists of the texels at the coordinates.
    pub fn reads_texels(&self) -> bool {
        use TextureOperation::*;
        matches!(self.operation, Sample | Gather { .. } | Load)
    }

    /// Returns whether a result can depend on the coordinates of a lane that is inactive.
    pub fn reads_inactive_lanes(&self) -> bool {
        use {FetchOp::*, TextureOperation::*};
        self.lod_source == LodSource::Quad
            || matches!(
                self.operation,
                Gradient { .. } | SetState(KEEP_GRADIENTS | SET_TEXTURE_OFFSETS)
            )
    }
}
