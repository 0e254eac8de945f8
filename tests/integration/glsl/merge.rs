//! `fuzz --merge`.

use std::fs;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::common::{build_command, capture_output};

fn create_summary(index: u32, line_count: u32) -> Value {
    json!({
        "seed": 7, "compiler": "mesa", "llvm": null, "mesa": "26.3.3", "cases": 10, "interrupted": false,
        "shards": [{"seed": 7, "index": index, "count": 3}],
        "verdicts": {"match": 8, "mismatch": 2},
        "coverage": {"chips": {"barts": 10}, "cf_opcodes": {}, "stack_depths": {"1": 10}, "points": {"cf_pairs": {index.to_string(): 1}}},
        "buckets": [{
            "name": "loop-dropped", "verdict": "mismatch", "count": 2, "chips": {"barts": 2},
            "reproducer": format!("{index}.shader_test"), "report": "a.md", "instructions": line_count, "reduced": true,
        }],
    })
}

fn merge_summaries(summaries: &[Value]) -> (i32, String, String) {
    let directory = TempDir::new().unwrap();
    for (index, summary) in summaries.iter().enumerate() {
        fs::write(directory.path().join(format!("summary-{index}.json")), summary.to_string())
            .unwrap();
    }
    capture_output(build_command("fuzz --json --merge").arg(directory.path()))
}

#[test]
fn counts_add_up_and_the_smallest_reproducer_remains() {
    let (status, stdout, stderr) = merge_summaries(&[create_summary(0, 20), create_summary(2, 12)]);
    let merged: Value = serde_json::from_str(&stdout).unwrap();
    assert!(status == 1 && stderr.contains("only 2 of the 3 shards"), "{stderr}");
    assert_eq!((&merged["cases"], &merged["verdicts"]["match"]), (&json!(20), &json!(16)));
    assert_eq!(merged["coverage"]["points"]["cf_pairs"], json!({"0": 1, "2": 1}));
    let bucket = &merged["buckets"][0];
    assert_eq!((&bucket["count"], &bucket["reproducer"]), (&json!(4), &json!("2.shader_test")));
}

#[test]
fn overlapping_or_foreign_summaries_are_rejected() {
    let mut other_release = create_summary(1, 20);
    other_release["mesa"] = "25.0.7".into();
    for (second, message) in [
        (create_summary(0, 20), "overlap"),
        (other_release, "Mesa 25.0.7"),
        (json!({}), "not a summary"),
    ] {
        let (status, _, stderr) = merge_summaries(&[create_summary(0, 20), second]);
        assert!(status == 2 && stderr.contains(message), "{stderr}");
    }
}
