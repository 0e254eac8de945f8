//! Rewrites a shader so that running it reveals which of its results GLSL does not determine.
//!
//! The rewritten shader runs on llvmpipe. A uniform selects one [`SampleKind`] and a seed, and a result
//! that changes between seeds depends on that kind of freedom. An invocation whose behaviour as a whole
//! is undefined sets [`Flags`] in a storage buffer.

mod expressions;
mod library;
mod statements;
mod variables;

use glsl_lang::ast::{ExternalDeclarationData, TranslationUnit};
use glsl_lang::parse::{DefaultParse, ParseOptions};
use glsl_lang::transpiler::glsl::{FormattingState, show_translation_unit};

use crate::opengl::ShaderSource;

pub const SAMPLE_UNIFORM: &str = "r600emu_sample";
pub const FLAGS_VARIABLE: &str = "r600emu_flags";
/// The number of words in that variable.
pub const FLAG_COUNT: usize = 1024;
/// The binding point of its buffer, unless the program assigns another.
pub const FLAGS_BINDING: usize = 31;
/// The limit on the nesting of brackets, which bounds the recursion of the rewriting.
const MAX_NESTING: usize = 200;
/// The stack of the thread that parses and rewrites. A long chain of operators is a deep tree.
const STACK_BYTES: usize = 1 << 28;

/// The freedom that a sample exercises.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SampleKind {
    Exact,
    /// The value of uninitialised variables, and of operations outside their domain.
    UndefinedValues,
    /// The error of inexact operations.
    Rounding,
    /// The order of compute invocations.
    Order,
}

bitflags::bitflags! {
    #[derive(Clone, Copy)]
    pub struct Flags: u32 {
        /// An index, a shift count or a divisor is invalid, or a function has not returned a value.
        const UNDEFINED_BEHAVIOUR = 1;
        /// The invocation's loops were ended at the limit on their iterations.
        const LONG_LOOP = 2;
    }
}

/// Returns the instrumented form of the shader in `sources`, or the reason why there is none.
pub fn instrument_source(sources: &[ShaderSource]) -> Result<ShaderSource, String> {
    let [source] = sources else { return Err("the stage has several compilation units".into()) };
    let mut depths = source.text.chars().scan(0_usize, |depth, character| {
        *depth = (*depth + usize::from("({[".contains(character)))
            .saturating_sub(")}]".contains(character).into());
        Some(*depth)
    });
    if depths.any(|depth| depth > MAX_NESTING) {
        return Err(format!("its brackets nest more than {MAX_NESTING} levels deep"));
    }
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new()
            .stack_size(STACK_BYTES)
            .spawn_scoped(scope, || rewrite_source(source));
        thread.map_err(|error| error.to_string())?.join().map_err(|_| "the GLSL parser failed")?
    })
}

fn rewrite_source(source: &ShaderSource) -> Result<ShaderSource, String> {
    let version = source.find_version().unwrap_or_default();
    let mut text = source.text.clone();
    if version.is_es {
        // The parser does not define these macros. As a condition, `__VERSION__` is equivalent.
        for name in ["GL_FRAGMENT_PRECISION_HIGH", "GL_ES"] {
            text = text.replace(name, "__VERSION__");
        }
    }
    let options =
        ParseOptions { default_version: version.number as u16, ..ParseOptions::default() };
    let (mut unit, ..) =
        TranslationUnit::parse_with_options(&text, &options).map_err(|error| error.to_string())?;
    unit.0.retain(|declaration| !matches!(**declaration, ExternalDeclarationData::Preprocessor(_)));
    let prologue = statements::rewrite_unit(&mut unit, source.stage);

    // This version accepts the source of every other, and has the functions that the library uses.
    let mut text = String::from("#version 450 compatibility\n");
    let directives = source
        .text
        .lines()
        .map(str::trim_start)
        .filter(|line| line.starts_with("#extension") && !version.is_es);
    text.extend(directives.map(|line| line.replace("require", "enable") + "\n"));
    text += &library::generate_library(source.stage);
    show_translation_unit(&mut text, &unit, FormattingState::default())
        .map_err(|error| error.to_string())?;
    text += &library::generate_entry_point(source.stage, &prologue);
    Ok(ShaderSource { text, ..*source })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::program::Stage;

    fn rewrite_text(text: &str) -> String {
        let source = instrument_source(&[ShaderSource::new(Stage::Pixel, text.into())]).unwrap();
        source.text.split_once("uniform int marker;").unwrap().1.split_whitespace().collect()
    }

    #[test]
    fn guards_indices_and_loops_but_not_constant_expressions() {
        let text = rewrite_text(
            "uniform int marker; const int n = 4 / 2; out float c;
             void main() { float a[n * 2]; for (int i = 0; ; i++) c = a[i % marker]; }",
        );
        assert!(text.starts_with("constintn=4/2;") && text.contains("floata[n*2];"), "{text}");
        assert!(text.contains("a[r600emu_index(") && text.contains("r600emu_divisor("), "{text}");
        assert!(
            text.contains("r600emu_iterate()") && text.contains("c=float(r600emu_garbage("),
            "{text}"
        );
    }

    #[test]
    fn selects_the_conditional_code_of_opengl_es() {
        let text = rewrite_text(
            "uniform int marker;\n#ifdef GL_ES\nint es;\n#else\nint desktop;\n#endif\nvoid main() {}",
        );
        assert!(text.starts_with("intdesktop;"), "{text}");
        let text = rewrite_text(
            "#version 100\nuniform int marker;\n#ifdef GL_ES\nint es;\n#endif\nvoid main() {}",
        );
        assert!(text.starts_with("intes;"), "{text}");
    }
}
