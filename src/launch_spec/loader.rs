//! Loads a [`LaunchSpec`] into a [`Launch`] by reading files and generating data.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use super::error::{InputError, InputId, LaunchSpecError};
use super::spec::{GraphicsSpec, LaunchSpec};
use super::values::{GridSize, Indexed, Named, Word};
use crate::chip::Chip;
use crate::data::{DataSpec, RandomStreamId};
use crate::graphics::{DATA_SHARE_WORDS, LOCAL_MEMORY_WORDS, MAX_PIXELS, VertexBuffer};
use crate::launch::{Launch, Work, WorkRange};
use crate::load;
use crate::program::{Program, Stage};

/// The maximum total size of the buffers of one launch, whose addresses are all below 2^31.
const MAX_LAUNCH_BYTES: u64 = 2 << 30;
/// The maximum size of the values of one register over all lanes.
const MAX_REGISTER_BYTES: u64 = 16 * MAX_PIXELS;
/// The maximum size of a constant buffer or of the constant file.
const MAX_CONSTANT_BYTES: u64 = 16 << 20;
/// The number of texture units that a `RESOURCE_ID` can address.
const TEXTURE_UNIT_COUNT: u32 = 256;

impl LaunchSpec {
    /// Reads and generates all inputs for `program`. Random data depends on `seed`.
    pub fn load_launch(&self, program: &Program, seed: u64) -> Result<Launch, LaunchSpecError> {
        let mut launch = self.load_data(seed)?;
        if let Some(path) = &self.fetch_shader {
            let shader = load_fetch_shader(path, program.chip);
            launch.fetch_shader = Some(attribute_error(shader, InputId::FetchShader)?);
        }
        self.graphics.load_inputs(program, &mut launch)?;
        Ok(launch)
    }

    /// Reads and generates the inputs that do not depend on a program, which excludes
    /// `fetch_shader` and `graphics`. Random data depends on `seed`.
    pub fn load_data(&self, seed: u64) -> Result<Launch, LaunchSpecError> {
        let sizes =
            (0..self.args.len()).filter_map(|index| self.get_buffer_data(index)?.get_byte_count());
        if sizes.sum::<u64>() > MAX_LAUNCH_BYTES {
            return Err(LaunchSpecError::BuffersTooLarge(MAX_LAUNCH_BYTES));
        }
        let args = (0..).zip(&self.args).map(|(index, arg)| {
            attribute_error(arg.load_argument(seed, index), InputId::Argument(index))
        });
        let cfile =
            self.cfile.as_ref().map(|data| load_registers(data, seed, RandomStreamId::Cfile));
        Ok(Launch {
            work: self.to_work()?,
            args: args.collect::<Result<_, _>>()?,
            gprs: load_table(&self.gprs, InputId::Gpr, |index, data| {
                load_registers(data, seed, RandomStreamId::Gpr(index))
            })?,
            params: load_table(&self.params, InputId::Parameter, |index, data| {
                load_registers(data, seed, RandomStreamId::Param(index))
            })?,
            constants: load_table(&self.constants, InputId::ConstantBuffer, |index, data| {
                load_words(data, seed, RandomStreamId::Const(index))
            })?,
            cfile: attribute_error(cfile.transpose(), InputId::ConstantFile)?.unwrap_or_default(),
            loop_constants: load_table(&self.loop_constants, InputId::LoopConstant, |_, word| {
                Ok(word.0)
            })?,
            bool_constants: self.bool_constants.map_or(0, |Word(bits)| bits),
            seed,
            ..Launch::default()
        })
    }

