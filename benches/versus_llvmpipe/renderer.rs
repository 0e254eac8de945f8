//! Draws the scenes with OpenGL, on llvmpipe or on the virtual GPU.

use glow::*;
use r600emu::chip::Chip;
use r600emu::device::DeviceOptions;
use r600emu::emulate::Settings;
use r600emu::graphics::{Edge, Filter, Sampler};
use r600emu::opengl::{Context, DEFAULT_TIMEOUT, DriverConfig, GlError, StageRun};
use r600emu::program::Stage;
use r600emu::virtual_gpu::{Argument, Environment};

use crate::Result;
use crate::image::{Image, generate_texture_levels};
use crate::scenes::{DrawState, Scene};

const VERTEX_SOURCE: &str = include_str!("scene.vert");
const MAX_LOG_BYTES: usize = 1 << 12;

macro_rules! call_gl {
    ($context:expr, $function:ident($($argument:expr),*)) => {
        $context.call_function(stringify!($function), vec![$($argument.into()),*])?
    };
}

/// A context with a square framebuffer and the texture.
pub struct Renderer {
    context: Context,
    image_size: u32,
    /// The stages are separate programs, so that no linker merges or removes the shader's inputs.
    pipeline: u32,
    vertex_count: usize,
}

impl Renderer {
    pub fn start_llvmpipe(environment: &Environment, image_size: u32) -> Result<Self> {
        Self::from_context(Context::start_native_llvmpipe(environment)?, image_size)
    }

    pub fn start_r600(
        environment: &Environment,
        chip: &'static Chip,
        settings: Settings,
        image_size: u32,
    ) -> Result<Self> {
        let device = DeviceOptions { settings, ..DeviceOptions::default() };
        let config =
            DriverConfig { environment, chip, device, debug_flags: "", timeout: DEFAULT_TIMEOUT };
        Self::from_context(Context::start_r600(&config)?, image_size)
    }

    fn from_context(mut context: Context, image_size: u32) -> Result<Self> {
        let framebuffer = context.create_object("Framebuffers")?;
        call_gl!(context, glBindFramebuffer(FRAMEBUFFER, framebuffer));
        call_gl!(context, glViewport(0, 0, image_size, image_size));
        for (point, format) in [(COLOR_ATTACHMENT0, RGBA8), (DEPTH_ATTACHMENT, DEPTH_COMPONENT24)] {
            let buffer = context.create_object("Renderbuffers")?;
            call_gl!(context, glBindRenderbuffer(RENDERBUFFER, buffer));
            call_gl!(context, glRenderbufferStorage(RENDERBUFFER, format, image_size, image_size));
            call_gl!(context, glFramebufferRenderbuffer(FRAMEBUFFER, point, RENDERBUFFER, buffer));
        }
        for (level, (size, texels)) in generate_texture_levels().enumerate() {
            let texels = Argument::from_slice(&texels);
            call_gl!(
                context,
                glTexImage2D(TEXTURE_2D, level, RGBA8, size, size, 0, RGBA, UNSIGNED_BYTE, texels)
            );
        }
        let vertex_buffer = context.create_object("Buffers")?;
        call_gl!(context, glBindBuffer(ARRAY_BUFFER, vertex_buffer));
        call_gl!(context, glVertexAttribPointer(0, 4, FLOAT, 0, 0, 0));
        call_gl!(context, glEnableVertexAttribArray(0));
        call_gl!(context, glBlendFunc(SRC_ALPHA, ONE_MINUS_SRC_ALPHA));
        call_gl!(context, glDepthFunc(LEQUAL));
        let pipeline = context.create_object("ProgramPipelines")?;
        call_gl!(context, glBindProgramPipeline(pipeline));
        let mut renderer = Self { context, image_size, pipeline, vertex_count: 0 };
        renderer.bind_shader(VERTEX_SHADER_BIT, VERTEX_SHADER, VERTEX_SOURCE)?;
        Ok(renderer)
    }

    pub fn get_driver_name(&mut self) -> Result<String> {
        let renderer = call_gl!(self.context, glGetString(RENDERER)).into_string();
        Ok(format!("{renderer}, {}", call_gl!(self.context, glGetString(VERSION)).into_string()))
    }

