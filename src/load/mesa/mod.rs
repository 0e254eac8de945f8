//! The logs that Mesa's `r600` driver writes under `R600_DEBUG`.
//!
//! A log interleaves programs with NIR, TGSI, metadata and warnings. Only the hexadecimal words of
//! a listing are read, never its mnemonics. The lines before a listing specify its stage,
//! work-group size and bindings; the C-like metadata after it specifies its inputs.

mod declarations;
mod listing;
mod metadata;

use std::collections::BTreeSet;

use declarations::Declarations;
use listing::Listing;
use metadata::Metadata;

pub use super::mesa_error::MesaError;
use super::{Container, Format, IncompleteProgram};
use crate::chip::{Chip, Isa};
use crate::isa::CfOp;
use crate::program::{ChipKnown, Convention, MAX_PROGRAMS, Program, Stage};

/// The maximum number of compiler errors recorded for one program. Mesa has seven distinct
/// messages.
const MAX_COMPILER_ERRORS: usize = 8;

/// Splits `line` into words, without indentation or `>` quote markers.
fn split_words(line: &str) -> Vec<&str> {
    let is_margin = |c: char| c.is_whitespace() || c == '>' || c == '\u{feff}';
    line.trim_start_matches(is_margin).split_whitespace().collect()
}

/// Parses the line `words` as a listing header. Returns the length in 32-bit words, the GPR count
/// and the stack size.
fn parse_listing_header(words: &[&str]) -> Option<(usize, Option<u32>, Option<u32>)> {
    let ["bytecode" | "=====", length, "dw", fields @ ..] = words else { return None };
    let parse_count = |units: &[&str]| {
        fields.array_windows().find(|[_, unit]| units.contains(unit))?[0].parse().ok()
    };
    Some((length.parse().ok()?, parse_count(&["gprs"]), parse_count(&["nstack", "stack"])))
}

/// Returns whether `text` is a Mesa log or a fragment of one.
pub fn recognises(text: &str) -> bool {
    text.split(['\n', '\r']).map(split_words).any(|words| {
        parse_listing_header(&words).is_some()
            || listing::is_first_cf_line(&words)
            || matches!(words[..], ["shader:", stage] if stage.starts_with("MESA_SHADER_"))
    })
}

/// Returns the programs of the log `text` in order, named `shader2` or `shader13-opt` after their
/// headers.
///
/// An incomplete program is an error. Use [`read_container`] to accept such a log.
pub fn read(text: &str) -> Result<Vec<Program>, MesaError> {
    let container = read_container(text)?;
    match container.incomplete.into_iter().find(|program| program.is_listed) {
        Some(program) => Err(program.error),
        None => Ok(container.programs),
    }
}

/// Returns the complete programs of the log `text`, and a record of each incomplete program. Fails
/// if no program is complete.
pub fn read_container(text: &str) -> Result<Container, MesaError> {
    let mut parser = LogParser::default();
    for (line_number, text) in (1..).zip(text.split_terminator('\n')) {
        // A lone carriage return also ends a line, but does not advance the line number that
        // editors show.
        for text in text.split('\r') {
            parser.parse_line(line_number, &split_words(text));
        }
        if parser.programs.len() + parser.incomplete.len() > MAX_PROGRAMS {
            return Err(MesaError::TooManyPrograms);
        }
    }
    parser.into_container()
}

/// The properties of a program that the lines before its listing declare.
#[derive(Clone, Default)]
struct Preamble {
    name: Option<String>,
    isa: Option<Isa>,
    chip: Option<&'static Chip>,
    stage: Option<Stage>,
    local_size: Option<[u32; 3]>,
    lds_bytes: Option<u32>,
    declarations: Declarations,
    /// The line number and text of each distinct report of unscheduled instructions.
    compiler_errors: Vec<(usize, String)>,
}

