//! The options for the textures, uniforms and vertices of a shader, and for saving its image.

use std::path::PathBuf;

use r600emu::data::{DataSpec, TextureSpec};
use r600emu::graphics::Sampler;
use r600emu::launch_spec::{GraphicsSpec, GridSize, Indexed, Named, Verbatim};

/// Set on each option, because a group's heading would also apply to the options after the group.
const HEADING: &str = "Shaders";

#[derive(Clone, Debug, clap::Args)]
pub struct GraphicsOptions {
    /// Run a pixel shader over an image of this size
    #[arg(long, value_name = "WxH", conflicts_with_all = ["lanes", "global", "local"])]
    #[arg(help_heading = HEADING)]
    grid: Option<GridSize>,
    /// A PNG, .npy or KTX2 file for texture unit N, or for a named sampler
    ///
    /// N=KIND:FILE,FILE,... combines images into a texture of the kind 1d, 2d, 3d, cube, 1d-array,
    /// 2d-array or cube-array. List the layers of level 0, and then those of each smaller level.
    #[arg(long = "texture", value_name = "N=FILE", help_heading = HEADING)]
    textures: Vec<Named<Verbatim<TextureSpec>>>,
    /// The GLSL image in slot N of a Mesa shader, in the same form as a texture
    #[arg(long = "image", value_name = "N=FILE", help_heading = HEADING)]
    images: Vec<Indexed<Verbatim<TextureSpec>, 12>>,
    /// The filter (point, bilinear or trilinear) and edge mode (clamp, wrap, mirror or border) of
    /// texture unit N [default: point,clamp]
    #[arg(long = "sampler", value_name = "N=FILTER,EDGE", help_heading = HEADING)]
    samplers: Vec<Named<Verbatim<Sampler>>>,
    /// The value of a named uniform of a .gsh file; a matrix is in column-major order
    #[arg(long = "uniform", value_name = "NAME=DATA", help_heading = HEADING)]
    uniforms: Vec<Named<Verbatim<DataSpec>>>,
    /// The contents of vertex buffer N, which the fetch shader reads
    #[arg(long = "vertex-buffer", value_name = "N=DATA", requires = "fetch_shader")]
    #[arg(help_heading = HEADING)]
    vertex_buffers: Vec<Indexed<Verbatim<DataSpec>, 16>>,
    /// The stride of vertex buffer N in bytes [default: the number of bytes read per vertex]
    #[arg(long = "vertex-stride", value_name = "N=BYTES", help_heading = HEADING)]
    vertex_strides: Vec<Indexed<u32, 16>>,
    /// The ring from which a geometry or copy shader reads its vertices
    #[arg(long, value_name = "DATA", help_heading = HEADING)]
    ring: Option<Verbatim<DataSpec>>,
    /// The initial local memory of a tessellation shader
    #[arg(long = "lds", value_name = "DATA", help_heading = HEADING)]
    local_memory: Option<Verbatim<DataSpec>>,
    /// The initial global data share, which holds the atomic counters [default: zeros]
    #[arg(long = "gds", value_name = "DATA", help_heading = HEADING)]
    data_share: Option<Verbatim<DataSpec>>,
}

impl GraphicsOptions {
    pub fn into_spec(self) -> GraphicsSpec {
        let Self {
            grid,
            textures,
            images,
            samplers,
            uniforms,
            vertex_buffers,
            vertex_strides,
            ring,
            local_memory,
            data_share,
        } = self;
        GraphicsSpec {
            grid,
            textures,
            images,
            samplers,
            uniforms,
            vertex_buffers,
            vertex_strides,
            ring,
            local_memory,
            data_share,
        }
    }
}

#[derive(Clone, Debug, clap::Args)]
pub struct ImageOptions {
    /// Save the first colour export of the grid, or the picture of a capture, as a PNG file
    #[arg(long, value_name = "FILE", help_heading = HEADING)]
    pub png: Option<PathBuf>,
    /// Keep the shader's alpha in the PNG file; by default, only killed pixels are transparent
    #[arg(long, requires = "png", help_heading = HEADING)]
    pub png_alpha: bool,
}
