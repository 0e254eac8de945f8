//! Measures the emulator's speed relative to llvmpipe's.

use std::fs;

use r600emu::chip::Chip;
use r600emu::emulate::Settings;
use r600emu::exec::Options;
use r600emu::timing::Config;
use r600emu::virtual_gpu::Environment;

use crate::Result;
use crate::grid::{GridLaunch, convert_exports};
use crate::image::compare_images;
use crate::renderer::Renderer;
use crate::scenes::Scene;

const IMAGE_SIZE: u32 = 1024;
/// The draws that one measurement submits together. They share one transfer of the framebuffer between
/// the virtual GPU and Mesa.
const DRAW_COUNT: u32 = 4;
const COLUMNS: [&str; 4] = ["grid", "exec", "grid, timing", "exec, timing"];

/// The emulator's speed for each of [`COLUMNS`] that applies to a scene.
type Ratios = [Option<f64>; 4];

struct Benchmark {
    llvmpipe: Renderer,
    /// The virtual GPU without the cycle model, and with it.
    emulators: [(Settings, Renderer); 2],
    round_count: u32,
}

/// Prints a Markdown table of speed ratios, with a row for each scene.
pub fn print_speed_table(
    environment: &Environment,
    scenes: &[Scene],
    chip: &'static Chip,
    round_count: u32,
) -> Result<()> {
    let start_emulator = |timing| -> Result<_> {
        let settings = Settings { exec: Options { threads: 1, ..Options::default() }, timing };
        Ok((settings.clone(), Renderer::start_r600(environment, chip, settings, IMAGE_SIZE)?))
    };
    let mut benchmark = Benchmark {
        llvmpipe: Renderer::start_llvmpipe(environment, IMAGE_SIZE)?,
        emulators: [start_emulator(None)?, start_emulator(Some(Config::for_chip(chip)))?],
        round_count,
    };
    let driver_name = benchmark.llvmpipe.get_driver_name()?;
    println!("Speed on one thread, as a multiple of that of {driver_name}\n");
    println!(
        "| Shader          | llvmpipe, ms |{}",
        COLUMNS.map(|name| format!(" {name:>12} |")).concat()
    );
    println!("|---|{}", "--:|".repeat(COLUMNS.len() + 1));
    let mut rows = Vec::new();
    for scene in scenes {
        let (llvmpipe_seconds, ratios) = benchmark.measure_scene(scene)?;
        print_row(&scene.name, &format!("{:.1}", llvmpipe_seconds * 1e3), ratios);
        rows.push((scene.is_fresh(), ratios));
    }
    for (name, is_fresh) in [("mean of tuned", false), ("mean of fresh", true)] {
        let geometric_means = std::array::from_fn(|column| {
            let ratios =
                rows.iter().filter(|row| row.0 == is_fresh).filter_map(|row| row.1[column]);
            let logarithms: Vec<_> = ratios.map(f64::ln).collect();
            (!logarithms.is_empty())
                .then(|| (logarithms.iter().sum::<f64>() / logarithms.len() as f64).exp())
        });
        print_row(name, "", geometric_means);
    }
    Ok(())
}

fn print_row(name: &str, llvmpipe_time: &str, ratios: Ratios) {
    let cells = ratios.map(|ratio| ratio.map_or(String::new(), |ratio| format!("{ratio:.2}")));
    println!(
        "| {name:<15} | {llvmpipe_time:>12} |{}",
        cells.map(|cell| format!(" {cell:>12} |")).concat()
    );
}

impl Benchmark {
    /// Returns llvmpipe's time for one draw in seconds, and the emulator's speed relative to it. Every
    /// configuration runs once in each round, so that system noise affects all of them equally.
    fn measure_scene(&mut self, scene: &Scene) -> Result<(f64, Ratios)> {
        self.llvmpipe.load_scene(scene)?;
        let [pixel_run, timed_run] =
            self.emulators.each_mut().map(|(_, gpu)| gpu.load_scene(scene));
        let mut grid = GridLaunch::new(scene, pixel_run.and(timed_run)?, IMAGE_SIZE)?;
        let (mut llvmpipe_seconds, mut emulator_seconds) = (f64::INFINITY, [f64::INFINITY; 4]);
        for _ in 0..self.round_count {
            llvmpipe_seconds = llvmpipe_seconds.min(measure_draw(&mut self.llvmpipe)?);
            let expected = self.llvmpipe.read_image()?;
            let minima = emulator_seconds.as_chunks_mut().0;
            for ((settings, gpu), [grid_seconds, exec_seconds]) in
                self.emulators.iter_mut().zip(minima)
            {
                *exec_seconds = exec_seconds.min(measure_draw(gpu)?);
                compare_images(&format!("{}, drawn", scene.name), &gpu.read_image()?, &expected)?;
                let Some(grid) = &mut grid else { continue };
                let start = read_cpu_seconds()?;
                let run = grid.run_once(settings)?;
                *grid_seconds = grid_seconds.min(read_cpu_seconds()? - start);
                compare_images(
                    &format!("{}, as a grid", scene.name),
                    &convert_exports(&run),
                    &expected,
                )?;
            }
        }
        let ratios =
            emulator_seconds.map(|seconds| seconds.is_finite().then(|| llvmpipe_seconds / seconds));
        Ok((llvmpipe_seconds, ratios))
    }
}

/// Returns the CPU time of one draw in seconds, in the emulator and in Mesa together.
fn measure_draw(renderer: &mut Renderer) -> Result<f64> {
    let start = read_cpu_seconds()?;
    renderer.draw_scene(DRAW_COUNT)?;
    Ok((read_cpu_seconds()? - start) / f64::from(DRAW_COUNT))
}

/// Returns the user and system time of this thread and of the main threads of its child processes, which
/// run Mesa. Unlike the elapsed time, it excludes the time of other processes.
fn read_cpu_seconds() -> Result<f64> {
    // The kernel updates a thread's total when it enters the scheduler.
    std::thread::yield_now();
    let (children, mut nanoseconds) = (fs::read_to_string("/proc/thread-self/children")?, 0.0);
    for process in children.split_whitespace().chain(["thread-self"]) {
        let statistics = fs::read_to_string(format!("/proc/{process}/schedstat"))?;
        nanoseconds += statistics.split(' ').next().unwrap_or_default().parse::<f64>()?;
    }
    Ok(nanoseconds / 1e9)
}
