//! Campaigns on Mesa.

use std::fs;

use serde_json::Value;
use tempfile::TempDir;

use super::{has_listed_bugs, run_on_mesa};
use crate::common::{build_command, capture_output, get_corpus_directory, parse_json_output};

fn run_campaign(directory: &TempDir, options: &str) -> Value {
    run_on_mesa(&format!("fuzz --compiler mesa {options} --out"), [directory.path()]).1
}

#[test]
#[ignore = "requires MESA_DIR"]
fn merged_shards_equal_the_whole_campaign() {
    let directory = TempDir::new().unwrap();
    let options = "--chip rv770,cayman --count 90 --no-reduce";
    let whole = run_campaign(&directory, &format!("{options} --threads 1"));
    for shard in ["0/3", "1/3", "2/3"] {
        run_campaign(&directory, &format!("{options} --shard {shard}"));
    }
    let merged = parse_json_output(
        &build_command("fuzz --json --merge").arg(directory.path()).output().unwrap(),
    );
    assert!(whole["verdicts"]["match"].as_u64() > Some(70), "{whole}");
    for key in ["cases", "verdicts", "coverage"] {
        assert_eq!(merged[key], whole[key], "{key}");
    }
}

#[test]
#[ignore = "requires MESA_DIR and PIGLIT_DIR"]
fn reduced_reproducers_fail_in_diff_and_in_piglit() {
    let directory = TempDir::new().unwrap();
    let summary = run_campaign(&directory, "--chip barts --count 150 --without large-arrays");
    if !has_listed_bugs(&summary["mesa"]) {
        return;
    }
    let buckets = summary["buckets"].as_array().unwrap();
    assert!(buckets.iter().any(|bucket| bucket["name"] == "loop-dropped"), "{summary}");
    for bucket in buckets {
        assert!(
            bucket["reduced"] == true && bucket["instructions"].as_u64() <= Some(25),
            "{bucket}"
        );
        let reproducer = bucket["reproducer"].as_str().unwrap();
        assert_eq!(run_on_mesa("diff", [reproducer]).1["verdict"], bucket["verdict"]);
        assert!(
            fs::read_to_string(bucket["report"].as_str().unwrap()).unwrap().contains("llvmpipe")
        );
    }
    let runner = get_corpus_directory("PIGLIT_DIR").join("bin/shader_runner");
    let (_, results) =
        run_on_mesa("test --chip barts --shader-runner", [&runner, directory.path()]);
    assert_eq!((&results["passed"], &results["failed"]), (&0.into(), &buckets.len().into()));
}

/// The arrays and uniform blocks are set in a way that piglit interprets as `diff` does.
#[test]
#[ignore = "requires MESA_DIR and PIGLIT_DIR"]
fn piglit_passes_the_cases_that_match() {
    let directory = TempDir::new().unwrap();
    let features = "elses,local-memory,large-arrays,kills,constants";
    for index in 0..12 {
        let (_, source, _) = capture_output(&mut build_command(&format!(
            "fuzz --compiler mesa --chip barts --without {features} --print {index}"
        )));
        fs::write(directory.path().join(format!("{index}.shader_test")), source).unwrap();
    }
    let runner = get_corpus_directory("PIGLIT_DIR").join("bin/shader_runner");
    assert_eq!(run_on_mesa("diff", [directory.path()]).1["verdicts"]["match"], 12);
    assert_eq!(
        run_on_mesa("test --chip barts --shader-runner", [&runner, directory.path()]).1["passed"],
        12
    );
}
