//! Decoded fetch instructions.

use crate::chip::Chip;
use crate::exec::driver::Bindings;
use crate::exec::memory::{Addressing, Resource, Scope};
use crate::exec::registers::{GprSet, VReg};
use crate::graphics::{ElementFormat, TextureFetch, get_id_base};
use crate::isa::fetch::{self, texture, vertex};
use crate::isa::{FetchFormat, FetchInst, FetchOp, Instruction};

const FMT_8: u32 = 1;
const FMT_16: u32 = 5;
const NUM_FORMAT_INT: u32 = 1;

/// One instruction of a fetch clause.
#[derive(Clone, Copy)]
pub struct Fetch {
    pub inst: FetchInst,
    /// The word address of the instruction.
    pub slot: usize,
    pub fetches_whole_quads: bool,
    /// The decoded form of a vertex fetch whose registers and resource do not depend on the loop
    /// index or a CF index.
    pub static_fetch: Option<VertexFetch>,
    /// The decoded form of a texture instruction that the emulator supports.
    pub texture_fetch: Option<DecodedTextureFetch>,
}

#[derive(Clone, Copy)]
pub struct DecodedTextureFetch {
    pub(crate) fetch: TextureFetch,
    pub source: SwizzledGpr,
    pub destination: SwizzledGpr,
    /// The id of the resource and that of the sampler, each with its index mode.
    pub ids: [(u32, u32); 2],
    /// The value that a draw adds to both ids.
    pub id_base: u32,
}

#[derive(Clone, Copy)]
pub struct SwizzledGpr {
    pub gpr: u32,
    /// Whether the loop index is added to `gpr`.
    pub is_relative: bool,
    /// The `SRC_SEL` or `DST_SEL` field of each channel.
    pub selects: [u32; 4],
}

impl DecodedTextureFetch {
    pub fn decode(inst: FetchInst) -> Option<Self> {
        let decode_operand = |gpr, is_relative, swizzle: &[_]| SwizzledGpr {
            gpr: inst.get(gpr),
            is_relative: inst.has(is_relative),
            selects: std::array::from_fn(|channel| inst.get(swizzle[channel])),
        };
        Some(Self {
            fetch: TextureFetch::from_instruction(inst)?,
            source: decode_operand(fetch::SRC_GPR, fetch::SRC_REL, texture::SRC_SWIZZLE),
            destination: decode_operand(fetch::DST_GPR, fetch::DST_REL, fetch::DST_SWIZZLE),
            ids: [
                (inst.get(texture::RESOURCE_ID), inst.get(texture::RESOURCE_INDEX_MODE)),
                (inst.get(texture::SAMPLER_ID), inst.get(texture::SAMPLER_INDEX_MODE)),
            ],
            id_base: get_id_base(inst),
        })
    }
}

impl Fetch {
    pub fn decode(inst: FetchInst, slot: usize, chip: &Chip, bindings: &Bindings) -> Self {
        let indexing_fields = [fetch::SRC_REL, fetch::DST_REL, vertex::BUFFER_INDEX_MODE];
        let is_static = inst.op() == Some(FetchOp::VFETCH)
            && !indexing_fields.into_iter().any(|field| inst.has(field));
        let resource =
            bindings.find_resource(inst, inst.get(vertex::BUFFER_ID)).filter(|_| is_static);
        let gprs = [fetch::SRC_GPR, fetch::DST_GPR].map(|field| inst.get(field));
        Self {
            inst,
            slot,
            fetches_whole_quads: inst.has(fetch::FETCH_WHOLE_QUAD)
                && inst.format() != FetchFormat::DataShare,
            static_fetch: resource
                .and_then(|resource| VertexFetch::decode(inst, chip, resource, bindings, gprs)),
            texture_fetch: DecodedTextureFetch::decode(inst),
        }
    }

    /// Allows the fetch to overwrite inactive lanes, unless its destination is in `live_gprs`.
    pub fn preserve_only(&mut self, live_gprs: &GprSet) {
        if let Some(fetch) = &mut self.static_fetch
            && let Some(destination) = fetch.scalar_destination
        {
            fetch.preserves_inactive_lanes = live_gprs.contains(destination);
        }
    }
}

