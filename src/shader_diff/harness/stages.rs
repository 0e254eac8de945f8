//! Launches each kind of shader, and reads its outputs.

use glow::*;

use super::LaunchResult;
use super::vertices::VERTEX_COUNT;
use crate::opengl::{
    Attachment, Context, Framebuffer, GlError, GlProgram, ScalarType, Variable, call_gl,
};
use crate::shader_diff::output::{FRAMEBUFFER_SIDE, Output, OutputLayout, Outputs};
use crate::virtual_gpu::Argument;

/// The initial value of every output word. As a float, it is a valid depth.
const UNWRITTEN_WORD: u32 = 0x3ead_bee0;
/// The number of invocations for which a dispatch adds work-groups.
const INVOCATION_COUNT: u32 = 128;

/// Runs a vertex shader on points, and captures `variables` with transform feedback.
pub fn capture_vertices(
    context: &mut Context,
    variables: &[Variable],
) -> Result<LaunchResult, GlError> {
    let alignment = variables
        .iter()
        .filter_map(|variable| Some(variable.get_value_type()?.scalar.get_size()))
        .max();
    let alignment = alignment
        .ok_or_else(|| GlError::Unsupported("the shader has no output to compare".into()))?;
    let stride = variables
        .iter()
        .filter_map(Variable::count_bytes)
        .sum::<usize>()
        .next_multiple_of(alignment);
    let initial_bytes = UNWRITTEN_WORD.to_le_bytes().repeat(VERTEX_COUNT * stride / 4);
    let buffer = context.create_indexed_buffer(TRANSFORM_FEEDBACK_BUFFER, 0, &initial_bytes)?;
    Framebuffer::new(context, [1, 1], &[(0, Attachment::Bytes)])?;
    call_gl!(context, glEnable(RASTERIZER_DISCARD))?;
    let execution = context.execute_work(|context| {
        call_gl!(context, glBeginTransformFeedback(POINTS))?;
        call_gl!(context, glDrawArrays(POINTS, 0, VERTEX_COUNT))?;
        call_gl!(context, glEndTransformFeedback()).map(drop)
    })?;
    let bytes = context.read_buffer(buffer, initial_bytes.len())?;

    let (mut outputs, mut offset) = (Outputs::new(), 0);
    for (variable, value_type) in
        variables.iter().filter_map(|variable| Some((variable, variable.get_value_type()?)))
    {
        let (scalar, size) =
            (value_type.scalar, value_type.count_components() * value_type.scalar.get_size());
        for index in 0..variable.array_size {
            let [values, initial_values] = [&bytes, &initial_bytes].map(|bytes| {
                let scalars = bytes
                    .chunks(stride)
                    .flat_map(|vertex| vertex[offset..offset + size].chunks(scalar.get_size()));
                scalars.map(|bytes| scalar.read_value(bytes)).collect()
            });
            outputs.insert(
                variable.format_element_name(index),
                Output { value_type, values, initial_values, layout: OutputLayout::Vertices },
            );
            offset += size;
        }
    }
    Ok(LaunchResult { outputs, execution })
}

/// Runs a fragment shader on triangles, with one attachment for each element of `variables`.
pub fn draw_triangles(
    context: &mut Context,
    variables: &[Variable],
) -> Result<LaunchResult, GlError> {
    let mut targets = Vec::new();
    for (variable, value_type) in
        variables.iter().filter_map(|variable| Some((variable, variable.get_value_type()?)))
    {
        let attachment = if variable.name == "gl_FragDepth" {
            Attachment::Depth
        } else {
            Attachment::Words(value_type.scalar)
        };
        for index in 0..variable.array_size {
            let draw_buffer = variable.location.unwrap_or(0) as usize + index;
            targets.push((
                variable.format_element_name(index),
                value_type,
                (draw_buffer, attachment),
            ));
        }
    }
    let mut attachments: Vec<_> = targets.iter().map(|&(.., attachment)| attachment).collect();
    if attachments.is_empty() {
        attachments.push((0, Attachment::Words(ScalarType::Float)));
    }
    let framebuffer = Framebuffer::new(context, [FRAMEBUFFER_SIDE; 2], &attachments)?;
    for attachment in attachments {
        framebuffer.clear_attachment(context, attachment, [UNWRITTEN_WORD; 4])?;
    }
    // The viewport exceeds the framebuffer, so that no triangle is clipped.
    call_gl!(context, glViewport(0, 0, 2 * FRAMEBUFFER_SIDE, 2 * FRAMEBUFFER_SIDE))?;
    call_gl!(context, glEnable(DEPTH_TEST))?;
    call_gl!(context, glDepthFunc(ALWAYS))?;
    let execution = context.execute_work(|context| {
        call_gl!(context, glDrawArrays(TRIANGLES, 0, VERTEX_COUNT)).map(drop)
    })?;

    let mut outputs = Outputs::new();
    for (name, value_type, attachment) in targets {
        let words = framebuffer.read_attachment(context, attachment)?;
        let pixels = words.chunks(attachment.1.count_words());
        let values: Vec<_> = pixels
            .flat_map(|pixel| &pixel[..value_type.row_count])
            .map(|&word| word.into())
            .collect();
        let initial_values = vec![UNWRITTEN_WORD.into(); values.len()];
        outputs.insert(
            name,
            Output { value_type, values, initial_values, layout: OutputLayout::Pixels },
        );
    }
    Ok(LaunchResult { outputs, execution })
}

/// Runs a compute shader. Every fourth launch has one work-group, for shaders that assume so.
pub fn dispatch_groups(
    context: &mut Context,
    program: &GlProgram,
    launch_index: u32,
) -> Result<LaunchResult, GlError> {
    let size = call_gl!(
        context,
        glGetProgramiv(program.id, COMPUTE_WORK_GROUP_SIZE, Argument::from_capacity(12))
    )?
    .into_words();
    let [width, height] = match launch_index % 4 {
        3 => [1, 1],
        _ => [(INVOCATION_COUNT / size.iter().product::<u32>().max(1)).max(2), size[1].min(2)],
    };
    let execution = context.execute_work(|context| {
        call_gl!(context, glDispatchCompute(width, height, 1))?;
        call_gl!(context, glMemoryBarrier(ALL_BARRIER_BITS)).map(drop)
    })?;
    Ok(LaunchResult { outputs: Outputs::new(), execution })
}
