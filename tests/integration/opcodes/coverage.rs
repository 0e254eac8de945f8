//! Checks the tables in `docs/opcodes.md`. `R600EMU_BLESS=1` regenerates them.

use std::fs;

use r600emu::chip::Isa;
use r600emu::isa::{AluOp, Opcode};
use r600emu::semantics::{OpcodeSemantics, get_semantics};

const TABLES_MARKER: &str = "<!-- generated from the opcode tables -->\n";

fn get_status(op: AluOp, isa: Isa) -> &'static str {
    match get_semantics(op, isa) {
        OpcodeSemantics::Undefined => "**undefined**",
        _ => "runs",
    }
}

fn format_tables() -> String {
    let list_opcodes = |isa| AluOp::ALL.iter().filter(move |op| op.exists(isa));
    let mut text =
        "\n| ALU opcodes | R600 | R700 | Evergreen | Cayman |\n|---|--:|--:|--:|--:|\n".to_owned();
    for (label, counted_status) in [("Run", "runs"), ("Undefined", "**undefined**")] {
        let counts = Isa::ALL.map(|isa| {
            list_opcodes(isa)
                .filter(|&&op| get_status(op, isa) == counted_status)
                .count()
                .to_string()
        });
        text += &format!("| {label} | {} |\n", counts.join(" | "));
    }
    text += "\n| Opcode | Sources | R600 | R700 | Evergreen | Cayman | Status |\n|---|--:|---|---|---|---|---|\n";
    for &op in AluOp::ALL {
        let cell = |isa| {
            op.code(isa).map(|code| format!("{code:#04x} {:?}", op.slots(isa)).to_lowercase())
        };
        let cells = Isa::ALL.map(|isa| cell(isa).unwrap_or_default()).join(" | ");
        let isa = Isa::ALL.into_iter().find(|&isa| op.exists(isa)).unwrap();
        text +=
            &format!("| `{op}` | {} | {cells} | {} |\n", op.source_count(), get_status(op, isa));
    }
    text
}

#[test]
fn documented_opcode_tables_are_current() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/opcodes.md");
    let page = fs::read_to_string(path).unwrap().replace("\r\n", "\n");
    let (prose, documented_tables) = page.split_once(TABLES_MARKER).unwrap();
    if std::env::var_os("R600EMU_BLESS").is_some() {
        fs::write(path, [prose, TABLES_MARKER, &format_tables()].concat()).unwrap();
    } else {
        assert!(
            documented_tables == format_tables(),
            "docs/opcodes.md is out of date: run this with R600EMU_BLESS=1"
        );
    }
    let unimplemented =
        AluOp::ALL.iter().filter(|&&op| Isa::ALL.iter().any(|&isa| get_status(op, isa) != "runs"));
    for op in unimplemented {
        assert!(
            prose.contains(&format!("`{op}`")),
            "docs/opcodes.md does not explain why {op} does not run"
        );
    }
}
