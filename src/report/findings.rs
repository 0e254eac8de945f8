//! Renders findings as diagnostics that quote the program's listing.

use std::cell::LazyCell;
use std::collections::BTreeMap;
use std::io::{self, Write};
use std::ops::RangeInclusive;

use annotate_snippets::{Annotation, AnnotationKind, Group, Level, Origin, Renderer, Snippet};

use crate::asm::{self, Listing};
use crate::finding::{Code, Finding, Severity};
use crate::labels::format_count;
use crate::program::Program;

/// The maximum number of findings of one code and severity that are rendered in full.
const MAX_RENDERED_PER_CODE: usize = 2;
/// The maximum number of CF addresses in the summary of the omitted findings.
const MAX_LISTED_ADDRESSES: usize = 8;
/// The column at which a line of the listing is truncated.
const MAX_LINE_WIDTH: usize = 160;

/// Writes the result of [`format_findings`] to `out`.
pub fn write_findings(
    out: &mut dyn Write,
    origin: &str,
    program: Option<&Program>,
    findings: &[Finding],
) -> io::Result<()> {
    out.write_all(format_findings(origin, program, findings).as_bytes())
}

/// Renders `findings` with ANSI colours, errors first. Only the first few findings of each code are
/// rendered in full.
///
/// `origin` is the display name of the file. If `program` is present, each finding quotes its
/// instructions.
pub fn format_findings(origin: &str, program: Option<&Program>, findings: &[Finding]) -> String {
    let listing = LazyCell::new(|| program.map(asm::disassemble).unwrap_or_default());
    let renderer = Renderer::styled().term_width(MAX_LINE_WIDTH);
    let mut text = String::new();
    for similar in group_by_code(findings) {
        let (rendered, omitted) = similar.split_at(similar.len().min(MAX_RENDERED_PER_CODE));
        for (index, finding) in rendered.iter().enumerate() {
            let is_last = index + 1 == rendered.len();
            let footer = (is_last && !omitted.is_empty()).then(|| summarize_omitted(omitted));
            for group in build_diagnostic(finding, origin, &listing, footer) {
                text += &renderer.render(&[group]);
                text.push('\n');
            }
            text.push('\n');
        }
    }
    text
}

/// Changes the severity of every finding in `findings` to an error.
pub fn promote_warnings(findings: &mut [Finding]) {
    for finding in findings {
        finding.severity = Severity::Error;
    }
}

/// Formats the numbers of errors and warnings, such as "1 error, 2 warnings".
pub fn format_totals<'a>(findings: impl IntoIterator<Item = &'a Finding>) -> String {
    let (mut error_count, mut warning_count, mut limit) = (0, 0, None);
    for finding in findings {
        limit = limit.or(finding.truncated_at);
        *if finding.is_error() { &mut error_count } else { &mut warning_count } += 1;
    }
    let suffix = limit.map(|limit| format!(", and more past the limit of {limit} for one code"));
    let errors = format_count(error_count, "error");
    let warnings = format_count(warning_count, "warning");
    format!("{errors}, {warnings}{}", suffix.unwrap_or_default())
}

/// States whether the sanitizers have run.
pub fn describe_sanitizers(have_run: bool) -> &'static str {
    if have_run { "sanitizers ran (data-race, uninitialized)" } else { "sanitizers did not run" }
}

/// Abbreviates the increasing indices in `lanes`, as in "0-3, 8" or "1, 3, .., 63".
pub fn format_lane_ranges(lanes: &[u8]) -> String {
    if let [first, second, _, _, .., last] = *lanes
        && let stride @ 2.. = second.wrapping_sub(first)
        && lanes.array_windows().all(|[a, b]| b.wrapping_sub(*a) == stride)
    {
        return format!("{first}, {second}, .., {last}");
    }
    let ranges = lanes.chunk_by(|a, b| b.wrapping_sub(*a) == 1).map(|range| match range {
        [first, .., last] => format!("{first}-{last}"),
        _ => range[0].to_string(),
    });
    ranges.collect::<Vec<_>>().join(", ")
}

/// Groups `findings` by severity and code. Errors come first, then the order of first appearance.
fn group_by_code(findings: &[Finding]) -> Vec<Vec<&Finding>> {
    let mut groups: BTreeMap<(Severity, Code), (usize, Vec<&Finding>)> = BTreeMap::new();
    for (index, finding) in findings.iter().enumerate() {
        let key = (finding.severity, finding.code);
        let (_, group) = groups.entry(key).or_insert((index, Vec::new()));
        group.push(finding);
    }
    let mut groups: Vec<_> = groups.into_values().collect();
    groups.sort_by_key(|(first_index, group)| (!group[0].is_error(), *first_index));
    groups.into_iter().map(|(_, group)| group).collect()
}

