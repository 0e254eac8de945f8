//! Replays the compiler reproducers in `programs/faults`.
//!
//! Each file states at least one expected result in its leading comments:
//!
//! - A first line `; VERDICT, CODE` is the verdict and a finding code of `r600emu diff FILE`. Such
//!   a file must be listed in `docs/compiler-faults.md`, and recognised as that known bug.
//! - A line `; expect VERDICT[|VERDICT]: OPTIONS` lists the accepted verdicts of
//!   `r600emu diff FILE OPTIONS`, for every LLVM version under test.

use std::fs;
use std::path::{Path, PathBuf};

use r600emu::triage::iter_known_faults;
use serde_json::Value;

use super::command::{get_exit_status, run_diff};
use super::{format_version_option, list_toolchains};
use crate::common::{build_command, capture_output, list_files};

const DIRECTORY: &str = "programs/faults";

/// The expected result of one run of `r600emu diff`.
struct Expectation<'a> {
    options: String,
    verdicts: Vec<&'a str>,
    finding_code: Option<&'a str>,
}

impl Expectation<'_> {
    /// Runs `r600emu diff` on `path`. Returns a description of the result if it is unexpected.
    fn check_file(&self, path: &Path) -> Result<(), String> {
        let Self { options, verdicts, finding_code } = self;
        let output = build_command(&format!("diff --json {options}")).arg(path).output().unwrap();
        let report: Value = serde_json::from_slice(&output.stdout)
            .map_err(|error| format!("`{options}`: invalid JSON ({error}): {output:?}"))?;
        let verdict = report["verdict"].as_str().unwrap_or_default();
        let mut findings = report["findings"].as_array().into_iter().flatten();
        let is_expected = verdicts.contains(&verdict)
            && output.status.code() == Some(get_exit_status(verdict))
            && finding_code.is_none_or(|code| {
                findings.any(|finding| finding["code"] == code)
                    && report["causes"][0]["known_fault"]["name"] == get_fault_name(path)
            });
        is_expected.ok_or_else(|| {
            let status = output.status;
            format!(
                "`{options}`: expected {verdicts:?}, {finding_code:?}; found {status}, {report}"
            )
        })
    }
}

/// Returns the name of the known bug that the reproducer at `path` has.
fn get_fault_name(path: &Path) -> &str {
    match path.file_stem().unwrap().to_str().unwrap() {
        "vector-copy-overlap" | "vector-copy-propagation" | "vector-in-r2-r3" => {
            "dynamic-vector-index"
        }
        name => name,
    }
}

/// Returns the verdict and the finding code if the first line of `source` is `; VERDICT, CODE`.
fn parse_header(source: &str) -> Option<(&str, &str)> {
    let (verdict, code) = source.lines().next()?.strip_prefix("; ")?.split_once(", ")?;
    (!verdict.contains(' ')).then_some((verdict, code))
}

fn parse_expectations(source: &str) -> Result<Vec<Expectation<'_>>, String> {
    let mut expectations = Vec::new();
    if let Some((verdict, code)) = parse_header(source) {
        // A reproducer of a compiler hang would otherwise run until the default timeout.
        let options = if source.contains("never ends") { "--llvm-timeout 1" } else { "" };
        expectations.push(Expectation {
            options: options.to_owned(),
            verdicts: vec![verdict],
            finding_code: Some(code),
        });
    }
    for line in source.lines().filter_map(|line| line.strip_prefix("; expect ")) {
        let (verdicts, options) =
            line.split_once(": ").ok_or_else(|| format!("`expect {line}` has no options"))?;
        expectations.extend(list_toolchains().iter().map(|toolchain| Expectation {
            options: format!("{} {options}", format_version_option(toolchain)),
            verdicts: verdicts.split('|').collect(),
            finding_code: None,
        }));
    }
    if expectations.is_empty() {
        return Err("the file states no expected result".to_owned());
    }
    Ok(expectations)
}

fn replay_file(path: &Path) -> Result<(), String> {
    let source = fs::read_to_string(path).map_err(|error| error.to_string())?;
    parse_expectations(&source)?.iter().try_for_each(|expectation| expectation.check_file(path))
}

#[test]
#[ignore = "needs LLVM"]
fn every_reproducer_has_its_expected_verdict() {
    let failures: Vec<String> = list_files(DIRECTORY)
        .iter()
        .filter_map(|path| Some(format!("{}: {}", path.display(), replay_file(path).err()?)))
        .collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn every_reproducer_with_a_header_is_documented() {
    let page = fs::read_to_string("docs/compiler-faults.md").unwrap();
    let undocumented: Vec<PathBuf> = list_files(DIRECTORY)
        .into_iter()
        .filter(|path| parse_header(&fs::read_to_string(path).unwrap()).is_some())
        .filter(|path| !page.contains(path.file_name().unwrap().to_str().unwrap()))
        .collect();
    assert!(undocumented.is_empty(), "missing from docs/compiler-faults.md: {undocumented:?}");
}

#[test]
fn every_known_fault_is_documented() {
    for fault in iter_known_faults() {
        let path = if fault.compiler == "Mesa" {
            "docs/mesa-faults.md"
        } else {
            "docs/compiler-faults.md"
        };
        assert!(
            fs::read_to_string(path).unwrap().contains(&format!("`{}", fault.name)),
            "{}",
            fault.name
        );
    }
}

#[test]
#[ignore = "needs LLVM"]
fn workarounds_that_are_flags_avoid_their_bugs() {
    for (name, option) in [
        ("end-in-branch", "--opt-arg=-passes=mergereturn"),
        ("return-from-loop", "--opt-arg=-passes=mergereturn"),
        ("irreducible", "--opt-arg=-passes=fix-irreducible,unify-loop-exits"),
        ("table-in-loop", "--llc-arg=-disable-lsr"),
    ] {
        assert!(
            iter_known_faults()
                .any(|fault| fault.name == name && fault.workaround.contains(option))
        );
        assert_eq!(
            run_diff(&format!("{DIRECTORY}/{name}.ll {option}"))["verdict"],
            "match",
            "{name}"
        );
    }
}

#[test]
#[ignore = "needs LLVM"]
fn run_blames_a_global_atomic_on_llvm_rather_than_on_its_index() {
    let arguments = format!("run {DIRECTORY}/global-atomic-address.ll --global 4 --arg out:u32:4");
    let (status, text, _) = capture_output(&mut build_command(&arguments));
    assert!(
        status == 1
            && text.contains("`global-atomic-address`")
            && !text.contains("check the index"),
        "{text}"
    );
}
