//! Random loads and stores match a scalar per-lane model, on every fast path.
//!
//! The addresses are contiguous, uniform or scattered, and often cross an end of the buffer.

use r600emu::finding::Code;
use r600emu::launch::{Access, Arg, Buffer, Launch, Work, WorkRange};
use r600emu::program::Scalar;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use super::launches::run_kernel;

const CASE_COUNT: u64 = 150;
const ITEM_COUNT: usize = 1024;
/// The size of the buffer or local memory under test, in words.
const WORD_COUNT: usize = 700;
/// The offset that marks an inactive lane.
const INACTIVE: i32 = i32::MIN;

/// Writes the work-item's index to `R3.x`, and its element of the second argument to `R2.x`.
const LOAD_OFFSET: &str = "ALU: KCACHE0(CB0:0-15)
      MULLO_INT R3.x, R1.x, KC0[1].z
      ADD_INT R3.x, R3.x, R0.x
      LSHL_INT R2.x, R3.x, 2
      ADD_INT R2.x, R2.x, KC0[2].z
    TEX:
      VFETCH R2.x___, R2.x, b1 DATA_FORMAT(13) NUM_FORMAT(INT)";

/// Stores `R5` as the item's four words of the third argument.
const STORE_RESULT: &str = "ALU: KCACHE0(CB0:0-15)
      LSHR_INT R4.x, KC0[2].w, 2
      MULADD_UINT24 R4.x, R3.x, 4, R4.x
    MEM_RAT_CACHELESS: STORE_RAW RAT0[R4].xyzw, R5";

struct Case {
    /// The byte offset of each work-item.
    offsets: Vec<i32>,
    memory: Vec<u32>,
}

impl Case {
    /// Generates a separate access pattern for each wavefront, with elements of `size` bytes.
    fn new(seed: u64, size: i32) -> Self {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
        let element_count = WORD_COUNT as i32 * 4 / size;
        let mut offsets = Vec::new();
        for _ in 0..ITEM_COUNT / 64 {
            let interior_index = rng.random_range(0..element_count - 64);
            let boundary_indices =
                [-1, 0, element_count - 64, element_count - 63, element_count - 1, element_count];
            let first_index = if seed.is_multiple_of(2) {
                interior_index
            } else {
                *boundary_indices.choose(&mut rng).unwrap()
            };
            let (stride, scattered_lane) =
                (rng.random_range(0..4).min(1), rng.random_range(0..200));
            let inactive_probability = *[0.0, 0.0, 0.3, 0.95].choose(&mut rng).unwrap();
            offsets.extend((0..64).map(|lane| match rng.random_bool(inactive_probability) {
                true => INACTIVE,
                false if lane == scattered_lane => rng.random_range(0..element_count) * size,
                false => (first_index + lane * stride) * size,
            }));
        }
        Self { offsets, memory: (0..WORD_COUNT).map(|_| rng.random()).collect() }
    }

    fn to_bytes(&self) -> Vec<u8> {
        self.memory.iter().flat_map(|word| word.to_le_bytes()).collect()
    }

    /// Runs `body` on the active lanes, with the offset in `R2.x` and 7 in each channel of `R5`.
    /// Returns the memory and each work-item's `R5`.
    fn run_body(
        &self,
        prologue: &str,
        body: &str,
        local_size: u32,
        thread_count: usize,
    ) -> [Vec<u32>; 2] {
        let initialization = "ALU:\nMOV R5.x, 7\nMOV R5.y, 7\nMOV R5.z, 7\nMOV R5.w, 7";
        let text = format!(
            "{prologue}\n{LOAD_OFFSET}\n{initialization}\nif PRED_SETNE_INT R2.x, {INACTIVE} {{\n{body}\n}}\n{STORE_RESULT}\nEND_OF_PROGRAM"
        );
        let is_cayman = prologue.contains("cayman");
        let text = if is_cayman { text.replace("STORE_RAW", "STORE_DWORD") } else { text };
        let offsets = self.offsets.iter().map(|offset| offset.cast_unsigned()).collect();
        let buffers = [self.memory.clone(), offsets, vec![0; ITEM_COUNT * 4]];
        let args =
            buffers.map(|words| Arg::Buffer(Access::InOut, Buffer::from_words(Scalar::U32, words)));
        let work = Work::Range(WorkRange::linear(ITEM_COUNT as u32, local_size));
        let mut launch = Launch { work, args: args.into(), ..Launch::default() };
        let outcome = run_kernel(&text, &mut launch, thread_count).unwrap();
        let is_out_of_bounds = self
            .offsets
            .iter()
            .any(|&offset| offset != INACTIVE && offset as usize >= WORD_COUNT * 4);
        let codes: Vec<Code> = outcome.findings.iter().map(|finding| finding.code).collect();
        assert_eq!(codes, if is_out_of_bounds { &[Code::OutOfBounds][..] } else { &[] }, "{text}");
        [0, 2].map(|arg| launch.args[arg].buffer().unwrap().words().into())
    }
}

