//! Compares the workarounds on several chips, for one program or for generated programs.

use super::{CompareError, Comparison, Summary, compare_variants, run_sweep};
use crate::chip::{CHIPS, Chip};
use crate::labels::format_chip_label;
use crate::launch_spec::{RunSpec, RunSpecError};
use crate::program::Program;

/// One chip for each distinct combination of sizing rules and errata.
const REPRESENTATIVE_CHIPS: [&str; 7] =
    ["rv730", "latte", "cedar", "redwood", "cypress", "barts", "cayman"];

/// The comparisons for several chips.
#[derive(Default)]
pub struct Study {
    /// The comparisons, with those of each chip adjacent.
    pub comparisons: Vec<Comparison>,
    /// The title and the program of each comparison. Empty for generated programs.
    pub programs: Vec<(String, Program)>,
    /// The summary of each chip's sweep. Empty unless the programs are generated.
    pub summaries: Vec<Summary>,
}

/// An error from building a [`Study`].
#[derive(Debug, thiserror::Error)]
pub enum StudyError {
    /// The inputs or settings could not be loaded.
    #[error(transparent)]
    RunSpec(#[from] RunSpecError),
    /// The comparison of a loaded program failed.
    #[error("{title}")]
    Program {
        /// The program's file and chip.
        title: String,
        /// The reason.
        source: CompareError,
    },
    /// The comparison of a generated program failed.
    #[error(transparent)]
    Sweep(CompareError),
}

/// Returns the chips for a sweep: every chip if `uses_all_chips` is set, otherwise `requested`, or
/// a representative set if that is empty.
pub fn list_sweep_chips(requested: &[&'static Chip], uses_all_chips: bool) -> Vec<&'static Chip> {
    let find_chip = |name| Chip::named(name).expect("the representative chips exist");
    match requested {
        _ if uses_all_chips => CHIPS.iter().collect(),
        [] => REPRESENTATIVE_CHIPS.map(find_chip).into(),
        _ => requested.to_vec(),
    }
}

impl Study {
    /// Compares the variants of each of `programs`, which were loaded from the file `origin` for
    /// different chips.
    pub fn from_programs(
        origin: &str,
        programs: Vec<Program>,
        spec: &RunSpec,
        probes_sensitivity: bool,
    ) -> Result<Self, StudyError> {
        let mut study = Self::default();
        for program in programs {
            let title = format!("{origin} on {}", format_chip_label(&program));
            let (launch, settings) =
                (spec.load_launch(&program)?, spec.load_settings(program.chip)?);
            match compare_variants(&program, &launch, &settings, probes_sensitivity) {
                Ok(comparison) => study.comparisons.push(comparison),
                Err(source) => return Err(StudyError::Program { title, source }),
            }
            study.programs.push((title, program));
        }
        Ok(study)
    }

    /// Compares the variants of generated programs on each of `chips`, using rayon's current thread
    /// pool. The launch of `spec` is not used.
    pub fn from_sweeps(
        chips: impl IntoIterator<Item = &'static Chip>,
        spec: &RunSpec,
        probes_sensitivity: bool,
    ) -> Result<Self, StudyError> {
        let mut study = Self::default();
        for chip in chips {
            let settings = spec.load_settings(chip)?;
            let comparisons =
                run_sweep(chip, &settings, probes_sensitivity).map_err(StudyError::Sweep)?;
            study.summaries.push(Summary::new(chip, &comparisons));
            study.comparisons.extend(comparisons);
        }
        Ok(study)
    }

    /// Returns whether every variant produces the same results as its original program.
    pub fn has_same_results(&self) -> bool {
        let mut measurements =
            self.comparisons.iter().flat_map(|comparison| &comparison.measurements);
        measurements.all(|measurement| measurement.same_results)
    }
}
