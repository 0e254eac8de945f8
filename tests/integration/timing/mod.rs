//! The cycle model: derived cycle counts, published throughputs, and the timeline.

mod clpeak;
mod cycle_counts;
mod timeline;

use r600emu::chip::Chip;
use r600emu::emulate::{Settings, emulate};
use r600emu::exec::Options;
use r600emu::launch::{Access, Arg, Buffer, Launch, Work, WorkRange};
use r600emu::program::{Program, Scalar};
use r600emu::timing::{Config, Report};

use crate::common::{assemble_program, engines};

/// Computes the byte address of this work-item's word of argument 0 in `R2.x`, in four groups.
const ADDRESS: &str = "ALU: KCACHE0(CB0:0-15)
    MUL_UINT24 R2.x, R1.x, KC0[1].z
    ADD_INT R2.x, R2.x, R0.x
    LSHL_INT R2.x, R2.x, 2
    ADD_INT R2.x, R2.x, KC0[2].y\n";
const FETCH: &str = "TEX:\n VFETCH R3.x___, R2.x, b1 DATA_FORMAT(13) NUM_FORMAT(INT)\n";

#[derive(Clone)]
struct TimingCase {
    program: Program,
    launch: Launch,
    config: Config,
    threads: usize,
}

impl TimingCase {
    /// Creates a launch of `text` with `group_count` work-groups of `wavefront_count` wavefronts,
    /// and a buffer of one word for each work-item.
    fn new(chip: &str, text: &str, group_count: u32, wavefront_count: u32) -> Self {
        let program = assemble_program(chip, &format!("{text}\nEND_OF_PROGRAM"));
        let chip = program.chip;
        let (local, global) =
            (wavefront_count * chip.lanes, group_count * wavefront_count * chip.lanes);
        let args = vec![Arg::Buffer(Access::In, Buffer::zeroed(Scalar::U32, global as usize))];
        let launch = Launch {
            work: Work::Range(WorkRange::linear(global, local)),
            args,
            ..Launch::default()
        };
        Self { program, launch, config: Config::for_chip(chip), threads: 1 }
    }

    fn with_parameter(mut self, parameter: &str, value: u32) -> Self {
        self.config.set(parameter, value).unwrap();
        self
    }

    fn measure_timing(&self) -> Report {
        let options = Options { threads: self.threads, ..Options::default() };
        let mut reports = engines::list_engine_options(&options).map(|exec| {
            let settings = Settings { exec, timing: Some(self.config.clone()) };
            let run = emulate(&self.program, &mut self.launch.clone(), &settings, None).unwrap();
            assert!(!run.has_errors(), "{:#?}", run.findings);
            run.timing.unwrap()
        });
        let report = reports.next().unwrap();
        reports.for_each(|other| assert_eq!(format!("{other:?}"), format!("{report:?}")));
        assert_eq!(report.breakdown.total(), report.cycles);
        report
    }
}

/// Returns a kernel with divergence, fetches, bank conflicts, a barrier and a store.
fn create_mixed_case(group_count: u32, iterations: u32) -> TimingCase {
    let text = format!(
        "{ADDRESS} AND_INT R4.x, R0.x, 63
         LSHR_INT R4.y, R0.x, 6
         MOV R4.z, 0
         loop {{
             {FETCH}
             ALU:
             LSHL_INT R5.x, R4.x, 4
             LDS_WRITE ____, R5.x, R3.x
             GROUP_BARRIER
             if PRED_SETGT_INT R4.y, 1 {{ MULLO_INT R3.x, R3.x, R3.x }}
             ADD_INT R4.z, R4.z, 1
             if PRED_SETE_INT R4.z, {iterations} {{ break }}
         }}
         LSHR_INT R2.x, R2.x, 2
         MEM_RAT_CACHELESS: STORE_RAW RAT0[R2].x___, R3"
    );
    TimingCase::new("redwood", &text, group_count, 4)
}

#[test]
fn cycles_are_the_same_on_any_number_of_threads() {
    let case = create_mixed_case(300, 3);
    let single_threaded = case.measure_timing();
    for threads in [2, 3, 7] {
        let multithreaded = TimingCase { threads, ..case.clone() }.measure_timing();
        assert_eq!(
            (multithreaded.breakdown, &multithreaded.profile),
            (single_threaded.breakdown, &single_threaded.profile)
        );
    }
}

#[test]
fn coarsened_trace_preserves_cycles_per_iteration() {
    let cycles_per_iteration = |iterations: u32| {
        create_mixed_case(1, iterations).measure_timing().cycles as f64 / f64::from(iterations)
    };
    let (short, long) = (cycles_per_iteration(500), cycles_per_iteration(12_000));
    assert!((long / short - 1.0).abs() < 0.1, "{short} against {long}");
}

#[test]
fn toml_overrides_parameters_and_reports_errors() {
    let mut config = Config::for_chip(Chip::named("cypress").unwrap());
    config.apply_toml(b"\xef\xbb\xbf# slower\r\n  Clause-Switch = 50\r\n").unwrap();
    assert_eq!(config.get("clause_switch").unwrap(), 50);
    let mut get_error = |text: &str| config.apply_toml(text.as_bytes()).unwrap_err().to_string();
    assert!(get_error("latency = 1").contains("l1_latency"));
    assert!(get_error("l1_kib = 3").contains("power of two"));
    assert!(get_error("\nsimds = many").contains("line 2"));
}

#[test]
fn manual_lists_every_parameter_with_its_source() {
    let (manual, config) = (
        include_str!("../../../docs/timing.md"),
        Config::for_chip(Chip::named("cypress").unwrap()),
    );
    for parameter in Config::PARAMETERS {
        let row = format!(
            "| `{}` | {} | {} | {} |",
            parameter.name,
            config.get(parameter.name).unwrap(),
            parameter.source,
            parameter.meaning
        );
        assert!(manual.contains(&row), "docs/timing.md does not contain\n{row}");
    }
}

#[test]
fn step_limit_on_one_thread_stops_the_others_without_a_cycle_count() {
    let text = "ALU:\n MOV R2.x, R1.x\n loop { if PRED_SETNE_INT R2.x, 150 { break } }";
    let mut case = TimingCase::new("cypress", text, 2000, 1);
    let exec = Options { threads: 3, max_steps: 10_000, ..Options::default() };
    let settings = Settings { exec, timing: Some(case.config) };
    let run = emulate(&case.program, &mut case.launch, &settings, None).unwrap();
    assert!(run.timing.is_none());
    assert_eq!(
        run.findings.iter().map(|finding| finding.wavefront.unwrap().group).collect::<Vec<_>>(),
        [150]
    );
}
