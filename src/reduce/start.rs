//! Converts a source to the form in which it is reduced.

use super::{Form, syntax, text};
use crate::file_diff::{Comparator, DiffInput, FileDiffError, ProgramOutcome};
use crate::files;
use crate::toolchain::{Language, Source};

/// Returns the form of the reduction of `failure` of `input`, and the sources from which it can start, the
/// preferred one first. OpenCL C becomes IR unless `keeps_language` is set.
pub fn list_starts(
    comparator: &Comparator,
    input: &DiffInput,
    failure: &ProgramOutcome,
    keeps_language: bool,
) -> Result<(Form, Vec<DiffInput>), FileDiffError> {
    Ok(match &input.to_source() {
        Some(source) if source.language == Language::OpenCl && keeps_language => {
            (Form::Code, list_opencl_starts(input, source)?)
        }
        Some(source) => (Form::Ir, list_ir_starts(comparator, input, source, failure)?),
        None => list_glsl_starts(input),
    })
}

fn list_ir_starts(
    comparator: &Comparator,
    input: &DiffInput,
    source: &Source,
    failure: &ProgramOutcome,
) -> Result<Vec<DiffInput>, FileDiffError> {
    let (_, isolated) = comparator.isolate_tool(input, source, failure)?;
    let (toolchain, source) =
        (isolated.get_toolchain(), isolated.to_source().unwrap_or(source.clone()));
    // Source that is still OpenCL C fails in clang's optimisation passes, which `opt` can repeat.
    let optimization =
        (source.language == Language::OpenCl).then(|| "-passes=default<O2>".to_owned());
    let opt_args: Vec<_> = optimization.into_iter().chain(toolchain.opt_args.clone()).collect();
    let canonical =
        isolated.with_ir(&toolchain.emit_canonical_ir(&source, failure.chip)?, &opt_args);
    Ok([canonical]
        .into_iter()
        .chain((source.language == Language::Ir).then_some(isolated))
        .collect())
}

fn list_opencl_starts(input: &DiffInput, source: &Source) -> Result<Vec<DiffInput>, FileDiffError> {
    let extension = source.language.extension();
    let expanded = input.get_toolchain().preprocess_source(source, input.choose_chip())?;
    let mut preprocessed = input.with_text(&syntax::remove_comments(&expanded), extension);
    preprocessed
        .get_toolchain_mut()
        .clang_args
        .retain(|flag| flag.len() <= 2 || !flag.starts_with("-I") && !flag.starts_with("-D"));
    let mut original = input.with_text(&syntax::remove_comments(&source.text), extension);
    let directory = input.path.parent().filter(|directory| !directory.as_os_str().is_empty());
    let include_flag = format!("-I{}", directory.unwrap_or(".".as_ref()).display());
    original.get_toolchain_mut().clang_args.push(include_flag);
    Ok(vec![preprocessed, original])
}

fn list_glsl_starts(input: &DiffInput) -> (Form, Vec<DiffInput>) {
    let (text, extension) =
        (files::decode_text(&input.bytes).unwrap_or_default(), files::get_extension(&input.path));
    let (form, text) = match extension.as_str() {
        "shader_test" => (Form::Script, text::remove_script_comments(&text)),
        _ => (Form::Code, syntax::remove_comments(&text)),
    };
    (form, vec![input.with_text(&text, &extension)])
}
