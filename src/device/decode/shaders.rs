//! Reads the shaders of a draw or a dispatch from memory.

use crate::chip::Isa;
use crate::device::error::{PacketError, reject_feature};
use crate::device::fields::*;
use crate::device::registers::{RegisterField, Registers};
use crate::graphics::Address;
use crate::isa::{CfInst, CfOp};
use crate::pipeline::{ShaderKey, ShaderRunner};
use crate::program::{HardwareStage, MAX_WORDS, Stage};

/// The address of a program, and its `NUM_GPRS`, `STACK_SIZE` and `DX10_CLAMP`.
type ProgramFields = (RegisterField, Option<[RegisterField; 3]>);

const LS: ProgramFields = (PGM_START_LS, Some([LS_NUM_GPRS, LS_STACK_SIZE, LS_DX10_CLAMP]));
const HS: ProgramFields = (PGM_START_HS, Some([HS_NUM_GPRS, HS_STACK_SIZE, HS_DX10_CLAMP]));
const ES: ProgramFields = (PGM_START_ES, Some([ES_NUM_GPRS, ES_STACK_SIZE, ES_DX10_CLAMP]));
const GS: ProgramFields = (PGM_START_GS, Some([GS_NUM_GPRS, GS_STACK_SIZE, GS_DX10_CLAMP]));
const VS: ProgramFields = (PGM_START_VS, Some([VS_NUM_GPRS, VS_STACK_SIZE, VS_DX10_CLAMP]));
const PS: ProgramFields = (PGM_START_PS, Some([PS_NUM_GPRS, PS_STACK_SIZE, PS_DX10_CLAMP]));

/// The values of `GS_MODE` with a geometry shader. Only scenario G passes its vertices through rings.
const GS_SCENARIO_B: u32 = 2;
const GS_SCENARIO_G: u32 = 3;
/// The limit on the number of CF instructions that are searched for the end of a shader.
const MAX_CF_COUNT: usize = 1 << 18;

/// The indices of a draw's shaders in the shader table.
#[derive(Clone, Copy)]
pub struct BoundShaders {
    /// The local shader and the hull shader.
    pub tessellation: Option<[usize; 2]>,
    /// The domain shader if there is tessellation, and otherwise the vertex shader.
    pub vertex: usize,
    /// The geometry shader and its copy shader.
    pub geometry: Option<[usize; 2]>,
    pub fetch: Option<usize>,
    pub pixel: Option<usize>,
}

/// Adds the shaders that `registers` select to the table of `runner`, as those of draw `draw_index`.
pub struct ShaderReader<'a> {
    pub registers: Registers<'a>,
    pub runner: &'a mut ShaderRunner,
    pub draw_index: u64,
    /// Overrides the `STACK_SIZE` registers.
    pub stack_size: Option<u32>,
}

impl ShaderReader<'_> {
    pub fn bind_draw_shaders(&mut self) -> Result<BoundShaders, PacketError> {
        let (has_tessellation, gs_mode) = (self.registers.has(HS_EN), self.registers.get(GS_MODE));
        reject_feature(gs_mode == GS_SCENARIO_B, "geometry scenario B")?;
        let has_geometry = gs_mode == GS_SCENARIO_G;
        let tessellation = match has_tessellation {
            true => Some([
                self.bind_required_shader(LS, Stage::Vertex, Some(HardwareStage::Local))?,
                self.bind_required_shader(HS, Stage::Tessellation, Some(HardwareStage::Hull))?,
            ]),
            false => None,
        };
        let stage = if has_tessellation { Stage::Tessellation } else { Stage::Vertex };
        let (vertex, geometry) = match has_geometry {
            true => (
                self.bind_required_shader(ES, stage, Some(HardwareStage::Export))?,
                Some([
                    self.bind_required_shader(GS, Stage::Geometry, None)?,
                    self.bind_required_shader(VS, Stage::Geometry, Some(HardwareStage::Copy))?,
                ]),
            ),
            false => (self.bind_required_shader(VS, stage, None)?, None),
        };
        Ok(BoundShaders {
            tessellation,
            vertex,
            geometry,
            fetch: self.bind_shader((PGM_START_FS, None), Stage::Fetch, None)?,
            pixel: self.bind_shader(PS, Stage::Pixel, None)?,
        })
    }

    pub fn bind_compute_shader(&mut self) -> Result<usize, PacketError> {
        self.bind_required_shader(LS, Stage::Compute, None)
    }

    fn bind_required_shader(
        &mut self,
        fields: ProgramFields,
        stage: Stage,
        hardware_stage: Option<HardwareStage>,
    ) -> Result<usize, PacketError> {
        self.bind_shader(fields, stage, hardware_stage)?
            .ok_or_else(|| PacketError::from_missing_relocation(fields.0))
    }

    /// Returns the index of the shader at `start`, or `None` if that register has no relocation.
    fn bind_shader(
        &mut self,
        (start, resources): ProgramFields,
        stage: Stage,
        hardware_stage: Option<HardwareStage>,
    ) -> Result<Option<usize>, PacketError> {
        let registers = self.registers;
        let Some(address) = registers.get_address(start, 256) else { return Ok(None) };
        let resources = resources.map(|fields| fields.map(|field| registers.get(field)));
        let key = ShaderKey {
            stage,
            hardware_stage,
            words: read_shader_words(registers.get_isa(), &address),
            gpr_count: resources.map(|[gpr_count, ..]| gpr_count),
            stack_size: resources.map(|[_, size, _]| self.stack_size.unwrap_or(size)),
            lds_bytes: (stage == Stage::Compute).then(|| 4 * registers.get(LDS_ALLOC_SIZE)),
            clamp_keeps_nan: resources.is_some_and(|[.., dx10_clamp]| dx10_clamp == 0),
        };
        if key.words.is_empty() {
            let message = format!("{} is past the end of its buffer", start.name);
            return Err(PacketError::Invalid(message));
        }
        self.runner.bind_shader(self.draw_index, key).map(Some).ok_or_else(|| {
            PacketError::Invalid("the shaders exceed the limit on their number or size".into())
        })
    }
}

/// Returns the program at `address`. No register has its length, so the CF instructions are read up to
/// the last one that ends the program or returns, and the program extends to the end of their clauses.
fn read_shader_words(isa: Isa, address: &Address) -> Vec<u64> {
    let available_count = (address.count_remaining_bytes() as usize / 8).min(MAX_WORDS);
    let read_word = |index: usize| {
        let [low, high] = [0, 1]
            .map(|half| address.buffer.read_word(address.offset / 4 + (2 * index + half) as u32));
        u64::from(high) << 32 | u64::from(low)
    };
    let (mut length, mut last_call_target, mut last_target) = (0, 0, 0);
    let mut first_clause = available_count.min(MAX_CF_COUNT);
    for index in 0.. {
        if index >= first_clause.max(last_call_target + 1).min(available_count) {
            break;
        }
        let inst = CfInst::decode(isa, read_word(index));
        let clause = inst.clause().filter(|clause| clause.start > index);
        length = length.max(clause.as_ref().map_or(index + 1, |clause| clause.end));
        first_clause = first_clause.min(clause.map_or(usize::MAX, |clause| clause.start));
        let target = (inst.target().unwrap_or(0) as usize).min(MAX_CF_COUNT);
        match inst.op() {
            Some(CfOp::CALL) => last_call_target = last_call_target.max(target),
            _ => last_target = last_target.max(target),
        }
        if inst.ends_or_returns() && last_target.max(last_call_target) <= index {
            break;
        }
    }
    (0..length.min(available_count)).map(read_word).collect()
}
