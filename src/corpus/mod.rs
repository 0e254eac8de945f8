//! Compares many files on many chips.

mod lit;
mod plan;
mod run;

pub use plan::{Corpus, CorpusError, Job, LitMode};
pub use run::JobResult;