#[test]
fn fetches_of_each_size_match_the_scalar_model() {
    let formats =
        [(1, 1, "x___"), (5, 2, "x___"), (13, 4, "x___"), (29, 8, "xy__"), (34, 16, "xyzw")];
    for seed in 0..CASE_COUNT {
        let (format, size, swizzle) = formats[seed as usize % formats.len()];
        let case = Case::new(seed, size as i32);
        // With R6 as the destination, the fetch may overwrite inactive lanes.
        let (target, copy) =
            if size <= 4 && seed % 3 == 0 { (6, "ALU:\nMOV R5.x, R6.x") } else { (5, "") };
        let body = format!(
            "ALU: KCACHE0(CB0:0-15)\nADD_INT R2.x, R2.x, KC0[2].y
             TEX:\nVFETCH R{target}.{swizzle}, R2.x, b1 DATA_FORMAT({format}) NUM_FORMAT(INT)\n{copy}"
        );
        let bytes = case.to_bytes();
        let word = |offset: i32, chan: usize| match bytes.get(offset as usize..) {
            _ if offset == INACTIVE || chan * 4 >= size => 7,
            Some(rest) if !rest.is_empty() => {
                let part = &rest[chan * 4..][..size.min(4)];
                part.iter().rev().fold(0, |word, &byte| word << 8 | u32::from(byte))
            }
            _ => 0,
        };
        let expected =
            case.offsets.iter().flat_map(|&offset| [0, 1, 2, 3].map(|chan| word(offset, chan)));
        let expected: Vec<u32> = expected.collect();
        for threads in [1, 2] {
            assert!(case.run_body("", &body, 128, threads)[1] == expected, "seed {seed}");
        }
    }
}

#[test]
fn stores_of_each_size_match_the_scalar_model() {
    let values =
        "MOV R6.x, R3.x\nADD_INT R6.y, R3.x, 1\nADD_INT R6.z, R3.x, 2\nADD_INT R6.w, R3.x, 3";
    let masked = "LSHL_INT R7.x, R2.x, 3\nAND_INT R6.x, R3.x, 255\nLSHL_INT R6.x, R6.x, R7.x
        MOV R6.w, 255\nLSHL_INT R6.w, R6.w, R7.x";
    let in_words = "LSHR_INT R2.x, R2.x, 2";
    let stores = [
        (1, values, "", "MEM_RAT: STORE_BYTE RAT0[R2].x___"),
        (1, masked, in_words, "MEM_RAT: MSKOR RAT0[R2].xyzw"),
        (2, values, "", "MEM_RAT: STORE_SHORT RAT0[R2].x___"),
        (4, values, in_words, "MEM_RAT_CACHELESS: STORE_RAW RAT0[R2].x___"),
        (16, values, in_words, "MEM_RAT_CACHELESS: STORE_RAW RAT0[R2].xyzw"),
    ];
    for seed in 0..CASE_COUNT {
        let (size, values, index, store) = stores[seed as usize % stores.len()];
        let case = Case::new(seed, size as i32);
        let body = format!(
            "ALU: KCACHE0(CB0:0-15)\nADD_INT R2.x, R2.x, KC0[2].y\n{values}\n{index}\n{store}, R6"
        );
        let mut expected = case.to_bytes();
        for (item, &offset) in (0u32..).zip(&case.offsets) {
            let element = [0, 1, 2, 3].map(|chan| (item + chan).to_le_bytes());
            if let Some(destination) =
                expected.get_mut(offset as usize..).and_then(|tail| tail.get_mut(..size))
            {
                destination.copy_from_slice(&element.as_flattened()[..size]);
            }
        }
        let [memory, _] = case.run_body(".chip cayman", &body, 128, 1);
        assert!(Case { memory, ..case }.to_bytes() == expected, "seed {seed}");
    }
}

#[test]
fn local_memory_matches_the_scalar_model() {
    for seed in 0..CASE_COUNT {
        let case = Case::new(seed, 4);
        let body =
            "ALU:\nLDS_READ_RET ____, R2.x\nMOV R5.x, LDS_OQ_A_POP\nLDS_WRITE ____, R2.x, R3.x";
        let (mut local, mut expected) = ([r600emu::exec::POISON; WORD_COUNT], Vec::new());
        for (first_item, wavefront) in (0u32..).step_by(64).zip(case.offsets.chunks(64)) {
            let read_word = |offset: i32| local.get(offset as usize / 4).copied().unwrap_or(0);
            expected.extend(wavefront.iter().flat_map(|&offset| {
                [if offset == INACTIVE { 7 } else { read_word(offset) }, 7, 7, 7]
            }));
            for (item, &offset) in (first_item..).zip(wavefront) {
                local.get_mut(offset as usize / 4).into_iter().for_each(|word| *word = item);
            }
        }
        let prologue = format!(".lds_bytes {}", WORD_COUNT * 4);
        assert!(case.run_body(&prologue, body, ITEM_COUNT as u32, 1)[1] == expected, "seed {seed}");
    }
}
