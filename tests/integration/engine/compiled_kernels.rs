//! Random kernels have the same buffers, findings, counts and cycles in every engine.
//!
//! Compiled code keeps ids, counters and addresses as scalars, has separate blocks for wavefronts that have
//! not diverged, and accesses memory inline. These kernels mix all three, so that values change their form
//! in loops and branches, and accesses cross the ends of their buffers.

use r600emu::emulate::{Emulator, Settings, emulate};
use r600emu::exec::{Engine, Options};
use r600emu::launch::{Access, Arg, Buffer, Launch, Work, WorkRange};
use r600emu::program::Scalar;
use r600emu::timing::Config;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use crate::common::engines::list_engine_options;
use crate::common::{assemble_program, read_count_variable};

const BUFFER_WORDS: usize = 1024;
/// The registers on which the statements compute.
const VALUES: [&str; 6] = ["R2.x", "R2.y", "R2.z", "R2.w", "R3.x", "R3.y"];
const CONSTANTS: [i32; 14] = [0, 1, 2, 3, 4, 6, 31, 63, 64, 255, 256, 0x3f80_0000, -1, -64];
const OPCODES: [&str; 16] = [
    "ADD_INT",
    "ADD_INT",
    "ADD_INT",
    "SUB_INT",
    "MULLO_INT",
    "AND_INT",
    "AND_INT",
    "OR_INT",
    "XOR_INT",
    "LSHL_INT",
    "LSHR_INT",
    "ASHR_INT",
    "MIN_UINT",
    "SETGT_UINT",
    "ADD",
    "MUL_IEEE",
];
/// The destination and the `DATA_FORMAT` of a fetch.
const FETCHES: [(&str, u32); 7] = [
    ("x___", 13),
    ("x___", 13),
    ("x___", 1),
    ("x___", 5),
    ("xy__", 29),
    ("xyzw", 34),
    ("w_x_", 34),
];

struct Generator(Xoshiro256PlusPlus);

impl Generator {
    fn choose_item<T: Copy>(&mut self, items: &[T]) -> T {
        *items.choose(&mut self.0).unwrap()
    }

    fn choose_source(&mut self) -> String {
        match self.0.random_range(0..3) {
            0 => self.choose_item(&VALUES).into(),
            _ => self.choose_item(&CONSTANTS).to_string(),
        }
    }

    /// Returns a clause that writes an index to `R4.x`. The index is usually, but not always, in range.
    fn generate_index(&mut self, shift: u32) -> String {
        let (value, mask) =
            (self.choose_item(&VALUES), self.choose_item(&[255, 511, 511, 1023, -1]));
        format!(
            "ALU: KCACHE0(CB0:0-15)\nAND_INT R4.x, {value}, {mask}\nLSHL_INT R4.x, R4.x, {shift}\n"
        )
    }

    fn generate_statement(&mut self, depth: u32) -> String {
        let (destination, first) = (self.choose_item(&VALUES), self.choose_item(&VALUES));
        match self.0.random_range(0..if depth < 3 { 14 } else { 11 }) {
            0..5 => format!(
                "ALU:\n{} {destination}, {first}, {}\n",
                self.choose_item(&OPCODES),
                self.choose_source()
            ),
            5 => format!(
                "ALU:\nMOV {destination}, {}\n",
                self.choose_item(&["R0.x", "R0.y", "R1.x", "R5.x", "4"])
            ),
            6 | 7 => {
                let ((channels, format), shift) =
                    (self.choose_item(&FETCHES), self.choose_item(&[0, 1, 2, 2, 2, 4]));
                self.generate_index(shift)
                    + &format!(
                        "ADD_INT R4.x, R4.x, KC0[2].z\nTEX:\n\
                         VFETCH R2.{channels}, R4.x, b1 DATA_FORMAT({format}) NUM_FORMAT(INT)\n"
                    )
            }
            8 => {
                self.generate_index(2)
                    + "ADD_INT R4.x, R4.x, KC0[2].y\nLSHR_INT R4.x, R4.x, 2\n\
                       MEM_RAT_CACHELESS: STORE_RAW RAT0[R4].x___, R3\n"
            }
            9 => {
                self.generate_index(2)
                    + &format!("LDS_WRITE ____, R4.x, {first}\n")
                    + self.choose_item(&["", "GROUP_BARRIER ____\n"])
            }
            10 => {
                self.generate_index(2)
                    + &format!("LDS_READ_RET ____, R4.x\nMOV {destination}, LDS_OQ_A_POP\n")
            }
            11 | 12 => {
                let (bound, body) = (self.choose_source(), self.generate_block(depth + 1));
                let alternative =
                    if self.0.random() { self.generate_block(depth + 1) } else { String::new() };
                format!(
                    "if PRED_SETGT_UINT {first}, {bound} {{\n{body}}} else {{\n{alternative}}}\n"
                )
            }
            _ => {
                let (counter, body) = (format!("R{}.x", 6 + depth), self.generate_block(depth + 1));
                let bound = self.choose_item(&["3", "9", "R5.y"]);
                format!(
                    "ALU:\nMOV {counter}, 0\nloop {{\n{body}ALU:\nADD_INT {counter}, {counter}, 1\n\
                     if PRED_SETGT_UINT {counter}, {bound} {{ break }}\n}}\n"
                )
            }
        }
    }

