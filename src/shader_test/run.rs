//! Executes the commands of a script.

use std::collections::BTreeMap;

use super::command::{BufferValue, Command};
use super::difference::{Item, ValueDifference, ValueDifferences};
use super::script::{POSITION_ATTRIBUTE, Script};
use crate::opengl::{
    Attachment, Context, Execution, Framebuffer, GlError, GlProgram, LinkOptions, ScalarType,
    ValueType, call_gl,
};

/// piglit's initial tolerance of a colour channel.
const DEFAULT_TOLERANCE: f32 = 0.01;
const COLOR_BUFFER: (usize, Attachment) = (0, Attachment::Bytes);

#[derive(Default)]
pub struct ScriptRun {
    /// The draws and dispatches.
    pub executions: Vec<Execution>,
    /// The number of those that precede the first failed probe.
    pub executions_before_failure: usize,
    /// The number of scalars that probes have compared.
    pub result_count: usize,
    pub differences: ValueDifferences,
    /// The names in the `uniform` commands that the linked program has.
    pub active_uniforms: Vec<String>,
    /// The final contents of the storage buffer at each binding point.
    pub buffers: BTreeMap<usize, Vec<u8>>,
}

/// Runs `script`. After an error, `context` must not be used again.
pub fn run_script(context: &mut Context, script: &Script) -> Result<ScriptRun, GlError> {
    let options =
        LinkOptions { position_attribute: Some(POSITION_ATTRIBUTE), ..LinkOptions::default() };
    let program = GlProgram::link_sources(context, &script.sources, options)?;
    let mut interpreter = Interpreter {
        framebuffer: Framebuffer::new(context, script.size, &[COLOR_BUFFER])?,
        context,
        script,
        program,
        clear_color: [0.0; 4],
        tolerance: [DEFAULT_TOLERANCE; 4],
        pixels: None,
        buffers: BTreeMap::new(),
        run: ScriptRun::default(),
    };
    interpreter.execute_command(&Command::Clear)?;
    for (line_number, command) in &script.commands {
        interpreter.execute_command(command).map_err(|error| match error {
            GlError::Unsupported(reason) => {
                GlError::Unsupported(format!("line {line_number}: {reason}"))
            }
            error => error,
        })?;
    }
    let Interpreter { program, run, buffers, .. } = interpreter;
    program.delete_program(context)?;
    context.delete_objects().map(|()| ScriptRun { buffers, ..run })
}

struct Interpreter<'a> {
    context: &'a mut Context,
    script: &'a Script,
    program: GlProgram,
    framebuffer: Framebuffer,
    clear_color: [f32; 4],
    tolerance: [f32; 4],
    /// The colour buffer, if it has been read since it last changed.
    pixels: Option<Vec<u32>>,
    /// The contents of the storage buffer at each binding point.
    buffers: BTreeMap<usize, Vec<u8>>,
    run: ScriptRun,
}

