//! The report of `r600emu fuzz`.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;
use std::io::{self, Write};
use std::iter;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::Report;
use super::expectations::write_unexpected_results;
use crate::difftest::Verdict;
use crate::expectations::{CaseResult, ExpectedFailures, FileResult};
use crate::fuzz::{Campaign, Coverage, Language, Summary, Versions, add_counts};
use crate::labels::format_count;

const COUNTS_PER_LINE: usize = 5;

/// The results of a fuzzing campaign, or of several that were merged.
#[derive(Serialize, Deserialize)]
pub struct FuzzReport {
    /// The seed of the first campaign.
    seed: u64,
    compiler: CompilerName,
    #[serde(flatten)]
    versions: Versions,
    shards: Vec<ShardEntry>,
    cases: u64,
    interrupted: bool,
    /// Whether the sanitizers checked every case. Older summaries lack the key.
    #[serde(default)]
    sanitized: bool,
    verdicts: BTreeMap<Verdict, u64>,
    coverage: Coverage,
    buckets: Vec<BucketEntry>,
    /// The number of buckets that the list of expected failures lacks, if there is one.
    #[serde(skip_deserializing, skip_serializing_if = "Option::is_none")]
    unexpected: Option<usize>,
    #[serde(skip)]
    assessment: Option<FileResult>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum CompilerName {
    Llvm,
    Mesa,
}

/// The cases of `seed` whose index is congruent to `index` modulo `count`.
#[derive(Clone, Copy, Serialize, Deserialize)]
struct ShardEntry {
    seed: u64,
    index: u32,
    count: u32,
}

#[derive(Serialize, Deserialize)]
struct BucketEntry {
    name: String,
    verdict: Verdict,
    count: u64,
    chips: BTreeMap<String, u64>,
    reproducer: PathBuf,
    report: PathBuf,
    /// The number of IR instructions, or of lines of GLSL.
    instructions: usize,
    reduced: bool,
}

/// The reason why two reports cannot be merged.
#[derive(Debug, thiserror::Error)]
pub enum MergeError {
    /// The reports are of different compilers.
    #[error("it tested {0}, but an earlier summary tested {1}")]
    DifferentCompilers(String, String),
    /// The reports may contain the same cases.
    #[error("its cases of seed {0} overlap those of an earlier summary")]
    OverlappingShards(u64),
}

impl FuzzReport {
    /// Creates the report of `campaign`, which ended early if `is_interrupted`.
    pub fn new(summary: Summary, campaign: &Campaign, is_interrupted: bool) -> Self {
        let buckets = summary.buckets.into_iter().map(|(cause, bucket)| BucketEntry {
            name: cause.to_string(),
            verdict: cause.verdict,
            count: bucket.case_count,
            chips: bucket.chips,
            reproducer: bucket.reproducer_path,
            report: bucket.report_path,
            instructions: bucket.size,
            reduced: bucket.is_reduced,
        });
        let (seed, language) = (campaign.generator.seed, campaign.generator.language);
        let (index, count) =
            campaign.shard.map_or((0, 1), |shard| (shard.index, shard.count.get()));
        Self {
            seed,
            compiler: if language == Language::Glsl {
                CompilerName::Mesa
            } else {
                CompilerName::Llvm
            },
            versions: summary.versions,
            shards: vec![ShardEntry { seed, index, count }],
            cases: summary.case_count,
            interrupted: is_interrupted,
            sanitized: true,
            verdicts: summary.verdicts,
            coverage: summary.coverage,
            buckets: buckets.collect(),
            unexpected: None,
            assessment: None,
        }
    }

    /// Refers to the reproducers and reports in `directory` instead, where they exist.
    pub fn relocate_files(&mut self, directory: &Path) {
        for path in
            self.buckets.iter_mut().flat_map(|bucket| [&mut bucket.reproducer, &mut bucket.report])
        {
            if let Some(moved) =
                path.file_name().map(|name| directory.join(name)).filter(|moved| moved.is_file())
            {
                *path = moved;
            }
        }
    }

    /// Adds the results of `other`. Each bucket keeps its smallest reproducer.
    pub fn merge_report(&mut self, other: Self) -> Result<(), MergeError> {
        if (self.compiler, &self.versions) != (other.compiler, &other.versions) {
            return Err(MergeError::DifferentCompilers(
                other.format_compiler(),
                self.format_compiler(),
            ));
        }
        let overlaps = |new: &&ShardEntry| {
            self.shards.iter().any(|old| {
                old.seed == new.seed && (old.count != new.count || old.index == new.index)
            })
        };
        other
            .shards
            .iter()
            .find(overlaps)
            .map_or(Ok(()), |shard| Err(MergeError::OverlappingShards(shard.seed)))?;
        self.shards.extend(other.shards);
        self.cases = self.cases.saturating_add(other.cases);
        self.interrupted |= other.interrupted;
        self.sanitized &= other.sanitized;
        add_counts(&mut self.verdicts, other.verdicts);
        self.coverage.merge_counts(other.coverage);
        for mut bucket in other.buckets {
            let is_same =
                |old: &&mut BucketEntry| (&old.name, old.verdict) == (&bucket.name, bucket.verdict);
            let Some(old) = self.buckets.iter_mut().find(is_same) else {
                self.buckets.push(bucket);
                continue;
            };
            if bucket.instructions < old.instructions {
                std::mem::swap(old, &mut bucket);
            }
            old.count = old.count.saturating_add(bucket.count);
            add_counts(&mut old.chips, bucket.chips);
        }
        self.buckets
            .sort_by(|left, right| (left.verdict, &left.name).cmp(&(right.verdict, &right.name)));
        Ok(())
    }

