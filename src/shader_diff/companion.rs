//! Generates the vertex shader that copies attributes to the inputs of a fragment shader.

use std::collections::BTreeMap;
use std::fmt::Write;

use crate::opengl::{GlslVersion, ScalarType, ShaderSource, ValueType, Variable};
use crate::program::Stage;

/// The prefix of every name that the comparison adds to a program.
pub const RESERVED_PREFIX: &str = "r600emu_";
pub const POSITION_ATTRIBUTE: &str = "r600emu_position";
/// The number of attribute locations that remain beside the position. Further inputs reuse one.
const MAX_ATTRIBUTE_COUNT: usize = 15;

pub struct Companion {
    /// The inputs of the fragment shader, with the names by which a vertex shader writes them.
    inputs: Vec<(Variable, ValueType)>,
    /// The member list of each input block. Reflection omits their order and their qualifiers.
    blocks: BTreeMap<String, String>,
}

impl Companion {
    pub fn new(inputs: &[Variable], sources: &[ShaderSource]) -> Self {
        let convert_input = |input: &Variable| {
            let name = match input.name.as_str() {
                "gl_Color" => "gl_FrontColor",
                "gl_SecondaryColor" => "gl_FrontSecondaryColor",
                name @ ("gl_TexCoord" | "gl_FogFragCoord") => name,
                name if name.starts_with("gl_") => return None,
                name => name,
            };
            Some((Variable { name: name.into(), ..input.clone() }, input.get_value_type()?))
        };
        let block_names = inputs.iter().filter_map(|input| Some(input.name.split_once('.')?.0));
        let find_block = |name: &str| {
            Some((
                name.into(),
                sources.iter().find_map(|source| find_members(&source.text, name))?.into(),
            ))
        };
        Self {
            inputs: inputs.iter().filter_map(convert_input).collect(),
            blocks: block_names.filter_map(find_block).collect(),
        }
    }

    /// Returns the shader for a fragment shader of `version`.
    pub fn generate_source(&self, version: GlslVersion) -> ShaderSource {
        // An old shader keeps its version, because the first chip supports no other.
        let is_legacy = version.has_legacy_qualifiers();
        let header = match version.number {
            _ if version.is_es || is_legacy => version.to_string(),
            number => format!("{} compatibility", number.max(330)),
        };
        let [input, output] = if is_legacy { ["attribute", "varying"] } else { ["in", "out"] };
        let mut text = format!("#version {header}\n");
        if !version.is_es {
            text += "#extension GL_ARB_separate_shader_objects : enable\n#extension GL_ARB_gpu_shader_fp64 : enable\n";
        }
        let _ = writeln!(text, "{input} vec4 {POSITION_ATTRIBUTE};");
        let (mut attributes, mut statements) = (Vec::<(String, ValueType)>::new(), String::new());
        for (variable, value_type) in &self.inputs {
            let (name, is_member) = (&variable.name, variable.name.contains('.'));
            let size = if variable.is_array {
                format!("[{}]", variable.array_size)
            } else {
                String::new()
            };
            let flat = if value_type.scalar == ScalarType::Float { "" } else { "flat " };
            let location = variable
                .location
                .map(|location| format!("layout(location = {location}) "))
                .unwrap_or_default();
            if !is_member && !name.starts_with("gl_") {
                let _ = writeln!(text, "{location}{flat}{output} {value_type} {name}{size};");
            }
            let column_type = ValueType::from_vector(value_type.scalar, value_type.row_count);
            for target in list_columns(variable, *value_type) {
                let value = select_attribute(&mut attributes, &target, column_type);
                let _ = writeln!(
                    statements,
                    "{}{target} = {value};",
                    if is_member { RESERVED_PREFIX } else { "" }
                );
            }
        }
        for (block, members) in &self.blocks {
            let _ = writeln!(text, "out {block} {{{members}}} {RESERVED_PREFIX}{block};");
        }
        for (name, attribute_type) in attributes {
            let _ = writeln!(text, "{input} {attribute_type} {name};");
        }
        let _ =
            write!(text, "void main() {{\ngl_Position = {POSITION_ATTRIBUTE};\n{statements}}}\n");
        ShaderSource::new(Stage::Vertex, text)
    }
}

/// Returns the text between the braces of the block `name` in `source`.
fn find_members<'a>(source: &'a str, name: &str) -> Option<&'a str> {
    source.match_indices(name).find_map(|(start, _)| {
        Some(source[start + name.len()..].trim_start().strip_prefix('{')?.split_once('}')?.0)
    })
}

/// Returns an expression for each vector that `variable` consists of.
fn list_columns(variable: &Variable, value_type: ValueType) -> Vec<String> {
    let elements = (0..variable.array_size.max(1)).map(|index| variable.format_element_name(index));
    let list_element_columns = |element: String| match value_type.column_count {
        1 => vec![element],
        count => (0..count).map(|column| format!("{element}[{column}]")).collect(),
    };
    elements.flat_map(list_element_columns).collect()
}

/// Returns an expression of `column_type` for `target`, and adds its attribute while there is capacity.
fn select_attribute(
    attributes: &mut Vec<(String, ValueType)>,
    target: &str,
    column_type: ValueType,
) -> String {
    if attributes.len() == MAX_ATTRIBUTE_COUNT {
        let (name, attribute_type) =
            &attributes[target.bytes().map(usize::from).sum::<usize>() % MAX_ATTRIBUTE_COUNT];
        return format!("{column_type}({}({name}))", attribute_type.scalar);
    }
    let words = target
        .split(|character: char| !character.is_ascii_alphanumeric())
        .filter(|word| !word.is_empty());
    let mut name = format!("{RESERVED_PREFIX}{}", words.collect::<Vec<_>>().join("_"));
    while name == POSITION_ATTRIBUTE || attributes.iter().any(|(other, _)| *other == name) {
        name += "_input";
    }
    let attribute_type = match column_type.scalar {
        // A double attribute would need an extension and can take two locations.
        ScalarType::Double => ValueType::from_vector(ScalarType::Float, column_type.row_count),
        _ => column_type,
    };
    attributes.push((name.clone(), attribute_type));
    format!("{column_type}({name})")
}
