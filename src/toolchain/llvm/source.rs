//! Source text, and detection of its language and target chip.

use std::path::{Path, PathBuf};

use super::CPU_ATTRIBUTE;
use crate::chip::Chip;
use crate::files;

/// A language that LLVM compiles.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    /// LLVM IR as text.
    Ir,
    /// OpenCL C.
    OpenCl,
}

impl Language {
    /// Returns the language that the extension of `path` indicates.
    pub fn of_path(path: &Path) -> Option<Self> {
        let extension = files::get_extension(path);
        [Self::Ir, Self::OpenCl].into_iter().find(|language| extension == language.extension())
    }

    /// Detects the language of `text` from an IR function definition or an OpenCL kernel
    /// declaration.
    fn from_text(text: &str) -> Option<Self> {
        let lines = || text.lines().map(str::trim_start);
        let declares_kernel = |line: &str| {
            !line.starts_with([';', '#'])
                && (line.starts_with("__kernel") || line.contains("kernel void"))
        };
        if lines().any(|line| line.starts_with("define ") && line.contains('@')) {
            Some(Self::Ir)
        } else {
            lines().any(declares_kernel).then_some(Self::OpenCl)
        }
    }

    /// Returns the conventional file extension.
    pub fn extension(self) -> &'static str {
        match self {
            Self::Ir => "ll",
            Self::OpenCl => "cl",
        }
    }
}

/// The source code of a program.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Source {
    /// The source language.
    pub language: Language,
    /// The source text.
    pub text: String,
    /// The file that the text was read from, for messages and `#include`.
    pub path: Option<PathBuf>,
}

impl Source {
    /// Creates a source that has no file.
    pub fn new(language: Language, text: impl Into<String>) -> Self {
        Self { language, text: text.into(), path: None }
    }

    /// Creates a source from `bytes`, the content of the file at `path`. Returns `None` if neither
    /// the extension nor the content identifies a language, or if the content is UTF-16.
    pub fn from_file(path: &Path, bytes: &[u8]) -> Option<Self> {
        let text = files::decode_text(bytes).ok()?;
        let language = Language::of_path(path).or_else(|| Language::from_text(&text))?;
        Some(Self { language, text: text.into_owned(), path: Some(path.into()) })
    }

    /// Returns the chip in a `target-cpu` attribute, or else in the `-mcpu` option of a lit `RUN:`
    /// line.
    pub fn chip(&self) -> Option<&'static Chip> {
        let parse_chip_after = |text: &str, key: &str| {
            let (_, value) = text.split_once(key)?;
            Chip::named(value.split(|c: char| !c.is_ascii_alphanumeric()).next()?).ok()
        };
        let mut run_lines = self.text.lines().filter(|line| line.contains("RUN:"));
        parse_chip_after(&self.text, CPU_ATTRIBUTE)
            .or_else(|| run_lines.find_map(|line| parse_chip_after(line, "-mcpu=")))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn detect_language_and_chip_from_text() {
        let ir = "\u{feff}; RUN: llc -mcpu=tahiti\n; RUN: llc -mcpu=redwood\n define amdgpu_kernel void @k() {";
        let source = Source::from_file(Path::new("-"), ir.as_bytes()).unwrap();
        assert_eq!((source.language, source.chip().unwrap().name), (Language::Ir, "redwood"));
        assert!(source.text.starts_with(';'));
        assert_eq!(Source::from_file(Path::new("k.LL"), b"a\rb").unwrap().text, "a\nb");
        assert_eq!(Language::from_text("kernel void k() {}"), Some(Language::OpenCl));
        assert_eq!(Language::from_text("; from kernel void k\nALU"), None);
    }
}