    fn to_work(&self) -> Result<Work, LaunchSpecError> {
        let Some(global) = self.global.as_ref().or(self.local.as_ref()) else {
            return Ok(self.lane_count.map_or(Work::Wavefront, |Word(count)| Work::Lanes(count)));
        };
        let offset = self.global_offset.as_ref();
        if offset.is_some_and(|offset| offset.0.len() > global.0.len()) {
            return Err(LaunchSpecError::OffsetDimensions);
        }
        let offset = offset.map_or([0; 3], |offset| offset.to_array(0));
        let overflows =
            |(&size, first_id): (&u32, u32)| first_id.checked_add(size.saturating_sub(1)).is_none();
        if global.0.iter().zip(offset).any(overflows) {
            return Err(LaunchSpecError::OffsetOverflow);
        }
        Ok(Work::Range(WorkRange {
            dimensions: global.0.len() as u32,
            global: global.to_array(1),
            local: self.local.as_ref().map(|local| local.to_array(1)),
            offset,
        }))
    }
}

impl GraphicsSpec {
    /// Adds these inputs to a `launch` of `program`.
    fn load_inputs(&self, program: &Program, launch: &mut Launch) -> Result<(), LaunchSpecError> {
        if let Some(GridSize { width, height }) = self.grid {
            launch.work = Work::Grid { width, height };
        }
        let (seed, inputs) = (launch.seed, &mut launch.graphics);
        for Named { name, value: spec } in &self.textures {
            let input = InputId::Texture(name.clone());
            let texture = Arc::new(attribute_error(spec.load_texture(), input.clone())?);
            insert_unique(&mut inputs.textures, find_texture_unit(program, name)?, texture, input)?;
        }
        for Named { name, value: sampler } in &self.samplers {
            let (unit, input) = (find_texture_unit(program, name)?, InputId::Sampler(name.clone()));
            insert_unique(&mut inputs.samplers, unit, **sampler, input)?;
        }
        for Named { name, value: data } in &self.uniforms {
            let input = InputId::Uniform(name.clone());
            let words = attribute_error(load_uniform(program, name, data, seed), input.clone())?;
            insert_unique(&mut inputs.uniforms, name.clone(), words, input)?;
        }
        inputs.vertex_buffers =
            load_table(&self.vertex_buffers, InputId::VertexBuffer, |index, data| {
                // A shader has no arguments, so their random streams are unused.
                let bytes = data.load_buffer(seed, RandomStreamId::Arg(index))?.bytes().into();
                Ok(VertexBuffer { stride: None, bytes })
            })?;
        inputs.images =
            load_table(&self.images, InputId::Image, |_, spec| Ok(Arc::new(spec.load_texture()?)))?;
        let memories = [
            (&self.ring, &mut inputs.ring, InputId::Ring, MAX_REGISTER_BYTES),
            (
                &self.local_memory,
                &mut inputs.local_memory,
                InputId::LocalMemory,
                4 * LOCAL_MEMORY_WORDS as u64,
            ),
            (
                &self.data_share,
                &mut inputs.data_share,
                InputId::DataShare,
                4 * DATA_SHARE_WORDS as u64,
            ),
        ];
        for (index, (data, words, input, limit)) in (0..).zip(memories) {
            let result = data.as_ref().map(|data| {
                load_limited_words(data, seed, RandomStreamId::StageMemory(index), limit)
            });
            *words = attribute_error(result.transpose(), input)?.unwrap_or_default();
        }
        for &Indexed { index, value: stride } in &self.vertex_strides {
            let buffer = inputs.vertex_buffers.get_mut(&index);
            buffer.ok_or(LaunchSpecError::StrideWithoutBuffer(index))?.stride = Some(stride);
        }
        Ok(())
    }
}

/// Loads the only fetch shader in the file at `path`, which may be a log with other stages too.
fn load_fetch_shader(path: &Path, chip: &'static Chip) -> Result<Program, InputError> {
    let options = load::Options { chip: Some(chip), ..load::Options::default() };
    let mut programs = load::open(path, &options)?.programs;
    programs.retain(|program| program.stage.is_none_or(|stage| stage == Stage::Fetch));
    programs.dedup_by(|later, earlier| later.words == earlier.words);
    match programs.len() {
        1 => Ok(programs.remove(0)),
        count => Err(InputError::FetchShaderCount { origin: load::origin(path), count }),
    }
}

