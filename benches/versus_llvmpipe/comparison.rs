//! Compares small images with llvmpipe's on three chips, and between all engines and SIMD levels.

use r600emu::chip::Chip;
use r600emu::emulate::Settings;
use r600emu::exec::{Engine, Options, SimdLevel};
use r600emu::timing::Config;
use r600emu::virtual_gpu::Environment;

use crate::Result;
use crate::grid::{GridLaunch, convert_exports};
use crate::image::compare_images;
use crate::renderer::Renderer;
use crate::scenes::Scene;

const CHIPS: [&str; 3] = ["rv770", "cypress", "cayman"];
/// It is not a multiple of 8, so that some wavefronts are partly covered. It is odd, so that few
/// pixel centres map to the edge of a texel.
const IMAGE_SIZE: u32 = 203;

pub fn compare_results(environment: &Environment, scenes: &[Scene]) -> Result<()> {
    let mut llvmpipe = Renderer::start_llvmpipe(environment, IMAGE_SIZE)?;
    for chip in CHIPS {
        let chip = Chip::named(chip).expect("the chip exists");
        let all_settings = list_settings(chip);
        let start_renderer = |settings: &Settings| {
            Renderer::start_r600(environment, chip, settings.clone(), IMAGE_SIZE)
        };
        let mut renderers: Vec<_> =
            all_settings.iter().map(start_renderer).collect::<Result<_>>()?;
        for scene in scenes {
            llvmpipe.load_scene(scene)?;
            let (expected, mut first_results) = (llvmpipe.read_image()?, None);
            for (renderer, settings) in renderers.iter_mut().zip(&all_settings) {
                let description = format!("{} on {}", scene.name, chip.name);
                let grid = GridLaunch::new(scene, renderer.load_scene(scene)?, IMAGE_SIZE)?;
                let image = renderer.read_image()?;
                compare_images(&format!("{description}, drawn"), &image, &expected)?;
                let run = grid.map(|mut grid| grid.run_once(settings)).transpose()?;
                if let Some(run) = &run {
                    compare_images(
                        &format!("{description}, as a grid"),
                        &convert_exports(run),
                        &expected,
                    )?;
                }
                let grid_results =
                    run.map(|run| (run.outcome.exports, run.timing.map(|timing| timing.cycles)));
                let results = (image, grid_results);
                if *first_results.get_or_insert_with(|| results.clone()) != results {
                    let Options { engine, simd, .. } = settings.exec;
                    return Err(format!("{description} changes with {engine} and {simd:?}").into());
                }
            }
        }
    }
    println!("{} shaders match llvmpipe on {} chips", scenes.len(), CHIPS.len());
    Ok(())
}

/// Returns the interpreter at each SIMD level of the host, and the JIT at the highest.
fn list_settings(chip: &'static Chip) -> Vec<Settings> {
    let interpreters = SimdLevel::available().map(|level| (Engine::Interpret, Some(level)));
    let create_settings = |(engine, simd)| Settings {
        exec: Options { engine, simd, ..Options::default() },
        timing: Some(Config::for_chip(chip)),
    };
    interpreters.chain([(Engine::Compile, None)]).map(create_settings).collect()
}
