//! Feeds mutated captures and command streams to their parsers. `MUTATION_CASES` sets the number of
//! cases, and `MUTATION_SEED` the first seed.

use std::fs;
use std::panic::{AssertUnwindSafe, catch_unwind};

use r600emu::capture::{CaptureReader, Record};
use r600emu::device::{Device, DeviceOptions, replay_capture};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use super::FIXTURES;
use crate::common::read_count_variable;

/// Each name ends with its chip.
const CAPTURES: [&str; 6] =
    ["scene-rv670", "scene-rv770", "scene-barts", "scene-cayman", "stages-barts", "stages-cayman"];

fn read_capture(name: &str) -> Vec<u8> {
    fs::read(format!("{FIXTURES}/{name}.capture")).unwrap()
}

fn read_records(name: &str) -> Vec<Record> {
    let bytes = read_capture(name);
    let mut reader = CaptureReader::new(&bytes[..]).unwrap();
    std::iter::from_fn(|| reader.read_record().unwrap()).collect()
}

fn create_device(name: &str) -> Device {
    let (_, chip) = name.split_once('-').unwrap();
    let mut options = DeviceOptions { keeps_picture: true, ..DeviceOptions::default() };
    options.settings.exec.max_steps = 1000;
    Device::new(r600emu::chip::Chip::named(chip).unwrap(), options)
}

fn mutate_word(random: &mut Xoshiro256PlusPlus, word: &mut u32) {
    const EXTREMES: [u32; 6] = [0, 1, u32::MAX, 1 << 31, 0x7f80_0000, 0x7f7f_ffff];
    *word = match random.random_range(0..4) {
        0 => random.random(),
        1 => EXTREMES[random.random_range(0..EXTREMES.len())],
        _ => *word ^ 1 << random.random_range(0..32),
    };
}

/// Runs `run_case` for each seed, and returns the number of cases for which it returned `true`.
fn count_cases(run_case: impl Fn(&mut Xoshiro256PlusPlus, usize) -> bool) -> usize {
    let seeds = (read_count_variable("MUTATION_SEED", 1)..)
        .take(read_count_variable("MUTATION_CASES", 100));
    let mut panicked_seeds = Vec::new();
    let count = seeds
        .filter(|&seed| {
            let mut random = Xoshiro256PlusPlus::seed_from_u64(seed as u64);
            catch_unwind(AssertUnwindSafe(|| run_case(&mut random, seed % CAPTURES.len())))
                .inspect_err(|_| panicked_seeds.push(seed))
                .unwrap_or(false)
        })
        .count();
    assert_eq!(panicked_seeds, [0; 0]);
    count
}

#[test]
fn mutated_streams_never_panic() {
    let originals = CAPTURES.map(read_records);
    let refused_count = count_cases(|random, capture_index| {
        let mut device = create_device(CAPTURES[capture_index]);
        let mutation_count = 1 << random.random_range(0..5);
        for mut record in originals[capture_index].clone() {
            let (words, count) = match &mut record {
                Record::Submit { words, .. } => {
                    // A mutated header would usually discard the rest of the stream.
                    let operands = words.iter_mut().filter(|word| **word >> 24 != 0xc0);
                    (operands.collect(), mutation_count)
                }
                Record::WriteBuffer { words, .. } if random.random_ratio(1, 4) => {
                    (words.iter_mut().filter(|word| **word != 0).collect(), 1)
                }
                _ => (Vec::new(), 0),
            };
            let mut words: Vec<&mut u32> = words;
            for _ in 0..count.min(words.len()) {
                let index = random.random_range(0..words.len());
                mutate_word(random, words[index]);
            }
            device.execute_record(&record).unwrap();
        }
        !device.get_refusals().is_empty()
    });
    assert!(refused_count > 0, "no mutation was refused");
}

#[test]
fn mutated_records_never_panic() {
    let encodings = CAPTURES.map(|name| {
        let (mut bytes, mut header_offsets) = (Vec::new(), Vec::new());
        for record in read_records(name) {
            header_offsets.push(bytes.len());
            record.write_to(&mut bytes).unwrap();
        }
        (read_capture(name), bytes, header_offsets)
    });
    let rejected_count = count_cases(|random, capture_index| {
        let (original, mut bytes, header_offsets) = encodings[capture_index].clone();
        // Half of the cases mutate the first words of a record, and the others any word.
        let near_header = header_offsets[random.random_range(0..header_offsets.len())] / 4
            + random.random_range(0..5);
        let words = bytes.as_chunks_mut().0;
        let index = if random.random() { near_header } else { random.random_range(0..words.len()) };
        let index = index.min(words.len() - 1);
        let mut word = u32::from_le_bytes(words[index]);
        mutate_word(random, &mut word);
        words[index] = word.to_le_bytes();

        let mut file = original[..32].to_vec();
        let mut encoder = flate2::write::GzEncoder::new(&mut file, flate2::Compression::none());
        std::io::Write::write_all(&mut encoder, &bytes).unwrap();
        encoder.finish().unwrap();
        let mut reader = CaptureReader::new(&file[..]).unwrap();
        replay_capture(&mut reader, &mut create_device(CAPTURES[capture_index])).is_err()
    });
    assert!(rejected_count > 0, "no mutation was rejected");
}
