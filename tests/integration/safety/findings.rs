//! One cause produces one finding, and a truncated list of findings is marked as such.

use serde_json::Value;

use super::Workspace;

#[test]
#[ignore = "needs LLVM"]
fn each_function_without_a_layout_gets_one_finding() {
    let workspace = Workspace::new();
    let report = workspace.assert_status("check unfinished-second.ll", 1);
    assert_eq!(report.matches("never laid out").count(), 3, "{report}");
    assert!(report.ends_with("checked 3 programs: 3 errors, 0 warnings\n"), "{report}");

    let report = workspace
        .assert_status("run unfinished-second.ll --program third --arg local:4 --arg u32:1", 1);
    assert_eq!(report.matches("error[").count(), 1, "{report}");
}

#[test]
fn short_clauses_between_exports_are_not_a_missing_layout() {
    let workspace = Workspace::new();
    let source = "ALU:\n MOV R1.x, 0\nEXP: PIX0, R1.xyzw\nALU:\n MOV R1.x, 1\nEXP_DONE: PIX1, R1.xyzw\nEND_OF_PROGRAM";
    workspace.write_file("short.s", source);
    workspace.assert_status("check short.s", 0);
}

#[test]
fn findings_limit_is_reported_only_on_truncation() {
    let workspace = Workspace::new();
    for (error_count, is_truncated) in [(10_000, false), (10_001, true)] {
        let clauses = "ALU:\n MOV R0.x, R9.x\n".repeat(error_count);
        workspace.write_file("many.s", format!(".gprs 1\n{clauses}NOP\nEND_OF_PROGRAM"));
        let report = workspace.assert_status("check many.s", 1);
        assert_eq!(report.contains("limit of 10000"), is_truncated, "{report}");
        let report: Value =
            serde_json::from_str(&workspace.assert_status("check many.s --json", 1)).unwrap();
        let findings = report["programs"][0]["findings"].as_array().unwrap();
        assert_eq!(findings.iter().any(|finding| finding["truncated_at"] == 10_000), is_truncated);
    }
}
