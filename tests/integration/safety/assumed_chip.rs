//! Code that is laid out without a known chip is safe on every chip of its ISA.

use r600emu::chip::Isa;
use r600emu::layout::Policy;

use super::Workspace;

#[track_caller]
fn assert_safe_on_every_chip(workspace: &Workspace, file: &str, isa: Isa) {
    for chip in isa.chips() {
        let report = workspace.assert_status(&format!("check {file} --chip {chip}"), 0);
        let is_unsafe = report.contains("[erratum]") || report.contains("[stack-disputed]");
        assert!(!is_unsafe, "{file} on {chip}: {report}");
    }
}

#[test]
fn finalize_keeps_the_erratum_splits_under_every_policy() {
    let workspace = Workspace::new();
    workspace.assert_status("asm nest.s --chip barts -o n.bin", 0);
    for policy in Policy::ALL {
        for output in ["m.bin", "m.o", "m.s"] {
            let arguments = format!("finalize n.bin --policy {policy} -o {output}");
            let report = workspace.assert_status(&arguments, 0);
            assert!(report.contains("every Evergreen chip") && !report.contains("cypress"));
            assert_safe_on_every_chip(&workspace, output, Isa::Evergreen);
        }
    }
    let report = workspace.assert_status("finalize n.bin --chip cypress -o m.bin", 0);
    assert!(report.contains("0 splits"), "{report}");
}

#[test]
fn asm_splits_and_sizes_for_every_chip() {
    let workspace = Workspace::new();
    for isa in Isa::ALL {
        let source = workspace.read_text("nest.s");
        workspace.write_file("isa.s", format!(".isa {isa}\n{source}"));
        workspace.assert_status("asm isa.s -o n.o", 0);
        assert_safe_on_every_chip(&workspace, "n.o", isa);
    }
    for arguments in ["asm nest.s -o n.bin", "asm n.bin -o n.o"] {
        workspace.assert_status(arguments, 0);
    }
    assert_safe_on_every_chip(&workspace, "n.o", Isa::Evergreen);
}

#[test]
fn written_files_do_not_state_the_assumed_chip() {
    let workspace = Workspace::new();
    for arguments in ["asm nest.s -o n.o", "asm n.o -o n.s", "finalize n.s -o m.o"] {
        workspace.assert_status(arguments, 0);
    }
    for file in ["n.o", "n.s", "m.o"] {
        let report = workspace.assert_status(&format!("check {file} --json"), 0);
        assert!(report.contains(r#""chip_assumed":true"#), "{file}: {report}");
    }
    assert!(!workspace.read_text("n.s").contains("cypress"));

    workspace.assert_status(
        "workarounds nest.s --no-sensitivity --csv w.csv --svg w.svg --html w.html",
        0,
    );
    assert!(workspace.read_text("w.csv").lines().next().unwrap().ends_with(",chip_assumed"));
    for file in ["w.svg", "w.html"] {
        assert!(workspace.read_text(file).contains("cypress (assumed)"), "{file}");
    }
}
