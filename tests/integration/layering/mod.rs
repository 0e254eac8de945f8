//! Checks the imports between the modules in `src/` against the architecture.
//!
//! The order of the layers is read from the tables in `docs/architecture.md`.

mod checker_tests;
mod imports;
mod modules;
mod rules;

use std::fs;

use modules::ModuleTree;

use crate::common::list_files;

/// Parses the crate whose root file is in `directory`, without the crates in its `bin/` and `preload/`.
fn load_crate(directory: &str) -> ModuleTree {
    let mut paths = list_files(directory);
    paths.retain(|path| {
        let is_in = |name| path.starts_with(format!("{directory}/{name}"));
        path.extension() == Some("rs".as_ref()) && !is_in("bin") && !is_in("preload")
    });
    let sources = paths.into_iter().map(|path| (path.clone(), fs::read_to_string(path).unwrap()));
    ModuleTree::from_sources(directory, sources)
}

#[track_caller]
fn assert_no_violations(violations: &[String]) {
    assert!(violations.is_empty(), "{} violations:\n{}", violations.len(), violations.join("\n"));
}

#[test]
fn library_has_no_import_cycles() {
    assert_no_violations(&rules::find_cycles(&load_crate("src")));
}

#[test]
fn binary_has_no_import_cycles() {
    assert_no_violations(&rules::find_cycles(&load_crate("src/bin/r600emu")));
}

#[test]
fn imports_follow_the_documented_layers() {
    let document = fs::read_to_string("docs/architecture.md").unwrap();
    assert_no_violations(&rules::find_layer_violations(&load_crate("src"), &document));
}

#[test]
fn engine_modules_import_no_item_of_an_ancestor() {
    assert_no_violations(&rules::find_ancestor_imports(&load_crate("src")));
}

#[test]
fn control_imports_only_its_allowed_dependencies() {
    assert_no_violations(&rules::find_control_dependencies(&load_crate("src")));
}

#[test]
fn only_the_x86_backend_uses_iced_x86() {
    assert_no_violations(&rules::find_encoder_uses(&load_crate("src")));
}
