//! Generates the programs of the sweep: nested if statements inside nested loops.
//!
//! The programs are pixel shaders, which every chip can run. They contain almost no arithmetic and
//! use three GPRs, so that nothing hides the cost of a workaround. The overhead in real programs is
//! lower.

use rayon::prelude::*;
use serde::Serialize;

use super::{CompareError, Comparison, compare_variants};
use crate::asm::assemble;
use crate::chip::Chip;
use crate::emulate::Settings;
use crate::launch::{Launch, Work};
use crate::program::Program;

/// The maximum number of nested loops in the sweep.
pub const MAX_LOOPS: u32 = 3;
/// The maximum number of nested if statements in the sweep. Each executes one stack push.
pub const MAX_PUSHES: u32 = 32;
/// The push counts at which the sweep tests sensitivity to the cycle model's assumed parameters.
pub const PROBED_PUSHES: [u32; 2] = [8, MAX_PUSHES];

/// The number of wavefronts in a launch. It is several times the capacity of one SIMD.
const WAVEFRONT_COUNT: u32 = 256;
/// The number of dependent fetches in the [`Workload::Latency`] workload.
const FETCH_COUNT: u32 = 16;
/// The distance between consecutive fetches, in 16-byte elements. It equals one cache line.
const FETCH_STRIDE: u32 = 4;

/// The bottleneck of a generated program.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Workload {
    /// Only branches, which exposes the cost of each additional CF instruction.
    Branch,
    /// Branches and a chain of dependent fetches that miss the caches, which exposes the cost of
    /// lower occupancy.
    Latency,
}

impl Workload {
    /// All workloads.
    pub const ALL: [Self; 2] = [Self::Branch, Self::Latency];
}

/// The parameters of one generated program.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Nesting {
    /// The workload of the innermost block.
    pub workload: Workload,
    /// The number of nested loops. Each has one iteration.
    pub loops: u32,
    /// The number of nested if statements inside the loops. Each deactivates some lanes, and some
    /// lanes reach the innermost block.
    pub pushes: u32,
}

impl Nesting {
    /// Assembles the program for `chip`. `R0.x` holds the nesting depth that a lane reaches, and
    /// `R0.y` holds the index of its first fetch.
    pub fn build_program(self, chip: &'static Chip) -> Program {
        let mut text = ".stage pixel\n.loop_const 0, 1\nALU:\nMOV R1.x, 0\n".to_owned();
        text += &"loop i0 {\n".repeat(self.loops as usize);
        for depth in 0..self.pushes {
            text += &format!("if PRED_SETGT_UINT R0.x, {depth} {{\nADD_INT R1.x, R1.x, 1\n");
        }
        let fetch_count = if self.workload == Workload::Latency { FETCH_COUNT } else { 0 };
        text += &"TEX:\nVFETCH R2.x___, R0.y, b0 DATA_FORMAT(34) NUM_FORMAT(INT) FETCH_TYPE(NO_INDEX_OFFSET)\nALU:\nMOV R0.y, R2.x\n"
            .repeat(fetch_count as usize);
        text += "MOV R1.y, R0.y\n";
        text += &"}\n".repeat((self.loops + self.pushes) as usize);
        text += "EXP_DONE: PIX0, R1.xy00\nEND_OF_PROGRAM\n";
        assemble(&text, chip).expect("the text is valid for every chip").remove(0)
    }

    /// Builds the launch that all generated programs use on `chip`.
    pub fn build_launch(chip: &Chip) -> Launch {
        let lane_count = WAVEFRONT_COUNT * chip.lanes;
        let get_first_index = |lane: u32| lane / chip.lanes * FETCH_COUNT * FETCH_STRIDE;
        let registers =
            (0..lane_count).flat_map(|lane| [lane % 16 * 3, get_first_index(lane), 0, 0]);
        let next_indices = (0..WAVEFRONT_COUNT * FETCH_COUNT * FETCH_STRIDE)
            .flat_map(|index| [index + FETCH_STRIDE, 0, 0, 0]);
        Launch {
            work: Work::Lanes(lane_count),
            gprs: [(0, registers.collect())].into(),
            constants: [(0, next_indices.collect())].into(),
            ..Launch::default()
        }
    }

    fn list_all() -> impl Iterator<Item = Self> {
        Workload::ALL.into_iter().flat_map(|workload| {
            (0..=MAX_LOOPS).flat_map(move |loops| {
                (0..=MAX_PUSHES).map(move |pushes| Self { workload, loops, pushes })
            })
        })
    }
}

/// Compares the workarounds for every [`Nesting`] on one SIMD of `chip`, using rayon's current
/// thread pool.
///
/// If `tests_sensitivity` is `true`, the programs with a push count in [`PROBED_PUSHES`] are also
/// run with other values of the assumed parameters.
pub fn run_sweep(
    chip: &'static Chip,
    settings: &Settings,
    tests_sensitivity: bool,
) -> Result<Vec<Comparison>, CompareError> {
    let mut settings = settings.clone();
    settings.exec.threads = 1;
    if let Some(config) = &mut settings.timing {
        config.set("simds", 1).expect("the cycle model has the parameter `simds`");
    }
    let (launch, nestings) = (Nesting::build_launch(chip), Nesting::list_all().collect::<Vec<_>>());
    let compare_nesting = |&nesting: &Nesting| {
        let tests_sensitivity = tests_sensitivity && PROBED_PUSHES.contains(&nesting.pushes);
        Ok(Comparison {
            nest: Some(nesting),
            ..compare_variants(&nesting.build_program(chip), &launch, &settings, tests_sensitivity)?
        })
    };
    nestings.par_iter().map(compare_nesting).collect()
}
