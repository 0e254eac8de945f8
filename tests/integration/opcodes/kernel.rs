//! Hand-assembled compute shaders that export `R5`. They start with the local id in `R0.x` and the
//! work-group id in `R1.x`, and have one buffer argument.

use r600emu::emulate::{Settings, emulate};
use r600emu::exec::{Options, Outcome, RunError};
use r600emu::finding::Code;
use r600emu::launch::{Access, Arg, Buffer, Launch, Work, WorkRange};
use r600emu::program::{Program, Scalar};
use r600emu::timing::Config;

use crate::common::{assemble_program, engines};

pub struct TestKernel {
    pub program: Program,
    pub launch: Launch,
    pub options: Options,
}

impl TestKernel {
    /// Assembles `body`, in which `|` is a line break, for one wavefront.
    #[track_caller]
    pub fn new(chip: &str, body: &str) -> Self {
        let text = format!(
            ".stage compute | .convention mesa | {body} | EXP_DONE: PIX0, R5 | END_OF_PROGRAM"
        );
        let program = assemble_program(chip, &text.replace('|', "\n"));
        let mut launch = Launch { work: Work::Lanes(program.chip.lanes), ..Launch::default() };
        launch.gprs.insert(5, vec![0; 4]);
        let options = Options { threads: 2, max_steps: 10_000, ..Options::default() };
        Self { program, launch, options }.with_buffer(vec![0; 64])
    }

    pub fn with_groups(mut self, group_count: u32, local_size: u32) -> Self {
        self.launch.work = Work::Range(WorkRange::linear(group_count * local_size, local_size));
        self
    }

    pub fn with_buffer(mut self, words: Vec<u32>) -> Self {
        self.launch.args = vec![Arg::Buffer(Access::InOut, Buffer::from_words(Scalar::U32, words))];
        self
    }

    pub fn get_buffer(&self) -> &[u32] {
        self.launch.args[0].buffer().unwrap().words()
    }

    /// Runs the kernel on every engine, and asserts equal results and cycles.
    #[track_caller]
    pub fn run_on_all_engines(&mut self) -> Result<Outcome, RunError> {
        let count_cycles = |exec| {
            let settings = Settings { exec, timing: Some(Config::for_chip(self.program.chip)) };
            let run = emulate(&self.program, &mut self.launch.clone(), &settings, None).ok()?;
            Some(run.timing?.cycles)
        };
        let expected = count_cycles(Options { threads: 1, ..self.options.clone() });
        for options in engines::list_engine_options(&self.options) {
            assert_eq!(count_cycles(options.clone()), expected, "{options:?}");
        }
        let outcome = engines::run_on_all_engines(&self.program, &mut self.launch, &self.options)?;
        assert_eq!(expected.is_none(), outcome.stopped);
        Ok(outcome)
    }

    /// Asserts that the run has the findings `expected`, and returns each work-item's `R5`.
    #[track_caller]
    pub fn collect_results(&mut self, expected: &[Code]) -> Vec<[u32; 4]> {
        let outcome = self.run_on_all_engines().unwrap();
        let codes: Vec<_> = outcome.findings.iter().map(|finding| finding.code).collect();
        assert_eq!(codes, expected, "{:?}", outcome.findings);
        outcome.exports["pixel0"].iter().map(|item| item.unwrap()).collect()
    }

    /// Asserts that the run has only a `barrier-mismatch` whose text contains `expected`. Returns
    /// whether it stopped the run.
    #[track_caller]
    pub fn assert_mismatch(&mut self, expected: &str) -> bool {
        let outcome = self.run_on_all_engines().unwrap();
        let [finding] = &outcome.findings[..] else { panic!("{:?}", outcome.findings) };
        assert_eq!(finding.code, Code::BarrierMismatch);
        assert!(format!("{finding:?}").contains(expected), "{finding:?}");
        outcome.stopped
    }
}

/// Returns the `R5` of the items below `item_count`, with unspecified channels as 0.
pub fn list_expected<const N: usize>(
    item_count: u32,
    get_item: impl Fn(u32) -> [u32; N],
) -> Vec<[u32; 4]> {
    let pad =
        |values: [u32; N]| std::array::from_fn(|index| values.get(index).copied().unwrap_or(0));
    (0..item_count).map(get_item).map(pad).collect()
}
