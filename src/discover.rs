//! Searches directories for files that contain programs.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::capture::is_capture_file;
use crate::files;
use crate::load::{self, mesa};
use crate::toolchain::Language;

/// The extensions of files that are assumed to contain programs.
const PROGRAM_EXTENSIONS: [&str; 9] = ["o", "bin", "gsh", "s", "asm", "vsh", "psh", "ll", "cl"];
/// The extensions of GLSL files whose stage is known, and of piglit's shader tests.
const SHADER_EXTENSIONS: [&str; 7] =
    ["vert", "frag", "comp", "geom", "tesc", "tese", "shader_test"];
/// The extensions of files that are included only if they contain a Mesa log.
const LOG_EXTENSIONS: [&str; 2] = ["log", "txt"];

/// The result of [`find_program_files`].
#[derive(Clone, Debug, Default)]
pub struct ProgramFiles {
    /// The files to load, in argument order and then in file name order.
    pub paths: Vec<PathBuf>,
    /// The number of other files in the searched directories.
    pub skipped_count: usize,
}

/// An error from searching a directory.
#[derive(Debug, thiserror::Error)]
pub enum DiscoverError {
    /// A directory could not be read.
    #[error(transparent)]
    Directory(#[from] walkdir::Error),
    /// A directory contains no file of programs.
    #[error(
        "{} contains no Mesa log, no capture, and no file that ends in .{}",
        .0.display(),
        PROGRAM_EXTENSIONS.join(", .")
    )]
    NoPrograms(PathBuf),
    /// A directory contains no source.
    #[error("{} contains no file that ends in .ll, .cl, .{}", .0.display(), SHADER_EXTENSIONS.join(", ."))]
    NoSources(PathBuf),
}

/// Expands each directory in `paths` recursively, ignoring hidden entries. Other paths are returned
/// unchanged.
pub fn find_program_files(paths: &[PathBuf]) -> Result<ProgramFiles, DiscoverError> {
    find_files(paths, is_program_file, DiscoverError::NoPrograms)
}

/// Like [`find_program_files`], for LLVM IR, OpenCL C and GLSL.
pub fn find_source_files(paths: &[PathBuf]) -> Result<Vec<PathBuf>, DiscoverError> {
    let is_match = |path: &Path| {
        Language::of_path(path).is_some()
            || SHADER_EXTENSIONS.contains(&files::get_extension(path).as_str())
    };
    Ok(find_files(paths, is_match, DiscoverError::NoSources)?.paths)
}

/// Returns whether the extension of `path` is that of GLSL or of a `.shader_test` file.
pub fn is_shader_file(path: &Path) -> bool {
    let extension = files::get_extension(path);
    extension == "glsl" || SHADER_EXTENSIONS.contains(&extension.as_str())
}

fn find_files(
    paths: &[PathBuf],
    is_match: fn(&Path) -> bool,
    create_error: fn(PathBuf) -> DiscoverError,
) -> Result<ProgramFiles, DiscoverError> {
    let mut files = ProgramFiles::default();
    let is_hidden = |name: &OsStr| name.as_encoded_bytes().starts_with(b".");
    for root in paths {
        if !root.is_dir() {
            files.paths.push(root.clone());
            continue;
        }
        let previous_count = files.paths.len();
        let entries = WalkDir::new(root).min_depth(1).sort_by_file_name().into_iter();
        for entry in entries.filter_entry(|entry| !is_hidden(entry.file_name())) {
            match entry?.into_path() {
                path if !path.is_file() => {}
                path if is_match(&path) => files.paths.push(path),
                _ => files.skipped_count += 1,
            }
        }
        (files.paths.len() > previous_count).ok_or_else(|| create_error(root.clone()))?;
    }
    Ok(files)
}

fn is_program_file(path: &Path) -> bool {
    let extension = files::get_extension(path);
    PROGRAM_EXTENSIONS.contains(&extension.as_str())
        || is_capture_file(path)
        || LOG_EXTENSIONS.contains(&extension.as_str()) && may_be_mesa_log(path)
}

/// Also returns `true` for an unreadable file, so that loading it reports the error.
fn may_be_mesa_log(path: &Path) -> bool {
    let Ok(bytes) = files::read_bytes(path, load::MAX_FILE_BYTES) else { return true };
    files::decode_text(&bytes).is_ok_and(|text| mesa::recognises(&text))
}
