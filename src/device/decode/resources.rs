//! Decodes the constants, buffers, textures and samplers that a shader uses.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::rats::{decode_rats, is_return_buffer};
use super::samplers::decode_sampler;
use super::textures::{decode_texture, unpack_swizzle};
use crate::device::error::{PacketError, reject_feature};
use crate::device::fields::*;
use crate::device::registers::{RegisterField, Registers};
use crate::device::state::{CommandState, VALID_BUFFER, VALID_TEXTURE, get_resource_stride};
use crate::graphics::{
    ALTERNATE_ID_BASE, BufferResource, ElementFormat, FormatFields, StageResources,
};
use crate::launch::Launch;
use crate::pipeline::{Shader, StageBinding};

const SAMPLERS_PER_STAGE: u32 = 18;
const CONSTANT_BUFFERS_PER_STAGE: u32 = 16;
const LOOP_CONSTANTS_PER_STAGE: u32 = 32;
/// The size in bytes of a sampler's descriptor.
const SAMPLER_STRIDE: u32 = 12;
/// The number of words in a unit of `ALU_CONST_BUFFER_SIZE`.
const CONSTANT_UNIT_WORDS: usize = 64;

/// The first resource of a stage and the number of its resources, before and from Evergreen.
type ResourceRange = [(u32, u32); 2];

pub struct StageLayout {
    /// The position of the stage in the arrays of constants and samplers.
    number: u32,
    resources: ResourceRange,
    /// The arrays of the addresses and the sizes of constant buffers, and the stage's first element.
    constant_buffers: ([RegisterField; 2], u32),
    /// The stage whose resources and samplers `ALT_CONST` selects, if the emulator has that stage.
    alternate: Option<&'static StageLayout>,
}

pub const PIXEL_STAGE: StageLayout = StageLayout {
    number: 0,
    resources: [(0, 160), (0, 176)],
    constant_buffers: ([ALU_CONST_CACHE, ALU_CONST_BUFFER_SIZE], 0),
    alternate: Some(&VERTEX_STAGE),
};
/// The export shader and the domain shader have the same resources.
pub const VERTEX_STAGE: StageLayout = StageLayout {
    number: 1,
    resources: [(160, 176), (176, 160)],
    constant_buffers: ([ALU_CONST_CACHE, ALU_CONST_BUFFER_SIZE], CONSTANT_BUFFERS_PER_STAGE),
    alternate: None,
};
pub const GEOMETRY_STAGE: StageLayout = StageLayout {
    number: 2,
    resources: [(336, 160); 2],
    constant_buffers: ([ALU_CONST_CACHE, ALU_CONST_BUFFER_SIZE], 2 * CONSTANT_BUFFERS_PER_STAGE),
    alternate: Some(&VERTEX_STAGE),
};
pub const HULL_STAGE: StageLayout = StageLayout {
    number: 3,
    resources: [(0, 0), (496, 160)],
    constant_buffers: ([HS_ALU_CONST_CACHE, HS_ALU_CONST_BUFFER_SIZE], 0),
    alternate: None,
};
pub const LOCAL_STAGE: StageLayout =
    StageLayout { number: 4, resources: [(0, 0), (656, 160)], ..COMPUTE_STAGE };
pub const COMPUTE_STAGE: StageLayout = StageLayout {
    number: 5,
    resources: [(0, 0), (816, 176)],
    constant_buffers: ([LS_ALU_CONST_CACHE, LS_ALU_CONST_BUFFER_SIZE], 0),
    alternate: None,
};
/// Before Evergreen, a fetch shader addresses its resources through the vertex shader's range.
const FETCH_STAGE: StageLayout = StageLayout { resources: [(160, 176), (992, 32)], ..VERTEX_STAGE };

impl StageLayout {
    /// Returns the stage that owns the key `id` of [`StageResources`], and the id in that stage.
    fn resolve_id(&self, id: u32) -> Result<(&Self, u32), PacketError> {
        let Some(id) = id.checked_sub(ALTERNATE_ID_BASE) else { return Ok((self, id)) };
        let alternate = self.alternate.map(|layout| (layout, id));
        alternate.ok_or_else(|| {
            PacketError::from_feature("ALT_CONST outside a pixel or geometry shader")
        })
    }
}

pub struct StageDecoder<'a> {
    pub state: &'a CommandState,
    pub shaders: &'a [Shader],
    pub notes: &'a mut BTreeSet<String>,
}