/// A line-by-line parser for a log.
#[derive(Default)]
struct LogParser {
    programs: Vec<Program>,
    incomplete: Vec<IncompleteProgram>,
    listing_count: usize,
    preamble: Preamble,
    /// The first line number of a NIR dump whose last line has not been read.
    open_nir_line: Option<usize>,
    listing: Option<Listing>,
    /// The first error in the lines of `listing`.
    listing_error: Option<MesaError>,
    /// The metadata being read, and its first line number.
    metadata: Option<(usize, Metadata)>,
    /// The number of trailing `programs` that the next metadata applies to. It is 2 if the last
    /// program is the optimised copy from the sb back end.
    pending_count: usize,
    /// The declarations of those programs.
    pending_declarations: Declarations,
    is_optimised: bool,
    chip_names: BTreeSet<&'static str>,
}

fn parse_isa(letter: &str) -> Option<Isa> {
    ["6", "7", "E", "C"]
        .iter()
        .position(|&candidate| candidate == letter)
        .map(|index| Isa::ALL[index])
}

impl LogParser {
    fn parse_line(&mut self, line_number: usize, words: &[&str]) {
        if let Some((dword_count, gpr_count, stack_size)) = parse_listing_header(words) {
            self.end_listing();
            self.listing = Some(Listing::new(line_number, dword_count, gpr_count, stack_size));
            return;
        }
        match (words, &mut self.listing) {
            (["=====", "SHADER", serial, fields @ ..], _) => {
                self.end_listing();
                self.parse_sb_header(serial, fields);
            }
            (["shader", serial, "--", isa], Some(_)) => {
                self.preamble.isa = parse_isa(isa);
                self.preamble.name = Some(format!("shader{serial}"));
            }
            // Before 2013, the second line has only the ISA.
            ([isa], Some(listing)) if listing.is_empty() && parse_isa(isa).is_some() => {
                self.preamble.isa = parse_isa(isa);
                self.preamble.name = Some(format!("shader{}", self.listing_count));
            }
            (["=====", "SHADER_END", ..], _) => self.end_listing(),
            ([separator], _) if separator.starts_with("--------") => self.end_listing(),
            // The next shader's NIR also ends a listing whose last lines are missing.
            (["shader:", _], Some(_)) => {
                self.end_listing();
                self.parse_line_between_listings(line_number, words);
            }
            (_, Some(listing)) => {
                let error = listing.parse_line(line_number, words).err();
                self.listing_error = self.listing_error.take().or(error);
            }
            (_, None) => self.parse_line_between_listings(line_number, words),
        }
    }

    /// Parses an sb header such as `===== SHADER #13 OPT ===== VS/CYPRESS/EVERGREEN =====`.
    /// `serial` is `#13`, and `fields` are the words after it.
    fn parse_sb_header(&mut self, serial: &str, fields: &[&str]) {
        self.is_optimised = fields.first() == Some(&"OPT");
        let suffix = if self.is_optimised { "-opt" } else { "" };
        self.preamble.name = Some(format!("shader{}{suffix}", serial.trim_start_matches('#')));
        let target = fields.iter().find(|word| word.contains('/')).copied().unwrap_or_default();
        if let [stage, chip, _] = target.split('/').collect::<Vec<_>>()[..] {
            self.preamble.stage = parse_stage(stage).or(self.preamble.stage);
            self.preamble.chip = Chip::named(chip).ok();
            self.chip_names.extend(self.preamble.chip.map(|chip| chip.name));
        }
    }

