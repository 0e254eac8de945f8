//! Assembly errors with source locations.

use std::fmt;
use std::ops::Range;
use std::path::Path;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};

/// An error message and the byte range of the source that it refers to.
#[derive(Debug)]
pub(super) struct ParseError {
    pub span: Range<usize>,
    pub message: String,
}

pub(super) type Result<T> = std::result::Result<T, ParseError>;

/// An error in assembly source. Its `Display` output includes the source line, with the error's
/// location underlined.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub struct AsmError {
    /// The description of the error.
    pub message: String,
    /// The 1-based line number.
    pub line: usize,
    /// The 1-based column number, in characters.
    pub column: usize,
    rendered: String,
}

impl AsmError {
    pub(super) fn new(ParseError { span, message }: ParseError, source: &str, path: &Path) -> Self {
        let preceding_text = &source[..span.start];
        let line_offset = preceding_text.rfind(['\n', '\r']).map_or(0, |end| end + 1);
        let line_text = source[line_offset..].split(['\n', '\r']).next().unwrap_or_default();
        let line = preceding_text.replace("\r\n", "\n").split(['\n', '\r']).count();
        let underlined_range =
            span.start - line_offset..line_text.len().min(span.end - line_offset);
        let snippet = Snippet::source(line_text)
            .line_start(line)
            .path(path.to_string_lossy())
            .annotation(AnnotationKind::Primary.span(underlined_range));
        let report = [Level::ERROR.no_name().primary_title(&message).element(snippet)];
        let rendered = Renderer::plain().render(&report);
        Self { line, column: preceding_text[line_offset..].chars().count() + 1, rendered, message }
    }
}

impl fmt::Display for AsmError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.rendered)
    }
}
