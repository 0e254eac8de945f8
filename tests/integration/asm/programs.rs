//! Each example in `programs/` produces the results in its comments, as source and as raw words.

use std::fs;
use std::path::Path;

use serde_json::Value;

use crate::common::{build_command, list_files_with_extension, parse_json_output};

/// Returns the value of each `; KEY: VALUE` line in `source` whose key is `key`.
fn parse_annotations<'a>(source: &'a str, key: &str) -> Vec<&'a str> {
    let prefix = format!("; {key}: ");
    source.lines().filter_map(|line| line.strip_prefix(&prefix)).collect()
}

/// Returns the values at `selector` in the JSON report `run`. A selector is `stack`, `buffer N` or
/// `EXPORT.c`.
fn select_values(run: &Value, selector: &str) -> Vec<Value> {
    if selector == "stack" {
        return vec![run["stack"]["used"].clone()];
    }
    if let Some(buffer_index) = selector.strip_prefix("buffer ") {
        return run["buffers"][buffer_index].as_array().unwrap().clone();
    }
    let (export, channel) = selector.split_once('.').unwrap();
    let lanes = run["exports"][export].as_array().unwrap();
    lanes.iter().map(|lane| lane["xyzw".find(channel).unwrap()].clone()).collect()
}

fn assert_annotated_results(path: &Path, source: &str) {
    let options = parse_annotations(source, "run").into_iter().flat_map(str::split_whitespace);
    let output = build_command("run --json").arg(path).args(options).output().unwrap();
    let run = parse_json_output(&output);

    let (results, findings): (Vec<_>, Vec<_>) =
        parse_annotations(source, "expect").into_iter().partition(|line| line.contains(" = "));
    assert!(!results.is_empty() || !findings.is_empty(), "{path:?} has no `expect` annotation");
    let actual = run["findings"].as_array().unwrap().iter().map(|finding| {
        format!("{} {} at {}", finding["severity"], finding["code"], finding["cf"]).replace('"', "")
    });
    assert_eq!(actual.collect::<Vec<_>>(), findings, "{path:?}");
    let has_errors = findings.iter().any(|finding| finding.starts_with("error"));
    assert_eq!(output.status.code(), Some(has_errors.into()), "{path:?}");

    for (selector, expected) in results.into_iter().filter_map(|line| line.split_once(" = ")) {
        let parse_number = |text: &str| (text != "killed").then(|| text.parse::<f64>().unwrap());
        let expected: Vec<_> = expected.split(' ').map(parse_number).collect();
        let actual: Vec<_> = select_values(&run, selector).iter().map(Value::as_f64).collect();
        assert!(actual.starts_with(&expected), "{path:?}: {selector} is {actual:?}");
    }
}

#[test]
fn examples_produce_their_annotated_results() {
    let sources = list_files_with_extension("programs", "s");
    assert!(sources.len() >= 12);
    for path in sources {
        let (source, binary) = (fs::read_to_string(&path).unwrap(), path.with_extension("bin"));
        let words = super::assemble_text(&source).to_bytes();
        assert!(fs::read(&binary).unwrap() == words, "{binary:?} is stale: assemble it again");
        assert_annotated_results(&path, &source);
        assert_annotated_results(&binary, &source);
    }
}
