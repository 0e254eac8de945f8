//! Locates LLVM's tools and libclc, and selects the LLVM version.

use std::collections::HashMap;
use std::env;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{LazyLock, Mutex, PoisonError};
use std::time::Duration;

use super::{Language, Tool, ToolError, Toolchain, supports_compute};
use crate::chip::Chip;
use crate::toolchain::process::{self, Limits};

const MIN_VERSION: u32 = 14;
const MAX_KNOWN_VERSION: u32 = 22;
/// The version whose packages an error message recommends if no version was requested.
const RECOMMENDED_VERSION: u32 = 19;
const LIBCLC_VARIABLE: &str = "R600EMU_LIBCLC";
const VERSION_QUERY_TIMEOUT: Duration = Duration::from_secs(10);

/// An installed tool or library.
#[derive(Clone, Debug)]
pub(super) struct Installation {
    pub path: PathBuf,
    /// The major LLVM version, if it is known.
    pub version: Option<u32>,
}

/// The LLVM tools that one compilation uses.
pub(super) struct ToolSet {
    version: Option<u32>,
    /// The `llc` that [`Toolchain::llc`] specifies.
    custom_llc: Option<Installation>,
}

impl ToolSet {
    /// Selects the LLVM version with which `toolchain` compiles `language` for `chip`.
    pub fn new(toolchain: &Toolchain, language: Language, chip: &Chip) -> Result<Self, ToolError> {
        let custom_llc = toolchain.llc.as_deref().map(find_custom_llc).transpose()?;
        let libclc_version = match language {
            Language::OpenCl => find_libclc(chip)?.version,
            Language::Ir => None,
        };
        if let Some(version) = toolchain.version {
            if version < MIN_VERSION {
                let message = format!("LLVM {version} is too old; use {MIN_VERSION} or later");
                return Err(ToolError::Missing(message));
            }
            if let Some(libclc_version) = libclc_version
                && libclc_version > version
            {
                return Err(ToolError::Missing(format!(
                    "clang {version} cannot read the installed libclc, which is from LLVM \
                     {libclc_version}; install the package libclc-{version}, or set \
                     {LIBCLC_VARIABLE} to its directory"
                )));
            }
            return Ok(Self { version: Some(version), custom_llc });
        }
        let requirements = [
            (Tool::Llc, custom_llc.is_none()),
            (Tool::Clang, language == Language::OpenCl),
            (Tool::Opt, !toolchain.opt_args.is_empty()),
        ];
        let is_complete = |&version: &u32| {
            version >= libclc_version.unwrap_or(MIN_VERSION)
                && requirements.iter().all(|&(tool, is_required)| {
                    !is_required || find_versioned(tool, version).is_some()
                })
        };
        let preferred_version = libclc_version.or(custom_llc.as_ref().and_then(|llc| llc.version));
        let newer_version = std::iter::once_with(|| find_unversioned(Tool::Llc)?.version).flatten();
        let mut versions = preferred_version
            .into_iter()
            .chain((MIN_VERSION..=MAX_KNOWN_VERSION).rev())
            .chain(newer_version);
        Ok(Self { version: versions.find(is_complete).or(preferred_version), custom_llc })
    }

    /// Locates `tool` in the selected version.
    pub fn find_tool(&self, tool: Tool) -> Result<Installation, ToolError> {
        let custom_tool = self.custom_llc.as_ref().and_then(|llc| match tool {
            Tool::Llc => Some(llc.clone()),
            // A custom build of clang is seldom compatible with the installed libclc.
            Tool::Clang => None,
            Tool::Opt | Tool::Reduce => find_sibling(llc, tool),
        });
        // A newer `opt` can read the same IR.
        let find_other_version = || {
            let may_differ = self.custom_llc.is_some() && tool != Tool::Clang;
            let mut versions = (MIN_VERSION..=MAX_KNOWN_VERSION).rev().filter(|_| may_differ);
            versions.find_map(|version| find_versioned(tool, version))
        };
        let installation = custom_tool.or_else(|| find_versioned(tool, self.version?));
        installation.or_else(find_other_version).ok_or_else(|| {
            let version = self.version.unwrap_or(RECOMMENDED_VERSION);
            let package = match tool {
                Tool::Clang => format!("clang-{version}"),
                Tool::Opt | Tool::Llc | Tool::Reduce => format!("llvm-{version}"),
            };
            let required_version = self
                .version
                .map_or(format!("{MIN_VERSION} or later"), |version| version.to_string());
            ToolError::Missing(format!(
                "cannot find `{tool}` of LLVM {required_version}; install it (on Debian and \
                 Ubuntu, the package {package}) or put it on the PATH"
            ))
        })
    }
}

