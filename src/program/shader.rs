//! The inputs and driver state that a shader's file declares.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::{Block, Program, Scalar, Stage, TypedInput, ValueType};
use crate::isa::cf::export;
use crate::isa::{AluFlags, CfFlags, CfOp, FetchOp, Group, Instruction};

/// The state that a driver would set up from a shader's metadata.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ShaderInterface {
    /// The GPRs that are initialised with inputs. It is empty if the file declares none.
    pub inputs: Vec<Input>,
    /// The named uniforms.
    pub uniforms: Vec<Uniform>,
    /// The values of the constant registers until the application sets them, keyed by word offset.
    pub initial_values: BTreeMap<u32, [u32; 4]>,
    /// The texture unit of each sampler, keyed by sampler name.
    pub samplers: BTreeMap<String, u32>,
    /// The loop constants, keyed by `CF_CONST`.
    pub loop_constants: BTreeMap<u32, u32>,
    /// The GLSL interface blocks in use. Blocks of one kind are in the order in which their
    /// command-line options bind them.
    pub blocks: Vec<Block>,
    /// The slot of the first storage buffer. Lower slots are images or belong to other stages.
    pub storage_base: u32,
    /// The word offset in Mesa's driver constants of the size of the buffer in slot 0, if the
    /// shader reads buffer sizes from those constants.
    pub storage_size_offset: Option<u32>,
    /// The declared types of inputs, where [`Self::uniforms`] cannot express them.
    pub input_types: BTreeMap<TypedInput, ValueType>,
    /// The messages in which the compiler reported that it omitted instructions.
    pub compiler_errors: Vec<String>,
    /// Whether the file declares that the shader kills pixels.
    pub kills: bool,
    /// The RAT of slot 0, where images and storage buffers start. Lower RATs are colour buffers.
    pub rat_base: u32,
    /// The shader that precedes this one in the pipeline of its file.
    pub partner: Option<Partner>,
    /// Whether `DX10_CLAMP` is 0, so that the `CLAMP` modifier returns NaN for a NaN.
    pub clamp_keeps_nan: bool,
    /// The uniform mode that a Wii U header declares.
    pub uniform_mode: Option<UniformMode>,
    /// The GPR channel that receives the primitive's facing. It overrides any other input there.
    pub front_face: Option<FrontFace>,
    /// The numbers of the pixel parameters that have `FLAT_SHADE` set.
    pub flat_parameters: BTreeSet<u32>,
    /// The shader's position in a pipeline with tessellation or geometry, if it is known.
    pub hardware_stage: Option<HardwareStage>,
    /// For a geometry shader, the number of words in each vertex that it emits, if it is known.
    pub emitted_vertex_size: Option<u32>,
}

/// A position in the pipeline at which a shader does not export its results as a vertex shader does.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, strum::Display, strum::EnumString,
)]
#[serde(rename_all = "lowercase")]
#[strum(ascii_case_insensitive, serialize_all = "lowercase")]
pub enum HardwareStage {
    /// A vertex shader that writes to local memory for a hull shader (LS).
    Local,
    /// A tessellation control shader (HS).
    Hull,
    /// A vertex or tessellation evaluation shader that writes to a ring for a geometry shader (ES).
    Export,
    /// The shader that reads the vertices of a geometry shader from its ring, and exports them.
    Copy,
}

/// The storage from which an R600 or R700 ALU reads uniforms. One mode applies to a whole draw.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString)]
#[strum(ascii_case_insensitive, serialize_all = "lowercase")]
pub enum UniformMode {
    /// The constant registers.
    Registers,
    /// Constant buffers, through the constant cache.
    Blocks,
}

/// The `FRONT_FACE_*` fields of `SPI_PS_IN_CONTROL_1`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FrontFace {
    /// The destination GPR.
    pub gpr: u32,
    /// The destination channel, from 0 to 3.
    pub chan: u32,
    /// Whether the facing is an integer (`FRONT_FACE_ALL_BITS`) or the sign of a float.
    pub is_integer: bool,
}

impl FrontFace {
    /// Returns the value of the GPR channel for a primitive.
    ///
    /// The register reference gives the integer for a front face as 1. Mesa uses it as a boolean
    /// with all bits set, as the field's name suggests.
    pub fn encode_facing(self, is_front_facing: bool) -> u32 {
        match (self.is_integer, is_front_facing) {
            (true, true) => u32::MAX,
            (true, false) => 0,
            (false, true) => 1f32.to_bits(),
            (false, false) => (-1f32).to_bits(),
        }
    }
}

