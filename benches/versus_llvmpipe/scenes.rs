//! The GLSL pixel shaders in `benches/shaders`, and the state with which each is drawn.
//!
//! Each input of a shader is (u, v, 0, 1) over the image, as `run --grid` defines it. The comment
//! `// sampler = SETTINGS` selects the sampler of texture 0, in the syntax of `--sampler`. The texture
//! has mipmaps only if the filter is trilinear. The comment `// state = NAME` selects a [`DrawState`].

use std::fs;
use std::path::Path;

use r600emu::graphics::Sampler;

use crate::Result;

/// The number of rows and of columns of the mesh of [`DrawState::Mesh`].
const MESH_CELL_COUNT: u32 = 64;

/// Fixed-function work that only a draw on the virtual GPU has.
#[derive(Clone, Copy, PartialEq, Eq, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum DrawState {
    /// Alpha blending.
    Blend,
    /// A depth test with depth writes.
    Depth,
    /// The depth test, on 8,192 triangles in perspective.
    Mesh,
}

pub struct Scene {
    pub name: String,
    pub source: String,
    pub sampler: Sampler,
    pub state: Option<DrawState>,
}

impl Scene {
    /// Loads every shader, sorted by name.
    pub fn load_all() -> Result<Vec<Self>> {
        let entries = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("benches/shaders"))?;
        let mut scenes: Vec<_> =
            entries.map(|entry| Self::from_file(&entry?.path())).collect::<Result<_>>()?;
        scenes.sort_by(|first, second| first.name.cmp(&second.name));
        Ok(scenes)
    }

    fn from_file(path: &Path) -> Result<Self> {
        let source = fs::read_to_string(path)?;
        let find_setting = |prefix| source.lines().find_map(|line| line.strip_prefix(prefix));
        Ok(Self {
            name: path.file_stem().unwrap_or_default().to_string_lossy().into(),
            sampler: find_setting("// sampler = ").map(str::parse).transpose()?.unwrap_or_default(),
            state: find_setting("// state = ").map(str::parse).transpose()?,
            source,
        })
    }

    /// Returns whether the shader was written after the emulator was tuned.
    pub fn is_fresh(&self) -> bool {
        self.name.starts_with("fresh-")
    }

    /// Returns u, v, the depth and w of each vertex of a list of triangles that covers the image.
    pub fn list_vertices(&self) -> Vec<[f32; 4]> {
        let is_mesh = self.state == Some(DrawState::Mesh);
        let cell_count = if is_mesh { MESH_CELL_COUNT } else { 1 };
        let corners = (0..cell_count.pow(2)).flat_map(|cell| {
            [[0, 0], [1, 0], [0, 1], [0, 1], [1, 0], [1, 1]]
                .map(|[x, y]| [cell % cell_count + x, cell / cell_count + y])
        });
        let create_vertex = |corner: [u32; 2]| {
            let [u, v] = corner.map(|index| index as f32 / cell_count as f32);
            [u, v, 0.5 * (u - v), if is_mesh { 1.0 + u + 2.0 * v } else { 1.0 }]
        };
        corners.map(create_vertex).collect()
    }
}
