//! The assembler and disassembler for AMD-style assembly. Disassembling a program and assembling
//! the listing preserves every bit.
//!
//! Each kind of instruction has one module that both formats and parses it.

mod alu;
mod alu_source;
mod arguments;
mod bindings;
mod cf;
mod clause;
mod decaf;
mod directive;
mod error;
mod export;
mod fetch;
mod keywords;
mod latte;
mod link;
mod listing;
mod memory;
mod mnemonic;
mod modifier;
mod object;
mod property;
mod register;
mod statement;
mod structured;
mod tokens;
mod vertex_fetch;

use std::path::Path;

pub use cf::cf_text;
pub use error::AsmError;
pub use listing::{Line, Listing, disassemble, disassemble_with_labels};
pub use object::{disassemble_all, join_listings};

use crate::chip::{Chip, Isa};
use crate::layout::Policy;
use crate::program::{ChipKnown, Convention, MAX_PROGRAMS, MAX_WORDS, Program, ShaderInterface};
use statement::Settings;
use tokens::{TokenKind, TokenStream};

/// The maximum total number of 64-bit words in the programs of one file. It bounds memory use,
/// because a single `.at` line can create a maximum-size program of zeros.
const MAX_FILE_WORDS: usize = 4 * MAX_WORDS;

/// The settings that determine how an instruction is parsed and formatted.
#[derive(Clone, Copy)]
struct Dialect {
    isa: Isa,
    /// Whether to resolve ambiguous syntax as latte-assembler does.
    is_latte: bool,
    /// The `LOD_BIAS` field value that encodes `LOD(1)`.
    lod_bias_scale: f32,
    /// Whether equal literals of a group share a channel.
    shares_literals: bool,
    convention: Convention,
}

impl Dialect {
    fn new(program: &Program, is_latte: bool) -> Self {
        let (isa, convention) = (program.isa(), program.convention);
        // The bias unit is 1/8 in latte-assembler and 1/16 in the manuals.
        let lod_bias_scale = if is_latte { 8.0 } else { 16.0 };
        Self { isa, is_latte, lod_bias_scale, shares_literals: true, convention }
    }
}

/// Assembles the programs in `text`. A program that specifies no chip targets `default_chip`.
pub fn assemble(text: &str, default_chip: &'static Chip) -> Result<Vec<Program>, AsmError> {
    assemble_source(text, Path::new("assembly"), Program::new(default_chip, Vec::new()), false)
}

/// Assembles the programs in `text`, the contents of the file at `path`. If `chip` is set, it
/// overrides the chip that the file specifies.
pub fn assemble_file(
    text: &str,
    path: &Path,
    chip: Option<&'static Chip>,
) -> Result<Vec<Program>, AsmError> {
    let empty_program = Program::new(chip.unwrap_or_else(Chip::fallback), Vec::new());
    let chip_known = if chip.is_some() { ChipKnown::Exactly } else { ChipKnown::Assumed };
    assemble_source(text, path, Program { chip_known, ..empty_program }, chip.is_some())
}

/// Detects the dialect of `text` and assembles it. `program` is the initial state of each program.
fn assemble_source(
    text: &str,
    path: &Path,
    mut program: Program,
    chip_is_fixed: bool,
) -> Result<Vec<Program>, AsmError> {
    let (summary, header) = (decaf::Summary::parse_dump(text), latte::Header::parse_comments(text));
    let tokens =
        TokenStream::new(text, summary.as_ref().map_or(0, |summary| summary.listing_offset));
    let stage = summary.as_ref().map(|summary| summary.stage).or_else(|| latte::infer_stage(path));
    let decaf_version = summary.as_ref().map(|summary| summary.version);
    // latte-assembler has no directives, so a file that starts with one is not in its dialect.
    let is_latte = decaf_version.is_none()
        && (stage.is_some() || !header.is_empty())
        && tokens.next.kind != TokenKind::Dotted;
    program.stage = stage;
    if is_latte || stage.is_some() {
        program.convention = Convention::Gx2;
        if !chip_is_fixed {
            program.chip = Chip::latte();
            program.chip_known = ChipKnown::Exactly;
        }
    }
    let settings = Settings {
        program,
        policy: Policy::default(),
        chip_is_fixed,
        is_latte,
        decaf_version,
        has_convention_directive: false,
    };
    let programs = parse_programs(tokens, settings).and_then(|mut programs| {
        if is_latte {
            programs.iter_mut().try_for_each(|program| header.apply_to_program(tokens, program))?;
        }
        if let Some(summary) = &summary {
            programs.iter_mut().try_for_each(|program| summary.apply_to_program(program))?;
        }
        Ok(programs)
    });
    programs.map_err(|error| AsmError::new(error, text, path))
}

fn parse_programs(
    mut tokens: TokenStream,
    mut default_settings: Settings,
) -> error::Result<Vec<Program>> {
    let mut programs = Vec::new();
    let mut object = object::ObjectBuilder::default();
    let mut total_word_count = 0;
    while tokens.next.kind != TokenKind::EndOfInput {
        let (mut settings, first_token) = (default_settings.clone(), tokens.next);
        let has_program_directive = tokens.consume_text(keywords::PROGRAM);
        if has_program_directive && default_settings.is_latte {
            return Err(first_token.create_error(
                "`.program` is not allowed: a latte-assembler listing contains only one program",
            ));
        } else if has_program_directive && !tokens.next.starts_line {
            settings.program.name = Some(tokens.parse_name()?);
        }
        statement::parse_program(&mut tokens, &mut settings, &mut object)?;
        let Program { words, shader, relocations, .. } = &settings.program;
        total_word_count += words.len();
        if total_word_count > MAX_FILE_WORDS || programs.len() == MAX_PROGRAMS {
            let limits = format!("{MAX_PROGRAMS} programs and {MAX_FILE_WORDS} 64-bit words");
            return Err(first_token.create_error(format!("a file can contain at most {limits}")));
        } else if !words.is_empty() {
            programs.push(settings.program);
        } else if has_program_directive
            || *shader != ShaderInterface::default()
            || !relocations.is_empty()
        {
            return Err(first_token.create_error("the program that starts here has no instruction"));
        } else {
            // Chip and resource directives before the first `.program` apply to every program.
            default_settings = settings;
        }
    }
    object.attach_to_programs(&mut programs);
    match programs.is_empty() {
        true => Err(tokens.create_error("there is no instruction in this file")),
        false => Ok(programs),
    }
}
