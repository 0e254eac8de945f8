//! The contents of the HTML page.

use std::fs;

use serde_json::Value;

use crate::common;

pub const MARKUP_NAME: &str = "</script><b>";
const STORE_LOOP: &str = "tests/data/views/store-loop.s";

/// Returns the page of the command with the whitespace-separated `arguments`. If there is a `source`, it
/// is the program.
pub fn render_page(arguments: &str, source: Option<&str>) -> String {
    let directory = tempfile::tempdir().unwrap();
    let [source_path, page_path] = ["a.s", "a.html"].map(|name| directory.path().join(name));
    let mut command = common::build_command(arguments);
    if let Some(source) = source {
        fs::write(&source_path, source).unwrap();
        command.arg(source_path);
    }
    let (status, _, errors) = common::capture_output(command.arg("--html").arg(&page_path));
    assert!(status < 2, "{errors}");
    fs::read_to_string(page_path).unwrap()
}

/// Returns the page for `stack-overflow.s`, with [`MARKUP_NAME`] as the program's name.
pub fn render_overflow_page() -> String {
    let text = include_str!("../../../programs/stack-overflow.s");
    render_page("run", Some(&format!(".program \"{MARKUP_NAME}\"\n{text}")))
}

/// Returns the page of a loop whose 1,001st iteration stores out of bounds.
pub fn render_late_fault_page() -> String {
    render_page(&format!("run {STORE_LOOP} --global 1 --arg out:u32:1000 --arg u32:1001"), None)
}

/// Returns the page of a comparison in which work-item 70 stores a wrong value in iteration 5.
pub fn render_mismatch_page() -> String {
    let source = fs::read_to_string(STORE_LOOP).unwrap().replace("99999", "565");
    let launch = "--global 128 --local 64 --arg out:u32:1024 --arg u32:8";
    render_page(&format!("diff --against {STORE_LOOP} {launch}"), Some(&source))
}

/// Returns the data of each window of `page`.
fn parse_windows(page: &str) -> Vec<Value> {
    let scripts = page.split(r#"<script type="application/json">"#).skip(1);
    scripts
        .map(|text| serde_json::from_str(text.split("</script>").next().unwrap()).unwrap())
        .collect()
}

/// Returns the index in its wavefront of the initially selected step of `window`, and that step.
fn get_initial_step(window: &Value) -> (u64, &Value) {
    let index = window["step"].as_u64().unwrap();
    (window["first"].as_u64().unwrap() + index, &window["steps"][index as usize])
}

#[test]
fn page_escapes_names_and_has_no_external_references() {
    let page = render_overflow_page();
    assert!(page.contains("error stack-overflow at CF 7"));
    assert!(!page.contains(MARKUP_NAME) && !page.contains("://") && !page.contains("src="));
}

#[test]
fn page_selects_the_execution_that_causes_the_finding() {
    let windows = parse_windows(&render_page("run tests/data/views/call2.s", None));
    assert_eq!(get_initial_step(&windows[0]).0, 11);

    let windows = parse_windows(&render_late_fault_page());
    let (index, step) = get_initial_step(&windows[0]);
    assert!(index > 4000 && step["writes"] == serde_json::json!([]), "step {index}: {step}");
}

#[test]
fn both_builds_show_the_store_of_the_wrong_result() {
    let page = render_mismatch_page();
    assert_eq!(page.matches(r#"title="wavefront 1 of"#).count(), 2);
    let get_store = |window: &Value| {
        let write = &get_initial_step(window).1["writes"][0];
        [&window["lane"], &write[1][6], &write[2][6]].map(|value| value.as_u64().unwrap())
    };
    let stores: Vec<_> = parse_windows(&page).iter().map(get_store).collect();
    assert_eq!(stores, [[6, 76, 4 * 565], [6, 75, 4 * 565]]);
}

#[test]
fn stack_chart_follows_the_selected_rule() {
    let draws_overflow = |rule| {
        let arguments =
            format!("run programs/nested-loops.s --chip rv610 --stack-size 3 --rule {rule}");
        render_page(&arguments, None).contains(r#"<path class="over" d="M"#)
    };
    assert!(!draws_overflow("llvm") && draws_overflow("mesa"));
}

#[test]
fn row_with_an_erratum_is_not_safe() {
    let page =
        render_page("workarounds programs/boundary-erratum.s --chip barts --no-sensitivity", None);
    let rows: Vec<_> = page.lines().filter(|line| line.contains("<td>size by")).collect();
    assert!(
        rows.len() == 4 && rows.iter().all(|row| row.contains("<td>violation</td>")),
        "{rows:?}"
    );
}
