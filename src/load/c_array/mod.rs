//! Programs and containers that are embedded in C or C++ source as integer arrays.
//!
//! Such files also hold register state, vertex data and lookup tables, so each array is classified
//! by its content. Its declared type is not used: the largest element determines the element size.

mod lexer;
mod parser;

use std::path::Path;

use parser::Array;

use super::{
    Container, Format, Options, Problem, SkippedArray, SkippedArrays, is_container, raw,
    read_binary,
};
use crate::chip::Chip;
use crate::files;
use crate::program::{Convention, MAX_PROGRAMS};

const C_EXTENSIONS: [&str; 7] = ["c", "cc", "cpp", "cxx", "h", "hh", "hpp"];
const ASSEMBLY_EXTENSIONS: [&str; 4] = ["s", "asm", "vsh", "psh"];
/// The maximum number of zeros appended to an initializer that is shorter than its array.
const MAX_IMPLICIT_ZEROS: usize = 1024;

/// An error in loading programs from C source.
#[derive(Debug, thiserror::Error)]
pub enum ArrayError {
    /// The source defines no array.
    #[error("the C source defines no array with an initializer")]
    NoArray,
    /// No array contains a program.
    #[error("no array in the C source contains a program:{0}")]
    NoProgram(SkippedArrays),
    /// The source has more than the maximum number of programs.
    #[error("the C source is over the limit of {MAX_PROGRAMS} programs")]
    TooManyPrograms,
    /// The file ends inside an initializer.
    #[error("line {line}: the initializer of `{name}` has no closing brace")]
    Unterminated {
        /// The array's name.
        name: String,
        /// The line of its opening brace.
        line: usize,
    },
    /// An array starts like a program or container, but is invalid.
    #[error("line {line}: array `{name}`: {problem}")]
    Invalid {
        /// The array's name.
        name: String,
        /// The line of its opening brace.
        line: usize,
        /// The error in its content.
        problem: Box<Problem>,
    },
}

/// Returns whether the file at `path`, which contains `text`, is C source.
pub(super) fn is_c_source(text: &str, path: &Path) -> bool {
    let extension = files::get_extension(path);
    C_EXTENSIONS.contains(&extension.as_str())
        || !ASSEMBLY_EXTENSIONS.contains(&extension.as_str()) && parser::contains_array(text)
}

/// Loads every array of `text` that contains a program or a container.
pub(super) fn read_arrays(text: &str, options: &Options) -> Result<Container, ArrayError> {
    let arrays = parser::parse_arrays(text)?;
    let array_count = arrays.len();
    let (mut programs, mut skipped) = (Vec::new(), SkippedArrays::default());
    for Array { name, line, length, elements } in arrays {
        let mut skip = |reason| skipped.0.push(SkippedArray { name: name.into(), reason });
        let content = match elements {
            Ok(mut elements) => {
                let padding = length.saturating_sub(elements.len()).min(MAX_IMPLICIT_ZEROS);
                elements.resize(elements.len() + padding, 0);
                read_elements(&elements, options)
            }
            Err(token) => {
                let (line, text) = (token.line, token.text.escape_debug());
                skip(format!("line {line}: `{text}` is not an integer literal"));
                continue;
            }
        };
        let Some(content) = content else {
            skip(format!("line {line}: its elements do not start with CF instructions"));
            continue;
        };
        let container = content.map_err(|problem| ArrayError::Invalid {
            name: name.into(),
            line,
            problem: problem.into(),
        })?;
        // If the only array is an embedded file, it keeps that file's format so that it can be
        // saved in that format.
        if array_count == 1 && container.format != Format::Raw {
            return Ok(container);
        }
        for mut program in container.programs {
            let suffix = program.name.map(|inner_name| format!(".{inner_name}"));
            program.name = Some(name.to_owned() + &suffix.unwrap_or_default());
            programs.push(program);
        }
        if programs.len() > MAX_PROGRAMS {
            return Err(ArrayError::TooManyPrograms);
        }
    }
    match (array_count, programs.len()) {
        (0, _) => Err(ArrayError::NoArray),
        (_, 0) => Err(ArrayError::NoProgram(skipped)),
        _ => Ok(Container::new(Format::CArrays { skipped }, programs)),
    }
}

/// Loads the memory image of `elements`. Returns `None` if it is not a program in either byte
/// order.
fn read_elements(elements: &[u64], options: &Options) -> Option<Result<Container, Problem>> {
    let bit_count = u64::BITS - elements.iter().max()?.leading_zeros();
    let element_size = (bit_count.div_ceil(8) as usize).next_power_of_two();
    let little_endian: Vec<u8> = elements
        .iter()
        .flat_map(|element| element.to_le_bytes().into_iter().take(element_size))
        .collect();
    let mut big_endian = little_endian.clone();
    big_endian.chunks_mut(element_size).for_each(<[u8]>::reverse);
    let read_image = |bytes| read_binary(bytes, Path::new(""), options);
    if let Some(bytes) = [&little_endian, &big_endian].into_iter().find(|bytes| is_container(bytes))
    {
        return Some(read_image(bytes));
    }
    match [&little_endian, &big_endian].map(|bytes| raw::score_as_program(bytes)) {
        [None, None] => None,
        [little_score, big_score] if little_score >= big_score => Some(read_image(&little_endian)),
        // Big-endian words that the source does not swap are assumed to be for the Wii U.
        _ => Some(read_image(&big_endian).map(|mut container| {
            for program in &mut container.programs {
                program.chip = options.chip.unwrap_or_else(Chip::latte);
                program.convention = Convention::Gx2;
            }
            container
        })),
    }
}
