//! Buffers, vertex arrays, textures and framebuffers.

use glow::*;

use super::context::{Context, call_gl};
use super::error::GlError;
use super::types::{SamplerType, ScalarType, ValueType};
use crate::virtual_gpu::Argument;

/// The format of a texture or of a framebuffer's attachment.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Attachment {
    /// Four normalised bytes.
    Bytes,
    /// Four 32-bit values of this type.
    Words(ScalarType),
    /// One float.
    Depth,
}

impl Attachment {
    /// Returns the internal format, and the format and the type of a transfer.
    fn get_formats(self) -> [u32; 3] {
        match self {
            Self::Bytes => [RGBA8, RGBA, UNSIGNED_BYTE],
            Self::Words(ScalarType::Int) => [RGBA32I, RGBA_INTEGER, INT],
            Self::Words(ScalarType::Uint) => [RGBA32UI, RGBA_INTEGER, UNSIGNED_INT],
            Self::Words(_) => [RGBA32F, RGBA, FLOAT],
            Self::Depth => [DEPTH_COMPONENT32F, DEPTH_COMPONENT, FLOAT],
        }
    }

    /// Returns the number of words in a pixel.
    pub fn count_words(self) -> usize {
        if matches!(self, Self::Words(_)) { 4 } else { 1 }
    }
}

/// A framebuffer object. Colour attachment `n` is draw buffer `n`.
pub struct Framebuffer {
    size: [usize; 2],
}

impl Framebuffer {
    /// Creates and binds a framebuffer. `attachments` are the formats with their draw buffer indices.
    pub fn new(
        context: &mut Context,
        size: [usize; 2],
        attachments: &[(usize, Attachment)],
    ) -> Result<Self, GlError> {
        let id = context.create_object("Framebuffers")?;
        call_gl!(context, glBindFramebuffer(FRAMEBUFFER, id))?;
        call_gl!(context, glViewport(0, 0, size[0], size[1]))?;
        let mut draw_buffers = Vec::new();
        for &(index, attachment) in attachments {
            let renderbuffer = context.create_object("Renderbuffers")?;
            call_gl!(context, glBindRenderbuffer(RENDERBUFFER, renderbuffer))?;
            call_gl!(
                context,
                glRenderbufferStorage(RENDERBUFFER, attachment.get_formats()[0], size[0], size[1])
            )?;
            let mut point = DEPTH_ATTACHMENT;
            if attachment != Attachment::Depth {
                point = COLOR_ATTACHMENT0 + index as u32;
                draw_buffers.resize(draw_buffers.len().max(index + 1), NONE);
                draw_buffers[index] = point;
            }
            call_gl!(
                context,
                glFramebufferRenderbuffer(FRAMEBUFFER, point, RENDERBUFFER, renderbuffer)
            )?;
        }
        call_gl!(context, glDrawBuffers(draw_buffers.len(), Argument::from_slice(&draw_buffers)))?;
        call_gl!(context, glReadBuffer(NONE))?;
        Ok(Self { size })
    }

    /// Fills an attachment with `value`, which consists of floats unless the format has integers.
    pub fn clear_attachment(
        &self,
        context: &mut Context,
        (index, attachment): (usize, Attachment),
        value: [u32; 4],
    ) -> Result<(), GlError> {
        let value = Argument::from_slice(&value);
        match attachment {
            Attachment::Depth => call_gl!(context, glClearBufferfv(DEPTH, 0, value)),
            Attachment::Words(ScalarType::Int) => {
                call_gl!(context, glClearBufferiv(COLOR, index, value))
            }
            Attachment::Words(ScalarType::Uint) => {
                call_gl!(context, glClearBufferuiv(COLOR, index, value))
            }
            _ => call_gl!(context, glClearBufferfv(COLOR, index, value)),
        }
        .map(drop)
    }

    /// Returns the words of an attachment, in rows from the bottom.
    pub fn read_attachment(
        &self,
        context: &mut Context,
        (index, attachment): (usize, Attachment),
    ) -> Result<Vec<u32>, GlError> {
        if attachment != Attachment::Depth {
            call_gl!(context, glReadBuffer(COLOR_ATTACHMENT0 + index as u32))?;
        }
        let ([width, height], [_, format, data_type]) = (self.size, attachment.get_formats());
        let pixels = Argument::from_capacity(4 * width * height * attachment.count_words());
        let reply =
            call_gl!(context, glReadPixels(0, 0, width, height, format, data_type, pixels))?;
        context.check_error("read the framebuffer")?;
        context.check_refusals()?;
        Ok(reply.into_words())
    }
}

impl Context {
    /// Creates a buffer with `contents`, and binds it to `target`.
    fn create_buffer(&mut self, target: u32, contents: &[u8]) -> Result<u32, GlError> {
        let buffer = self.create_object("Buffers")?;
        call_gl!(self, glBindBuffer(target, buffer))?;
        call_gl!(
            self,
            glBufferData(target, contents.len(), Argument::from_slice(contents), DYNAMIC_READ)
        )
        .map(|_| buffer)
    }

    /// Creates a buffer with `contents`, and binds it to binding point `index` of `target`.
    pub(crate) fn create_indexed_buffer(
        &mut self,
        target: u32,
        index: usize,
        contents: &[u8],
    ) -> Result<u32, GlError> {
        let buffer = self.create_buffer(target, contents)?;
        call_gl!(self, glBindBufferBase(target, index, buffer)).map(|_| buffer)
    }

