//! The header of a listing for the Wii U's latte-assembler, which consists of assignments in
//! comments, such as `; $A[0].b = 1`.

use std::collections::BTreeMap;
use std::path::Path;

use super::arguments::parse_register_field;
use super::error::Result;
use super::tokens::{TokenKind, TokenStream};
use crate::files;
use crate::program::{
    FrontFace, Input, InputKind, Program, Scalar, ShaderInterface, Stage, Uniform, UniformMode,
};

/// The first GPR that latte-assembler excludes from `NUM_GPRS`.
const FIRST_TEMPORARY: u32 = 120;
/// The maximum number of attributes or parameters of a shader.
const MAX_INPUTS: u32 = 32;

/// Returns the stage that latte-assembler associates with the extension of `path`, if any.
pub(super) fn infer_stage(path: &Path) -> Option<Stage> {
    match files::get_extension(path).as_str() {
        "vsh" => Some(Stage::Vertex),
        "psh" => Some(Stage::Pixel),
        _ => None,
    }
}

/// Maps the upper-case member names of one object or array element to the tokens of their values. A
/// scalar is stored as the member with an empty name.
#[derive(Default)]
struct Object<'a>(BTreeMap<String, TokenStream<'a>>);

impl<'a> Object<'a> {
    fn parse_member<T>(
        &self,
        member: &str,
        parse: fn(&mut TokenStream<'a>) -> Result<T>,
    ) -> Result<Option<T>> {
        self.0.get(member).copied().map(|mut value| parse(&mut value)).transpose()
    }

    fn parse_number(&self, member: &str, default: u32) -> Result<u32> {
        Ok(self.parse_member(member, TokenStream::parse_number)?.unwrap_or(default))
    }

    fn is_set(&self, member: &str) -> bool {
        self.0
            .get(member)
            .is_some_and(|value| value.next.matches_text("true") || value.next.matches_text("1"))
    }

    fn parse_name(&self) -> Result<String> {
        Ok(self.parse_member("NAME", TokenStream::parse_name)?.unwrap_or_default())
    }
}

/// The objects of a header, keyed by name and array index.
pub(super) struct Header<'a>(BTreeMap<(String, u32), Object<'a>>);

impl<'a> Header<'a> {
    /// Parses the assignments in the comments of `source`. As in latte-assembler, other comments
    /// are ignored.
    pub fn parse_comments(source: &'a str) -> Self {
        let (mut objects, mut line_end) = (BTreeMap::<_, Object>::new(), 0);
        for line in source.split_inclusive(['\n', '\r']) {
            line_end += line.len();
            let comment = line.split_once(';').map(|(_, comment)| comment.trim_start());
            let assignment = comment.and_then(|comment| comment.strip_prefix('$'));
            let tokens =
                assignment.map(|text| TokenStream::new(&source[..line_end], line_end - text.len()));
            if let Some((key, member, value)) = tokens.and_then(Self::parse_assignment) {
                objects.entry(key).or_default().0.insert(member, value);
            }
        }
        Self(objects)
    }

    /// Parses `NAME[INDEX].MEMBER =`. Returns the object's key, the member name and the value's
    /// tokens.
    fn parse_assignment(mut tokens: TokenStream) -> Option<((String, u32), String, TokenStream)> {
        let name = tokens.consume_kind(TokenKind::Word)?.text.to_ascii_uppercase();
        let index = if tokens.consume_text("[") { tokens.parse_number().ok()? } else { 0 };
        tokens.consume_text("]");
        let member = tokens.consume_swizzle().map_or("", |member| &member.text[1..]);
        // A negative value, such as the block index of a uniform in no block, keeps the default.
        (tokens.consume_text("=") && !tokens.next.matches_text("-"))
            .then(|| ((name, index), member.to_ascii_uppercase(), tokens))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    fn list_array_elements(&self, name: &str) -> impl Iterator<Item = (u32, &Object<'a>)> {
        let elements = self.0.range((name.to_owned(), 0)..=(name.to_owned(), u32::MAX));
        elements.map(|(&(_, index), object)| (index, object))
    }

    fn get_object(&self, name: &str) -> &Object<'a> {
        let empty_object = const { &Object(BTreeMap::new()) };
        self.0.get(&(name.to_owned(), 0)).unwrap_or(empty_object)
    }

    /// Sets the stage, resources and interface of `program` from the header. Undeclared values get
    /// latte-assembler's defaults.
    pub fn apply_to_program(&self, source: TokenStream, program: &mut Program) -> Result<()> {
        program.stage = program.likely_stage();
        let is_vertex = program.stage == Some(Stage::Vertex);
        let resources =
            self.get_object(if is_vertex { "SQ_PGM_RESOURCES_VS" } else { "SQ_PGM_RESOURCES_PS" });
        program.gprs = resources
            .parse_member("NUM_GPRS", parse_register_field)?
            .or_else(|| Some(count_gprs(source)));
        let declared_stack_size = resources.parse_member("STACK_SIZE", parse_register_field)?;
        program.stack_size = declared_stack_size.or(program.stack_size).or(Some(is_vertex.into()));
        program.shader = self.parse_interface()?;
        program.shader.inputs =
            if is_vertex { self.parse_attributes()? } else { self.parse_pixel_inputs()? };
        program.shader.clamp_keeps_nan = !resources.is_set("DX10_CLAMP");
        // Without `$MODE`, latte-assembler derives the mode from the code.
        program.shader.uniform_mode =
            self.get_object("MODE").parse_member("", TokenStream::parse_name)?.map(|mode| {
                let is_register_mode = mode.eq_ignore_ascii_case("UniformRegister");
                if is_register_mode { UniformMode::Registers } else { UniformMode::Blocks }
            });
        program.shader.front_face = self.parse_front_face()?;
        let flat_inputs = self
            .list_array_elements("SPI_PS_INPUT_CNTL")
            .filter(|(_, control)| control.is_set("FLAT_SHADE"));
        program.shader.flat_parameters = flat_inputs.map(|(index, _)| index).collect();
        Ok(())
    }