fn summarize_omitted(omitted: &[&Finding]) -> String {
    let mut addresses: Vec<_> = omitted.iter().filter_map(|finding| finding.cf).collect();
    addresses.dedup();
    let listed: Vec<_> = addresses.iter().take(MAX_LISTED_ADDRESSES).map(u32::to_string).collect();
    let location = match addresses.len() {
        0 => String::new(),
        1..=MAX_LISTED_ADDRESSES => format!(", at CF {}", listed.join(", ")),
        _ => format!(", at CF {} and later", listed.join(", ")),
    };
    let suffix = match omitted.iter().find_map(|finding| finding.truncated_at) {
        Some(limit) => format!("further ones are left out, past the limit of {limit} for one code"),
        None => "--json lists them all".to_owned(),
    };
    format!("{} more of this kind{location}; {suffix}", omitted.len())
}

/// Builds a heading with the location of `finding`, and a body. The location is not attached to the
/// snippet, because that would add a line number, which is meaningless for a binary file.
fn build_diagnostic<'a>(
    finding: &'a Finding,
    origin: &str,
    listing: &Listing,
    footer: Option<String>,
) -> Vec<Group<'a>> {
    let level = if finding.is_error() { Level::ERROR } else { Level::WARNING };
    let cf = finding.cf.map(|cf| format!("CF {cf}"));
    let word = finding.slot.map(|slot| format!("word {slot}"));
    let parts = [Some(origin.to_owned()).filter(|origin| !origin.is_empty()), cf, word];
    let location = parts.into_iter().flatten().reduce(|location, part| location + ", " + &part);
    let line = finding.cf.and_then(|cf| listing.find(cf, finding.slot));
    let location = match line.and_then(|line| listing.lines[line].source.as_ref()) {
        Some(source) => Some(format!("{source} ({})", location.unwrap_or_default())),
        None => location,
    };
    let known_fault = finding.known_fault.iter().flat_map(|fault| {
        let workaround = format!("to avoid the bug, {}", fault.workaround);
        [Level::NOTE.message(fault.describe_match()), Level::HELP.message(workaround)]
    });
    let code: &str = finding.code.into();
    let heading =
        level.clone().primary_title(&finding.message).id(code).elements(location.map(Origin::path));
    let body = Group::with_level(level)
        .elements(build_snippet(finding, listing))
        .elements(format_wavefront(finding).map(|note| Level::NOTE.message(note)))
        .elements(finding.help.as_ref().map(|help| Level::HELP.message(help)))
        .elements(known_fault)
        .elements(footer.map(|footer| Level::NOTE.message(footer)));
    [heading, body].into_iter().filter(|group| !group.is_empty()).collect()
}

/// Describes the wavefront and the lanes in which `finding` first occurred.
fn format_wavefront(finding: &Finding) -> Option<String> {
    let wavefront = finding.wavefront?;
    let lanes = match finding.lanes.len() {
        0 => String::new(),
        1 => format!(", lane {}", finding.lanes[0]),
        _ => format!(", lanes {}", format_lane_ranges(&finding.lanes)),
    };
    Some(format!("first in wavefront {} of work-group {}{lanes}", wavefront.index, wavefront.group))
}

/// Returns the lines of `listing` that `finding` refers to, in order and without their common
/// indentation.
fn build_snippet<'a>(
    finding: &'a Finding,
    listing: &Listing,
) -> Option<Snippet<'a, Annotation<'a>>> {
    let cf = finding.cf?;
    let mut markers = BTreeMap::from([(listing.find(cf, None)?, None)]);
    for related in &finding.related {
        let marker = Some((AnnotationKind::Context, Some(related.label.as_str())));
        markers.extend(listing.find(related.cf, None).map(|line| (line, marker)));
    }
    let primary = listing.find(cf, finding.slot)?;
    let label = markers.get(&primary).copied().flatten().and_then(|(_, label)| label);
    markers.insert(primary, Some((AnnotationKind::Primary, label)));
    if listing.lines[primary].slot.is_some() {
        for line in find_alu_group_lines(listing, primary) {
            markers.entry(line).or_default();
        }
    }

    let measure_indent = |text: &str| text.len() - text.trim_start().len();
    let indent = markers.keys().map(|&line| measure_indent(&listing.lines[line].text)).min()?;
    let (mut source, mut annotations, mut previous) = (String::new(), Vec::new(), None);
    for (line, marker) in markers {
        if previous.replace(line).is_some_and(|previous| previous + 1 < line) {
            source.push_str("...\n");
        }
        let text = &listing.lines[line].text[indent..];
        let span = source.len() + measure_indent(text)..source.len() + text.len();
        annotations.extend(marker.map(|(kind, label)| kind.span(span).label(label)));
        source.extend([text, "\n"]);
    }
    Some(Snippet::source(source).line_numbering(false).fold(false).annotations(annotations))
}

/// Returns the lines of the ALU group that contains `line`. Each line of a group except the first
/// starts with a slot letter.
fn find_alu_group_lines(listing: &Listing, line: usize) -> RangeInclusive<usize> {
    let is_continuation = |&index: &usize| {
        let text = listing.lines.get(index).map_or("", |line| line.text.trim_start());
        matches!(text.as_bytes(), [b'x' | b'y' | b'z' | b'w' | b't', b':', ..])
    };
    let preceding_count = (1..=line).rev().take_while(is_continuation).count();
    line - preceding_count..=line + (line + 1..).take_while(is_continuation).count()
}
