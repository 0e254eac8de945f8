//! Loads a source file of which only some kernels compile.

use std::collections::BTreeMap;
use std::path::Path;

use super::{Container, Format, LoadError, Options, Problem, from_bytes, from_compiled};
use crate::finding::Finding;
use crate::program::Program;
use crate::toolchain::{Failure, Source, Tool, ToolError};

/// The maximum number of function names in a note.
const MAX_LISTED_NAMES: usize = 8;

/// The programs of a file, some of which may have failed to compile.
#[derive(Clone, Debug)]
pub struct PartialContainer {
    /// The programs. A kernel that failed keeps its index and name, and has no instruction words.
    pub container: Container,
    /// The `compiler-failed` finding of each kernel that failed, by index.
    pub failures: BTreeMap<usize, Finding>,
    /// The finding for kernels that fail only when they are compiled together.
    pub module_failure: Option<Finding>,
    /// A description of the functions that were omitted so that the kernels compile.
    pub note: Option<String>,
}

/// Loads `bytes` like [`from_bytes`]. If the compiler fails on a source file, compiles each kernel
/// separately.
pub fn from_bytes_partial(
    bytes: &[u8],
    path: &Path,
    options: &Options,
) -> Result<PartialContainer, LoadError> {
    let error = match from_bytes(bytes, path, options) {
        Ok(container) => {
            return Ok(PartialContainer {
                container,
                failures: BTreeMap::new(),
                module_failure: None,
                note: None,
            });
        }
        Err(error) => error,
    };
    if let LoadError::Content { problem: Problem::Tool(ToolError::Compiler(failure)), .. } = &error
        && failure.tool != Tool::Clang
        && let Some(source) = Source::from_file(path, bytes)
    {
        let partial = compile_separately(source, failure, options);
        let partial =
            partial.map_err(|problem| LoadError::Content { path: path.into(), problem })?;
        return if partial.container.programs.is_empty() { Err(error) } else { Ok(partial) };
    }
    Err(error)
}

fn compile_separately(
    source: Source,
    failure: &Failure,
    options: &Options,
) -> Result<PartialContainer, Problem> {
    let (chip, chip_known) = options.choose_chip(&source);
    let isolated = options.toolchain.isolate_failure(&source, chip, failure)?;
    let objects = isolated.objects.iter().map(|object| from_compiled(object, chip));
    let objects = objects.collect::<Result<Vec<_>, _>>()?;
    let (mut programs, mut failures, entry_count) =
        (Vec::new(), BTreeMap::new(), isolated.entries.len());
    for (entry, outcome) in isolated.entries {
        let name = Some(entry.name.clone());
        let program = match outcome {
            Ok(index) => objects[index].iter().find(|program| program.name == name).cloned(),
            Err(failure) => {
                let mut finding = failure.finding();
                if entry_count > 1 {
                    finding.message =
                        format!("in `{}`, {}", entry.name.escape_debug(), finding.message);
                }
                failures.insert(programs.len(), finding);
                Some(Program { name, stage: Some(entry.stage), ..Program::new(chip, Vec::new()) })
            }
        };
        programs.extend(program.map(|program| Program { chip_known, ..program }));
    }
    let unused_functions = &isolated.failing_unused_functions;
    let reported_function = failure
        .pass()
        .and_then(|(_, function)| function)
        .filter(|name| unused_functions.iter().any(|unused_name| unused_name == name));
    let names = reported_function.map_or_else(
        || unused_functions[..unused_functions.len().min(MAX_LISTED_NAMES)].join("`, `"),
        str::to_owned,
    );
    let note = (!unused_functions.is_empty()).then(|| {
        format!(
            "functions that no kernel calls were omitted, because with `{}`, {}",
            names.escape_debug(),
            failure.finding().message
        )
    });
    let module_failure = (failures.is_empty() && note.is_none()).then(|| failure.finding());
    let container = options.apply_overrides(Container::new(Format::Source(source), programs))?;
    Ok(PartialContainer { container, failures, module_failure, note })
}
