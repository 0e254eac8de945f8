//! The variables that a shader's NIR or TGSI declares: blocks, uniforms, samplers and attributes.

use std::collections::BTreeMap;

use crate::program::{
    Block, BlockKind, Program, Scalar, ShaderInterface, Stage, TypedInput, Uniform, ValueType,
};

/// An upper bound on the number of constant buffers, RATs, samplers or attributes of any stage.
const MAX_SLOTS: u32 = 32;
/// The number of vectors in a constant buffer. Each uniform occupies at least one.
const MAX_UNIFORMS: u32 = Uniform::MAX_WORDS / 4;

/// A GLSL type, such as `ivec2[3]`.
#[derive(Clone)]
struct GlslType {
    /// The name without array dimensions.
    base_name: String,
    /// The product of the array dimensions, or `None` if it is not an array.
    element_count: Option<u32>,
}

impl GlslType {
    fn from_name(text: &str) -> Self {
        let mut parts = text.split('[');
        let base_name = parts.next().unwrap_or_default().to_owned();
        let dimensions = parts.map(|part| part.trim_end_matches(']').parse().unwrap_or(1));
        Self { base_name, element_count: dimensions.reduce(u32::saturating_mul) }
    }

    /// Returns the scalar type, row count and column count, or `None` for a structure or an opaque
    /// type.
    fn get_shape(&self) -> Option<(Scalar, u32, u32)> {
        let name = self.base_name.as_str();
        let (prefix, dimensions) =
            name.split_once("vec").or_else(|| name.split_once("mat")).unwrap_or((name, "1"));
        let scalar = match prefix {
            "float" | "" => Scalar::F32,
            "double" | "d" => Scalar::F64,
            "int" | "i" => Scalar::I32,
            "uint" | "u" | "bool" | "b" => Scalar::U32,
            "int64_t" | "i64" => Scalar::I64,
            "uint64_t" | "u64" => Scalar::U64,
            _ => return None,
        };
        let (columns, rows) = match dimensions.split_once('x') {
            _ if !name.contains("mat") => ("1", dimensions),
            shape => shape.unwrap_or((dimensions, dimensions)),
        };
        let parse_size = |text: &str| text.parse().ok().filter(|size| (1..=4).contains(size));
        Some((scalar, parse_size(rows)?, parse_size(columns)?))
    }

    fn get_value_type(&self) -> Option<ValueType> {
        let (scalar, ..) = self.get_shape()?;
        Some(if scalar.is_float() { ValueType::Float } else { ValueType::Integer })
    }

    /// Returns `name[0]`, `name[1]` and so on if this is an array type, or else `name`.
    fn get_element_names(&self, name: &str) -> Vec<String> {
        match self.element_count {
            Some(count) => {
                (0..count.min(MAX_SLOTS)).map(|index| format!("{name}[{index}]")).collect()
            }
            None => vec![name.to_owned()],
        }
    }
}

/// A NIR variable declaration, such as `decl_var ssbo INTERP_MODE_NONE none uint[] b (0, 1, 3)`.
#[derive(Clone)]
struct Variable {
    mode: String,
    glsl_type: GlslType,
    name: String,
    /// The index of a block's member, or the first slot of a block that has an instance name.
    location: u32,
    /// A block's slot, or a uniform's offset in units of four words. `u32::MAX` if unused.
    driver_location: u32,
    /// A block's binding, or a sampler's texture unit.
    binding: u32,
}

impl Variable {
    fn from_words(words: &[&str]) -> Option<Self> {
        let numbers_start = words.iter().position(|word| word.starts_with('('))?;
        let [qualifiers @ .., glsl_type, name] = &words[..numbers_start] else { return None };
        let mode = qualifiers
            .iter()
            .find(|qualifier| ["uniform", "ubo", "ssbo", "image"].contains(qualifier))?;
        let parse_number = |index: usize| {
            let number = words.get(numbers_start + index)?.trim_matches(['(', ',', ')']);
            number.parse::<i64>().ok().map(|number| number as u32)
        };
        Some(Self {
            mode: (*mode).to_owned(),
            glsl_type: GlslType::from_name(glsl_type),
            name: (*name).to_owned(),
            location: parse_number(0).unwrap_or(u32::MAX),
            driver_location: parse_number(1)?,
            binding: parse_number(2)?,
        })
    }
}