    fn parse_line_between_listings(&mut self, line_number: usize, words: &[&str]) {
        let parse_number = |word: &str| word.trim_end_matches(',').parse().ok();
        match *words {
            ["shader:", stage] => self.start_preamble(stage.trim_start_matches("MESA_SHADER_")),
            ["--", "NIR", ..] => self.open_nir_line = Some(line_number),
            ["--", "END", ..] => self.open_nir_line = None,
            ["Vertex", "elements", "state:"] => self.start_preamble("FETCH"),
            [stage @ ("VERT" | "FRAG" | "COMP" | "GEOM" | "TESS_CTRL" | "TESS_EVAL")] => {
                // TGSI may follow the same shader's NIR, which has more information.
                if parse_stage(stage) != self.preamble.stage {
                    self.start_preamble(stage);
                }
            }
            ["Unscheduled", .., "ops:" | "groups:"] => {
                let message = words.join(" ").trim_end_matches(':').to_owned();
                let errors = &mut self.preamble.compiler_errors;
                if errors.len() < MAX_COMPILER_ERRORS
                    && errors.iter().all(|(_, text)| *text != message)
                {
                    errors.push((line_number, message));
                }
            }
            // `R600_ERR` prints the source position, the function and a message.
            ["EE", position, function, "-", ref message @ ..]
                if position.contains("r600") && function.contains("shader") =>
            {
                self.add_unlisted_failure(line_number, &message.join(" "));
            }
            ["workgroup_size:" | "workgroup-size:", x, y, z] => {
                let size = parse_number(x)
                    .zip(parse_number(y))
                    .zip(parse_number(z))
                    .map(|((x, y), z)| [x, y, z]);
                self.preamble.local_size = size.filter(|size| !size.contains(&0));
            }
            ["shared_size:" | "shared-size:", bytes] => {
                self.preamble.lds_bytes = parse_number(bytes)
            }
            ["PROPERTY", name, value] => {
                let axes = ["WIDTH", "HEIGHT", "DEPTH"].map(Some);
                let axis =
                    axes.iter().position(|&axis| axis == name.strip_prefix("CS_FIXED_BLOCK_"));
                if let Some((axis, size @ 1..)) = axis.zip(parse_number(value)) {
                    self.preamble.local_size.get_or_insert([1; 3])[axis] = size;
                }
            }
            ["void", name, ..] if name.contains("_fill_data(") => {
                self.metadata = Some((line_number, Metadata::default()));
            }
            ["}"] if self.metadata.is_some() => {
                let metadata = self.metadata.take().map(|(_, metadata)| metadata);
                self.apply_pending_metadata(metadata.as_ref());
            }
            _ => {
                match &mut self.metadata {
                    Some((_, metadata)) => metadata.parse_line(words),
                    None => self.preamble.declarations.parse_line(words),
                }
                // An application may print its GL_RENDERER: `AMD CYPRESS (DRM 2.50.0, ...)`.
                let renderer = words
                    .array_windows()
                    .find(|[vendor, _, suffix]| (*vendor, *suffix) == ("AMD", "(DRM"));
                let chip = renderer.and_then(|[_, name, _]| Chip::named(name).ok());
                self.chip_names.extend(chip.map(|chip| chip.name));
            }
        }
    }

    fn start_preamble(&mut self, stage: &str) {
        self.close_metadata();
        let next_preamble = Preamble { stage: parse_stage(stage), ..Preamble::default() };
        let previous_preamble = std::mem::replace(&mut self.preamble, next_preamble);
        if let Some((line_number, message)) = previous_preamble.compiler_errors.first() {
            self.add_unlisted_failure(*line_number, message);
        }
    }

    /// Records a compiler error for a shader that has no listing. At most one is recorded between
    /// two listings.
    fn add_unlisted_failure(&mut self, line_number: usize, message: &str) {
        let position = self.programs.len();
        if self.incomplete.last().is_none_or(|last| last.is_listed || last.position != position) {
            let problem = format!("Mesa reports `{message}` for a shader that it does not list");
            let error = MesaError::Damaged { line: line_number, problem };
            self.incomplete.push(IncompleteProgram {
                position,
                name: None,
                is_listed: false,
                error,
            });
        }
    }

    fn add_incomplete(&mut self, name: Option<String>, error: MesaError) {
        let position = self.programs.len();
        self.incomplete.push(IncompleteProgram { position, name, is_listed: true, error });
    }

    fn end_listing(&mut self) {
        let Some(listing) = self.listing.take() else { return };
        self.listing_count += 1;
        self.open_nir_line = None;
        let is_copy = std::mem::take(&mut self.is_optimised) && self.pending_count == 1;
        let preamble = std::mem::take(&mut self.preamble);
        if !is_copy {
            self.close_metadata();
            self.pending_declarations = preamble.declarations;
        }
        let chip = preamble.chip.or(preamble.isa.map(Isa::default_chip)).ok_or_else(|| {
            listing.create_error(
                "the line that specifies its ISA, such as `shader 2 -- E`, is missing",
            )
        });
        let result = self
            .listing_error
            .take()
            .map_or(chip, Err)
            .and_then(|chip| listing.build_program(chip));
        let mut program = match result {
            Ok(program) => program,
            Err(error) => return self.add_incomplete(preamble.name, error),
        };
        program.convention = Convention::Mesa;
        program.chip_known = preamble.chip.map_or(ChipKnown::IsaOnly, |_| ChipKnown::Exactly);
        (program.name, program.stage) = (preamble.name, preamble.stage);
        (program.local_size, program.lds_bytes) = (preamble.local_size, preamble.lds_bytes);
        program.shader.compiler_errors =
            preamble.compiler_errors.into_iter().map(|(_, message)| message).collect();
        if let Some(original) = self.programs.last().filter(|_| is_copy) {
            (program.local_size, program.lds_bytes) = (original.local_size, original.lds_bytes);
            program.shader.compiler_errors.clone_from(&original.shader.compiler_errors);
        }
        self.pending_count += 1;
        self.programs.push(program);
    }

