//! The output of `r600emu explain`: the documentation of finding codes.

use std::io::{self, Write};

use strum::VariantArray;

use crate::finding::Code;

/// The error for text that is not a finding code.
#[derive(Debug, thiserror::Error)]
#[error("no finding has the code `{text}`")]
pub struct UnknownCode {
    /// The text.
    pub text: String,
    /// The codes that share a word with the text.
    pub similar_codes: Vec<String>,
}

/// Parses a finding code, which may be copied from a diagnostic, as in `error[stack-overflow]:`.
pub fn parse_code(text: &str) -> Result<Code, UnknownCode> {
    let name = text.split(['[', ']']).nth(1).unwrap_or(text);
    let name = name.trim().replace('_', "-").to_lowercase();
    name.parse().map_err(|_| {
        let is_similar =
            |code: &String| name.split('-').any(|word| word.len() > 2 && code.contains(word));
        let codes = Code::VARIANTS.iter().map(Code::to_string);
        UnknownCode { text: text.into(), similar_codes: codes.filter(is_similar).collect() }
    })
}

/// Writes the explanation of `code`.
pub fn write_explanation(out: &mut dyn Write, code: Code) -> io::Result<()> {
    writeln!(out, "{code}: {}", code.explanation())
}

/// Writes the explanation of every code as Markdown.
pub fn write_all_explanations(out: &mut dyn Write) -> io::Result<()> {
    Code::VARIANTS
        .iter()
        .try_for_each(|code| writeln!(out, "\n### {code}\n\n{}", code.explanation()))
}

/// Writes a one-line summary of every code.
pub fn write_summaries(out: &mut dyn Write) -> io::Result<()> {
    Code::VARIANTS.iter().try_for_each(|code| writeln!(out, "{code:<24} {}", code.summary()))
}
