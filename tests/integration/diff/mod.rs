//! Compilation of source, and comparison of its results with the host reference.

mod command;
mod corpus;
mod mutation;
mod reduction;
mod reference;
mod reproducers;
mod soundness;
mod source_lines;
mod toolchain;
mod verdicts;

use r600emu::toolchain::Toolchain;

/// Returns the default toolchain, and one for each LLVM version in `R600EMU_TEST_LLVM`.
fn list_toolchains() -> Vec<Toolchain> {
    let version_list = std::env::var("R600EMU_TEST_LLVM").unwrap_or_default();
    let versions = version_list.split_whitespace().map(|version| Some(version.parse().unwrap()));
    [None]
        .into_iter()
        .chain(versions)
        .map(|version| Toolchain { version, ..<_>::default() })
        .collect()
}

/// Returns the `--llvm` option that selects `toolchain`, or an empty string for the default.
fn format_version_option(toolchain: &Toolchain) -> String {
    toolchain.version.map(|version| format!("--llvm {version}")).unwrap_or_default()
}
