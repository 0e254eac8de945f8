//! Reduces OpenCL C, GLSL and `.shader_test` files with `edits`.

use std::ops::Range;

use super::edits::{Edit, list_deletions, list_simplifications, list_unwrappings};
use super::oracle::Oracle;
use super::syntax::{Node, parse_nodes, remove_blank_lines, remove_comments};
use crate::shader_test::parse_section_name;

/// A part of a file.
struct Section {
    /// The byte range, including the heading.
    span: Range<usize>,
    /// The byte range of the content.
    body: Range<usize>,
    is_code: bool,
}

/// Returns the sections of a script, or the whole `text` as one section of code.
fn split_sections(text: &str, is_script: bool) -> Vec<Section> {
    if !is_script {
        return vec![Section { span: 0..text.len(), body: 0..text.len(), is_code: true }];
    }
    let mut sections = Vec::<Section>::new();
    for span in split_lines(text, 0..text.len()) {
        if let Some(name) = parse_section_name(&text[span.clone()]) {
            sections.push(Section {
                body: span.end..span.end,
                span,
                is_code: name.ends_with(" shader"),
            });
        } else if let Some(section) = sections.last_mut() {
            (section.span.end, section.body.end) = (span.end, span.end);
        }
    }
    sections
}

fn split_lines(text: &str, range: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    text[range.clone()].split_inclusive('\n').scan(range.start, |start, line| {
        Some(std::mem::replace(start, *start + line.len())..*start)
    })
}

/// Returns the script `text` without comments and blank lines.
pub fn remove_script_comments(text: &str) -> String {
    let clean_section = |Section { span, is_code, .. }| match is_code {
        true => remove_comments(&text[span]),
        false => {
            let lines =
                text[span].split_inclusive('\n').filter(|line| !line.trim_start().starts_with('#'));
            remove_blank_lines(&lines.collect::<String>())
        }
    };
    split_sections(text, true).into_iter().map(clean_section).collect()
}

/// Tries every edit of the best candidate of `oracle`, the coarse ones first.
pub fn apply_edits(oracle: &mut Oracle, is_script: bool) {
    let list_code_edits = |text: &str, list_edits: &dyn Fn(&[Node]) -> Vec<Edit>| -> Vec<_> {
        let sections =
            split_sections(text, is_script).into_iter().filter(|section| section.is_code);
        sections.flat_map(|section| list_edits(&parse_nodes(text, section.body))).collect()
    };
    if is_script {
        try_edits(oracle, false, &|text| {
            split_sections(text, true)
                .into_iter()
                .map(|section| Edit::from_deletion(section.span))
                .collect()
        });
        try_edits(oracle, true, &|text| list_command_deletions(text));
    }
    for depth in 0.. {
        let has_depth = |section: Section| {
            section.is_code
                && list_deletions(&parse_nodes(&oracle.best.text, section.body), depth).is_some()
        };
        if !split_sections(&oracle.best.text, is_script).into_iter().any(has_depth) {
            break;
        }
        try_edits(oracle, true, &|text| {
            list_code_edits(text, &|nodes| list_deletions(nodes, depth).unwrap_or_default())
        });
    }
    try_edits(oracle, false, &|text| list_code_edits(text, &list_unwrappings));
    try_edits(oracle, false, &|text| list_code_edits(text, &list_simplifications));
}

/// Returns the deletion of each line of the `[test]` section. The requirements are kept for piglit.
fn list_command_deletions(text: &str) -> Vec<Edit> {
    let is_test = |section: &Section| {
        parse_section_name(&text[section.span.start..section.body.start])
            .is_some_and(|name| name == "test")
    };
    let sections = split_sections(text, true).into_iter().filter(is_test);
    sections.flat_map(|section| split_lines(text, section.body)).map(Edit::from_deletion).collect()
}

/// Tries the edits that `list_edits` returns for the best candidate. If they `are_disjoint` and in file
/// order, it tries them in ever smaller chunks, and from the end, where the uses of a name are.
fn try_edits(oracle: &mut Oracle, are_disjoint: bool, list_edits: &dyn Fn(&str) -> Vec<Edit>) {
    let mut chunk_size =
        if are_disjoint { list_edits(&oracle.best.text).len().div_ceil(2) } else { 1 };
    while chunk_size > 0 {
        let mut rejected_count = 0;
        while !oracle.should_stop() {
            let mut edits = list_edits(&oracle.best.text);
            if are_disjoint {
                edits.sort_by_key(|edit| std::cmp::Reverse(edit.span.start));
            }
            let chunks =
                edits.chunks(chunk_size).skip(rejected_count).take(rayon::current_num_threads());
            let texts: Vec<_> = chunks.map(|chunk| apply_chunk(&oracle.best.text, chunk)).collect();
            if texts.is_empty() {
                break;
            }
            let accepted =
                oracle.accept_first(&texts.iter().map(String::as_str).collect::<Vec<_>>());
            rejected_count += accepted.unwrap_or(texts.len());
        }
        chunk_size /= 2;
    }
}

/// Applies `edits`, which are in descending order of position.
fn apply_chunk(text: &str, edits: &[Edit]) -> String {
    let (mut edited, mut start) = (String::new(), 0);
    for Edit { span, replacement } in edits.iter().rev() {
        edited.extend([&text[start..span.start], &text[replacement.clone()]]);
        start = span.end;
    }
    remove_blank_lines(&(edited + &text[start..]))
}
