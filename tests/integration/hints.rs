//! The command adds advice on its options to the library's errors.

use crate::common::{build_command, capture_output};

#[test]
fn errors_name_the_option_that_resolves_them() {
    let directory = tempfile::tempdir().unwrap();
    let listing = directory.path().join("two.s");
    let program = "NOP\nEND_OF_PROGRAM\n";
    let text = format!(".chip cypress\n.program a\n{program}.program b\n{program}");
    std::fs::write(&listing, text).unwrap();
    let (listing, output) = (listing.display(), directory.path().join("out"));
    let output = output.display();
    let cases = [
        ("run programs/scale.s".to_owned(), "--arg out:"),
        ("run programs/scale.s --global 100 --local 64".to_owned(), "use --global 128"),
        ("run programs/collatz.s --stage vertex --grid 2x2".to_owned(), "--lanes N"),
        ("run programs/collatz.s --stage fetch".to_owned(), "--fetch-shader"),
        (format!("run {listing}"), "--program NAME, a position or `last`:\n    0  a"),
        (format!("asm {listing} -o {output}.bin"), "choose with --program"),
    ];
    for (arguments, hint) in cases {
        let (status, _, stderr) = capture_output(&mut build_command(&arguments));
        assert!(status == 2 && stderr.contains(hint), "{arguments}: {stderr}");
    }
}