    /// Applies the pending declarations, and `metadata` if present, to the pending programs.
    fn apply_pending_metadata(&mut self, metadata: Option<&Metadata>) {
        let count = std::mem::take(&mut self.pending_count);
        for program in self.programs.iter_mut().rev().take(count) {
            // Only the metadata has the RAT numbering of a graphics stage.
            let compute_offset = (program.stage == Some(Stage::Compute)).then_some(0);
            let slot_offset = metadata.map(Metadata::get_storage_offset).or(compute_offset);
            let uses_doubles = metadata.is_some_and(Metadata::uses_doubles);
            self.pending_declarations.apply_to_program(program, slot_offset, uses_doubles);
            metadata.inspect(|metadata| {
                metadata.apply_to_program(program, self.pending_declarations.sampler_count)
            });
        }
    }

    /// Finishes the pending programs, whose metadata is absent or truncated. Truncated metadata
    /// makes them incomplete: Mesa omits fields that are 0, so it would yield wrong inputs.
    fn close_metadata(&mut self) {
        let Some((line_number, _)) = self.metadata.take() else {
            return self.apply_pending_metadata(None);
        };
        let first_index = self.programs.len() - std::mem::take(&mut self.pending_count);
        for program in self.programs.split_off(first_index) {
            let problem =
                "the metadata that starts here is incomplete: it has no closing `}`".into();
            self.add_incomplete(program.name, MesaError::Damaged { line: line_number, problem });
        }
    }

    fn into_container(mut self) -> Result<Container, MesaError> {
        self.end_listing();
        self.start_preamble("");
        if let Some(line_number) = self.open_nir_line {
            let problem = "the log ends inside the NIR that starts here".into();
            self.add_incomplete(None, MesaError::Damaged { line: line_number, problem });
        }
        // A log comes from one GPU, so a chip that it mentions anywhere applies to every program.
        let chip = self.chip_names.first().filter(|_| self.chip_names.len() == 1);
        let chip = chip.and_then(|name| Chip::named(name).ok());
        for program in &mut self.programs {
            if let Some(chip) = chip.filter(|chip| chip.isa == program.isa()) {
                (program.chip, program.chip_known) = (chip, ChipKnown::Exactly);
            }
            // Before 2013, no line specifies the stage of a fetch shader.
            let has_return =
                program.control_flow().any(|(_, inst)| inst.op() == Some(CfOp::RETURN));
            program.stage = program.likely_stage().or(has_return.then_some(Stage::Fetch));
        }
        if self.programs.is_empty() {
            let first = self.incomplete.into_iter().next();
            return Err(first.map_or(MesaError::NoProgram, |program| program.error));
        }
        let container = Container::new(Format::MesaLog, self.programs);
        Ok(Container { incomplete: self.incomplete, ..container })
    }
}

/// Parses a stage `name` as NIR, TGSI or sb spells it.
fn parse_stage(name: &str) -> Option<Stage> {
    Some(match name {
        "VERTEX" | "VERT" | "VS" | "ES" => Stage::Vertex,
        "FRAGMENT" | "FRAG" | "PS" => Stage::Pixel,
        "COMPUTE" | "KERNEL" | "COMP" | "CS" => Stage::Compute,
        "GEOMETRY" | "GEOM" | "GS" | "GS_COPY" => Stage::Geometry,
        "TESS_CTRL" | "TESS_EVAL" | "HS" | "LS" => Stage::Tessellation,
        "FETCH" => Stage::Fetch,
        _ => return None,
    })
}
