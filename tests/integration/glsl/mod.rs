//! `diff` on GLSL, and `fuzz --compiler mesa`.

mod diff;
mod fuzz;
mod merge;

use std::ffi::OsStr;

use serde_json::Value;

use crate::common::{build_command, get_corpus_directory, parse_json_output, report_skip};

/// The release of Mesa whose bugs `docs/mesa-faults.md` lists.
const LISTED_RELEASE: &str = "26.3.3";

/// Runs the command `arguments` on `paths` with the Mesa in `MESA_DIR`. Returns its status and its JSON.
fn run_on_mesa(arguments: &str, paths: impl IntoIterator<Item: AsRef<OsStr>>) -> (i32, Value) {
    let mut command = build_command(arguments);
    let output = command
        .args(paths)
        .args(["--json", "--mesa"])
        .arg(get_corpus_directory("MESA_DIR"))
        .output()
        .unwrap();
    (output.status.code().unwrap(), parse_json_output(&output))
}

/// Returns whether `version` has the listed bugs, and otherwise reports that a test is skipped.
fn has_listed_bugs(version: &Value) -> bool {
    if version != LISTED_RELEASE {
        report_skip(&format!("the bugs of Mesa {LISTED_RELEASE}, because MESA_DIR has {version}"));
    }
    version == LISTED_RELEASE
}
