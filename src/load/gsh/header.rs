//! The header of one shader in a `.gsh` file: register values, followed by tables.

use std::collections::BTreeMap;

use super::{GshError, Span};
use crate::chip::Isa;
use crate::program::{
    FrontFace, Input, InputKind, Program, Scalar, ShaderInterface, Stage, TypedInput, Uniform,
    UniformMode, ValueType,
};

/// The block types and field offsets of the header of one kind of program.
pub(super) struct HeaderLayout {
    pub name_prefix: &'static str,
    pub stage: Stage,
    pub header_block_type: u32,
    pub program_block_type: u32,
    /// The byte offset of `SQ_PGM_RESOURCES`.
    resources_offset: usize,
    /// The byte offset of the program's size.
    size_offset: usize,
    /// The byte offset of the first table's entry count. A copy program has no tables.
    tables_offset: Option<usize>,
}

impl HeaderLayout {
    pub const ALL: &[HeaderLayout] = &[
        Self::new("vs", Stage::Vertex, [3, 5], 0, 0xd0, Some(0xdc)),
        Self::new("ps", Stage::Pixel, [6, 7], 0, 0xa4, Some(0xb0)),
        Self::new("gs", Stage::Geometry, [8, 9], 0, 0x4c, Some(0x60)),
        Self::new("copy", Stage::Geometry, [8, 10], 0x10, 0x54, None),
        Self::new("cs", Stage::Compute, [14, 15], 0, 0x30, Some(0x38)),
    ];

    const fn new(
        name_prefix: &'static str,
        stage: Stage,
        [header_block_type, program_block_type]: [u32; 2],
        resources_offset: usize,
        size_offset: usize,
        tables_offset: Option<usize>,
    ) -> Self {
        Self {
            name_prefix,
            stage,
            header_block_type,
            program_block_type,
            resources_offset,
            size_offset,
            tables_offset,
        }
    }
}

/// Byte offsets in a vertex shader's header. Each holds a count, followed by that many words.
const SPI_VS_OUT_ID: usize = 0x0c;
const SQ_VTX_SEMANTIC: usize = 0x40;
/// Byte offsets in a geometry shader's header.
const SQ_GS_VERT_ITEMSIZE: usize = 0x14;
const COPY_SPI_VS_OUT_ID: usize = 0x1c;
/// Byte offsets in a pixel shader's header.
const SPI_PS_IN_CONTROL_0: usize = 0x08;
const SPI_PS_IN_CONTROL_1: usize = 0x0c;
const SPI_PS_INPUT_CNTL: usize = 0x10;
const DB_SHADER_CONTROL: usize = 0x9c;
/// The byte offset of a compute shader's work-group size.
const WORK_GROUP_SIZE_OFFSET: usize = 0x60;

/// The byte offset of the attribute table in a vertex shader's header.
const ATTRIBUTE_TABLE_OFFSET: usize = 0x104;
/// A bit of `SQ_PGM_RESOURCES`.
const DX10_CLAMP: u32 = 1 << 21;
/// A bit of `SPI_PS_INPUT_CNTL`.
const FLAT_SHADE: u32 = 1 << 10;
/// The parameter values that the `DEFAULT_VAL` field of `SPI_PS_INPUT_CNTL` selects.
const DEFAULT_VALUES: [[f32; 4]; 4] =
    [[0.0; 4], [0.0, 0.0, 0.0, 1.0], [1.0, 1.0, 1.0, 0.0], [1.0; 4]];

/// The bits of a pointer that hold a byte offset in the header. The other bits tag its target.
const POINTER_OFFSET_MASK: u32 = 0xf_ffff;
const MAX_NAME_BYTES: usize = 255;
/// The constant buffer in which CafeGLSL stores uniforms that belong to no block. Their offsets are
/// in bytes.
const CAFE_GLSL_BLOCK: u32 = 15;
/// The maximum total size of the uniforms. It allows for 16 constant buffers whose words each
/// belong to several uniform entries.
const MAX_UNIFORM_WORDS: u64 = 64 * Uniform::MAX_WORDS as u64;
const NO_SEMANTIC: u32 = 0xff;

