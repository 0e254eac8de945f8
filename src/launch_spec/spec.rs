//! The description of a launch, and its conversion from and to options.

use std::fmt::{self, Display};
use std::path::{Path, PathBuf};

use super::values::{
    Dimensions, GridSize, Indexed, Named, ParseError, Verbatim, Word, parse_value,
};
use crate::data::{ArgSpec, DataSpec, TextureSpec};
use crate::graphics::Sampler;

/// Describes the work size and the inputs of a launch.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct LaunchSpec {
    /// The number of work-items in each dimension. Defaults to `local`.
    pub global: Option<Dimensions>,
    /// The size of a work-group.
    pub local: Option<Dimensions>,
    /// The id of the first work-item.
    pub global_offset: Option<Dimensions>,
    /// The number of vertices or pixels. Used only without `global` and `local`.
    pub lane_count: Option<Word>,
    /// The kernel arguments, in order.
    pub args: Vec<Verbatim<ArgSpec>>,
    /// The initial GPR values.
    pub gprs: Vec<Indexed<Verbatim<DataSpec>, 128>>,
    /// The flat pixel parameters.
    pub params: Vec<Indexed<Verbatim<DataSpec>, 32>>,
    /// The constant buffers.
    pub constants: Vec<Indexed<Verbatim<DataSpec>, 17>>,
    /// The constant registers of R600 and R700.
    pub cfile: Option<Verbatim<DataSpec>>,
    /// The loop constants.
    pub loop_constants: Vec<Indexed<Word, 32>>,
    /// The 32 boolean constants, with constant 0 in bit 0.
    pub bool_constants: Option<Word>,
    /// The file that contains the target of `CALL_FS`.
    pub fetch_shader: Option<PathBuf>,
    /// The inputs that only shaders use.
    pub graphics: GraphicsSpec,
}

/// Describes the inputs of a launch that only shaders use.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct GraphicsSpec {
    /// The image over which a pixel shader runs. Overrides any other work size.
    pub grid: Option<GridSize>,
    /// The texture files, by unit number or sampler name.
    pub textures: Vec<Named<Verbatim<TextureSpec>>>,
    /// The files of the GLSL images, by slot.
    pub images: Vec<Indexed<Verbatim<TextureSpec>, 12>>,
    /// The sampler states, by unit number or sampler name.
    pub samplers: Vec<Named<Verbatim<Sampler>>>,
    /// The uniform values, by name.
    pub uniforms: Vec<Named<Verbatim<DataSpec>>>,
    /// The vertex buffers that the fetch shader reads.
    pub vertex_buffers: Vec<Indexed<Verbatim<DataSpec>, 16>>,
    /// The stride in bytes of each vertex buffer.
    pub vertex_strides: Vec<Indexed<u32, 16>>,
    /// The ring from which a geometry or copy shader reads its vertices.
    pub ring: Option<Verbatim<DataSpec>>,
    /// The initial local memory of a tessellation shader.
    pub local_memory: Option<Verbatim<DataSpec>>,
    /// The initial global data share.
    pub data_share: Option<Verbatim<DataSpec>>,
}

impl LaunchSpec {
    /// The names of the options that [`Self::parse_option`] accepts.
    pub const PARSED_OPTIONS: [&str; 7] =
        ["global", "local", "global-offset", "lanes", "arg", "gpr", "const"];

    /// Returns whether no work size and no input is specified.
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// Parses `value` for the option `name`, which is one of [`Self::PARSED_OPTIONS`]. A size
    /// replaces the previous size; an input is appended.
    pub fn parse_option(&mut self, name: &str, value: &str) -> Result<(), ParseError> {
        match name {
            "global" => self.global = Some(value.parse()?),
            "local" => self.local = Some(value.parse()?),
            "global-offset" => self.global_offset = Some(value.parse()?),
            "lanes" => self.lane_count = Some(value.parse()?),
            "arg" => self.args.push(parse_value(value)?),
            "gpr" => self.gprs.push(value.parse()?),
            "const" => self.constants.push(value.parse()?),
            _ => return Err(ParseError::UnknownOption),
        }
        Ok(())
    }

    /// Returns the data of argument `index`, or `None` if there is no such buffer argument.
    pub fn get_buffer_data(&self, index: usize) -> Option<&DataSpec> {
        match &**self.args.get(index)? {
            ArgSpec::Buffer(_, data) => Some(data),
            ArgSpec::Immediate(_) => None,
        }
    }

    /// Returns the index and path of each argument that is read from a file.
    pub fn list_argument_paths(&self) -> impl Iterator<Item = (usize, &Path)> {
        (0..self.args.len())
            .filter_map(|index| Some((index, self.get_buffer_data(index)?.get_path()?)))
    }

    /// Returns the paths of all input files other than those of arguments.
    pub fn list_other_paths(&self) -> impl Iterator<Item = &Path> {
        let graphics = &self.graphics;
        (self.gprs.iter().map(|gpr| &gpr.value))
            .chain(self.params.iter().map(|param| &param.value))
            .chain(self.constants.iter().map(|buffer| &buffer.value))
            .chain(&self.cfile)
            .chain(graphics.uniforms.iter().map(|uniform| &uniform.value))
            .chain(graphics.vertex_buffers.iter().map(|buffer| &buffer.value))
            .chain(
                [&graphics.ring, &graphics.local_memory, &graphics.data_share]
                    .into_iter()
                    .flatten(),
            )
            .filter_map(|data| data.get_path())
            .chain(graphics.textures.iter().flat_map(|texture| texture.value.list_paths()))
            .chain(graphics.images.iter().flat_map(|image| image.value.list_paths()))
            .chain(self.fetch_shader.as_deref())
    }
}

/// Prints the equivalent options of `r600emu run`, separated by spaces and without quoting.
impl Display for LaunchSpec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let graphics = &self.graphics;
        let options = [
            format_options("global", &self.global),
            format_options("local", &self.local),
            format_options("global-offset", &self.global_offset),
            format_options("lanes", self.lane_count),
            format_options("grid", graphics.grid),
            format_options("arg", &self.args),
            format_options("gpr", &self.gprs),
            format_options("param", &self.params),
            format_options("const", &self.constants),
            format_options("cfile", &self.cfile),
            format_options("loop-const", &self.loop_constants),
            format_options("bool-const", self.bool_constants),
            format_options("fetch-shader", self.fetch_shader.as_deref().map(Path::display)),
            format_options("texture", &graphics.textures),
            format_options("image", &graphics.images),
            format_options("sampler", &graphics.samplers),
            format_options("uniform", &graphics.uniforms),
            format_options("vertex-buffer", &graphics.vertex_buffers),
            format_options("vertex-stride", &graphics.vertex_strides),
            format_options("ring", &graphics.ring),
            format_options("lds", &graphics.local_memory),
            format_options("gds", &graphics.data_share),
        ];
        f.write_str(&options.concat().join(" "))
    }
}

fn format_options(name: &str, values: impl IntoIterator<Item: Display>) -> Vec<String> {
    values.into_iter().map(|value| format!("--{name} {value}")).collect()
}
