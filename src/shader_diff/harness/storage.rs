//! Fills the storage buffers of a launch, and reads them afterwards.

use crate::opengl::{Block, Context, GlError, Variable};
use crate::shader_diff::companion::RESERVED_PREFIX;
use crate::shader_diff::inputs::InputGenerator;
use crate::shader_diff::output::{Output, OutputLayout, Outputs};

/// The number of elements of an array without a declared size, unless they are very large.
const UNSIZED_ELEMENT_COUNT: usize = 2048;
const MAX_UNSIZED_BYTES: usize = 1 << 20;

pub struct StorageBuffer {
    object: u32,
    byte_count: usize,
    /// The members, whose values are not yet set.
    members: Vec<(String, Output)>,
}

impl StorageBuffer {
    pub fn new(
        context: &mut Context,
        block: &Block,
        binding: usize,
        inputs: &InputGenerator,
    ) -> Result<Self, GlError> {
        let (mut contents, mut members) = (vec![0; block.size], Vec::new());
        for member in &block.members {
            let Some(value_type) = member.get_value_type() else { continue };
            let (scalar, array_size) =
                (value_type.scalar, resolve_size(member.array_size, member.array_stride));
            let outer_offsets = (0..resolve_size(member.outer_size, member.outer_stride))
                .map(|index| index * member.outer_stride);
            let offsets: Vec<_> = outer_offsets
                .flat_map(|start| {
                    (0..array_size).flat_map(move |index| {
                        member.iter_offsets(value_type, index).map(move |offset| start + offset)
                    })
                })
                .collect();
            let name = format_member_name(block, member);
            let initial_values = match name.starts_with(RESERVED_PREFIX) {
                true => vec![0; offsets.len()],
                false => inputs.generate_varying(&name, scalar, offsets.len()),
            };
            for (&offset, bits) in offsets.iter().zip(&initial_values) {
                let end = offset + scalar.get_size();
                contents.resize(contents.len().max(end.next_multiple_of(16)), 0);
                contents[offset..end].copy_from_slice(&bits.to_le_bytes()[..scalar.get_size()]);
            }
            let layout =
                OutputLayout::Buffer { offsets, array_size: member.is_array.then_some(array_size) };
            members.push((name, Output { value_type, values: Vec::new(), initial_values, layout }));
        }
        let object =
            context.create_indexed_buffer(glow::SHADER_STORAGE_BUFFER, binding, &contents)?;
        Ok(Self { object, byte_count: contents.len(), members })
    }

    pub fn read_outputs(self, context: &mut Context, outputs: &mut Outputs) -> Result<(), GlError> {
        let contents = context.read_buffer(self.object, self.byte_count)?;
        for (name, mut output) in self.members {
            if let OutputLayout::Buffer { offsets, .. } = &output.layout {
                output.values = offsets
                    .iter()
                    .map(|&offset| output.value_type.scalar.read_value(&contents[offset..]))
                    .collect();
            }
            outputs.insert(name, output);
        }
        Ok(())
    }
}

fn resolve_size(declared_size: usize, stride: usize) -> usize {
    match declared_size {
        0 => (MAX_UNSIZED_BYTES / stride.max(1)).clamp(1, UNSIZED_ELEMENT_COUNT),
        size => size,
    }
}

/// Returns a name that also distinguishes the blocks of an array, which share their members.
fn format_member_name(block: &Block, member: &Variable) -> String {
    match (block.name.split_once('['), member.name.split_once('.')) {
        (Some((block_name, index)), Some((_, name))) => {
            format!("{block_name}<{}>.{name}", index.trim_end_matches(']'))
        }
        _ => member.name.clone(),
    }
}
