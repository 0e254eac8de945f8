//! Tests of the checker on small module trees, which show that each rule can fail.

use std::collections::BTreeMap;

use super::modules::ModuleTree;
use super::rules::{
    find_ancestor_imports, find_control_dependencies, find_cycles, find_encoder_uses,
    find_layer_violations,
};

const NO_VIOLATIONS: [&str; 0] = [];

/// Builds a crate from the names and contents of `files`. `lib.rs` is empty by default.
fn build_tree(files: &[(&str, &str)]) -> ModuleTree {
    let files: BTreeMap<_, _> = [("lib.rs", "")].iter().chain(files).copied().collect();
    let sources = files.iter().map(|(name, &source)| (format!("src/{name}").into(), source.into()));
    ModuleTree::from_sources("src", sources)
}

/// Builds a crate from `files` and empty versions of the modules that the rules refer to.
fn build_engine_tree(files: &[(&str, &str)]) -> ModuleTree {
    let required = ["control/mod.rs", "exec/mod.rs", "exec/jit/mod.rs", "exec/jit/x86_64/mod.rs"];
    build_tree(&[&required.map(|name| (name, "")), files].concat())
}

/// Returns whether a module `a` with this `source` imports its sibling `b`.
fn has_import_of_sibling(source: &str) -> bool {
    let tree = build_tree(&[("a.rs", source), ("b.rs", "use crate::a::A; pub struct B;")]);
    !find_cycles(&tree).is_empty()
}

#[test]
fn every_form_of_path_is_an_import() {
    for source in [
        "use crate::b::B;",
        "use crate::{b::{self as renamed}};",
        "use super::b::*;",
        "use super::*;",
        "use crate as root; type T = root::b::B;",
        "fn f() { use crate::b; }",
        "fn f() -> Vec<super::b::B> {}",
        "impl crate::b::B {}",
        "fn f() { assert!(g([crate::b::B])); }",
        "macro_rules! m { () => { $crate::b::B }; }",
        "cfg_select! { unix => { use crate::{b::B}; } }",
        "#[derive(Parser)] struct S(#[arg(default_value_t = crate::b::B)] u8);",
        "mod inner { use super::super::b::B; }",
        "macro_rules! m { () => { mod inner { use super::super::b::B; } }; }",
        "#[cfg(not(test))] mod inner { use crate::b::B; }",
    ] {
        assert!(has_import_of_sibling(source), "{source}");
    }
}

#[test]
fn test_modules_doc_links_and_other_crates_are_not_imports() {
    for source in [
        "#[cfg(test)] mod tests { use crate::b::B; }",
        "#[cfg(all(test, unix))] mod tests { use crate::b::B; }",
        "/// See [`crate::b::B`].\nfn f() { println!(\"crate::b::B\"); }",
        "use other::b; type T = b::B;",
        "use which::which;",
        "macro_rules! m { () => { mod inner { use super::*; } }; }",
    ] {
        assert!(!has_import_of_sibling(source), "{source}");
    }
    let tree = build_tree(&[
        ("a/mod.rs", "#[cfg(test)] mod tests;"),
        ("a/tests.rs", "use crate::b::B;"),
        ("b.rs", "use crate::a::A;"),
    ]);
    assert_eq!(find_cycles(&tree), NO_VIOLATIONS);
}

#[test]
fn cycle_reports_only_its_own_imports() {
    let tree = build_tree(&[
        ("a/mod.rs", ""),
        ("a/inner.rs", "use crate::b::B;"),
        ("b.rs", "use crate::c::C; use crate::leaf::Leaf;"),
        ("c.rs", "use crate::a::A;"),
        ("leaf.rs", ""),
    ]);
    let expected = [
        "src/a/inner.rs: `crate::b::B` is in a cycle between `a` and `b`",
        "src/b.rs: `crate::c::C` is in a cycle between `b` and `c`",
        "src/c.rs: `crate::a::A` is in a cycle between `c` and `a`",
    ];
    assert_eq!(find_cycles(&tree), expected);
}

#[test]
fn nested_cycle_is_found_through_reexports() {
    let tree = build_tree(&[
        ("p/mod.rs", "pub use a::A as Renamed; pub use b::*;"),
        ("p/a.rs", "use super::B; pub struct A;"),
        ("p/b.rs", "use crate::p::Renamed; bitflags! { pub struct B: u8 {} }"),
    ]);
    let expected = [
        "src/p/a.rs: `super::B` is in a cycle between `p::a` and `p::b`",
        "src/p/b.rs: `crate::p::Renamed` is in a cycle between `p::b` and `p::a`",
    ];
    assert_eq!(find_cycles(&tree), expected);
}

