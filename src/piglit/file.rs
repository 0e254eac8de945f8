//! Parses piglit's OpenCL test files.

use std::path::{Path, PathBuf};

use super::case::{Case, PropertyError, parse_boolean};
use super::error::TestError;
use crate::files;
use crate::toolchain::{Language, Source};

const MAX_FILE_BYTES: u64 = 64 << 20;
/// The OpenCL C version that the toolchain compiles, in piglit's notation: 12 means 1.2.
const OPENCL_C_VERSION: u32 = 12;
/// The OpenCL extensions that these chips support.
const SUPPORTED_EXTENSIONS: [&str; 5] = [
    "cl_khr_byte_addressable_store",
    "cl_khr_global_int32_base_atomics",
    "cl_khr_global_int32_extended_atomics",
    "cl_khr_local_int32_base_atomics",
    "cl_khr_local_int32_extended_atomics",
];

/// The optional OpenCL C 3.0 features that these chips support, without the prefix `__opencl_c_`.
const SUPPORTED_FEATURES: [&str; 1] = ["int64"];

/// An error in a test file.
#[derive(Debug, thiserror::Error)]
enum ParseError {
    #[error("the file is empty")]
    EmptyFile,
    #[error("`/*!` has no matching `!*/`")]
    UnterminatedComment,
    #[error("expected `key: value` or a `[section]`")]
    InvalidLine,
    #[error("expected `[config]` first")]
    PropertyOutsideSection,
    #[error("there must be one `[config]`, before any other section")]
    InvalidSectionOrder,
    #[error("expected `[test]` or `[program source]`")]
    UnknownSection,
    #[error("expected a version such as 12")]
    InvalidVersion,
    #[error("the last option has no value")]
    MissingOptionValue,
    #[error("`{0}` is not an OpenCL build option")]
    InvalidBuildOption(String),
    #[error(transparent)]
    Property(#[from] PropertyError),
    #[error(transparent)]
    SourceFile(#[from] files::FileError),
}

/// A parsed `.cl` or `.program_test` file.
#[derive(Clone, Debug, Default)]
pub struct TestFile {
    pub(super) path: PathBuf,
    pub(super) source: Option<Source>,
    pub(super) build_options: Vec<String>,
    pub(super) expects_build_failure: bool,
    /// The reason for which piglit would skip the whole file on these chips, if there is one.
    pub(super) skip_reason: Option<String>,
    pub(super) cases: Vec<Case>,
}

pub(super) fn is_program_test(path: &Path) -> bool {
    files::get_extension(path) == "program_test"
}

/// Reads a test, or a file that belongs to one.
pub(super) fn read_text(path: &Path) -> Result<String, files::FileError> {
    files::read_text(path, MAX_FILE_BYTES)
}

fn create_source(path: &Path, text: String) -> Source {
    Source { language: Language::OpenCl, text, path: Some(path.into()) }
}

impl TestFile {
    pub(super) fn from_path(path: &Path) -> Result<Self, TestError> {
        Self::from_text(path, &read_text(path)?)
    }

    /// Parses `text`, the contents of the file at `path`.
    fn from_text(path: &Path, text: &str) -> Result<Self, TestError> {
        let locate_error = |line, error: ParseError| TestError::Invalid {
            path: path.into(),
            line,
            message: error.to_string(),
        };
        if text.trim().is_empty() {
            return Err(locate_error(1, ParseError::EmptyFile));
        }
        let mut parser = Parser::default();
        parser.file.path = path.into();
        let (mut first_line, mut config) = (1, text);
        if !is_program_test(path) {
            // In a `.cl` file, the sections are inside a `/*! ... !*/` comment.
            parser.file.source = Some(create_source(path, text.into()));
            let (prefix, comment) = text.split_once("/*!").unwrap_or(("", "!*/"));
            first_line += prefix.matches('\n').count();
            (config, _) = comment
                .split_once("!*/")
                .ok_or_else(|| locate_error(first_line, ParseError::UnterminatedComment))?;
        }
        let mut lines = (first_line..).zip(config.lines());
        while let Some((line_number, line)) = lines.next() {
            let line = join_continuation_lines(line, lines.by_ref().map(|(_, line)| line));
            parser.parse_line(line.trim()).map_err(|error| locate_error(line_number, error))?;
            if parser.section == Section::Source {
                // Prepend blank lines, so that the compiler reports the file's line numbers.
                let source_lines: Vec<_> = lines.by_ref().map(|(_, line)| line).collect();
                let text = "\n".repeat(line_number) + &source_lines.join("\n");
                parser.file.source = Some(Source::new(Language::OpenCl, text));
            }
        }
        Ok(parser.file)
    }
}

/// Returns the logical line that starts with `first_line`, without `#` comments. A line that ends
/// with a backslash continues with the next of `next_lines`.
fn join_continuation_lines<'a>(
    first_line: &'a str,
    next_lines: impl Iterator<Item = &'a str>,
) -> String {
    let mut logical_line = String::new();
    for line in std::iter::once(first_line).chain(next_lines) {
        let line = line.split('#').next().unwrap_or_default().trim_end();
        let Some(content) = line.strip_suffix('\\') else { return logical_line + line };
        logical_line.extend([content, " "]);
    }
    logical_line
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Section {
    #[default]
    None,
    Config,
    Test,
    Source,
}

/// Builds a [`TestFile`] from one logical line at a time.
#[derive(Default)]
struct Parser {
    file: TestFile,
    /// The properties from `[config]` that each `[test]` inherits.
    defaults: Case,
    section: Section,
}

impl Parser {
    fn parse_line(&mut self, line: &str) -> Result<(), ParseError> {
        if let Some(name) = line.strip_circumfix('[', ']') {
            return self.begin_section(&name.trim().to_ascii_lowercase());
        }
        if line.is_empty() {
            return Ok(());
        }
        let (key, value) = line.split_once(':').ok_or(ParseError::InvalidLine)?;
        let (key, value) = (key.trim().to_ascii_lowercase(), value.trim());
        match (self.section, self.file.cases.last_mut(), key.as_str()) {
            (Section::None, ..) => return Err(ParseError::PropertyOutsideSection),
            // piglit's template files list every key with an empty value.
            _ if value.is_empty() => {}
            (Section::Test, Some(case), "arg_in") => case.add_argument(value, false)?,
            (Section::Test, Some(case), "arg_out") => case.add_argument(value, true)?,
            (Section::Test, Some(case), key) => case.set_property(key, value)?,
            (_, _, key) => self.set_config_property(key, value)?,
        }
        Ok(())
    }

    fn begin_section(&mut self, name: &str) -> Result<(), ParseError> {
        self.section = match (name, self.section) {
            ("config", Section::None) => Section::Config,
            ("config", _) | (_, Section::None) => return Err(ParseError::InvalidSectionOrder),
            ("test", _) => {
                let mut case = self.defaults.clone();
                case.name = format!("test {}", self.file.cases.len() + 1);
                self.file.cases.push(case);
                Section::Test
            }
            ("program source", _) => Section::Source,
            _ => return Err(ParseError::UnknownSection),
        };
        Ok(())
    }

    fn set_config_property(&mut self, key: &str, value: &str) -> Result<(), ParseError> {
        let file = &mut self.file;
        let parse_version = || value.parse::<u32>().map_err(|_| ParseError::InvalidVersion);
        let mut skip_file = |requirement: &str| {
            file.skip_reason = Some(format!("the test requires {requirement}"));
        };
        let find_unsupported =
            |supported: &[&str]| value.split_whitespace().find(|name| !supported.contains(name));
        match key {
            "clc_version_min" => {
                if parse_version()? > OPENCL_C_VERSION {
                    skip_file("an OpenCL C version later than 1.2");
                }
            }
            "need_image_support" => {
                if parse_boolean(value)? {
                    skip_file("image support");
                }
            }
            "program_binary_file" => skip_file("a driver-specific binary"),
            "device_regex" | "platform_regex" => {
                skip_file(&format!("a device that matches `{value}`"));
            }
            "require_device_extensions" | "require_platform_extensions" => {
                if let Some(extension) = find_unsupported(&SUPPORTED_EXTENSIONS) {
                    skip_file(extension);
                }
            }
            "require_device_features" => {
                if let Some(feature) = find_unsupported(&SUPPORTED_FEATURES) {
                    skip_file(&format!("the feature `__opencl_c_{feature}`"));
                }
            }
            "clc_version_max" => {
                let minor_version = parse_version()?.clamp(10, OPENCL_C_VERSION) - 10;
                file.build_options.insert(0, format!("-cl-std=CL1.{minor_version}"));
            }
            "build_options" => file.build_options.extend(parse_build_options(value)?),
            "expect_build_fail" => file.expects_build_failure = parse_boolean(value)?,
            "program_source_file" => {
                let directory = file.path.parent().unwrap_or(Path::new(""));
                let path = directory.join(value.trim_matches('"'));
                file.source = Some(create_source(&path, read_text(&path)?));
            }
            _ => self.defaults.set_property(key, value)?,
        }
        Ok(())
    }
}

/// Splits `text` into clang arguments. Only OpenCL's build options are accepted, because other clang
/// options would let a test file execute arbitrary code.
fn parse_build_options(text: &str) -> Result<Vec<String>, ParseError> {
    let (mut options, mut tokens) = (Vec::new(), text.split_whitespace());
    while let Some(token) = tokens.next() {
        let option = match token {
            "-D" | "-I" => [token, tokens.next().ok_or(ParseError::MissingOptionValue)?].concat(),
            _ => token.into(),
        };
        let has_value = option.starts_with("-D") || option.starts_with("-I");
        let is_allowed =
            has_value || token.starts_with("-cl-") || ["-w", "-Werror"].contains(&token);
        // clang interprets a value that starts with `@` as a response file with further options.
        if !is_allowed || option[2..].starts_with('@') {
            return Err(ParseError::InvalidBuildOption(option));
        }
        options.push(option);
    }
    Ok(options)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse_test_file(text: &str) -> Result<TestFile, String> {
        TestFile::from_text(Path::new("t.cl"), text).map_err(|error| error.to_string())
    }

    #[test]
    fn whitespace_letter_case_and_comments_are_ignored() {
        let canonical = "/*!\n[config]\nkernel_name: k\n[test]\narg_out: 0 buffer int[2] 1 2\n!*/";
        let reformatted = "// k\r\n/*!\r\n [Config] # c\r\n\r\n\tKernel_Name :k\r\n[test]\r\n\
                     arg_out: 0 buffer int[2] 1\\ # one\r\n2 \\\r\n\r\n!*/";
        assert_eq!(
            parse_test_file(reformatted).unwrap().cases,
            parse_test_file(canonical).unwrap().cases
        );
    }

    #[test]
    fn parse_error_reports_line_number() {
        for (line, message) in [
            ("arg_in: 0 buffer int[3] 1 2", "expected 3 values, found 2"),
            ("arg_in: 0 int5 1", "`int5` is not an OpenCL type"),
            ("arg_in: 0 buffer int[99999999999] repeat 1", "a buffer must hold"),
            ("arg_out: 0 int 1", "an output must be a buffer"),
            ("global_size: 4", "expected three sizes"),
            ("dimensions: 4", "expected 1, 2 or 3"),
            ("build_options: -w", "`build_options` is not a key"),
            ("[config]", "there must be one"),
        ] {
            let error =
                parse_test_file(&format!("\n/*!\n[config]\n[test]\n{line}\n!*/")).unwrap_err();
            assert!(error.starts_with(&format!("t.cl:5: {message}")), "{error}");
        }
        assert_eq!(parse_test_file("\n").unwrap_err(), "t.cl:1: the file is empty");
    }

    #[test]
    fn missing_device_feature_skips_the_file() {
        let get_skip_reason = |features| {
            let text = format!("/*!\n[config]\nrequire_device_features: {features}\n!*/");
            parse_test_file(&text).unwrap().skip_reason
        };
        assert_eq!(get_skip_reason("int64"), None);
        assert_eq!(
            get_skip_reason("int64 fp64").unwrap(),
            "the test requires the feature `__opencl_c_fp64`"
        );
    }

    #[test]
    fn only_opencl_build_options_are_accepted() {
        assert_eq!(
            parse_build_options("-D A=1 -I. -cl-mad-enable").unwrap(),
            ["-DA=1", "-I.", "-cl-mad-enable"]
        );
        for options in ["-fplugin=x.so", "-Xclang -load", "@file", "-I @file", "-D"] {
            assert!(parse_build_options(options).is_err(), "{options}");
        }
    }
}
