//! Resolves the paths in a [`ModuleTree`] to the modules that they depend on.

use std::collections::BTreeSet;
use std::fmt;
use std::path::Path;

use super::modules::{GLOB, ModuleTree, Segments, append_segment};

/// A dependency of one module on another.
pub struct Import<'a> {
    pub importer: &'a [String],
    pub file: &'a Path,
    /// The path as written in `file`.
    pub path: &'a [String],
    /// A module that `path` names, or that defines or re-exports the item that `path` names.
    pub target: Segments,
    /// Whether `target` defines the imported item.
    pub is_definition: bool,
}

impl Import<'_> {
    /// Returns the two sibling modules that contain the importer and the target. Returns `None` if
    /// the importer contains the target, or the reverse.
    pub fn find_siblings(&self) -> Option<(&[String], &[String])> {
        let depth =
            self.importer.iter().zip(&self.target).position(|(left, right)| left != right)?;
        Some((&self.importer[..=depth], &self.target[..=depth]))
    }
}

impl fmt::Display for Import<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}: `{}`", self.file.display(), self.path.join("::"))
    }
}

/// Returns the dependencies of every path in `tree`. Paths into other crates have none.
pub fn collect_imports(tree: &ModuleTree) -> Vec<Import<'_>> {
    let mut imports = Vec::new();
    for (importer, module) in &tree.modules {
        for path in &module.paths {
            let mut resolver =
                Resolver { tree, importer, visited: BTreeSet::new(), targets: BTreeSet::new() };
            resolver.resolve_path(importer, path);
            imports.extend(resolver.targets.into_iter().map(|(target, is_definition)| Import {
                importer,
                file: &module.file,
                path,
                target,
                is_definition,
            }));
        }
    }
    imports
}

/// Resolves one path of `importer`.
struct Resolver<'a> {
    tree: &'a ModuleTree,
    importer: &'a [String],
    /// The modules and names whose lookup is in progress, which ends the recursion on a binding
    /// that refers to itself, such as `use name::name`.
    visited: BTreeSet<(Segments, String)>,
    /// The values of [`Import::target`] and [`Import::is_definition`].
    targets: BTreeSet<(Segments, bool)>,
}

impl Resolver<'_> {
    /// Resolves `path` as written in the module `scope`. Returns whether its first segment is
    /// defined in this crate.
    fn resolve_path(&mut self, scope: &[String], path: &[String]) -> bool {
        let Some((name, rest)) = path.split_first() else { return true };
        match name.as_str() {
            "crate" => self.resolve_member(&[], rest),
            "self" => self.resolve_member(scope, rest),
            "super" => self.resolve_member(&scope[..scope.len() - 1], rest),
            GLOB => self.resolve_glob(scope),
            _ => return self.look_up_name(scope, name, rest),
        }
        true
    }

    /// Resolves `path` among the members of `module`.
    fn resolve_member(&mut self, module: &[String], path: &[String]) {
        // The code compiles, so a member that is not found is defined by a macro expansion.
        let is_generated = !self.resolve_path(module, path);
        self.targets.insert((module.to_vec(), is_generated));
    }

    /// Resolves a glob import from `module`. A descendant imports all its names, private ones too.
    fn resolve_glob(&mut self, module: &[String]) {
        if self.importer.starts_with(module) {
            let contents = &self.tree.modules[module];
            let bound_names = contents.bindings.iter().map(|(name, _)| name);
            for name in
                bound_names.chain(&contents.definitions).chain(self.tree.list_children(module))
            {
                self.look_up_name(module, name, &[]);
            }
        }
    }

    /// Looks up `name` in `module`, and resolves `rest` in the result. Returns whether it exists.
    fn look_up_name(&mut self, module: &[String], name: &str, rest: &[String]) -> bool {
        let child = append_segment(module, name);
        if self.tree.modules.contains_key(&child) {
            self.resolve_member(&child, rest);
            return true;
        }
        let lookup = (module.to_vec(), name.to_owned());
        if !self.visited.insert(lookup.clone()) {
            return false;
        }
        let contents = &self.tree.modules[module];
        let mut is_found = contents.definitions.contains(name);
        if is_found {
            self.targets.insert((module.to_vec(), true));
        }
        for (_, path) in contents.bindings.iter().filter(|(bound_name, _)| bound_name == name) {
            self.resolve_path(module, &[path, rest].concat());
            is_found = true;
        }
        let mut globs = contents.bindings.iter().filter(|(bound_name, _)| bound_name == GLOB);
        is_found = is_found
            || globs.any(|(_, path)| {
                let source = find_module(self.tree, module, &path[..path.len() - 1]);
                source.is_some_and(|source| self.look_up_name(&source, name, rest))
            });
        self.visited.remove(&lookup);
        is_found
    }
}

/// Returns the module that `path` names in `scope`, or `None` for an enum or another crate.
fn find_module(tree: &ModuleTree, scope: &[String], path: &[String]) -> Option<Segments> {
    path.iter().try_fold(scope.to_vec(), |module, name| match name.as_str() {
        "crate" => Some(Vec::new()),
        "self" => Some(module),
        "super" => Some(module[..module.len() - 1].to_vec()),
        _ => Some(append_segment(&module, name)).filter(|child| tree.modules.contains_key(child)),
    })
}
