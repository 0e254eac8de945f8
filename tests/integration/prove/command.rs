//! The `prove` command.

use std::fs;

use serde_json::Value;

use crate::common::{build_command, parse_json_output};

fn run_prove(first: &str, second: &str) -> (i32, Value) {
    let output = build_command("prove --json").args([first, "--against", second]).output().unwrap();
    (output.status.code().unwrap(), parse_json_output(&output))
}

#[test]
fn exit_status_follows_the_verdict() {
    let (status, document) = run_prove("programs/if-else.s", "programs/if-else.bin");
    assert_eq!((status, &document["verdict"]), (0, &"equivalent".into()));

    let (status, document) =
        run_prove("tests/data/prove/branch.s", "tests/data/prove/wrong-jump.s");
    assert_eq!((status, &document["verdict"]), (1, &"different".into()));
    assert_eq!(document["counterexample"]["addresses"], serde_json::json!([3, 4]));

    let (status, document) = run_prove("programs/if-else.s", "programs/collatz.s");
    assert_eq!((status, &document["verdict"]), (2, &"unknown".into()));
    assert!(document["reason"].is_string() && document["counterexample"].is_null());
}

#[test]
fn optimised_raw_words_take_the_chip_of_the_other_file() {
    let directory = tempfile::tempdir().unwrap();
    let [source, raw] =
        ["in.s", "out.bin"].map(|name| directory.path().join(name).display().to_string());
    fs::write(
        &source,
        ".chip cayman\nloop {\nif PRED_SETE_INT R0.x, 0 { break }\n}\nEND_OF_PROGRAM\n",
    )
    .unwrap();
    let output =
        build_command("finalize --optimize --json").args([&source, "-o", &raw]).output().unwrap();
    let entry = &parse_json_output(&output)["programs"][0];
    assert_eq!(
        (&entry["passes"][0]["pass"], &entry["passes"][0]["cf_instructions"]),
        (&"loop-exits".into(), &3.into())
    );
    assert_eq!(entry["proof"]["verdict"], "equivalent");
    assert_eq!([run_prove(&source, &raw).0, run_prove(&raw, &source).0], [0, 0]);
}