/// The declarations in the lines that precede a listing.
#[derive(Clone, Default)]
pub(super) struct Declarations {
    variables: Vec<Variable>,
    /// The header's `num_ssbos` and `num_ubos`, which Mesa 22 does not print.
    slot_counts: BTreeMap<BlockKind, u32>,
    image_count: u32,
    /// The number of bits set in the header's `samplers_used`.
    pub sampler_count: u32,
    /// The NIR type of each input, by driver location.
    input_types: BTreeMap<u32, String>,
}

impl Declarations {
    /// Records the declaration in the line `words`. Lines without a declaration are ignored.
    pub fn parse_line(&mut self, words: &[&str]) {
        match *words {
            ["decl_var", ..] => self.variables.extend(Variable::from_words(words)),
            ["num_ssbos:", count] => {
                self.slot_counts.extend(count.parse().map(|count| (BlockKind::Storage, count)))
            }
            ["num_ubos:", count] => {
                self.slot_counts.extend(count.parse().map(|count| (BlockKind::Uniform, count)))
            }
            ["samplers_used:", mask] => {
                let mask = u32::from_str_radix(mask.trim_start_matches("0x"), 16);
                self.sampler_count = mask.map_or(0, u32::count_ones);
            }
            ["num_images:", count] => self.image_count = count.parse().unwrap_or(0),
            ["DCL", register, ..] if register.starts_with("IMAGE[") => {
                let indices =
                    register.split(['[', ']', '.']).filter_map(|part| part.parse::<u8>().ok());
                self.image_count =
                    indices.map(|index| u32::from(index) + 1).fold(self.image_count, u32::max);
            }
            _ if words.iter().any(|word| matches!(*word, "@load_input" | "load_input")) => {
                let find_index = |prefix| {
                    let mut indices = words.iter().map(|word| word.trim_matches(['(', ',', ')']));
                    indices.find_map(|index| index.strip_prefix(prefix))
                };
                let base = find_index("base=").and_then(|base| base.parse().ok());
                self.input_types.extend(base.zip(find_index("dest_type=").map(str::to_owned)));
            }
            _ => {}
        }
    }

    /// Adds the declarations to `program`. `slot_offset` is the slot of the first storage buffer
    /// according to the metadata, or `None` if the RAT numbering is unknown.
    pub fn apply_to_program(
        &self,
        program: &mut Program,
        slot_offset: Option<u32>,
        uses_doubles: bool,
    ) {
        let shader = &mut program.shader;
        let image_sizes = self.get_variables("image").map(|image| image.glsl_type.element_count);
        let declared_images =
            image_sizes.map(|count| count.unwrap_or(1)).fold(0, u32::saturating_add);
        let image_count = if self.image_count > 0 { self.image_count } else { declared_images };
        if let Some(offset) = slot_offset {
            shader.storage_base = offset.max(image_count).min(MAX_SLOTS);
            self.add_blocks(shader, BlockKind::Storage);
        }
        self.add_blocks(shader, BlockKind::Uniform);
        self.get_variables("uniform").for_each(|variable| add_uniform(shader, variable));
        // Fragment inputs of different types are packed together, so their NIR types differ from
        // their source types.
        if program.stage == Some(Stage::Vertex) {
            for (&base, name) in self.input_types.range(..MAX_SLOTS) {
                let value_type = match name.as_str() {
                    "float32" => ValueType::Float,
                    // A double is loaded as two unsigned integers.
                    "uint32" if !uses_doubles => ValueType::Integer,
                    "int32" => ValueType::Integer,
                    _ => continue,
                };
                shader.input_types.insert(TypedInput::Gpr(base + 1), value_type);
            }
        }
    }

