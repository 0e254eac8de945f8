//! Checks the manual's console examples and relative links.

use std::fs;
use std::path::{Path, PathBuf};

use crate::common::list_files_with_extension;

fn list_pages() -> Vec<PathBuf> {
    [list_files_with_extension("docs", "md"), vec!["README.md".into()]].concat()
}

#[test]
fn console_examples_match_their_output() {
    let cases = trycmd::TestCases::new();
    cases.register_bin("r600emu", Path::new(env!("CARGO_BIN_EXE_r600emu")));
    for page in list_pages() {
        cases.case(page);
    }
}

#[test]
fn relative_links_exist() {
    for page in list_pages() {
        let text = fs::read_to_string(&page).unwrap();
        let targets = text.split("](").skip(1).filter_map(|rest| rest.split([')', '#']).next());
        for target in targets.filter(|target| !target.contains("://") && !target.contains(' ')) {
            assert!(
                page.with_file_name(target).exists() || target.is_empty(),
                "{} links to {target}",
                page.display()
            );
        }
    }
}