    pub(crate) fn read_buffer(
        &mut self,
        buffer: u32,
        byte_count: usize,
    ) -> Result<Vec<u8>, GlError> {
        call_gl!(self, glBindBuffer(COPY_READ_BUFFER, buffer))?;
        let contents = Argument::from_capacity(byte_count);
        Ok(call_gl!(self, glGetBufferSubData(COPY_READ_BUFFER, 0, byte_count, contents))?
            .into_bytes())
    }

    /// Creates and binds a vertex array without attributes.
    pub(crate) fn create_vertex_array(&mut self) -> Result<(), GlError> {
        let array = self.create_object("VertexArrays")?;
        call_gl!(self, glBindVertexArray(array)).map(drop)
    }

    /// Binds a new buffer of `values` to `GL_ARRAY_BUFFER`.
    pub(crate) fn create_vertex_buffer(
        &mut self,
        scalar: ScalarType,
        values: impl IntoIterator<Item = u64>,
    ) -> Result<(), GlError> {
        self.create_buffer(ARRAY_BUFFER, &scalar.pack_values(values)).map(drop)
    }

    /// Enables the attribute at `location`, with one `vector_type` of `values` for each vertex.
    pub(crate) fn set_attribute(
        &mut self,
        location: u32,
        vector_type: ValueType,
        values: impl IntoIterator<Item = u64>,
    ) -> Result<(), GlError> {
        let (ValueType { scalar, row_count, .. }, code) =
            (vector_type, vector_type.scalar.get_code());
        self.create_vertex_buffer(scalar, values)?;
        match scalar {
            ScalarType::Float => {
                call_gl!(self, glVertexAttribPointer(location, row_count, code, 0, 0, 0))
            }
            ScalarType::Double => {
                call_gl!(self, glVertexAttribLPointer(location, row_count, code, 0, 0))
            }
            _ => call_gl!(self, glVertexAttribIPointer(location, row_count, code, 0, 0)),
        }?;
        call_gl!(self, glEnableVertexAttribArray(location)).map(drop)
    }

    /// Binds to `unit` a new texture with one level, and with `side` texels or layers on each axis.
    /// `get_word` returns the word with a given index. Filtering is linear, except for integers.
    pub(crate) fn create_texture(
        &mut self,
        unit: u32,
        sampler: SamplerType,
        side: usize,
        get_word: impl Fn(usize) -> u32,
    ) -> Result<(), GlError> {
        const FACE_COUNT: usize = 6;
        let SamplerType { target, scalar, is_shadow } = sampler;
        let attachment = if is_shadow { Attachment::Depth } else { Attachment::Words(scalar) };
        let [internal, format, data_type] = attachment.get_formats();
        let get_texels = |first: usize, count: usize| {
            let indices =
                first * attachment.count_words()..(first + count) * attachment.count_words();
            indices.map(&get_word).collect::<Vec<_>>()
        };
        let texture = self.create_object("Textures")?;
        call_gl!(self, glActiveTexture(TEXTURE0 + unit))?;
        call_gl!(self, glBindTexture(target, texture))?;
        match target {
            TEXTURE_BUFFER => {
                let buffer =
                    self.create_buffer(target, bytemuck::cast_slice(&get_texels(0, side.pow(3))))?;
                return call_gl!(self, glTexBuffer(target, internal, buffer)).map(drop);
            }
            TEXTURE_1D => {
                let texels = Argument::from_slice(&get_texels(0, side));
                call_gl!(
                    self,
                    glTexImage1D(target, 0, internal, side, 0, format, data_type, texels)
                )?;
            }
            TEXTURE_3D | TEXTURE_2D_ARRAY | TEXTURE_CUBE_MAP_ARRAY => {
                let depth = if target == TEXTURE_CUBE_MAP_ARRAY { 2 * FACE_COUNT } else { side };
                let texels = Argument::from_slice(&get_texels(0, side * side * depth));
                call_gl!(
                    self,
                    glTexImage3D(
                        target, 0, internal, side, side, depth, 0, format, data_type, texels
                    )
                )?;
            }
            _ => {
                let is_cube = target == TEXTURE_CUBE_MAP;
                for face in 0..if is_cube { FACE_COUNT } else { 1 } {
                    let image =
                        if is_cube { TEXTURE_CUBE_MAP_POSITIVE_X + face as u32 } else { target };
                    let texels = Argument::from_slice(&get_texels(face * side * side, side * side));
                    call_gl!(
                        self,
                        glTexImage2D(image, 0, internal, side, side, 0, format, data_type, texels)
                    )?;
                }
            }
        }
        let filter = if scalar.is_float() { LINEAR } else { NEAREST };
        let mut parameters = vec![(TEXTURE_MIN_FILTER, filter), (TEXTURE_MAG_FILTER, filter)];
        parameters.extend(is_shadow.then_some((TEXTURE_COMPARE_MODE, COMPARE_REF_TO_TEXTURE)));
        if matches!(target, TEXTURE_CUBE_MAP | TEXTURE_CUBE_MAP_ARRAY) {
            parameters.extend([TEXTURE_WRAP_S, TEXTURE_WRAP_T].map(|axis| (axis, CLAMP_TO_EDGE)));
        }
        parameters.into_iter().try_for_each(|(name, value)| {
            call_gl!(self, glTexParameteri(target, name, value)).map(drop)
        })
    }
}
