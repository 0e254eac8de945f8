//! Reads and updates the TOML file that lists the expected failures.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use toml_edit::{Array, DocumentMut, Item, Value};

use super::keys::list_path_suffixes;
use super::results::{CaseResult, FileResult, Verdict};
use crate::files::{self, FileError};

const MAX_FILE_BYTES: u64 = 64 << 20;

/// An error from reading a list of expected failures.
#[derive(Debug, thiserror::Error)]
pub enum ExpectationError {
    /// The file could not be read.
    #[error(transparent)]
    File(#[from] FileError),
    /// The file is invalid.
    #[error("{}:{line}: {message}", path.display())]
    Invalid {
        /// The path of the file.
        path: PathBuf,
        /// The 1-based line number.
        line: usize,
        /// The description of the error.
        message: String,
    },
}

/// A `[[failure]]` table: the cases that have the same result for the same reason.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
struct Failure {
    result: Verdict,
    /// If it is present, a failure with any other symptom is unexpected.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    symptom: Option<String>,
    /// The cause of the failure, and the evidence for it.
    why: String,
    /// Each entry is `FILE` for all cases of a file, or `FILE: CASE` for one case. `FILE` is the
    /// file name, which any number of its parent directories may precede.
    cases: Vec<String>,
}

impl Failure {
    fn matches_case(&self, case: &CaseResult) -> bool {
        self.result == case.verdict && (self.symptom.is_none() || self.symptom == case.symptom)
    }

    fn get_table_key(&self) -> TableKey {
        (self.result, self.symptom.clone(), self.why.trim().into())
    }
}

#[derive(Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
struct Document {
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    failure: Vec<Failure>,
}

/// The cases that are expected not to pass with one compiler and chip.
#[derive(Clone, Debug, Default)]
pub struct ExpectedFailures {
    failures: Vec<Failure>,
    /// The index in `failures` for each entry of [`Failure::cases`].
    failure_indices: HashMap<String, usize>,
    /// The original text of the file, including its comments.
    text: String,
}

impl ExpectedFailures {
    /// Reads the expected failures from the file at `path`.
    pub fn from_path(path: &Path) -> Result<Self, ExpectationError> {
        let text = files::read_text(path, MAX_FILE_BYTES)?;
        let Document { failure: failures } = toml::from_str(&text).map_err(|error| {
            let prefix = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
            let line = prefix.matches('\n').count() + 1;
            ExpectationError::Invalid { path: path.into(), line, message: error.message().into() }
        })?;
        let indexed_failures = failures.iter().enumerate();
        let failure_indices = indexed_failures.flat_map(|(index, failure)| {
            failure.cases.iter().map(move |case| (case.clone(), index))
        });
        Ok(Self { failure_indices: failure_indices.collect(), failures, text })
    }

    /// Returns the table that lists `case_name` of `file`.
    fn find_failure(&self, file: &Path, case_name: &str) -> Option<&Failure> {
        let suffixes = list_path_suffixes(file);
        let mut keys = suffixes
            .iter()
            .flat_map(|suffix| [Some(case_name), None].map(|case| format_key(suffix, case)));
        Some(&self.failures[*keys.find_map(|key| self.failure_indices.get(&key))?])
    }

    /// Compares `case` of `file` with its expected result, and records the outcome in it.
    pub fn assess_case(&self, file: &Path, case: CaseResult) -> CaseResult {
        let Some(failure) = self.find_failure(file, &case.name) else { return case };
        let matches_list = failure.matches_case(&case);
        CaseResult {
            is_expected: matches_list || case.verdict == Verdict::Skipped,
            listed_reason: matches_list.then(|| failure.why.trim().into()),
            ..case
        }
    }

    /// Returns the result of case `name` of `file`, and compares its `verdict` with the expected one.
    pub(crate) fn create_case_result(
        &self,
        file: &Path,
        name: &str,
        verdict: Verdict,
        message: String,
    ) -> CaseResult {
        self.assess_case(file, CaseResult::new(name.into(), verdict, message))
    }

