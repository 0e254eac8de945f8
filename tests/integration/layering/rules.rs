//! The rules for imports. Each `find_*` function returns one message for each violation.

use std::collections::{BTreeMap, BTreeSet};

use super::imports::{Import, collect_imports};
use super::modules::{ModuleTree, Segments};

/// The top-level modules in which a child must not import an item that an ancestor defines.
const ENGINE_MODULES: [&str; 2] = ["exec", "control"];
/// The top-level modules that `control` may import.
const CONTROL_DEPENDENCIES: [&str; 4] = ["chip", "isa", "stack", "lane_mask"];
const ENCODER_CRATE: &str = "iced_x86";
/// The only module that may use [`ENCODER_CRATE`].
const X86_BACKEND: &str = "exec::jit::x86_64";

/// Maps each module to the siblings that it imports.
type SiblingGraph<'a> = BTreeMap<&'a [String], BTreeSet<&'a [String]>>;

/// Finds the imports that are part of a cycle among sibling modules, at any depth.
pub fn find_cycles(tree: &ModuleTree) -> Vec<String> {
    let imports = collect_imports(tree);
    let mut graph = SiblingGraph::new();
    for (source, target) in imports.iter().filter_map(Import::find_siblings) {
        graph.entry(source).or_default().insert(target);
    }
    describe_violations(&imports, |import| {
        let (source, target) = import.find_siblings()?;
        is_reachable(&graph, target, source).then(|| {
            format!("is in a cycle between `{}` and `{}`", source.join("::"), target.join("::"))
        })
    })
}

/// Finds the imports of a later module in the layer tables of the Markdown `document`, and the
/// differences between those tables and the modules of `tree`.
pub fn find_layer_violations(tree: &ModuleTree, document: &str) -> Vec<String> {
    let tables = parse_layer_tables(document);
    let mut violations = Vec::new();
    if !tables.contains_key(&[][..]) {
        violations.push("there is no table under the heading \"### Layers of `crate`\"".to_owned());
    }
    for (parent, order) in &tables {
        let table = format!("the table of `{}`", format_module_path(parent));
        let mut unlisted: BTreeSet<&String> = tree.list_children(parent).collect();
        if order.is_empty() {
            violations.push(format!("{table} is empty"));
        }
        for name in order.iter().filter(|name| !unlisted.remove(name)) {
            violations.push(format!("{table} lists `{name}`, which is repeated or does not exist"));
        }
        violations.extend(unlisted.iter().map(|name| format!("{table} does not list `{name}`")));
    }
    violations.extend(describe_violations(&collect_imports(tree), |import| {
        let (source, target) = import.find_siblings()?;
        let order = tables.get(&source[..source.len() - 1])?;
        let find_index =
            |module: &[String]| order.iter().position(|name| Some(name) == module.last());
        (find_index(source)? < find_index(target)?).then(|| {
            format!("is an upward import from `{}` to `{}`", source.join("::"), target.join("::"))
        })
    }));
    violations
}

/// Finds the imports, in [`ENGINE_MODULES`], of an item that the file of an ancestor defines.
pub fn find_ancestor_imports(tree: &ModuleTree) -> Vec<String> {
    ENGINE_MODULES.iter().for_each(|module| assert_module_exists(tree, module));
    describe_violations(&collect_imports(tree), |import| {
        let target_file = &tree.modules[&import.target].file;
        let is_violation = ENGINE_MODULES.contains(&import.target.first()?.as_str())
            && import.is_definition
            && import.importer.starts_with(&import.target)
            && import.file != target_file;
        is_violation.then(|| format!("is defined in the ancestor {}", target_file.display()))
    })
}

/// Finds the imports by `control` of a top-level module that is not in [`CONTROL_DEPENDENCIES`].
pub fn find_control_dependencies(tree: &ModuleTree) -> Vec<String> {
    assert_module_exists(tree, "control");
    describe_violations(&collect_imports(tree), |import| {
        let ([source], [target]) = import.find_siblings()? else { return None };
        (source == "control" && !CONTROL_DEPENDENCIES.contains(&target.as_str()))
            .then(|| format!("makes `control` depend on `{target}`"))
    })
}

/// Finds the paths into [`ENCODER_CRATE`] outside [`X86_BACKEND`].
pub fn find_encoder_uses(tree: &ModuleTree) -> Vec<String> {
    assert_module_exists(tree, X86_BACKEND);
    let backend = parse_module_path(X86_BACKEND);
    let mut violations = Vec::new();
    for (_, module) in tree.modules.iter().filter(|(path, _)| !path.starts_with(&backend)) {
        for path in module.paths.iter().filter(|path| path[0] == ENCODER_CRATE) {
            let (file, path) = (module.file.display(), path.join("::"));
            violations.push(format!("{file}: `{path}` is outside `{X86_BACKEND}`"));
        }
    }
    violations
}

/// Prevents a rule from passing vacuously after the module `path` is renamed.
fn assert_module_exists(tree: &ModuleTree, path: &str) {
    assert!(tree.modules.contains_key(&parse_module_path(path)), "there is no module `{path}`");
}

/// Returns a message for each of `imports` for which `describe` returns one, without duplicates.
fn describe_violations(
    imports: &[Import],
    describe: impl Fn(&Import) -> Option<String>,
) -> Vec<String> {
    let messages =
        imports.iter().filter_map(|import| Some(format!("{import} {}", describe(import)?)));
    messages.collect::<BTreeSet<_>>().into_iter().collect()
}

fn is_reachable(graph: &SiblingGraph, source: &[String], target: &[String]) -> bool {
    let (mut visited, mut worklist) = (BTreeSet::new(), vec![source]);
    while let Some(module) = worklist.pop() {
        if visited.insert(module) {
            worklist.extend(graph.get(module).into_iter().flatten());
        }
    }
    visited.contains(target)
}

/// Returns the children of each module that has a layer table in `document`, lowest layer first.
///
/// A table follows a heading such as ``### Layers of `exec::jit` ``. Its first column contains the
/// names of the children, in backticks.
fn parse_layer_tables(document: &str) -> BTreeMap<Segments, Vec<String>> {
    let mut tables = BTreeMap::<Segments, Vec<String>>::new();
    let mut current_table = None;
    for line in document.lines() {
        if line.starts_with('#') {
            let parent = line.trim_end().strip_circumfix("### Layers of `", "`");
            current_table = parent.map(|path| tables.entry(parse_module_path(path)).or_default());
        } else if let Some(table) = &mut current_table
            && let Some(row) = line.strip_prefix('|')
        {
            let first_cell = row.split('|').next().unwrap();
            table.extend(first_cell.split('`').skip(1).step_by(2).map(str::to_owned));
        }
    }
    tables
}

fn parse_module_path(text: &str) -> Segments {
    text.split("::").filter(|&segment| segment != "crate").map(str::to_owned).collect()
}

fn format_module_path(path: &[String]) -> String {
    if path.is_empty() { "crate".to_owned() } else { path.join("::") }
}
