//! The names by which a list of expected failures refers to files.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

/// Returns each trailing part of the absolute path of `file`, longest first, with `/` as the separator.
pub fn list_path_suffixes(file: &Path) -> Vec<String> {
    let path = std::path::absolute(file).unwrap_or_else(|_| file.into());
    let names: Vec<_> = path.iter().skip(1).map(|name| name.to_string_lossy()).collect();
    (0..names.len()).map(|start| names[start..].join("/")).collect()
}

/// Returns the key of each of `files`: its path below the one of `roots` that contains it, extended
/// towards the root of the file system until no other file ends with it.
pub fn choose_file_keys(files: &[PathBuf], roots: &[PathBuf]) -> Vec<String> {
    let suffix_lists: Vec<_> = files.iter().map(|file| list_path_suffixes(file)).collect();
    // The first file that has each suffix, or `None` if different files have it.
    let mut owners = HashMap::new();
    for suffixes in &suffix_lists {
        for suffix in suffixes {
            owners
                .entry(suffix)
                .or_insert(Some(&suffixes[0]))
                .take_if(|path| **path != suffixes[0]);
        }
    }
    let choose_key = |(file, suffixes): (&PathBuf, &Vec<String>)| {
        let relative = roots.iter().find_map(|root| file.strip_prefix(root).ok());
        let parent_count = relative.map_or(0, |path| path.iter().count().saturating_sub(1));
        let unique = suffixes.iter().rev().skip(parent_count).find(|key| owners[key].is_some());
        unique.or(suffixes.first()).cloned().unwrap_or_default()
    };
    files.iter().zip(&suffix_lists).map(choose_key).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn key_is_never_the_suffix_of_another_file() {
        let files =
            ["/c/k.cl", "/c/a/k.cl", "/c/a/only.cl", "/d/x.ll", "/d/x.ll"].map(PathBuf::from);
        let keys = choose_file_keys(&files, &["/c".into(), "/d/x.ll".into()]);
        assert_eq!(keys, ["c/k.cl", "a/k.cl", "a/only.cl", "x.ll", "x.ll"]);
    }
}
