//! The C function that Mesa prints after a program to fill in its `struct r600_shader`.

use std::collections::BTreeMap;

use crate::chip::Isa;
use crate::program::{HardwareStage, Input, InputKind, Program, Stage};

/// The size of `r600_shader::input`.
const MAX_INPUTS: u32 = 64;
/// The first word of the resource sizes in the driver constants: `R600_BUFFER_INFO_OFFSET / 4`.
const BUFFER_INFO_OFFSET: u32 = 32;

/// The values that the function assigns, by field name. Mesa omits fields whose value is 0.
#[derive(Default)]
pub(super) struct Metadata(BTreeMap<String, u32>);

impl Metadata {
    /// Stores the assignment in the line `words`, such as `shader->input[0].gpr =1;`. Other lines
    /// are ignored.
    pub fn parse_line(&mut self, words: &[&str]) {
        let text = words.concat();
        let assignment =
            text.strip_prefix("shader->").and_then(|statement| statement.split_once('='));
        if let Some((field, value)) = assignment
            && let Ok(value) = value.trim_end_matches(';').parse()
        {
            self.0.insert(field.to_owned(), value);
        }
    }

    fn get_field(&self, field: &str) -> u32 {
        self.0.get(field).copied().unwrap_or(0)
    }

    /// Returns an 8-bit offset, which is named `field` in Mesa 26.3 and `old_field` in other
    /// versions.
    fn get_offset(&self, field: &str, old_field: &str) -> u32 {
        self.get_field(field).max(self.get_field(old_field)).min(u8::MAX.into())
    }

    /// Returns the slot of the first storage buffer, which follows the buffers of other stages.
    pub fn get_storage_offset(&self) -> u32 {
        self.get_field("dynamic.ssbo_offset")
    }

    pub fn uses_doubles(&self) -> bool {
        self.get_field("uses_doubles") != 0
    }

    /// Sets the stage and shader interface of `program` from the metadata.
    pub fn apply_to_program(&self, program: &mut Program, sampler_count: u32) {
        // The other stages were renumbered in Mesa 22, so they are inferred from the instructions.
        let compute_stage = (self.get_field("processor_type") == 5).then_some(Stage::Compute);
        program.stage = program.stage.or(compute_stage).or_else(|| program.likely_stage());
        program.shader.kills = self.get_field("uses_kill") != 0;
        program.shader.rat_base = self.get_offset("dynamic.rat_base", "rat_base");
        if self.get_field("has_resinfo_via_uniform") != 0 {
            // The sizes follow those of the samplers. Mesa prints no offset for a compute shader.
            let offset = match program.stage {
                Some(Stage::Compute) => sampler_count,
                _ => self.get_offset("dynamic.uniform_offset", "image_size_const_offset"),
            };
            program.shader.storage_size_offset = Some(BUFFER_INFO_OFFSET + offset);
        }
        let mut parameter_indices = 0..;
        for input_index in 0..self.get_field("ninput").min(MAX_INPUTS) {
            let get_input_field =
                |name: &str| self.get_field(&format!("input[{input_index}].{name}"));
            let gpr = get_input_field("gpr");
            let kind = match program.stage {
                Some(Stage::Vertex) if gpr > 0 => InputKind::Attribute(gpr - 1),
                // Only interpolated inputs have a semantic id.
                Some(Stage::Pixel) if get_input_field("spi_sid") != 0 => {
                    match parameter_indices.next() {
                        Some(index) if program.isa() < Isa::Evergreen => {
                            InputKind::Parameter(index)
                        }
                        _ => continue,
                    }
                }
                // The position is 0 both as a TGSI semantic and as a varying slot.
                Some(Stage::Pixel)
                    if get_input_field("name") == 0 && get_input_field("varying_slot") == 0 =>
                {
                    InputKind::Position
                }
                Some(Stage::Pixel) => InputKind::Coverage,
                _ => continue,
            };
            program.shader.inputs.push(Input { gpr, kind });
        }
        // With these flags, a vertex shader writes to memory for a later stage and exports nothing.
        if self.get_field("vs_as_ls") != 0 {
            program.stage = Some(Stage::Tessellation);
            program.shader.hardware_stage = Some(HardwareStage::Local);
        } else if self.get_field("vs_as_es") != 0 {
            program.shader.hardware_stage = Some(HardwareStage::Export);
        }
    }
}