    fn parse_front_face(&self) -> Result<Option<FrontFace>> {
        let control = self.get_object("SPI_PS_IN_CONTROL_1");
        Ok(control.is_set("FRONT_FACE_ENA").then_some(FrontFace {
            gpr: control.parse_number("FRONT_FACE_ADDR", 0)? % MAX_INPUTS,
            chan: control.parse_number("FRONT_FACE_CHAN", 0)? % 4,
            is_integer: control.is_set("FRONT_FACE_ALL_BITS"),
        }))
    }

    fn parse_interface(&self) -> Result<ShaderInterface> {
        let kills = self.get_object("DB_SHADER_CONTROL").is_set("KILL_ENABLE");
        let mut shader = ShaderInterface { kills, ..ShaderInterface::default() };
        for (index, constant) in self.list_array_elements("LOOP_VARS") {
            let value = constant.parse_number("VALUE", 0)?;
            shader.loop_constants.insert(constant.parse_number("OFFSET", index)?, value);
        }
        for (index, sampler) in self.list_array_elements("SAMPLER_VARS") {
            shader.samplers.insert(sampler.parse_name()?, sampler.parse_number("LOCATION", index)?);
        }
        for (_, uniform) in self.list_array_elements("UNIFORM_VARS") {
            shader.uniforms.push(self.parse_uniform(uniform)?);
        }
        Ok(shader)
    }

    fn parse_uniform(&self, uniform: &Object) -> Result<Uniform> {
        let parse_buffer_index =
            |index: u32| match self.0.get(&("UNIFORM_BLOCKS".to_owned(), index)) {
                Some(block) => block.parse_number("OFFSET", index.saturating_add(1)).map(Some),
                None => Ok(None),
            };
        let type_name = uniform.parse_member("TYPE", TokenStream::parse_name)?.unwrap_or_default();
        let (scalar, rows, columns) = parse_glsl_type(&type_name.to_ascii_lowercase());
        Ok(Uniform {
            name: uniform.parse_name()?,
            buffer: uniform
                .parse_member("BLOCK", TokenStream::parse_number)?
                .map_or(Ok(None), parse_buffer_index)?,
            offset: uniform.parse_number("OFFSET", 0)?,
            count: uniform.parse_number("COUNT", 1)?.max(1),
            scalar,
            rows,
            columns,
        })
    }

    fn parse_attributes(&self) -> Result<Vec<Input>> {
        let (array, member) = match self.get_object("NUM_SQ_VTX_SEMANTIC").parse_number("", 0)? {
            0 => ("ATTRIB_VARS", "LOCATION"),
            _ => ("SQ_VTX_SEMANTIC", "SEMANTIC_ID"),
        };
        let parse_input = |(index, object): (u32, &Object)| {
            Ok(Input {
                gpr: index + 1,
                kind: InputKind::Attribute(object.parse_number(member, index)?),
            })
        };
        self.list_array_elements(array)
            .take_while(|&(index, _)| index < MAX_INPUTS)
            .map(parse_input)
            .collect()
    }

    fn parse_pixel_inputs(&self) -> Result<Vec<Input>> {
        let count = self.get_object("NUM_SPI_PS_INPUT_CNTL").parse_number("", 0)?.min(MAX_INPUTS);
        let mut kinds: BTreeMap<_, _> =
            (0..count).map(|index| (index, InputKind::Parameter(index))).collect();
        let control = self.get_object("SPI_PS_IN_CONTROL_0");
        if control.is_set("POSITION_ENA") {
            kinds.insert(
                control.parse_number("POSITION_ADDR", 0)? % MAX_INPUTS,
                InputKind::Position,
            );
        }
        Ok(kinds.into_iter().map(|(gpr, kind)| Input { gpr, kind }).collect())
    }
}

/// Returns one more than the highest GPR in `source`, excluding clause temporaries.
fn count_gprs(mut source: TokenStream) -> u32 {
    let tokens = std::iter::from_fn(|| {
        Some(source.consume_token()).filter(|token| token.kind != TokenKind::EndOfInput)
    });
    let gprs = tokens.filter_map(|token| token.parse_prefixed_number("R"));
    gprs.filter(|&gpr| gpr < FIRST_TEMPORARY).max().unwrap_or(0) + 1
}

/// Returns the component type, words per column and column count of the GLSL type `name`. An empty
/// `name` means `vec4`.
pub(super) fn parse_glsl_type(name: &str) -> (Scalar, u32, u32) {
    let sizes: Vec<u32> = name.chars().filter_map(|digit| digit.to_digit(10)).collect();
    let (rows, columns) = match sizes[..] {
        [columns, rows] => (rows, columns),
        [size] => (size, if name.contains("mat") { size } else { 1 }),
        _ => (if name.is_empty() { 4 } else { 1 }, 1),
    };
    match name.chars().next() {
        Some('i') => (Scalar::I32, rows, columns),
        Some('u' | 'b') => (Scalar::U32, rows, columns),
        Some('d') => (Scalar::U32, 2 * rows, columns),
        _ => (Scalar::F32, rows, columns),
    }
}