impl<'a> StageDecoder<'a> {
    pub fn decode_stage(
        &mut self,
        layout: &StageLayout,
        shader_index: usize,
        fetch_shader_index: Option<usize>,
    ) -> Result<StageBinding, PacketError> {
        let (registers, used) = (self.state.get_registers(), &self.shaders[shader_index].resources);
        reject_feature(used.has_alternate_constants, "ALT_CONST on an ALU clause")?;
        let fetch_shader = fetch_shader_index.map(|index| &self.shaders[index]);
        let mut resources = StageResources {
            buffers: self.decode_buffers(layout, &used.buffers)?,
            data_share: used
                .has_data_share
                .then(|| BufferResource::default().with_buffer(&self.state.data_share)),
            index_offsets: [BASE_VTX_LOC, START_INST_LOC].map(|field| registers.get(field)),
            ..StageResources::default()
        };
        decode_rats(registers, &used.rats, &mut resources)?;
        let is_returned = |_: &u32, buffer: &mut BufferResource| {
            !used.rats.is_empty() && is_return_buffer(registers, &buffer.address.buffer)
        };
        resources.return_buffers =
            resources.buffers.extract_if(.., is_returned).map(|(id, _)| id).collect();
        if let Some(shader) = fetch_shader {
            resources.vertex_buffers =
                self.decode_buffers(&FETCH_STAGE, &shader.resources.buffers)?;
        }
        for &id in &used.textures {
            if let Some(fields) = self.find_resource(layout, id, VALID_TEXTURE)? {
                resources.textures.insert(id, Arc::new(decode_texture(fields)?));
            }
        }
        for &key in used.samplers.iter().filter(|&key| key % ALTERNATE_ID_BASE < SAMPLERS_PER_STAGE)
        {
            let (layout, id) = layout.resolve_id(key)?;
            let fields =
                registers.select_element(layout.number * SAMPLERS_PER_STAGE + id, SAMPLER_STRIDE);
            if fields.has(MAX_ANISO_RATIO) {
                self.notes
                    .insert("anisotropic filtering was replaced by isotropic filtering".into());
            }
            resources.samplers.insert(
                key,
                decode_sampler(registers, fields, self.state.get_border_color(layout.number, id))?,
            );
        }

        let read_constant_buffer = |&bank: &u32| {
            let ([base, size], first_element) = layout.constant_buffers;
            let fields = registers.select_element(first_element + bank, 4);
            let word_count = fields.get(size) as usize * CONSTANT_UNIT_WORDS;
            Some((bank, fields.get_address(base, 256)?.read_words(word_count)))
        };
        let loop_constants: [u32; LOOP_CONSTANTS_PER_STAGE as usize] = registers
            .select_element(layout.number, 4 * LOOP_CONSTANTS_PER_STAGE)
            .get_array(LOOP_CONST);
        let launch = Launch {
            constants: used.constant_buffers.iter().filter_map(read_constant_buffer).collect(),
            loop_constants: (0..).zip(loop_constants).collect(),
            bool_constants: registers.select_element(layout.number, 4).get(BOOL_CONST),
            fetch_shader: fetch_shader.map(|shader| shader.program.clone()),
            ..Launch::default()
        };
        Ok(StageBinding { shader_index, fetch_shader_index, launch, resources: resources.into() })
    }

    /// Returns the descriptor of the resource with the key `id` if it has `resource_type`.
    fn find_resource(
        &self,
        layout: &StageLayout,
        id: u32,
        resource_type: u32,
    ) -> Result<Option<Registers<'a>>, PacketError> {
        let (registers, (layout, id)) = (self.state.get_registers(), layout.resolve_id(id)?);
        let (first, count) = layout.resources[usize::from(registers.is_evergreen_or_later())];
        let fields = registers.select_element(first + id, get_resource_stride(registers.get_isa()));
        Ok((id < count && fields.get(RESOURCE_TYPE) == resource_type).then_some(fields))
    }

    /// Returns the valid buffers among `ids`.
    fn decode_buffers(
        &self,
        layout: &StageLayout,
        ids: &BTreeSet<u32>,
    ) -> Result<BTreeMap<u32, BufferResource>, PacketError> {
        let mut buffers = BTreeMap::new();
        for &id in ids {
            let buffer = self.find_resource(layout, id, VALID_BUFFER)?.and_then(decode_buffer);
            buffers.extend(buffer.map(|buffer| (id, buffer)));
        }
        Ok(buffers)
    }
}

fn decode_buffer(fields: Registers) -> Option<BufferResource> {
    let address = fields.get_address(BUFFER_BASE_ADDRESS, 1)?;
    let format = ElementFormat::from_fields(FormatFields {
        data_format: fields.get(BUFFER_DATA_FORMAT),
        num_format: fields.get(BUFFER_NUM_FORMAT_ALL),
        is_signed: [fields.has(BUFFER_FORMAT_COMP_ALL); 4],
        has_no_zero: fields.has(BUFFER_SRF_MODE_ALL),
        endian_swap: fields.get(BUFFER_ENDIAN_SWAP),
    });
    let declared_size = u64::from(fields.get(BUFFER_LAST_BYTE)) + 1;
    Some(BufferResource {
        // The kernel also reduces a size that extends past the buffer object.
        byte_count: declared_size.min(address.count_remaining_bytes()) as u32,
        address,
        stride: fields.get(BUFFER_STRIDE),
        element_count: fields.get(BUFFER_NUM_ELEMENTS),
        format: format.unwrap_or(ElementFormat::FLOAT4),
        swizzle: match BUFFER_DST_SEL.exists_on(fields.get_isa()) {
            true => unpack_swizzle(fields.get(BUFFER_DST_SEL)),
            false => [0, 1, 2, 3],
        },
    })
}