    /// Returns the text of the file, updated so that it expects `results`. Preserves the comments,
    /// the entries of files that are not in `results`, and the entries of skipped cases.
    pub fn render_updated_file(&self, results: &[FileResult]) -> String {
        let mut new_entries = BTreeMap::<TableKey, Vec<String>>::new();
        let mut superseded_keys = HashSet::new();
        for result @ FileResult { key, cases, .. } in results {
            superseded_keys.extend(result.has_all_cases.then(|| key.clone()));
            superseded_keys.extend(cases.iter().map(|case| format_key(key, Some(&case.name))));
            for (table_key, key) in self.list_entries(result) {
                new_entries.entry(table_key).or_default().push(key);
            }
        }

        let mut document: DocumentMut = self.text.parse().expect("`from_path` validated the text");
        let mut empty_tables = HashSet::new();
        for (index, failure) in self.failures.iter().enumerate() {
            let mut keys = new_entries.remove(&failure.get_table_key()).unwrap_or_default();
            let Some(cases) = get_cases_mut(&mut document["failure"], index) else { continue };
            cases.retain(|case| {
                let case = case.as_str().unwrap_or_default();
                keys.extract_if(.., |key| key == case).count() > 0
                    || !superseded_keys.contains(case)
            });
            for key in keys {
                cases.push_formatted(Value::from(key).decorated("\n    ", ""));
            }
            empty_tables.extend(cases.is_empty().then_some(index));
        }
        // An inline array cannot be extended with the `[[failure]]` tables below.
        let tables = document.remove("failure").and_then(|item| item.into_array_of_tables().ok());
        let tables = tables.into_iter().flatten().enumerate();
        let tables =
            tables.filter(|(index, _)| !empty_tables.contains(index)).map(|(_, table)| table);
        document["failure"] = Item::ArrayOfTables(tables.collect());

        let failures = new_entries.into_iter().map(|((result, symptom, why), cases)| Failure {
            result,
            symptom,
            why,
            cases,
        });
        let new_tables = toml::to_string_pretty(&Document { failure: failures.collect() });
        let parts = [document.to_string(), new_tables.expect("the document contains only strings")];
        let parts: Vec<_> =
            parts.iter().map(|part| part.trim()).filter(|part| !part.is_empty()).collect();
        parts.join("\n\n") + "\n"
    }

    /// Returns the entries that expect the results `cases` of `file`. If those are all of its cases and
    /// have the same result and reason, returns a single entry for the whole file.
    fn list_entries(
        &self,
        FileResult { file, key, cases, has_all_cases, .. }: &FileResult,
    ) -> Vec<(TableKey, String)> {
        let get_table_key = |case: &CaseResult| {
            let listed = self.find_failure(file, &case.name);
            match listed
                .filter(|failure| case.verdict == Verdict::Skipped || failure.matches_case(case))
            {
                Some(failure) => Some(failure.get_table_key()),
                None => {
                    let reason = case.listed_reason.as_deref().unwrap_or(case.message.trim());
                    case.verdict
                        .is_failure()
                        .then(|| (case.verdict, case.symptom.clone(), reason.into()))
                }
            }
        };
        let table_keys: Vec<_> = cases.iter().map(get_table_key).collect();
        let is_uniform =
            *has_all_cases && table_keys.array_windows().all(|[first, second]| first == second);
        let entries = cases.iter().zip(table_keys).filter_map(|(case, table_key)| {
            Some((table_key?, format_key(key, (!is_uniform).then_some(&case.name))))
        });
        entries.take(if is_uniform { 1 } else { usize::MAX }).collect()
    }
}

/// Formats the entry of [`Failure::cases`] for one case of `file`, or for all cases if `case_name`
/// is `None`.
fn format_key(file: &str, case_name: Option<&str>) -> String {
    case_name.map_or_else(|| file.into(), |case_name| format!("{file}: {case_name}"))
}

/// The result, the symptom and the reason, which together identify a `[[failure]]` table.
type TableKey = (Verdict, Option<String>, String);

fn get_cases_mut(tables: &mut Item, index: usize) -> Option<&mut Array> {
    tables.get_mut(index)?.get_mut("cases")?.as_array_mut()
}