    /// Returns a note for each seed of which some shards are not included.
    pub fn list_missing_shards(&self) -> Vec<String> {
        let campaigns: BTreeSet<_> =
            self.shards.iter().map(|shard| (shard.seed, shard.count)).collect();
        let describe_campaign = |(seed, count): (u64, u32)| {
            let present_count = self.shards.iter().filter(|shard| shard.seed == seed).count();
            (present_count < count as usize).then(|| {
                format!("only {present_count} of the {count} shards of seed {seed} are included")
            })
        };
        campaigns.into_iter().filter_map(describe_campaign).collect()
    }

    /// Compares the buckets with `expected`, which lists them as the cases of a file that is named after
    /// the compiler. A listed bucket that a campaign does not reach is not unexpected.
    pub fn assess_buckets(&mut self, expected: Option<&ExpectedFailures>) -> FileResult {
        let key = if self.compiler == CompilerName::Mesa { "mesa" } else { "llvm" };
        let create_case = |bucket: &BucketEntry| {
            let message = format!("{}; see {}", bucket.verdict, bucket.report.display());
            let case =
                CaseResult::new(bucket.name.clone(), bucket.verdict.to_case_verdict(), message);
            match expected {
                Some(expected) => expected.assess_case(key.as_ref(), case),
                None => case,
            }
        };
        let match_count = self.verdicts.get(&Verdict::Match).filter(|&&count| count > 0);
        let matches = match_count.map(|_| {
            CaseResult::new(
                "matching cases".into(),
                Verdict::Match.to_case_verdict(),
                String::new(),
            )
        });
        let cases = self.buckets.iter().map(create_case).chain(matches).collect();
        let file = FileResult::from_cases(key.into(), key.into(), cases);
        self.unexpected = expected.map(|_| file.iter_unexpected_cases().count());
        self.assessment = expected.map(|_| file.clone());
        file
    }

    /// Returns whether any case matched or failed.
    pub fn has_tested_cases(&self) -> bool {
        !self.buckets.is_empty()
            || self.verdicts.get(&Verdict::Match).is_some_and(|&count| count > 0)
    }

    fn format_compiler(&self) -> String {
        let version =
            self.versions.llvm.map(|version| version.to_string()).or(self.versions.mesa.clone());
        let name = if self.compiler == CompilerName::Mesa { "Mesa" } else { "LLVM" };
        version.map_or(name.into(), |version| format!("{name} {version}"))
    }
}

impl Report for FuzzReport {
    fn write_text(&self, out: &mut dyn Write) -> io::Result<()> {
        let seeds: BTreeSet<_> = self.shards.iter().map(|shard| shard.seed).collect();
        let seeds: Vec<_> = seeds.iter().map(u64::to_string).collect();
        writeln!(
            out,
            "{} of seed {} on {}",
            format_count(self.cases as usize, "case"),
            seeds.join(", "),
            self.format_compiler()
        )?;
        writeln!(out, "  {:16}{}", "checks", super::findings::describe_sanitizers(self.sanitized))?;
        write_counts(out, "verdicts", &self.verdicts)?;
        write_counts(out, "chips", &self.coverage.chips)?;
        write_counts(out, "CF opcodes run", &self.coverage.cf_opcodes)?;
        write_counts(out, "stack entries", &self.coverage.stack_depths)?;
        let point_counts =
            self.coverage.points.iter().map(|(kind, points)| (kind, points.len() as u64));
        write_counts(out, "distinct points", &point_counts.collect())?;
        writeln!(out, "\n{}", format_count(self.buckets.len(), "bucket"))?;
        for bucket in &self.buckets {
            let cases = format_count(bucket.count as usize, "case");
            writeln!(out, "  {}: {}, {cases}", bucket.name, bucket.verdict)?;
            let size = format_count(
                bucket.instructions,
                if self.compiler == CompilerName::Mesa { "line" } else { "instruction" },
            );
            let suffix = if bucket.reduced { "" } else { ", not fully reduced" };
            writeln!(out, "    {} ({size}{suffix}; report in .md)", bucket.reproducer.display())?;
        }
        match &self.assessment {
            Some(file) => write_unexpected_results(out, std::slice::from_ref(file)),
            None => Ok(()),
        }
    }
}

/// Writes the nonzero entries of `counts`, with `title` on the first line.
fn write_counts(
    out: &mut dyn Write,
    title: &str,
    counts: &BTreeMap<impl Display, u64>,
) -> io::Result<()> {
    let nonzero = counts.iter().filter(|(_, count)| **count > 0);
    let entries: Vec<_> = nonzero.map(|(key, count)| format!("{key}: {count}")).collect();
    let titles = iter::once(title).chain(iter::repeat(""));
    for (line, title) in entries.chunks(COUNTS_PER_LINE).zip(titles) {
        writeln!(out, "  {title:16}{}", line.join("  "))?;
    }
    Ok(())
}
