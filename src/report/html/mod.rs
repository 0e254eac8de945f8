//! A self-contained HTML page with tables and interactive views of runs.

mod lane_chart;
mod links;
mod listing;
mod script_data;
mod section;

use askama::Template;
use section::RunSection;

use super::table::Table;
use crate::analysis::{RecordingError, ReplayableRun, StepSelection};

const STYLE: &str = include_str!("../../../templates/page.css");
const SCRIPT: &str = include_str!("../../../templates/page.js");
/// The maximum number of register and memory values in a page's selected windows. They account for most of its size.
const VALUE_CAPACITY: usize = 200_000;

/// The content of a page.
pub struct Page<'a> {
    /// The heading.
    pub title: String,
    /// The tables, which precede the runs.
    pub tables: Vec<Table>,
    /// The runs that the reader can step through.
    pub runs: Vec<ReplayableRun<'a>>,
}

#[derive(Template)]
#[template(path = "page.html")]
struct PageTemplate<'a> {
    page: &'a Page<'a>,
    runs: Vec<RunSection<'a>>,
}

impl Page<'_> {
    /// Renders the page, replaying each run to record the steps that `selection` specifies.
    pub fn to_html(&self, selection: StepSelection) -> Result<String, RecordingError> {
        let to_section = |run| {
            let (selection, capacity) =
                (selection.align_wavefront(run, &self.runs), VALUE_CAPACITY / self.runs.len());
            RunSection::from_run(run, selection, capacity, !self.tables.is_empty())
        };
        let runs = self.runs.iter().map(to_section).collect::<Result<_, _>>()?;
        Ok(PageTemplate { page: self, runs }.to_string())
    }
}
