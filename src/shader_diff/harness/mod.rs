//! Runs one shader on one driver, with generated inputs.

mod stages;
mod storage;
mod uniforms;
mod vertices;

use self::storage::StorageBuffer;
use super::companion::{POSITION_ATTRIBUTE, RESERVED_PREFIX};
use super::inputs::InputGenerator;
use super::output::Outputs;
use super::plan::Plan;
use crate::opengl::{
    Block, Context, Execution, GlError, GlProgram, LinkOptions, ScalarType, ShaderSource, Variable,
};
use crate::program::Stage;
use crate::shader_test::Item;

/// The number of variables, and of the scalars of each, that the description of a lane's inputs lists.
const MAX_LISTED_COUNT: usize = 16;

pub struct Harness<'a> {
    plan: &'a Plan,
    program: GlProgram,
    attributes: Vec<Variable>,
    storage_blocks: Vec<Block>,
}

pub struct LaunchResult {
    pub outputs: Outputs,
    pub execution: Execution,
}

impl<'a> Harness<'a> {
    /// Links `sources`, which have the interface of `plan`.
    pub fn new(
        context: &mut Context,
        plan: &'a Plan,
        sources: &[ShaderSource],
    ) -> Result<Self, GlError> {
        let version = sources[0].find_version().unwrap_or_default();
        let companion = plan.companion.as_ref().map(|companion| companion.generate_source(version));
        let captured = plan.outputs.iter().filter(|_| plan.stage == Stage::Vertex);
        let options = LinkOptions {
            position_attribute: Some(POSITION_ATTRIBUTE),
            captured_outputs: &captured.map(|output| output.name.clone()).collect::<Vec<_>>(),
            ..LinkOptions::default()
        };
        let program =
            GlProgram::link_sources(context, &[sources, companion.as_slice()].concat(), options)?;
        let attributes = program.list_variables(context, glow::PROGRAM_INPUT)?;
        Ok(Self {
            plan,
            storage_blocks: program.bind_storage_blocks(context)?,
            program,
            attributes,
        })
    }

    pub fn run_launch(
        &mut self,
        context: &mut Context,
        inputs: &InputGenerator,
    ) -> Result<LaunchResult, GlError> {
        uniforms::set_uniforms(context, &mut self.program, inputs)?;
        let create_buffer = |(binding, block)| StorageBuffer::new(context, block, binding, inputs);
        let buffers: Vec<_> =
            self.storage_blocks.iter().enumerate().map(create_buffer).collect::<Result<_, _>>()?;
        vertices::set_attributes(context, self.plan.stage, &self.attributes, inputs)?;
        let mut result = match self.plan.stage {
            Stage::Vertex => stages::capture_vertices(context, &self.plan.outputs)?,
            Stage::Pixel => stages::draw_triangles(context, &self.plan.outputs)?,
            _ => stages::dispatch_groups(context, &self.program, inputs.launch_index)?,
        };
        for buffer in buffers {
            buffer.read_outputs(context, &mut result.outputs)?;
        }
        context.delete_objects().map(|()| result)
    }

    /// Describes the uniforms, and the attributes of the vertex that produced `item`.
    pub fn format_inputs(&self, inputs: &InputGenerator, item: Item) -> String {
        let format_input = |name: &str, scalar: ScalarType, values: &[u64]| {
            let listed: Vec<_> = values
                .iter()
                .take(MAX_LISTED_COUNT)
                .map(|&bits| scalar.format_value(bits))
                .collect();
            let suffix = if values.len() > MAX_LISTED_COUNT { ", ..." } else { "" };
            format!(
                "{} = ({}{suffix})",
                name.trim_start_matches(RESERVED_PREFIX),
                listed.join(", ")
            )
        };
        let attributes = self
            .attributes
            .iter()
            .filter(|attribute| attribute.name != POSITION_ATTRIBUTE)
            .filter_map(|attribute| {
                let (vertex, value_type) =
                    (vertices::find_vertex(item)?, attribute.get_value_type()?);
                // The built-in integers, such as `gl_VertexID`, have no array.
                (attribute.location.is_some() || value_type.scalar.is_float()).then_some(())?;
                let values =
                    vertices::generate_column(self.plan.stage, &attribute.name, value_type, inputs);
                Some(format_input(
                    &attribute.name,
                    value_type.scalar,
                    values.chunks(value_type.row_count).nth(vertex)?,
                ))
            });
        let uniforms = self
            .program
            .uniforms
            .iter()
            .filter(|uniform| !uniform.name.starts_with("gl_"))
            .filter_map(|uniform| {
                let value_type = uniform.get_value_type()?;
                Some(format_input(
                    &uniform.name,
                    value_type.scalar,
                    &uniforms::generate_values(uniform, value_type, inputs),
                ))
            });
        let listed: Vec<_> = attributes.chain(uniforms).take(MAX_LISTED_COUNT).collect();
        format!(
            "launch {}{}{}",
            inputs.launch_index,
            if listed.is_empty() { "" } else { ": " },
            listed.join(", ")
        )
    }
}