/// A vertex fetch with its registers and its resource resolved.
#[derive(Clone, Copy)]
pub struct VertexFetch {
    pub addressing: Addressing,
    /// The difference between the indices of adjacent elements, or 0 if it is not an integer.
    pub index_stride: u32,
    pub index_register: VReg,
    /// The base vertex or instance. If it is not 0, `layout` is [`ElementLayout::Converted`].
    pub index_offset: u32,
    /// The x channel of the destination GPR.
    pub destination: VReg,
    /// The `DST_SEL` field of each channel.
    pub selects: [u32; 4],
    /// The only register written, if the fetch copies one unconverted word, short or byte to it.
    pub scalar_destination: Option<VReg>,
    pub preserves_inactive_lanes: bool,
    pub format: ElementFormat,
    pub layout: ElementLayout,
}

/// Classifies an element format by how it can be read with vector instructions.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ElementLayout {
    /// Whole words that need no conversion.
    Words,
    /// One unsigned integer with this number of bits.
    SubWord(u32),
    /// A format that is converted one lane at a time.
    Converted,
}

impl VertexFetch {
    /// Returns `None` if `inst` has an invalid data format.
    pub fn decode(
        inst: FetchInst,
        chip: &Chip,
        resource: &Resource,
        bindings: &Bindings,
        [source_gpr, destination_gpr]: [u32; 2],
    ) -> Option<Self> {
        let format = match inst.has(vertex::USE_CONST_FIELDS) {
            true => resource.format,
            false => ElementFormat::from_fetch(inst)?,
        };
        let format = format.apply_errata(chip);
        let fetch_type = inst.get(vertex::FETCH_TYPE) as usize;
        let index_offset = bindings.index_offsets.get(fetch_type).copied().unwrap_or(0);
        let layout = if index_offset == 0 {
            classify_format(inst, format)
        } else {
            ElementLayout::Converted
        };
        let element_size = format.get_size() as u32;
        let selects: [u32; 4] =
            std::array::from_fn(|channel| match inst.get(fetch::DST_SWIZZLE[channel]) {
                select @ 0..4 if inst.has(vertex::USE_CONST_FIELDS) => {
                    resource.swizzle[select as usize]
                }
                select => select,
            });
        // Compilers fetch four components and use fewer, even at the end of a buffer.
        let last_component = selects.into_iter().filter(|&select| select < 4).max().unwrap_or(0);
        let stride = if inst.has(vertex::CONST_BUF_NO_STRIDE) { 0 } else { resource.stride };

        let mut written_channels = (0..4).filter(|&channel| selects[channel as usize] < 6);
        let scalar_channel = written_channels.next().filter(|&channel| {
            selects[channel as usize] == 0
                && written_channels.next().is_none()
                && layout != ElementLayout::Converted
                && element_size <= 4
                && resource.scope != Scope::RatReturn
        });
        Some(Self {
            addressing: Addressing {
                scope: resource.scope,
                stride,
                offset: resource.offset + inst.get(vertex::OFFSET),
                byte_count: format.get_prefix_size(last_component as usize + 1) as u32,
            },
            index_stride: if element_size.is_multiple_of(stride) {
                element_size / stride
            } else {
                0
            },
            index_register: VReg::from_gpr(source_gpr, inst.get(fetch::SRC_SEL_X)),
            index_offset,
            destination: VReg::from_gpr(destination_gpr, 0),
            selects,
            scalar_destination: scalar_channel
                .map(|channel| VReg::from_gpr(destination_gpr, channel)),
            preserves_inactive_lanes: true,
            format,
            layout,
        })
    }
}

fn classify_format(inst: FetchInst, format: ElementFormat) -> ElementLayout {
    let is_unsigned_integer = inst.get(fetch::NUM_FORMAT_ALL) == NUM_FORMAT_INT
        && ![vertex::USE_CONST_FIELDS, fetch::FORMAT_COMP_ALL, fetch::ENDIAN_SWAP]
            .into_iter()
            .any(|field| inst.has(field));
    match inst.get(fetch::DATA_FORMAT) {
        _ if format.is_raw_words() => ElementLayout::Words,
        FMT_8 | FMT_16 if is_unsigned_integer => {
            ElementLayout::SubWord(format.get_size() as u32 * 8)
        }
        _ => ElementLayout::Converted,
    }
}
