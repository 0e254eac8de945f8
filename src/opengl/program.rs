//! Compiles and links programs, and sets their uniforms.

use glow::*;

use super::context::{Context, call_gl};
use super::error::GlError;
use super::reflection::{Block, InterfaceQuery, Variable};
use super::source::ShaderSource;
use super::types::{ScalarType, ValueType};
use crate::virtual_gpu::Argument;

/// The limit on the length of a compiler's or a linker's log.
const MAX_LOG_BYTES: usize = 1 << 14;

#[derive(Clone, Copy, Default)]
pub struct LinkOptions<'a> {
    /// Whether a single stage is linked with all its inputs and outputs.
    pub is_separable: bool,
    /// The name of the attribute that has location 0.
    pub position_attribute: Option<&'a str>,
    /// The outputs that transform feedback writes to one buffer.
    pub captured_outputs: &'a [String],
}

/// A linked program. Uniform block `n` has binding point `n`.
pub struct GlProgram {
    pub id: u32,
    /// The uniforms, including the members of blocks.
    pub uniforms: Vec<Variable>,
    /// The contents of each uniform block, and its layout.
    uniform_blocks: Vec<(Vec<u8>, Block)>,
}

impl GlProgram {
    pub fn link_sources(
        context: &mut Context,
        sources: &[ShaderSource],
        options: LinkOptions,
    ) -> Result<Self, GlError> {
        let id = call_gl!(context, glCreateProgram())?.to_u32();
        for source in sources {
            let shader = call_gl!(context, glCreateShader(source.get_shader_type()))?.to_u32();
            context.check_error(&format!("create a {} shader", source.stage))?;
            call_gl!(
                context,
                glShaderSource(shader, 1, Argument::from_strings([&*source.text]), 0)
            )?;
            call_gl!(context, glCompileShader(shader))?;
            require_status(context, "Shader", shader, COMPILE_STATUS)?;
            call_gl!(context, glAttachShader(id, shader))?;
            call_gl!(context, glDeleteShader(shader))?;
        }
        if options.is_separable {
            call_gl!(context, glProgramParameteri(id, PROGRAM_SEPARABLE, 1))?;
        }
        if let Some(name) = options.position_attribute {
            call_gl!(context, glBindAttribLocation(id, 0, name))?;
        }
        if let names @ [_, ..] = options.captured_outputs {
            let strings = Argument::from_strings(names.iter().map(String::as_str));
            call_gl!(
                context,
                glTransformFeedbackVaryings(id, names.len(), strings, INTERLEAVED_ATTRIBS)
            )?;
        }
        call_gl!(context, glLinkProgram(id))?;
        require_status(context, "Program", id, LINK_STATUS)?;

        let uniforms =
            InterfaceQuery { context, program: id, interface: UNIFORM }.list_variables()?;
        let uniform_blocks = InterfaceQuery { context, program: id, interface: UNIFORM_BLOCK }
            .list_blocks(&uniforms)?;
        for index in 0..uniform_blocks.len() {
            call_gl!(context, glUniformBlockBinding(id, index, index))?;
        }
        let uniform_blocks =
            uniform_blocks.into_iter().map(|block| (vec![0; block.size], block)).collect();
        Ok(Self { id, uniforms, uniform_blocks })
    }

    /// Returns the variables of `interface`, such as `GL_PROGRAM_INPUT`.
    pub fn list_variables(
        &self,
        context: &mut Context,
        interface: u32,
    ) -> Result<Vec<Variable>, GlError> {
        InterfaceQuery { context, program: self.id, interface }.list_variables()
    }

    /// Returns the storage blocks, and assigns binding point `n` to block `n`.
    pub fn bind_storage_blocks(&self, context: &mut Context) -> Result<Vec<Block>, GlError> {
        let variables = self.list_variables(context, BUFFER_VARIABLE)?;
        if variables.is_empty() {
            // A driver without storage buffers reports an error for the query.
            return call_gl!(context, glGetError()).map(|_| Vec::new());
        }
        let blocks = InterfaceQuery { context, program: self.id, interface: SHADER_STORAGE_BLOCK }
            .list_blocks(&variables)?;
        for index in 0..blocks.len() {
            call_gl!(context, glShaderStorageBlockBinding(self.id, index, index))?;
        }
        Ok(blocks)
    }