/// A GPR that is initialised with an input before the shader starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Input {
    /// The GPR number.
    pub gpr: u32,
    /// The input that the GPR receives.
    pub kind: InputKind,
}

/// The kind of value in an input GPR.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InputKind {
    /// The vertex attribute with this semantic, which a `SEMFETCH` uses to select the GPR.
    Attribute(u32),
    /// The pixel parameter with this number, already interpolated.
    Parameter(u32),
    /// The pixel's position in the window.
    Position,
    /// The primitive's facing in x, the sample mask in z and the sample number in w.
    Coverage,
}

/// A named value in a constant buffer or the constant registers.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Uniform {
    /// The uniform's name in the source.
    pub name: String,
    /// The number of its constant buffer, or `None` for the constant registers.
    pub buffer: Option<u32>,
    /// The offset of its first word.
    pub offset: u32,
    /// The type of its components.
    pub scalar: Scalar,
    /// The number of words in one vector or matrix column. Each column is aligned to four words.
    pub rows: u32,
    /// The number of columns of a matrix, or 1 for any other type.
    pub columns: u32,
    /// The length of an array, or 1 for any other type.
    pub count: u32,
}

impl Uniform {
    /// The maximum number of words in a constant buffer.
    pub const MAX_WORDS: u32 = 4096 * 4;

    /// Returns the offset of each word of the uniform in column-major order, truncated at
    /// [`Self::MAX_WORDS`].
    pub fn offsets(&self) -> impl Iterator<Item = usize> + use<> {
        let (rows, stride) = (self.rows as usize, self.rows.next_multiple_of(4).max(4) as usize);
        (self.offset as usize..)
            .step_by(stride)
            .take(self.columns.saturating_mul(self.count) as usize)
            .flat_map(move |column| column..column + rows.max(1))
            .take_while(|&offset| offset < Self::MAX_WORDS as usize)
    }
}

/// The shader that computes the inputs of another: its parameters, or the vertices in its ring.
#[derive(Clone, Debug, PartialEq)]
pub struct Partner {
    /// The vertex, geometry or copy shader.
    pub program: Arc<Program>,
    /// Maps each pixel parameter that the vertex shader writes to the number of its `PARAM` export.
    pub exports: BTreeMap<u32, u32>,
    /// Maps each remaining pixel parameter to the value that its `DEFAULT_VAL` selects.
    pub defaults: BTreeMap<u32, [u32; 4]>,
}

impl Program {
    /// Returns whether the program is a shader that passes its results to a tessellation or geometry
    /// stage, so that it need not export.
    pub(crate) fn feeds_later_stage(&self) -> bool {
        if let Some(stage) = self.shader.hardware_stage {
            return stage != HardwareStage::Copy;
        }
        let writes_ring = || self.control_flow().any(|(_, inst)| inst.get_ring_index().is_some());
        !self.control_flow().any(|(_, inst)| inst.is(CfFlags::EXPORT))
            && match self.likely_stage() {
                Some(Stage::Geometry | Stage::Tessellation) => true,
                Some(Stage::Vertex) => writes_ring() || self.uses_local_memory(),
                _ => false,
            }
    }

    pub(crate) fn uses_local_memory(&self) -> bool {
        let clauses = self.control_flow().filter(|(_, inst)| inst.is(CfFlags::ALU_CLAUSE));
        let groups = clauses.flat_map(|(_, inst)| self.groups(inst.clause().unwrap_or_default()));
        groups.flat_map(Group::insts).any(|inst| inst.is(AluFlags::LDS))
    }

    pub(crate) fn has_fetch(&self, op: FetchOp) -> bool {
        self.all_fetches().any(|(_, inst)| inst.op() == Some(op))
    }

    /// Iterates over the program and the shaders that precede it in the pipeline of its file.
    pub(crate) fn iter_pipeline(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |program| {
            Some(&*program.shader.partner.as_ref()?.program)
        })
    }

    /// Returns the specified stage or, if there is none, the stage that the CF instructions imply.
    pub fn likely_stage(&self) -> Option<Stage> {
        self.stage.or_else(|| {
            self.control_flow().find_map(|(_, inst)| match inst.op()? {
                CfOp::EMIT_VERTEX | CfOp::EMIT_CUT_VERTEX => Some(Stage::Geometry),
                CfOp::CALL_FS => Some(Stage::Vertex),
                op if op.is(CfFlags::EXPORT) && inst.has(export::TYPE) => Some(Stage::Vertex),
                op if op.is(CfFlags::EXPORT) => Some(Stage::Pixel),
                _ => None,
            })
        })
    }
}