fn find_custom_llc(path: &Path) -> Result<Installation, ToolError> {
    let path =
        which::which(path).or_else(|_| which::which(Path::new(".").join(path))).map_err(|_| {
            ToolError::Missing(format!(
                "cannot run {}: it is not an executable file",
                path.display()
            ))
        })?;
    Ok(query_version(path))
}

/// Returns the `tool` in the directory of `llc`, if it has the same version.
fn find_sibling(llc: &Installation, tool: Tool) -> Option<Installation> {
    let sibling_path = llc.path.canonicalize().ok()?.with_file_name(tool.to_string());
    Some(query_version(which::which(sibling_path).ok()?))
        .filter(|installation| installation.version == llc.version)
}

/// Returns `tool-VERSION` from the `PATH`, or else `tool` if it has that `version`.
fn find_versioned(tool: Tool, version: u32) -> Option<Installation> {
    match which::which(format!("{tool}-{version}")) {
        Ok(path) => Some(Installation { path, version: Some(version) }),
        Err(_) => {
            find_unversioned(tool).filter(|installation| installation.version == Some(version))
        }
    }
}

fn find_unversioned(tool: Tool) -> Option<Installation> {
    which::which(tool.to_string()).ok().map(query_version)
}

/// Queries the version of the tool at `path`. The result is cached for the lifetime of the process.
fn query_version(path: PathBuf) -> Installation {
    static VERSION_CACHE: LazyLock<Mutex<HashMap<PathBuf, Option<u32>>>> =
        LazyLock::new(Mutex::default);
    let mut cache = VERSION_CACHE.lock().unwrap_or_else(PoisonError::into_inner);
    let version = *cache.entry(path.clone()).or_insert_with(|| {
        let limits = Limits { timeout: VERSION_QUERY_TIMEOUT, ..Toolchain::default().get_limits() };
        let output = process::run_command(Command::new(&path).arg("--version"), limits).ok()??;
        let text = String::from_utf8_lossy(&output.stdout);
        text.split_once(" version ")?.1.split('.').next()?.parse().ok()
    });
    Installation { path, version }
}

/// Locates the OpenCL library for `chip`.
pub(super) fn find_libclc(chip: &Chip) -> Result<Installation, ToolError> {
    if !supports_compute(chip) {
        return Err(ToolError::Missing(format!(
            "LLVM compiles OpenCL C only for Evergreen and Cayman chips, and {chip} is {}; \
             write an `amdgpu_ps` function in LLVM IR instead",
            chip.isa
        )));
    }
    let default_directories =
        ["/usr/lib/clc", "/usr/share/clc", "/usr/lib64/clc", "/usr/local/share/clc"];
    let directories = match env::var_os(LIBCLC_VARIABLE) {
        Some(directory) => vec![PathBuf::from(directory)],
        None => default_directories.map(PathBuf::from).into(),
    };
    let name = format!("{}-r600--.bc", chip.llvm_name);
    let path =
        directories.iter().map(|directory| directory.join(&name)).find(|path| path.is_file());
    let path = path.ok_or_else(|| {
        ToolError::Missing(format!(
            "cannot find libclc's {name} in {}; install it (on Debian and Ubuntu, the package \
             libclc-{RECOMMENDED_VERSION}) or set {LIBCLC_VARIABLE} to its directory",
            directories[0].display()
        ))
    })?;
    Ok(Installation { version: read_producer_version(&path), path })
}

/// Returns the major version of the LLVM that wrote the file `bitcode`. The string table at the end
/// of the file has the producer's version just before the triple: `...19.1.7r600-`.
fn read_producer_version(bitcode: &Path) -> Option<u32> {
    let (mut file, mut tail) = (File::open(bitcode).ok()?, Vec::new());
    file.seek(SeekFrom::End(-4096)).ok()?;
    file.read_to_end(&mut tail).ok()?;
    let tail = String::from_utf8_lossy(&tail);
    let major = tail.rsplit_once("r600-")?.0.rsplitn(3, '.').nth(2)?;
    major.get(major.len().checked_sub(2)?..)?.parse().ok()
}
