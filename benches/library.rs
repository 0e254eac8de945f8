//! Benchmarks the library's main entry points on small and large programs that need no compiler.

use criterion::{BenchmarkId, Criterion, Throughput, criterion_group, criterion_main};
use r600emu::capture::CaptureReader;
use r600emu::chip::Chip;
use r600emu::device::{Device, DeviceOptions, replay_capture};
use r600emu::emulate::{Settings, emulate};
use r600emu::exec::Options;
use r600emu::launch::{Launch, Work};
use r600emu::program::Program;
use r600emu::timing::Config;
use r600emu::{asm, check};

fn assemble_program(text: &str) -> Program {
    asm::assemble(text, Chip::named("cypress").unwrap()).unwrap().remove(0)
}

fn benchmark_emulation(criterion: &mut Criterion) {
    let program = assemble_program(include_str!("../programs/collatz.s"));
    let mut group = criterion.benchmark_group("emulate collatz");
    for lane_count in [64, 65_536] {
        for (name, timing) in
            [("no timing", None), ("timing", Some(Config::for_chip(program.chip)))]
        {
            let settings = Settings { exec: Options { threads: 1, ..Options::default() }, timing };
            let run_once = || {
                emulate(
                    &program,
                    &mut Launch { work: Work::Lanes(lane_count), ..Launch::default() },
                    &settings,
                    None,
                )
                .unwrap()
            };
            group.throughput(Throughput::Elements(run_once().outcome.lane_ops));
            group.bench_function(BenchmarkId::new(name, lane_count), |bencher| {
                bencher.iter(run_once)
            });
        }
    }
}

fn benchmark_program_sizes(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("branches");
    for branch_count in [100, 1000, 10_000] {
        let branch = "if PRED_SETGT_INT R0.x, 5 { ADD_INT R0.x, R0.x, 77 } else { MULLO_INT R0.x, R0.x, 3 }\n";
        let program = assemble_program(
            &(branch.repeat(branch_count) + "EXP_DONE: PIX0, R0.x000\nEND_OF_PROGRAM"),
        );
        let listing = asm::disassemble(&program).to_string();
        let create_id = |operation| BenchmarkId::new(operation, branch_count);
        group.throughput(Throughput::Elements(program.words.len() as u64));
        group.bench_function(create_id("asm"), |bencher| {
            bencher.iter(|| assemble_program(&listing))
        });
        group.bench_function(create_id("disasm"), |bencher| {
            bencher.iter(|| asm::disassemble(&program).to_string())
        });
        group.bench_function(create_id("check"), |bencher| {
            bencher.iter(|| check::check(&program, None))
        });
        group.bench_function(create_id("run once"), |bencher| {
            bencher.iter(|| {
                emulate(&program, &mut Launch::default(), &Settings::default(), None).unwrap()
            });
        });
    }
}

fn benchmark_replay(criterion: &mut Criterion) {
    let capture = include_bytes!("../tests/data/virtual_gpu/scene-barts.capture");
    criterion.bench_function("replay", |bencher| {
        bencher.iter(|| {
            let mut reader = CaptureReader::new(&capture[..]).unwrap();
            let mut device = Device::new(reader.chip, DeviceOptions::default());
            replay_capture(&mut reader, &mut device).unwrap()
        });
    });
}

criterion_group!(benches, benchmark_emulation, benchmark_replay, benchmark_program_sizes);
criterion_main!(benches);
