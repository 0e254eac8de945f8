//! Saves the summary of a shard, and merges saved summaries.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use r600emu::files;
use r600emu::report::fuzz::FuzzReport;

use crate::output;

const FILE_PREFIX: &str = "summary-";
const MAX_SUMMARY_BYTES: u64 = 1 << 26;

/// Writes `report` to `directory`. It replaces the summary of an earlier run with the same `name`.
pub fn save_summary(report: &FuzzReport, directory: &Path, name: &str) -> anyhow::Result<()> {
    fs::create_dir_all(directory)
        .with_context(|| format!("cannot create the directory {}", directory.display()))?;
    let path = directory.join(format!("{FILE_PREFIX}{name}.json"));
    Ok(files::write_atomically(&path, |out| Ok(serde_json::to_writer(out, report)?))?)
}

/// Merges the JSON documents in `paths`. A directory stands for the summaries that shards saved in it.
pub fn merge_summaries(paths: &[PathBuf]) -> anyhow::Result<FuzzReport> {
    let mut merged: Option<FuzzReport> = None;
    for path in
        paths.iter().map(|path| list_summaries(path)).collect::<anyhow::Result<Vec<_>>>()?.concat()
    {
        let report = serde_json::from_str(&files::read_text(&path, MAX_SUMMARY_BYTES)?);
        let mut report: FuzzReport =
            report.with_context(|| format!("{} is not a summary of `fuzz`", path.display()))?;
        report.relocate_files(path.parent().unwrap_or(&path));
        match &mut merged {
            Some(merged) => merged
                .merge_report(report)
                .with_context(|| format!("cannot merge {}", path.display()))?,
            None => merged = Some(report),
        }
    }
    let merged = merged.context("there is no summary to merge")?;
    output::print_notes(merged.list_missing_shards());
    Ok(merged)
}

fn list_summaries(path: &Path) -> anyhow::Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.into()]);
    }
    let mut paths = Vec::new();
    for entry in walkdir::WalkDir::new(path).sort_by_file_name() {
        let entry = entry?;
        if entry.file_name().to_string_lossy().strip_circumfix(FILE_PREFIX, ".json").is_some() {
            paths.push(entry.into_path());
        }
    }
    ensure!(
        !paths.is_empty(),
        "{} contains no {FILE_PREFIX}*.json; only a run with --shard writes one",
        path.display()
    );
    Ok(paths)
}
