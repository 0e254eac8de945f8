//! Tests the virtual GPU: with streams built here, with stored captures, and with Mesa.

mod captures;
mod commands;
mod mesa;
mod mutation;
mod pipeline;
mod repeated_draws;
mod scene;
mod textures;

/// One chip of each ISA.
const CHIPS: [&str; 4] = ["rv670", "rv770", "barts", "cayman"];
const FIXTURES: &str = "tests/data/virtual_gpu";

/// Returns the path of the capture of `scene.shader_test` on `chip`, which has format version 1.
fn get_capture_path(chip: &str) -> String {
    format!("{FIXTURES}/scene-{chip}.capture")
}
