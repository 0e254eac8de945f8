//! Runs Mesa's code for a scene as `run --grid` does, with the texture as PNG files.

use std::fs::File;
use std::sync::Arc;

use r600emu::data::TextureSpec;
use r600emu::emulate::{Run, Settings, emulate};
use r600emu::graphics::{Inputs, write_png};
use r600emu::launch::{Launch, Work};
use r600emu::opengl::StageRun;
use r600emu::program::Program;

use crate::Result;
use crate::image::{Image, generate_texture_levels};
use crate::scenes::Scene;

pub struct GridLaunch {
    program: Program,
    launch: Launch,
}

impl GridLaunch {
    /// Takes the code and the constants from `pixel_run`, the pixel stage of a draw of `scene`. Returns
    /// `None` if the scene needs fixed-function state that a grid lacks.
    pub fn new(scene: &Scene, pixel_run: Option<StageRun>, size: u32) -> Result<Option<Self>> {
        let Some(StageRun { program, launch: Some(observed), .. }) = pixel_run else {
            return Err(format!("{}: no pixel shader ran", scene.name).into());
        };
        if scene.state.is_some() {
            return Ok(None);
        }
        let directory = tempfile::tempdir()?;
        let level_count = if scene.sampler.interpolates_levels { usize::MAX } else { 1 };
        let mut paths = Vec::new();
        for (size, texels) in generate_texture_levels().take(level_count) {
            let path = directory.path().join(format!("{size}.png"));
            let to_floats = |texel: &[u8; 4]| texel.map(|byte| (f32::from(byte) / 255.0).to_bits());
            let pixels: Vec<_> = texels.iter().map(to_floats).map(Some).collect();
            write_png(&mut File::create(&path)?, size, &pixels, true)?;
            paths.push(path.display().to_string());
        }
        let texture = format!("2d:{}", paths.join(",")).parse::<TextureSpec>()?.load_texture()?;
        let graphics = Inputs {
            textures: [(0, Arc::new(texture))].into(),
            samplers: [(0, scene.sampler)].into(),
            ..Inputs::default()
        };
        let work = Work::Grid { width: size, height: size };
        Ok(Some(Self { program, launch: Launch { work, graphics, ..observed.launch } }))
    }

    pub fn run_once(&mut self, settings: &Settings) -> Result<Run> {
        let run = emulate(&self.program, &mut self.launch, settings, None)?;
        if run.has_errors() {
            return Err(format!("the run has errors: {:?}", run.findings).into());
        }
        Ok(run)
    }
}

/// Returns the colours of `run`. A killed pixel has the colour of a cleared framebuffer.
pub fn convert_exports(run: &Run) -> Image {
    let to_byte = |bits| (f32::from_bits(bits) * 255.0).round() as u8;
    let pixels = run.outcome.exports.get("pixel0").into_iter().flatten();
    pixels.map(|pixel| pixel.unwrap_or_default().map(to_byte)).collect()
}
