//! Compiles the kernels of a module separately, after compilation of the whole module has failed.

use std::collections::BTreeSet;

use super::ir::{self, Function, Module};
use super::session::Session;
use super::{Compiled, Entry, Failure, Source, ToolError, Toolchain, signature};
use crate::chip::Chip;

/// The objects and failures of a module that does not compile as a whole.
#[derive(Debug)]
pub struct Isolated {
    /// Each kernel or shader in source order, with the index of its object or with its own failure.
    pub entries: Vec<(Entry, Result<usize, Box<Failure>>)>,
    /// The objects that compiled.
    pub objects: Vec<Compiled>,
    /// The functions that no kernel calls, if the module compiles without them.
    pub failing_unused_functions: Vec<String>,
}

impl Toolchain {
    /// Finds the functions of `source` that cause `failure`, and compiles the others.
    pub fn isolate_failure(
        &self,
        source: &Source,
        chip: &'static Chip,
        failure: &Failure,
    ) -> Result<Isolated, ToolError> {
        let mut session = Session::new(self, source, chip, "isolated")?;
        let (text, _) = self.run_front_end(&mut session, source, chip)?;
        let (module, entries) = (Module::from_text(&text), signature::parse_entries(&text));
        let find_used = |entries: &[Entry]| {
            let functions = entries.iter().filter_map(|entry| module.find_function(&entry.name));
            module.list_reachable_names(functions.map(|function| function.name), |_| false)
        };
        let compile_entries = |entries: &[Entry], drops_variables| {
            let used = find_used(entries);
            if module.functions.iter().all(|function| used.contains(function.name)) {
                return Ok(Err(Box::new(failure.clone())));
            }
            let mut session = Session::new(self, source, chip, "isolated")?;
            let input = session.write_file(
                "isolated.ll",
                strip_definitions(&text, &module, &used, drops_variables),
            )?;
            match self.run_back_end(&mut session, input, chip) {
                Ok(object) => Ok(Ok(Compiled { object, entries: entries.into() })),
                Err(ToolError::Compiler(failure)) => Ok(Err(failure)),
                // The whole module was valid, so an invalid reduced module is not the user's error.
                Err(ToolError::Rejected(_)) => Ok(Err(Box::new(failure.clone()))),
                Err(error) => Err(error),
            }
        };
        let mut isolated = Isolated {
            entries: Vec::new(),
            objects: Vec::new(),
            failing_unused_functions: Vec::new(),
        };
        match compile_entries(&entries, false)? {
            Ok(object) => {
                let (used, names) =
                    (find_used(&entries), module.functions.iter().map(|function| function.name));
                isolated.failing_unused_functions =
                    names.filter(|name| !used.contains(name)).map(str::to_owned).collect();
                isolated.entries = entries.into_iter().map(|entry| (entry, Ok(0))).collect();
                isolated.objects.push(object);
            }
            Err(failure) if entries.len() == 1 => {
                isolated.entries.push((entries[0].clone(), Err(failure)))
            }
            Err(_) => {
                for entry in entries.chunks(1) {
                    let index = isolated.objects.len();
                    let outcome =
                        compile_entries(entry, true)?.map(|object| isolated.objects.push(object));
                    isolated.entries.push((entry[0].clone(), outcome.map(|()| index)));
                }
            }
        }
        Ok(isolated)
    }
}

/// Returns the module `text` with only the definitions that the function `name` uses.
pub(crate) fn extract_entry(text: &str, name: &str) -> Option<String> {
    let module = Module::from_text(text);
    let used = module.list_reachable_names([module.find_function(name)?.name], |_| false);
    Some(strip_definitions(text, &module, &used, true))
}

/// Returns `text` with each function that is not in `retained_names` reduced to a declaration,
/// because metadata may still refer to it. If `drops_variables` is true, variables are reduced in
/// the same way.
fn strip_definitions(
    text: &str,
    module: &Module,
    retained_names: &BTreeSet<&str>,
    drops_variables: bool,
) -> String {
    let functions =
        module.functions.iter().filter(|function| !retained_names.contains(function.name));
    let mut edits: Vec<_> =
        functions.map(|function| (function.span.clone(), format_declaration(function))).collect();
    for (name, definition) in module.definitions.iter().filter(|_| drops_variables) {
        if name
            .strip_prefix('@')
            .is_some_and(|name| !retained_names.contains(name) && !name.starts_with("llvm."))
        {
            let start = definition.as_ptr().addr() - text.as_ptr().addr();
            let mut keywords = ir::split_at_type(definition).0.split_whitespace();
            let address_space =
                keywords.find(|word| word.starts_with("addrspace(")).unwrap_or_default();
            edits.push((
                start..start + definition.len(),
                format!("external {address_space} global i8"),
            ));
        }
    }
    edits.sort_by_key(|(span, _)| span.start);
    let (mut reduced, mut start) = (String::new(), 0);
    for (span, declaration) in edits {
        reduced.extend([&text[start..span.start], &declaration]);
        start = span.end;
    }
    reduced + &text[start..]
}

fn format_declaration(function: &Function) -> String {
    let types: Vec<_> =
        function.parameters.iter().map(|parameter| ir::split_type(parameter).0).collect();
    format!("declare {} @{}({})", function.get_return_type(), function.name, types.join(", "))
}
