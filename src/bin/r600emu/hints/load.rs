//! Hints for errors in loading, compiling and saving programs.

use r600emu::load::elf::ElfError;
use r600emu::load::{Mistake, SaveError, SelectError};
use r600emu::toolchain::ToolError;

pub fn get_select_hint(error: &SelectError) -> Option<String> {
    Some(format!("choose with --program NAME, a position or `last`:{}", error.candidates))
}

pub fn get_content_hint(error: &Mistake) -> Option<String> {
    Some(match error {
        Mistake::WrongChip { code: isa, .. } => {
            format!("omit --chip, or name a chip such as {}", isa.default_chip())
        }
        Mistake::NumpyArray => "pass data to a program with --arg in:TYPE:@FILE".into(),
        Mistake::PngImage => "pass it to a shader with --texture".into(),
        _ => return None,
    })
}

pub fn get_elf_hint(error: &ElfError) -> Option<String> {
    matches!(error, ElfError::MissingStackSize { .. }).then(|| "specify --stack-size".into())
}

pub fn get_save_hint(error: &SaveError) -> Option<String> {
    matches!(error, SaveError::RawProgramCount { .. })
        .then(|| "choose with --program, or write a .o".into())
}

pub fn get_tool_hint(error: &ToolError) -> Option<String> {
    matches!(error, ToolError::InheritedLimit(_)).then(|| {
        "raise `ulimit -v`, or specify a lower --llvm-memory to count this as a compiler bug".into()
    })
}
