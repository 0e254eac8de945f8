//! Text data produces its values, or an error with the line and the cause.

use super::Workspace;

fn build_arguments(element: &str, file: &str) -> String {
    format!("run nop.s --global 1 --arg inout:{element}:@{file} --save 0=out.txt")
}

#[test]
fn ambiguous_text_is_rejected() {
    let workspace = Workspace::new();
    workspace.assert_rejected(
        &build_arguments("f32", "decimal-comma.csv"),
        "line 2: `1,5` is ambiguous",
    );
    workspace.assert_rejected(&build_arguments("u32", "decimal-comma.csv"), "decimal comma");
    workspace
        .assert_rejected(&build_arguments("u32", "hex.txt"), "line 1: `deadbeef` may be a heading");
    for (element, text, message) in [
        ("f32", "1\n2,25\n3", "line 2: `2,25` is ambiguous"),
        ("f32", "1,5 2,5 3,5", "decimal comma"),
        ("f32", "1.234,5\n2,5", "decimal comma"),
        ("f32", "1,234.5\n2.5", "thousands comma"),
        ("u32", "1,234\n12", "thousands comma"),
        ("u32", "1 234\n12", "thousands space"),
        ("u32", "1\u{202f}234", "a space may be part"),
        ("u32", "1,000,000", "`000` has a leading zero"),
        ("u32", "00000010\n00000020", "line 1: `00000010` has a leading zero"),
        ("f32", "3e800000", "does not fit"),
        ("u32", "NULL\n1", "may be a heading"),
        ("u32", "$10\n1", "may be a heading"),
        ("u32", "x = 5\n1", "may be a heading"),
        ("u32", ",x,y\n0,1,2", "row index"),
        ("u32", "1\t\t3\n4\t5\t6", "line 1: a cell is empty"),
        ("u32", "1,2,3\n4,5,", "line 2: a cell is empty"),
        ("u32", "1\n#SPILL!", "line 2"),
    ] {
        workspace.write_file("in.csv", text);
        workspace.assert_rejected(&build_arguments(element, "in.csv"), message);
    }
    workspace.write_file("in.dat", "1 2 3 4\n");
    workspace.assert_rejected(&build_arguments("u32", "in.dat"), "looks like text");
}

#[test]
fn unambiguous_text_is_parsed() {
    let workspace = Workspace::new();
    for (element, text, expected) in [
        ("f32", "x,y\n1,5\n2,25", "1.0 5.0 2.0 25.0"),
        ("f32", "1.5,2\n3,4", "1.5 2.0 3.0 4.0"),
        ("f32", "1, 5\n2;25", "1.0 5.0 2.0 25.0"),
        ("u32", "100,200,300", "100 200 300"),
        ("u32", "Run 7\n\nvalue\n0x10\n0", "16 0"),
        ("u32", "# a,b\n1,2,3,\n4,5,", "1 2 3 4 5"),
    ] {
        workspace.write_file("in.csv", text);
        workspace.assert_status(&build_arguments(element, "in.csv"), 0);
        assert_eq!(workspace.read_text("out.txt").replace('\n', " ").trim(), expected, "{text:?}");
    }
}