    fn generate_block(&mut self, depth: u32) -> String {
        let length = self.0.random_range(1..if depth == 0 { 12 } else { 5 });
        (0..length).map(|_| self.generate_statement(depth)).collect()
    }

    /// `R5.x` is the global id, and `R5.y` a trip count that differs between lanes.
    fn generate_kernel(&mut self) -> String {
        let mut text = ".lds_bytes 4096\nALU: KCACHE0(CB0:0-15)\nMULLO_INT R5.x, R1.x, KC0[1].z\n\
                        ADD_INT R5.x, R5.x, R0.x\nAND_INT R5.y, R0.x, 3\n"
            .to_owned();
        for value in VALUES {
            text += &format!(
                "MOV {value}, {}\n",
                self.choose_item(&["R5.x", "R5.x", "R0.x", "R1.x", "8"])
            );
        }
        text += &self.generate_block(0);
        text += "ALU: KCACHE0(CB0:0-15)\nLSHR_INT R4.x, KC0[2].w, 2\nADD_INT R4.x, R4.x, R5.x\n";
        for value in VALUES.into_iter().filter(|&value| value != "R3.x") {
            text += &format!("MULLO_INT R3.x, R3.x, 31\nADD_INT R3.x, R3.x, {value}\n");
        }
        text + "MEM_RAT_CACHELESS: STORE_RAW RAT0[R4].x___, R3\nEND_OF_PROGRAM\n"
    }

    fn generate_launch(&mut self) -> Launch {
        let local_size = self.choose_item(&[64, 128, 128, 96, 20]);
        let input = (0..BUFFER_WORDS)
            .map(|_| self.0.random::<u32>() >> self.choose_item(&[0, 24]))
            .collect();
        let create_output = || Arg::Buffer(Access::Out, Buffer::zeroed(Scalar::U32, BUFFER_WORDS));
        let input = Arg::Buffer(Access::In, Buffer::from_words(Scalar::U32, input));
        let work = Work::Range(WorkRange::linear(local_size * 4, local_size));
        Launch { work, args: vec![create_output(), input, create_output()], ..Launch::default() }
    }
}

#[test]
fn random_kernels_have_the_same_results_and_cycles_in_every_engine() {
    let mut compiled_count = 0;
    for seed in 0..read_count_variable("R600EMU_KERNEL_CASES", 250) as u64 {
        let mut generator = Generator(Xoshiro256PlusPlus::seed_from_u64(seed));
        let (text, launch) = (generator.generate_kernel(), generator.generate_launch());
        let program =
            assemble_program(generator.choose_item(&["cypress", "cypress", "cedar"]), &text);
        let timing = (seed % 2 == 0).then(|| Config::for_chip(program.chip));
        let mut results = list_engine_options(&Options { threads: 1, ..Options::default() })
            .map(|exec| {
                let (mut launch, settings) =
                    (launch.clone(), Settings { exec, timing: timing.clone() });
                let mut run = emulate(&program, &mut launch, &settings, None).unwrap();
                compiled_count += usize::from(std::mem::take(&mut run.outcome.compiled));
                (settings.exec, launch.args, run.outcome, format!("{:?}", run.timing))
            })
            .collect::<Vec<_>>()
            .into_iter();
        let (_, expected_args, expected_outcome, expected_timing) = results.next().unwrap();
        for (options, args, outcome, timing) in results {
            let context = format!("seed {seed}, {options:?}\n{text}");
            assert!(args == expected_args, "the buffers differ: {context}");
            assert_eq!(outcome, expected_outcome, "{context}");
            assert_eq!(timing, expected_timing, "{context}");
        }
    }
    assert_eq!(compiled_count > 0, list_engine_options(&Options::default()).count() > 1);
}

#[test]
fn reused_emulator_has_the_results_of_separate_runs() {
    for seed in 0..40 {
        let mut generator = Generator(Xoshiro256PlusPlus::seed_from_u64(seed));
        let program = assemble_program("cypress", &generator.generate_kernel());
        let exec = Options { threads: 1, engine: Engine::Compile, ..Options::default() };
        let settings = Settings { exec, timing: None };
        let mut emulator = Emulator::new(&program, &settings);
        for _ in 0..6 {
            let mut launch = generator.generate_launch();
            let mut expected_launch = launch.clone();
            let expected = emulate(&program, &mut expected_launch, &settings, None).unwrap();
            let actual = emulator.run_launch(&mut launch, None).unwrap();
            assert_eq!(
                (actual.outcome, actual.findings),
                (expected.outcome, expected.findings),
                "seed {seed}"
            );
            assert!(launch.args == expected_launch.args, "seed {seed}: the buffers differ");
        }
    }
}