const LAYERS: &str = "\
### Layers of `crate`
| Modules | Purpose |
|---|---|
| `a`, `b` | Unlike `c` |
| `c` | |

### Layers of `c`
| `low` | |
| `high` | |

## Another section
| `ignored` | |
";

/// Builds the modules that [`LAYERS`] lists, and `files`.
fn build_layered_tree(files: &[(&str, &str)]) -> ModuleTree {
    let listed = ["a.rs", "b.rs", "c/mod.rs", "c/low.rs", "c/high.rs"];
    build_tree(&[&listed.map(|name| (name, "")), files].concat())
}

#[test]
fn downward_imports_are_accepted() {
    let tree = build_layered_tree(&[
        ("b.rs", "use crate::a::A;"),
        ("c/high.rs", "use super::low::Low; use crate::b::B;"),
    ]);
    assert_eq!(find_layer_violations(&tree, LAYERS), NO_VIOLATIONS);
}

#[test]
fn upward_imports_are_reported_within_and_between_rows() {
    let tree = build_layered_tree(&[
        ("a.rs", "use crate::b::B;"),
        ("b.rs", "use crate::c::low::Low;"),
        ("c/low.rs", "use super::high::High;"),
    ]);
    let expected = [
        "src/a.rs: `crate::b::B` is an upward import from `a` to `b`",
        "src/b.rs: `crate::c::low::Low` is an upward import from `b` to `c`",
        "src/c/low.rs: `super::high::High` is an upward import from `c::low` to `c::high`",
    ];
    assert_eq!(find_layer_violations(&tree, LAYERS), expected);
}

#[test]
fn layer_tables_must_match_the_modules() {
    let tree = build_layered_tree(&[("c/extra.rs", "")]);
    let document = LAYERS.replace("`b`", "`b`, `a`, `removed`") + "### Layers of `removed`";
    let expected = [
        "the table of `crate` lists `a`, which is repeated or does not exist",
        "the table of `crate` lists `removed`, which is repeated or does not exist",
        "the table of `c` does not list `extra`",
        "the table of `removed` is empty",
    ];
    assert_eq!(find_layer_violations(&tree, &document), expected);
    let expected = ["there is no table under the heading \"### Layers of `crate`\""];
    assert_eq!(find_layer_violations(&tree, ""), expected);
}

#[test]
fn ancestor_items_are_reported_only_in_the_engine() {
    let tree = build_engine_tree(&[
        ("exec/mod.rs", "pub use leaf::Leaf; pub fn run() {} mod inline { use super::run; }"),
        ("exec/leaf.rs", "pub struct Leaf;"),
        ("exec/jit/compile.rs", "use crate::exec::{Leaf, run};"),
        ("control/mod.rs", "generate!(State);"),
        ("control/execute.rs", "use super::State;"),
        ("load/mod.rs", "use crate::exec::run; struct Options;"),
        ("load/elf.rs", "use super::Options;"),
    ]);
    let expected = [
        "src/control/execute.rs: `super::State` is defined in the ancestor src/control/mod.rs",
        "src/exec/jit/compile.rs: `crate::exec::run` is defined in the ancestor src/exec/mod.rs",
    ];
    assert_eq!(find_ancestor_imports(&tree), expected);
}

#[test]
fn control_may_import_only_the_listed_modules() {
    let tree = build_engine_tree(&[
        ("isa.rs", "pub struct CfOp;"),
        ("exec/mod.rs", "pub use crate::isa::CfOp;"),
        ("control/state.rs", "use crate::isa::CfOp;"),
        ("control/execute.rs", "use super::state::State; use crate::exec::CfOp;"),
    ]);
    let expected = ["src/control/execute.rs: `crate::exec::CfOp` makes `control` depend on `exec`"];
    assert_eq!(find_control_dependencies(&tree), expected);
}

#[test]
fn encoder_crate_is_reported_outside_the_backend() {
    let tree = build_engine_tree(&[
        ("exec/jit/x86_64/avx2.rs", "use iced_x86::Code;"),
        ("exec/jit/mod.rs", "use iced_x86 as encoder;"),
        ("exec/jit/regalloc.rs", "fn f() { emit!(::iced_x86::Code::Nopd); }"),
    ]);
    let expected = [
        "src/exec/jit/mod.rs: `iced_x86` is outside `exec::jit::x86_64`",
        "src/exec/jit/regalloc.rs: `iced_x86::Code::Nopd` is outside `exec::jit::x86_64`",
    ];
    assert_eq!(find_encoder_uses(&tree), expected);
}

#[test]
#[should_panic = "there is no module `control`"]
fn rule_for_a_missing_module_fails() {
    find_control_dependencies(&build_tree(&[]));
}