/// Resolves `name`, which is a texture unit number or the name of a sampler of `program`.
fn find_texture_unit(program: &Program, name: &str) -> Result<u32, LaunchSpecError> {
    let samplers = &program.shader.samplers;
    match name.parse().ok().or_else(|| samplers.get(name).copied()) {
        Some(unit @ ..TEXTURE_UNIT_COUNT) => Ok(unit),
        _ => Err(LaunchSpecError::UnknownTextureUnit {
            name: name.into(),
            unit_count: TEXTURE_UNIT_COUNT,
            sampler_names: samplers.keys().cloned().collect(),
        }),
    }
}

fn load_uniform(
    program: &Program,
    name: &str,
    data: &DataSpec,
    seed: u64,
) -> Result<Vec<u32>, InputError> {
    check_element_type(data)?;
    let index = program.shader.uniforms.iter().position(|uniform| uniform.matches_name(name));
    let stream = RandomStreamId::Uniform(index.map_or(u32::MAX, |index| index as u32));
    Ok(data.load_buffer(seed, stream)?.words().to_vec())
}

fn load_registers(
    data: &DataSpec,
    seed: u64,
    stream: RandomStreamId,
) -> Result<Vec<u32>, InputError> {
    check_element_type(data)?;
    load_words(data, seed, stream)
}

fn check_element_type(data: &DataSpec) -> Result<(), InputError> {
    (data.element.size() == 4).ok_or(InputError::ElementType(data.element))
}

fn load_words(data: &DataSpec, seed: u64, stream: RandomStreamId) -> Result<Vec<u32>, InputError> {
    let is_constant = matches!(stream, RandomStreamId::Const(_) | RandomStreamId::Cfile);
    let limit = if is_constant { MAX_CONSTANT_BYTES } else { MAX_REGISTER_BYTES };
    load_limited_words(data, seed, stream, limit)
}

/// Loads `data`, which must not exceed `limit` bytes.
fn load_limited_words(
    data: &DataSpec,
    seed: u64,
    stream: RandomStreamId,
    limit: u64,
) -> Result<Vec<u32>, InputError> {
    let check_size = |size: u64| (size <= limit).ok_or(InputError::TooLarge(limit));
    data.get_byte_count().map_or(Ok(()), check_size)?;
    let buffer = data.load_buffer(seed, stream)?;
    check_size(buffer.bytes().len() as u64)?;
    Ok(buffer.words().to_vec())
}

/// Maps the index of each entry to the result of `load_value`. A repeated index is an error.
fn load_table<T, V, const COUNT: u32>(
    entries: &[Indexed<T, COUNT>],
    to_input_id: fn(u32) -> InputId,
    load_value: impl Fn(u32, &T) -> Result<V, InputError>,
) -> Result<BTreeMap<u32, V>, LaunchSpecError> {
    let mut table = BTreeMap::new();
    for &Indexed { index, ref value } in entries {
        let value = attribute_error(load_value(index, value), to_input_id(index))?;
        insert_unique(&mut table, index, value, to_input_id(index))?;
    }
    Ok(table)
}

fn insert_unique<K: Ord, V>(
    table: &mut BTreeMap<K, V>,
    key: K,
    value: V,
    input: InputId,
) -> Result<(), LaunchSpecError> {
    table.insert(key, value).is_none().ok_or(LaunchSpecError::Duplicate(input))
}

/// Wraps the error of `result` in one that identifies `input`.
fn attribute_error<T>(
    result: Result<T, impl Into<InputError>>,
    input: InputId,
) -> Result<T, LaunchSpecError> {
    result.map_err(|error| LaunchSpecError::Input { input, source: Box::new(error.into()) })
}
