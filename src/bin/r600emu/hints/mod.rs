//! Adds advice on command-line options to library errors, which mention no options themselves.
//!
//! To add a hint, write a function from the error type to `Option<String>`, and list it in
//! [`find_hint`]. [`iter_causes`] must be able to reach that type through the errors that wrap it.

mod engine;
mod launch;
mod load;

use std::error::Error;

use r600emu::convert::ConvertError;
use r600emu::difftest::BuildError;
use r600emu::piglit::TestError;
use r600emu::report::explain::UnknownCode;

use crate::causes::{DynError, iter_causes};

/// Formats `error` and its sources, followed by "; " and the hint of the innermost cause that has
/// one.
pub fn format_error(error: &DynError) -> String {
    let messages: Vec<_> = anyhow::Chain::new(error).map(ToString::to_string).collect();
    let message = messages.join(": ");
    match iter_causes(error).filter_map(find_hint).last() {
        Some(hint) => format!("{message}; {hint}"),
        None => message,
    }
}

fn find_hint(error: &DynError) -> Option<String> {
    None.or_else(|| try_hint(error, get_build_hint))
        .or_else(|| try_hint(error, get_convert_hint))
        .or_else(|| try_hint(error, get_test_hint))
        .or_else(|| try_hint(error, get_unknown_code_hint))
        .or_else(|| try_hint(error, engine::get_launch_hint))
        .or_else(|| try_hint(error, launch::get_input_hint))
        .or_else(|| try_hint(error, launch::get_launch_hint))
        .or_else(|| try_hint(error, launch::get_run_spec_hint))
        .or_else(|| try_hint(error, load::get_content_hint))
        .or_else(|| try_hint(error, load::get_elf_hint))
        .or_else(|| try_hint(error, load::get_save_hint))
        .or_else(|| try_hint(error, load::get_select_hint))
        .or_else(|| try_hint(error, load::get_tool_hint))
}

/// Calls `get_hint` if `error` has the type `E`.
fn try_hint<E: Error + 'static>(
    error: &DynError,
    get_hint: fn(&E) -> Option<String>,
) -> Option<String> {
    get_hint(error.downcast_ref()?)
}

fn get_build_hint(error: &BuildError) -> Option<String> {
    let hint = match error {
        BuildError::NotSource(_) => {
            "give .ll or .cl, or compare it with its source or another build using --against"
        }
        BuildError::UnpairedProgram { .. } => {
            "to compare one that both have, choose it with --program"
        }
        _ => return None,
    };
    Some(hint.into())
}

fn get_convert_hint(error: &ConvertError) -> Option<String> {
    let hint = match error {
        ConvertError::ReplacesInput(_) => "give -o another path",
        ConvertError::ReplacesHeaders(_) => "give -o a path other than that of --headers",
        ConvertError::HeadersNotGsh(_) => "--headers needs a .gsh file",
        _ => return None,
    };
    Some(hint.into())
}

fn get_test_hint(error: &TestError) -> Option<String> {
    matches!(error, TestError::UnknownVersion(_)).then(|| "--expect must name a file".into())
}

fn get_unknown_code_hint(error: &UnknownCode) -> Option<String> {
    Some(match &error.similar_codes[..] {
        [] => "`r600emu explain` lists them".into(),
        codes => format!("similar codes: {}", codes.join(", ")),
    })
}