    fn bind_shader(&mut self, stage_bit: u32, shader_type: u32, source: &str) -> Result<()> {
        let (context, sources) = (&mut self.context, Argument::from_strings([source]));
        let program = call_gl!(context, glCreateShaderProgramv(shader_type, 1, sources)).to_u32();
        call_gl!(context, glUseProgramStages(self.pipeline, stage_bit, program));
        context.check_error("use the shader").or_else(|error| {
            let log = Argument::from_capacity(MAX_LOG_BYTES);
            let log = call_gl!(context, glGetProgramInfoLog(program, MAX_LOG_BYTES, 0, log));
            Err(format!("{error}\n{}", log.into_string()).into())
        })
    }

    /// Binds the shader and the state of `scene`, clears the framebuffer and draws once. Returns the
    /// run of the pixel shader, unless the driver is llvmpipe.
    pub fn load_scene(&mut self, scene: &Scene) -> Result<Option<StageRun>> {
        self.bind_shader(FRAGMENT_SHADER_BIT, FRAGMENT_SHADER, &scene.source)?;
        let (context, vertices) = (&mut self.context, scene.list_vertices());
        let (byte_count, data) = (size_of_val(&vertices[..]), Argument::from_slice(&vertices));
        call_gl!(context, glBufferData(ARRAY_BUFFER, byte_count, data, STATIC_DRAW));
        self.vertex_count = vertices.len();
        for (name, value) in list_sampler_parameters(scene.sampler) {
            call_gl!(context, glTexParameteri(TEXTURE_2D, name, value));
        }
        call_gl!(context, glDisable(BLEND));
        call_gl!(context, glDisable(DEPTH_TEST));
        if let Some(state) = scene.state {
            call_gl!(context, glEnable(if state == DrawState::Blend { BLEND } else { DEPTH_TEST }));
        }
        call_gl!(context, glClear(COLOR_BUFFER_BIT | DEPTH_BUFFER_BIT));
        let execution = context.execute_work(|context| submit_draw(context, vertices.len()))?;
        if let Some(finding) = execution.iter_findings().find(|finding| finding.is_error()) {
            return Err(format!("{}: {finding}", scene.name).into());
        }
        Ok(execution.find_stage(Stage::Pixel).cloned())
    }

    /// Draws the scene `draw_count` times, and waits for the result.
    pub fn draw_scene(&mut self, draw_count: u32) -> Result<()> {
        for _ in 0..draw_count {
            submit_draw(&mut self.context, self.vertex_count)?;
            // Without this, llvmpipe discards the draws that a later opaque draw covers.
            if self.context.get_device().is_none() {
                call_gl!(self.context, glFinish());
            }
        }
        call_gl!(self.context, glFinish());
        Ok(())
    }

    pub fn read_image(&mut self) -> Result<Image> {
        let size = self.image_size;
        let pixels = Argument::from_capacity(4 * size.pow(2) as usize);
        let reply =
            call_gl!(self.context, glReadPixels(0, 0, size, size, RGBA, UNSIGNED_BYTE, pixels));
        Ok(reply.into_bytes().as_chunks().0.into())
    }
}

fn submit_draw(context: &mut Context, vertex_count: usize) -> std::result::Result<(), GlError> {
    call_gl!(context, glDrawArrays(TRIANGLES, 0, vertex_count));
    Ok(())
}

fn list_sampler_parameters(sampler: Sampler) -> [(u32, u32); 4] {
    let magnification = if sampler.filter == Filter::Point { NEAREST } else { LINEAR };
    let minification =
        if sampler.interpolates_levels { LINEAR_MIPMAP_LINEAR } else { magnification };
    let edge = match sampler.edge {
        Edge::Clamp => CLAMP_TO_EDGE,
        Edge::Wrap => REPEAT,
        Edge::Mirror => MIRRORED_REPEAT,
        Edge::Border => CLAMP_TO_BORDER,
    };
    [
        (TEXTURE_MAG_FILTER, magnification),
        (TEXTURE_MIN_FILTER, minification),
        (TEXTURE_WRAP_S, edge),
        (TEXTURE_WRAP_T, edge),
    ]
}