#[derive(Clone, Copy)]
pub(super) struct ShaderHeader<'a> {
    pub layout: &'static HeaderLayout,
    pub span: Span<'a>,
}

impl ShaderHeader<'_> {
    /// Sets the stage, resource counts and shader interface of `program` from this header.
    pub fn apply_to_program(self, program: &mut Program) -> Result<(), GshError> {
        let resources = self.span.read_word(self.layout.resources_offset)?;
        let [gprs, stack_size, ..] = resources.to_le_bytes();
        program.stage = Some(self.layout.stage);
        program.gprs = Some(gprs.into());
        program.stack_size = Some(stack_size.into());
        if let Some(tables_offset) = self.layout.tables_offset {
            program.shader = self.read_interface(tables_offset)?;
        }
        program.shader.clamp_keeps_nan = resources & DX10_CLAMP == 0;
        match self.layout.stage {
            Stage::Vertex => {
                program.shader.inputs = self.read_attributes()?;
                program.shader.input_types = self.read_attribute_types(&program.shader.inputs)?;
            }
            Stage::Pixel => {
                program.shader.inputs = self.read_pixel_inputs()?;
                program.shader.front_face = self.read_front_face()?;
                let controls = (0..).zip(self.read_list(SPI_PS_INPUT_CNTL, 32)?);
                let flat_controls = controls.filter(|(_, control)| control & FLAT_SHADE != 0);
                program.shader.flat_parameters = flat_controls.map(|(index, _)| index).collect();
                program.shader.kills = self.span.read_word(DB_SHADER_CONTROL)? >> 6 & 1 != 0;
            }
            Stage::Geometry if self.layout.tables_offset.is_some() => {
                program.shader.emitted_vertex_size =
                    Some(self.span.read_word(SQ_GS_VERT_ITEMSIZE)? & 0x7fff);
            }
            Stage::Compute => program.local_size = Some(self.read_words(WORK_GROUP_SIZE_OFFSET)?),
            _ => {}
        }
        Ok(())
    }

    /// Writes the GPR count, stack size and code size of `program` to this header in `file`, which
    /// is a copy of the original file.
    pub fn patch_file(self, program: &Program, file: &mut [u8]) -> Result<(), GshError> {
        if program.isa() != Isa::R700 {
            let problem = format!("the Wii U runs R700 code, and this is {}", program.isa());
            return Err(GshError::Unwritable(problem));
        }
        let mut resources = self.span.read_word(self.layout.resources_offset)?.to_le_bytes();
        let counts = [("NUM_GPRS", program.gprs), ("STACK_SIZE", program.stack_size)];
        for (field, (name, count)) in resources.iter_mut().zip(counts) {
            let count = count.unwrap_or((*field).into());
            let too_large = |_| {
                GshError::Unwritable(format!("{name} is {count}, and its field holds at most 255"))
            };
            *field = count.try_into().map_err(too_large)?;
        }
        let size = program.words.len() as u32 * 8;
        for (offset, word) in [
            (self.layout.resources_offset, u32::from_le_bytes(resources)),
            (self.layout.size_offset, size),
        ] {
            let field = self.span.get_subspan(offset, 4, "a header is truncated")?;
            file[field.start..field.get_end()].copy_from_slice(&word.to_be_bytes());
        }
        Ok(())
    }

    /// Maps each parameter of this pixel shader to the export of `vertex`, a vertex or copy shader, with the same semantic.
    pub fn match_exports(self, vertex: Self) -> Result<BTreeMap<u32, u32>, GshError> {
        let output_ids = vertex.read_list(
            if vertex.layout.stage == Stage::Geometry { COPY_SPI_VS_OUT_ID } else { SPI_VS_OUT_ID },
            10,
        )?;
        let find_export = |control: u32| {
            let mut semantics = output_ids.iter().flat_map(|word| word.to_le_bytes());
            semantics.position(|id| u32::from(id) == control & 0xff && u32::from(id) != NO_SEMANTIC)
        };
        let controls = (0..).zip(self.read_list(SPI_PS_INPUT_CNTL, 32)?);
        Ok(controls
            .filter_map(|(index, control)| Some((index, find_export(control)? as u32)))
            .collect())
    }

    /// Returns the default value of each parameter of this pixel shader that is not in `exports`.
    pub fn read_defaults(
        self,
        exports: &BTreeMap<u32, u32>,
    ) -> Result<BTreeMap<u32, [u32; 4]>, GshError> {
        let controls = (0..).zip(self.read_list(SPI_PS_INPUT_CNTL, 32)?);
        let unmatched = controls.filter(|(index, _)| !exports.contains_key(index));
        let get_value = |control: u32| DEFAULT_VALUES[control as usize >> 8 & 3].map(f32::to_bits);
        Ok(unmatched.map(|(index, control)| (index, get_value(control))).collect())
    }

    /// Returns the attribute inputs. The hardware loads the attribute whose semantic has index `n`
    /// in the list into GPR `n + 1`.
    fn read_attributes(self) -> Result<Vec<Input>, GshError> {
        let semantics = (1..).zip(self.read_list(SQ_VTX_SEMANTIC, 32)?);
        let used =
            semantics.map(|(gpr, word)| (gpr, word & 0xff)).filter(|&(_, id)| id != NO_SEMANTIC);
        Ok(used.map(|(gpr, id)| Input { gpr, kind: InputKind::Attribute(id) }).collect())
    }

    /// Returns the types of the `inputs` that the attribute table declares as integers.
    fn read_attribute_types(
        self,
        inputs: &[Input],
    ) -> Result<BTreeMap<TypedInput, ValueType>, GshError> {
        let mut types = BTreeMap::new();
        for [_, kind, _, location] in self.read_table(ATTRIBUTE_TABLE_OFFSET)? {
            let input = inputs.iter().find(|input| input.kind == InputKind::Attribute(location));
            // These type codes are `int`, `uint` and their vectors.
            let input = input.filter(|_| matches!(kind, 2 | 3 | 15..=20));
            types.extend(input.map(|input| (TypedInput::Gpr(input.gpr), ValueType::Integer)));
        }
        Ok(types)
    }

    /// Returns the pixel shader's inputs. Parameter `n` is loaded into GPR `n`, unless the position
    /// is assigned to that GPR.
    fn read_pixel_inputs(self) -> Result<Vec<Input>, GshError> {
        let parameters = 0..self.read_list(SPI_PS_INPUT_CNTL, 32)?.len() as u32;
        let mut kinds: BTreeMap<_, _> =
            parameters.map(|index| (index, InputKind::Parameter(index))).collect();
        let control = self.span.read_word(SPI_PS_IN_CONTROL_0)?;
        if control >> 8 & 1 != 0 {
            kinds.insert(control >> 10 & 31, InputKind::Position);
        }
        Ok(kinds.into_iter().map(|(gpr, kind)| Input { gpr, kind }).collect())
    }

    fn read_front_face(self) -> Result<Option<FrontFace>, GshError> {
        let control = self.span.read_word(SPI_PS_IN_CONTROL_1)?;
        Ok((control >> 8 & 1 != 0).then_some(FrontFace {
            gpr: control >> 12 & 31,
            chan: control >> 9 & 3,
            is_integer: control >> 11 & 1 != 0,
        }))
    }

    /// Reads the five tables that every stage has, starting at byte `tables_offset`.
    fn read_interface(self, tables_offset: usize) -> Result<ShaderInterface, GshError> {
        let mut shader = ShaderInterface::default();
        let blocks = self.read_table::<3>(tables_offset)?;
        // The uniform mode precedes the tables. A compute shader has no mode and always uses
        // blocks.
        let uses_registers =
            self.layout.stage != Stage::Compute && self.span.read_word(tables_offset - 4)? == 0;
        shader.uniform_mode =
            Some(if uses_registers { UniformMode::Registers } else { UniformMode::Blocks });
        for [name, kind, count, offset, block] in self.read_table(tables_offset + 8)? {
            let (name, (scalar, rows, columns)) =
                (self.read_name(name)?, decode_variable_type(kind));
            let (buffer, offset) = match blocks.get(block as usize) {
                Some(&[_, buffer, _]) => (Some(buffer), offset),
                None if uses_registers => (None, offset),
                None => (Some(CAFE_GLSL_BLOCK), offset / 4),
            };
            // An array is followed by an entry for each element, which repeats the array's length.
            let is_element = name.ends_with(']') && !name.ends_with("[0]");
            let count = if is_element { 1 } else { count.max(1) };
            shader.uniforms.push(Uniform { name, buffer, offset, scalar, rows, columns, count });
        }
        let word_counts = shader
            .uniforms
            .iter()
            .map(|uniform| u64::from(uniform.rows * uniform.columns) * u64::from(uniform.count));
        if word_counts.sum::<u64>() > MAX_UNIFORM_WORDS {
            return Err(self.span.create_error(
                tables_offset + 8,
                "the uniforms exceed the total size of the constant buffers",
            ));
        }
        for [value @ .., offset] in self.read_table::<5>(tables_offset + 16)? {
            shader.initial_values.insert(offset, value);
        }
        for [index, value] in self.read_table(tables_offset + 24)? {
            shader.loop_constants.insert(index, value);
        }
        for [name, _, unit] in self.read_table(tables_offset + 32)? {
            shader.samplers.insert(self.read_name(name)?, unit);
        }
        Ok(shader)
    }

    fn read_words<const N: usize>(self, offset: usize) -> Result<[u32; N], GshError> {
        let mut words = [0; N];
        for (index, word) in words.iter_mut().enumerate() {
            *word = self.span.read_word(offset + 4 * index)?;
        }
        Ok(words)
    }

    /// Reads the count at `offset`, which must not exceed `capacity`, and the words that follow it.
    fn read_list(self, offset: usize, capacity: u32) -> Result<Vec<u32>, GshError> {
        let count = self.span.read_word(offset)?;
        if count > capacity {
            return Err(self.span.create_error(offset, "a list of semantics is too long"));
        }
        (1..=count as usize).map(|index| self.span.read_word(offset + 4 * index)).collect()
    }

    /// Reads the table whose entry count and pointer are at `offset`. Each entry has `N` words.
    fn read_table<const N: usize>(self, offset: usize) -> Result<Vec<[u32; N]>, GshError> {
        let [count, pointer] = self.read_words(offset)?;
        let entries =
            ((pointer & POINTER_OFFSET_MASK) as usize..).step_by(4 * N).take(count as usize);
        let entries: Result<_, _> =
            entries.map(|entry_offset| self.read_words(entry_offset)).collect();
        entries.map_err(|_| {
            self.span.create_error(offset, "a table extends past the end of its header")
        })
    }

    /// Reads the NUL-terminated name that `pointer` refers to.
    fn read_name(self, pointer: u32) -> Result<String, GshError> {
        let start = (pointer & POINTER_OFFSET_MASK) as usize;
        let text = self.span.bytes.get(start..).unwrap_or_default();
        let length = text.iter().take(MAX_NAME_BYTES + 1).position(|&byte| byte == 0);
        let length =
            length.ok_or_else(|| self.span.create_error(start, "a name has no NUL terminator"))?;
        Ok(String::from_utf8_lossy(&text[..length]).into_owned())
    }
}

/// Returns the component type, row count and column count of the `GX2ShaderVarType` `kind`. A
/// double counts as two words.
fn decode_variable_type(kind: u32) -> (Scalar, u32, u32) {
    match kind {
        2 => (Scalar::I32, 1, 1),
        4 => (Scalar::F32, 1, 1),
        5..=8 => (Scalar::U32, 2 * (kind - 4), 1),
        9..=11 => (Scalar::F32, kind - 7, 1),
        12..=14 => (Scalar::U32, kind - 10, 1),
        15..=17 => (Scalar::I32, kind - 13, 1),
        18..=20 => (Scalar::U32, kind - 16, 1),
        21..=29 => (Scalar::F32, 2 + (kind - 21) % 3, 2 + (kind - 21) / 3),
        30..=38 => (Scalar::U32, 2 * (2 + (kind - 30) % 3), 2 + (kind - 30) / 3),
        _ => (Scalar::U32, 1, 1),
    }
}
