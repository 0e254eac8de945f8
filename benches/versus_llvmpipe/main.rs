//! Draws with each pixel shader on llvmpipe and on the emulator. Requires Linux, and a Mesa with the
//! r600 driver and its drm-shim, whose directory `MESA_DIR` can name.
//!
//! - `cargo bench --bench versus_llvmpipe [-- [--chip NAME] [NAME...]]` prints the speed ratios.
//! - `cargo test --bench versus_llvmpipe` compares small images on three chips.

mod comparison;
mod grid;
mod image;
mod renderer;
mod scenes;
mod speed;

use std::error::Error;
use std::path::PathBuf;

use clap::Parser;
use r600emu::chip::Chip;
use r600emu::virtual_gpu::{Environment, Mesa};
use scenes::Scene;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

#[derive(Parser)]
struct Arguments {
    /// The shaders to run [default: all]
    names: Vec<String>,
    /// The chip to measure
    #[arg(long, default_value = "cypress")]
    chip: &'static Chip,
    /// The number of rounds, of which the fastest is reported
    #[arg(long, default_value_t = 5, value_parser = clap::value_parser!(u32).range(1..))]
    rounds: u32,
    /// Set by `cargo bench`, and not by `cargo test`.
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() -> Result<()> {
    let Arguments { names, chip, rounds, bench } = Arguments::parse();
    let mut scenes = Scene::load_all()?;
    scenes.retain(|scene| names.is_empty() || names.contains(&scene.name));
    if scenes.is_empty() {
        return Err(format!("no shader in benches/shaders matches {names:?}").into());
    }
    let mesa_directory = std::env::var_os("MESA_DIR").map(PathBuf::from);
    let environment = Environment::new(Mesa::find_libraries(mesa_directory.as_deref())?, &[])?;
    if bench {
        speed::print_speed_table(&environment, &scenes, chip, rounds)
    } else {
        comparison::compare_results(&environment, &scenes)
    }
}