    /// Returns the variables of `mode` in reverse NIR order, which is the source order for blocks.
    fn get_variables(&self, mode: &str) -> impl Iterator<Item = &Variable> {
        self.variables.iter().rev().filter(move |variable| variable.mode == mode)
    }

    fn add_blocks(&self, shader: &mut ShaderInterface, kind: BlockKind) {
        // Constant buffer 0 is the default uniform block, which shifts slots and bindings by one.
        let (mode, first_slot, base) = match kind {
            BlockKind::Storage => ("ssbo", 0, shader.storage_base),
            BlockKind::Uniform => ("ubo", 1, 0),
        };
        let mut members: BTreeMap<u32, Vec<(usize, &Variable)>> = BTreeMap::new();
        for (order, variable) in self.get_variables(mode).enumerate() {
            if (first_slot..MAX_SLOTS).contains(&variable.driver_location) {
                members.entry(variable.driver_location).or_default().push((order, variable));
            }
        }
        let mut blocks = Vec::new();
        for (&slot, variables) in &members {
            let (order, first) = variables[0];
            let next_slot = members.range(slot + 1..).next().map(|(&next, _)| next);
            let end = next_slot.or(self.slot_counts.get(&kind).copied()).unwrap_or(MAX_SLOTS);
            let is_instance = variables.len() == 1 && first.glsl_type.get_shape().is_none();
            let is_block_array =
                is_instance && end > slot + 1 && first.location >= slot - first_slot;
            let names = match is_block_array {
                true => first.glsl_type.get_element_names(&first.name),
                false => vec![first.name.clone()],
            };
            for (index, name) in (0..end.clamp(slot + 1, MAX_SLOTS) - slot).zip(names) {
                let binding = first.binding.saturating_sub(first_slot).saturating_add(index);
                blocks.push((order, Block { kind, slot: base + slot + index, binding, name }));
            }
            let value_type = first.glsl_type.get_value_type().filter(|&value_type| {
                variables
                    .iter()
                    .all(|(_, member)| member.glsl_type.get_value_type() == Some(value_type))
            });
            let input = match kind {
                BlockKind::Storage => TypedInput::Storage(base + slot),
                BlockKind::Uniform => TypedInput::Constants(slot),
            };
            shader.input_types.extend(value_type.map(|value_type| (input, value_type)));
        }
        blocks.sort_by_key(|(order, block)| (block.binding, *order));
        shader.blocks.extend(blocks.into_iter().map(|(_, block)| block));
    }
}

fn add_uniform(shader: &mut ShaderInterface, variable: &Variable) {
    let Variable { glsl_type, name, driver_location, binding, .. } = variable;
    if let Some((prefix @ ("" | "i" | "u"), _)) = glsl_type.base_name.split_once("sampler") {
        let value_type = if prefix.is_empty() { ValueType::Float } else { ValueType::Integer };
        for (unit, name) in (*binding..MAX_SLOTS).zip(glsl_type.get_element_names(name)) {
            shader.samplers.insert(name, unit);
            shader.input_types.insert(TypedInput::Texture(unit), value_type);
        }
    } else if let Some((scalar, rows, columns)) = glsl_type.get_shape()
        && *driver_location < MAX_UNIFORMS
        && shader.uniforms.len() < MAX_UNIFORMS as usize
    {
        if glsl_type.base_name.starts_with('b') {
            shader.input_types.insert(TypedInput::Uniform(name.clone()), ValueType::Boolean);
        }
        shader.uniforms.push(Uniform {
            name: name.clone(),
            buffer: Some(0),
            offset: 4 * driver_location,
            scalar,
            rows: rows * scalar.size() as u32 / 4,
            columns,
            count: glsl_type.element_count.unwrap_or(1),
        });
    }
}
