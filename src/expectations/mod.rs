//! The results of test cases, and the file that lists those that are expected to fail.

mod keys;
mod list;
mod results;

pub use keys::choose_file_keys;
pub(crate) use keys::list_path_suffixes;
pub use list::{ExpectationError, ExpectedFailures};
pub use results::{CaseResult, FileResult, Verdict};