impl Interpreter<'_> {
    fn execute_command(&mut self, command: &Command) -> Result<(), GlError> {
        match *command {
            Command::Uniform { ref name, value_type, ref values } => {
                self.set_uniform(name, value_type, values)?
            }
            Command::ClearColor(color) => self.clear_color = color,
            Command::Clear => {
                self.pixels = None;
                self.framebuffer.clear_attachment(
                    self.context,
                    COLOR_BUFFER,
                    self.clear_color.map(f32::to_bits),
                )?;
            }
            Command::DrawRectangle([x, y, width, height]) => {
                let corners = [x, y, x + width, y, x, y + height, x + width, y + height];
                let vector_type = ValueType::from_vector(ScalarType::Float, 2);
                self.context.create_vertex_array()?;
                self.context.set_attribute(
                    0,
                    vector_type,
                    corners.map(|value| value.to_bits().into()),
                )?;
                self.submit_work(|context| {
                    call_gl!(context, glDrawArrays(glow::TRIANGLE_STRIP, 0, 4)).map(drop)
                })?;
            }
            Command::DrawArrays { mode, first, count } => {
                self.bind_vertex_data()?;
                self.submit_work(|context| {
                    call_gl!(context, glDrawArrays(mode, first, count)).map(drop)
                })?;
            }
            Command::PatchSize(count) => {
                drop(call_gl!(self.context, glPatchParameteri(glow::PATCH_VERTICES, count))?)
            }
            Command::Compute([x, y, z]) => {
                self.submit_work(|context| {
                    call_gl!(context, glDispatchCompute(x, y, z)).map(drop)
                })?;
            }
            Command::Tolerance(tolerance) => self.tolerance = tolerance,
            Command::ProbePixels { rectangle, ref expected } => {
                self.probe_pixels(rectangle, expected)?
            }
            Command::CreateBuffer { binding, size } => {
                drop(self.buffers.insert(binding, vec![0; size]))
            }
            Command::WriteBuffer(value) => {
                self.get_bytes(value)?.copy_from_slice(&value.scalar.pack_values([value.bits]));
            }
            Command::ProbeBuffer(value) => self.probe_buffer(value)?,
            Command::LinkSuccess => {}
        }
        Ok(())
    }

    /// Unlike piglit, this ignores a uniform that the compiler has removed.
    fn set_uniform(
        &mut self,
        name: &str,
        value_type: ValueType,
        values: &[u64],
    ) -> Result<(), GlError> {
        let Some((uniform, index)) = self.program.find_uniform(name) else { return Ok(()) };
        self.run.active_uniforms.push(name.into());
        self.program.set_uniform(self.context, (&uniform.clone(), index), value_type, values)
    }

    fn bind_vertex_data(&mut self) -> Result<(), GlError> {
        self.context.create_vertex_array()?;
        for column in &self.script.vertex_data {
            let reply =
                call_gl!(self.context, glGetAttribLocation(self.program.id, column.name.as_str()))?;
            if reply.to_u32().cast_signed() >= 0 {
                self.context.set_attribute(
                    reply.to_u32(),
                    column.vector_type,
                    column.values.iter().copied(),
                )?;
            }
        }
        Ok(())
    }

    fn submit_work(
        &mut self,
        submit: impl FnOnce(&mut Context) -> Result<(), GlError>,
    ) -> Result<(), GlError> {
        self.program.activate_program(self.context)?;
        let upload_buffer = |(&binding, contents): (_, &Vec<u8>)| {
            self.context.create_indexed_buffer(glow::SHADER_STORAGE_BUFFER, binding, contents)
        };
        let objects: Vec<_> = self.buffers.iter().map(upload_buffer).collect::<Result<_, _>>()?;
        self.run.executions.push(self.context.execute_work(submit)?);
        if self.run.differences.count == 0 {
            self.run.executions_before_failure = self.run.executions.len();
        }
        for (contents, object) in self.buffers.values_mut().zip(objects) {
            *contents = self.context.read_buffer(object, contents.len())?;
        }
        self.pixels = None;
        Ok(())
    }

    fn probe_pixels(
        &mut self,
        [left, bottom, width, height]: [usize; 4],
        expected: &[f32],
    ) -> Result<(), GlError> {
        let pixels = match &self.pixels {
            Some(pixels) => pixels,
            None => {
                self.pixels.insert(self.framebuffer.read_attachment(self.context, COLOR_BUFFER)?)
            }
        };
        for (x, y) in
            (bottom..bottom + height).flat_map(|y| (left..left + width).map(move |x| (x, y)))
        {
            let bytes = pixels[y * self.script.size[0] + x].to_ne_bytes();
            for (channel, &expected) in expected.iter().enumerate() {
                let actual = f32::from(bytes[channel]) / 255.0;
                if (actual - expected).abs() > self.tolerance[channel] {
                    self.run.differences.add_difference(|| ValueDifference {
                        target: ["red", "green", "blue", "alpha"][channel].into(),
                        item: Item::Pixel([x as u32, y as u32]),
                        scalar: ScalarType::Float,
                        expected: expected.to_bits().into(),
                        actual: actual.to_bits().into(),
                    });
                }
            }
        }
        self.run.result_count += width * height * expected.len();
        Ok(())
    }

    fn probe_buffer(&mut self, value: BufferValue) -> Result<(), GlError> {
        let BufferValue { binding, offset, scalar, bits } = value;
        let actual = scalar.read_value(self.get_bytes(value)?);
        self.run.result_count += 1;
        if scalar.decode_number(actual) != scalar.decode_number(bits) {
            let (target, item) =
                (format!("offset {offset} of buffer {binding}"), Item::Offset(offset));
            self.run.differences.add_difference(|| ValueDifference {
                target,
                item,
                scalar,
                expected: bits,
                actual,
            });
        }
        Ok(())
    }

    fn get_bytes(
        &mut self,
        BufferValue { binding, offset, scalar, .. }: BufferValue,
    ) -> Result<&mut [u8], GlError> {
        let bytes = self
            .buffers
            .get_mut(&binding)
            .and_then(|bytes| bytes.get_mut(offset..offset + scalar.get_size()));
        bytes
            .ok_or_else(|| GlError::Unsupported(format!("buffer {binding} has no offset {offset}")))
    }
}