    /// Returns the uniform that `name` denotes, and the index of its array element.
    pub fn find_uniform(&self, name: &str) -> Option<(&Variable, usize)> {
        let find_variable = |name| self.uniforms.iter().find(|uniform| uniform.name == name);
        find_variable(name).map(|uniform| (uniform, 0)).or_else(|| {
            let (array_name, index) = name.strip_suffix(']')?.rsplit_once('[')?;
            let (uniform, index) = (find_variable(array_name)?, index.parse().ok()?);
            (index < uniform.array_size).then_some((uniform, index))
        })
    }

    /// Sets `uniform` to `values`, from array element `first_index` on.
    pub fn set_uniform(
        &mut self,
        context: &mut Context,
        (uniform, first_index): (&Variable, usize),
        value_type: ValueType,
        values: &[u64],
    ) -> Result<(), GlError> {
        let Some(location) = uniform.location else {
            self.set_block_member((uniform, first_index), value_type, values);
            return Ok(());
        };
        let ValueType { scalar, row_count, column_count } = value_type;
        let suffix = match scalar {
            ScalarType::Float => "f",
            ScalarType::Double => "d",
            ScalarType::Int | ScalarType::Bool => "i",
            ScalarType::Uint => "ui",
        };
        let shape = match column_count {
            1 => row_count.to_string(),
            _ if column_count == row_count => format!("Matrix{row_count}"),
            _ => format!("Matrix{column_count}x{row_count}"),
        };
        let element_count = values.len() / value_type.count_components();
        let mut arguments =
            vec![self.id.into(), (location as usize + first_index).into(), element_count.into()];
        arguments.extend((column_count > 1).then(|| Argument::Value(FALSE.into())));
        arguments.push(Argument::Input(scalar.pack_values(values.iter().copied())));
        context.call_function(&format!("glProgramUniform{shape}{suffix}v"), arguments).map(drop)
    }

    /// Sets the member `uniform` in each block that has it. The blocks of an array share their members.
    fn set_block_member(
        &mut self,
        (uniform, first_index): (&Variable, usize),
        value_type: ValueType,
        values: &[u64],
    ) {
        let size = value_type.scalar.get_size();
        let blocks = self
            .uniform_blocks
            .iter_mut()
            .filter(|(_, block)| block.members.iter().any(|member| member.name == uniform.name));
        for (block_count, (contents, _)) in blocks.enumerate() {
            let offsets = (first_index..).flat_map(|index| uniform.iter_offsets(value_type, index));
            // Each further block of an array gets the values in another order.
            for (value, offset) in
                values.iter().cycle().skip(block_count).take(values.len()).zip(offsets)
            {
                if let Some(bytes) = contents.get_mut(offset..offset + size) {
                    bytes.copy_from_slice(&value.to_le_bytes()[..size]);
                }
            }
        }
    }

    /// Makes the program current, and uploads its uniform blocks.
    pub fn activate_program(&self, context: &mut Context) -> Result<(), GlError> {
        call_gl!(context, glUseProgram(self.id))?;
        for (index, (contents, _)) in self.uniform_blocks.iter().enumerate() {
            context.create_indexed_buffer(UNIFORM_BUFFER, index, contents)?;
        }
        Ok(())
    }

    pub fn delete_program(self, context: &mut Context) -> Result<(), GlError> {
        call_gl!(context, glUseProgram(0))?;
        call_gl!(context, glDeleteProgram(self.id)).map(drop)
    }
}

/// Fails with the log of `object` unless its `status` is true. `kind` is `Shader` or `Program`.
fn require_status(
    context: &mut Context,
    kind: &str,
    object: u32,
    status: u32,
) -> Result<(), GlError> {
    let arguments = vec![object.into(), status.into(), Argument::from_capacity(4)];
    if context.call_function(&format!("glGet{kind}iv"), arguments)?.into_words() != [0] {
        return Ok(());
    }
    let arguments =
        vec![object.into(), MAX_LOG_BYTES.into(), 0.into(), Argument::from_capacity(MAX_LOG_BYTES)];
    let log = context.call_function(&format!("glGet{kind}InfoLog"), arguments)?.into_string();
    context.check_log()?;
    Err(GlError::Rejected(log.trim().into()))
}
