//! Programs with the group structure of clpeak's kernels, against the results that clpeak publishes
//! for Cypress, Cayman and Loveland (krrishnarraj/clpeak, `results/`).
//!
//! `cargo test --test integration timing::clpeak -- --nocapture` prints the table of `docs/timing.md`.

use r600emu::chip::Chip;

use super::{ADDRESS, FETCH, TimingCase};

const CHIPS: [&str; 3] = ["cypress", "cayman", "palm"];
const CHANNELS: [char; 4] = ['x', 'y', 'z', 'w'];
/// The number of multiply-adds of one work-item, at every vector width.
const MULTIPLY_ADDS: u32 = 2048;

/// Returns the throughput in billions of operations per second, where `step` has `width`
/// multiply-adds for each work-item.
///
/// The kernel fills a vector of that width, repeats `step`, sums the vector and stores the sum.
fn measure_throughput(chip: &str, step: &str, width: u32) -> f64 {
    let repeats = 1 << (128 / step.lines().count() as u32).ilog2();
    let additions = |groups: u32| "ADD R5.x, R5.x, R0.x\n".repeat(groups as usize);
    let text = format!(
        ".loop_const 0, {}
         {ADDRESS}{}
         loop i0 {{\nALU:\n{}}}
         {}LSHR_INT R6.x, R6.x, 2
         MEM_RAT_CACHELESS: STORE_TYPED RAT0[R6].x___, R5",
        MULTIPLY_ADDS / width / repeats,
        additions(width.div_ceil(4)) + "MOV R6.x, R2.x",
        step.repeat(repeats as usize),
        additions(width.ilog2()),
    );
    // These kernels saturate no resource that SIMDs share, so one SIMD represents all of them.
    let (groups, simds) = (18, Chip::named(chip).unwrap().simds);
    let case = TimingCase::new(chip, &text, groups, 4).with_parameter("simds", 1);
    f64::from(simds * groups * 4 * case.program.chip.lanes * MULTIPLY_ADDS * 2)
        / case.measure_timing().microseconds
        / 1e3
}

/// Returns a dependent chain of multiply-adds in each of `width` channels, packed four to a group,
/// and its width.
fn build_float_step(width: usize) -> (String, u32) {
    let inst = |chan: usize| {
        format!(
            "{} {c}: MULADD_IEEE R2.{c}, R2.{c}, R3.{c}, R2.{c}\n",
            if chan.is_multiple_of(4) { "0" } else { "" },
            c = CHANNELS[chan % 4]
        )
    };
    ((0..width).map(inst).collect(), width as u32)
}

/// Returns one double-precision multiply-add, which occupies all four vector slots, and its width.
fn build_double_step() -> (String, u32) {
    let inst = |chan: usize| {
        format!(
            "{} {c}: FMA_64 R2.{c}, R2.{s}, R3.{s}, R2.{s}\n",
            if chan == 0 { "0" } else { "" },
            c = CHANNELS[chan],
            s = if chan < 3 { 'y' } else { 'x' }
        )
    };
    ((0..4).map(inst).collect(), 1)
}

/// Returns `width` integer multiply-adds, and their width. On VLIW5 a multiply occupies the trans
/// slot, and another channel's addition can issue in the same group. On Cayman a multiply fills a
/// group, and the additions share one more.
fn build_int_step(chip: &str, width: usize) -> (String, u32) {
    let add = |chan: usize| format!("{c}: ADD_INT R2.{c}, R4.{c}, R2.{c}\n", c = CHANNELS[chan]);
    let multiply = |slot: char, target: &str, chan: usize| {
        format!("{slot}: MULLO_INT {target}, R2.{c}, R3.{c}\n", c = CHANNELS[chan])
    };
    let product = |chan: usize| format!("R4.{}", CHANNELS[chan]);
    let text = if chip == "cayman" {
        let group = |chan: usize| {
            (0..4)
                .map(|slot| {
                    multiply(
                        CHANNELS[slot],
                        &if slot == chan { product(chan) } else { "____".into() },
                        chan,
                    )
                })
                .collect::<String>()
        };
        (0..width)
            .map(|chan| format!("0 {}", group(chan)))
            .chain(["0 ".into()])
            .chain((0..width).map(add))
            .collect()
    } else if width == 1 {
        format!("0 {}0 {}", multiply('t', &product(0), 0), add(0))
    } else {
        (0..width)
            .map(|chan| {
                format!("0 {}{}", add((chan + 1) % width), multiply('t', &product(chan), chan))
            })
            .collect()
    };
    (text, width as u32)
}

#[test]
fn compute_throughput_is_within_four_percent() {
    type Step = fn(&str) -> (String, u32);
    let rows: [(&str, Step, [Option<f64>; 3]); 9] = [
        ("float", |_| build_float_step(1), [Some(542.26), Some(674.44), Some(15.74)]),
        ("float2", |_| build_float_step(2), [Some(1077.85), Some(1345.68), Some(31.40)]),
        ("float4", |_| build_float_step(4), [Some(2139.41), Some(2601.47), Some(62.36)]),
        ("float8", |_| build_float_step(8), [Some(2130.85), Some(2586.69), Some(62.60)]),
        ("float16", |_| build_float_step(16), [Some(2133.98), Some(2573.38), Some(63.09)]),
        ("double", |_| build_double_step(), [Some(540.76), Some(671.24), None]),
        ("int", |chip| build_int_step(chip, 1), [Some(270.28), Some(337.36), Some(7.87)]),
        ("int2", |chip| build_int_step(chip, 2), [Some(540.54), Some(448.62), Some(15.72)]),
        ("int4", |chip| build_int_step(chip, 4), [Some(540.12), Some(537.68), Some(15.71)]),
    ];
    let mut max_error: f64 = 0.0;
    for (name, step, published) in rows {
        let cells = CHIPS.into_iter().zip(published).map(|(chip, published)| {
            let Some(published) = published else { return " | |".to_owned() };
            let (text, width) = step(chip);
            let modelled = measure_throughput(chip, &text, width);
            max_error = max_error.max((modelled / published - 1.0).abs());
            format!(
                " {published} | {modelled:.1} ({:+.1}%) |",
                (modelled / published - 1.0) * 100.0
            )
        });
        println!("| {name} |{}", cells.collect::<String>());
    }
    assert!(max_error < 0.04, "{max_error}");
}

#[test]
fn streaming_read_is_below_peak_and_near_the_published_bandwidth() {
    for (chip, published) in CHIPS.into_iter().zip([127.53, 154.77, 6.92]) {
        let case = TimingCase::new(chip, &format!("{ADDRESS}{FETCH}"), 4096, 4);
        let report = case.measure_timing();
        let modelled =
            f64::from(4096 * 4 * case.program.chip.lanes * 4) / report.microseconds / 1e3;
        println!(
            "| read float, {chip} | {published} | {modelled:.1} ({:+.1}%) |",
            (modelled / published - 1.0) * 100.0
        );
        assert!(modelled * 1e3 <= case.config.get("memory_mb_per_s").unwrap().into());
        assert!((modelled / published - 1.0).abs() < 0.2, "{chip}: {modelled}");
    }
}
