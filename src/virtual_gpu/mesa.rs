//! Finds the libraries of a Mesa installation or build tree.

use std::env;
use std::path::{Path, PathBuf};

use super::error::VirtualGpuError;

const SHIM_NAME: &str = "libradeon_noop_drm_shim.so";
/// The directories of a meson build tree that contain the required libraries.
const BUILD_DIRECTORIES: [&str; 6] = [
    "src/egl",
    "src/gallium/targets/dri",
    "src/gbm",
    "src/gbm/backends/dri",
    "src/mapi/shared-glapi",
    "src/amd/drm-shim",
];

/// The files of one Mesa.
#[derive(Clone, Debug)]
pub struct Mesa {
    /// The directories to add to the library search path. The installed Mesa has none.
    pub(super) library_directories: Vec<PathBuf>,
    pub(super) shim: PathBuf,
    /// Mesa's vendor library for libglvnd, unless Mesa provides `libEGL.so.1` itself.
    pub(super) egl_vendor: Option<PathBuf>,
    /// The dynamic loader of the C library that accompanies this Mesa, if there is one.
    pub(super) loader: Option<PathBuf>,
    /// The release, such as `26.3.3`, if the name of the driver's library contains it.
    pub version: Option<String>,
}

impl Mesa {
    /// Finds the Mesa in `directory`, which is a library directory or a meson build directory, or else
    /// the installed Mesa. The drm-shim of the installed Mesa serves any other.
    pub fn find_libraries(directory: Option<&Path>) -> Result<Self, VirtualGpuError> {
        let system_directories = list_system_directories();
        let library_directories =
            directory.map(list_library_directories).transpose()?.unwrap_or_default();
        let searched = if directory.is_some() { &library_directories } else { &system_directories };
        let create_error = |description, package, build_option| {
            let location =
                directory.map_or("this system".into(), |path| path.display().to_string());
            VirtualGpuError::MissingComponent { location, description, package, build_option }
        };

        let gallium =
            find_file(searched, |name| name.starts_with("libgallium") && name.contains(".so"));
        if gallium.is_none()
            && !searched.iter().any(|directory| directory.join("dri/r600_dri.so").exists())
        {
            return Err(create_error(
                "r600 driver of Mesa",
                "libgl1-mesa-dri",
                "-Dgallium-drivers=r600",
            ));
        }
        let egl_vendor = find_file(searched, |name| name == "libEGL_mesa.so.0");
        if egl_vendor.is_none() && find_file(searched, |name| name == "libEGL.so.1").is_none() {
            return Err(create_error("EGL library of Mesa", "libegl-mesa0", "-Degl=enabled"));
        }
        let shim = [searched, &system_directories]
            .into_iter()
            .find_map(|directories| find_file(directories, |name| name == SHIM_NAME));
        let loader = find_file(&library_directories, |name| name.starts_with("ld-linux"));
        Ok(Self {
            shim: shim
                .ok_or_else(|| create_error(SHIM_NAME, "mesa-drm-shim", "-Dtools=drm-shim"))?,
            egl_vendor,
            loader: loader.and_then(|path| path.canonicalize().ok()),
            version: gallium.as_deref().and_then(parse_version),
            library_directories,
        })
    }

    /// Returns the first number of the release.
    pub fn get_major_version(&self) -> Option<u32> {
        self.version.as_ref()?.split('.').next()?.parse().ok()
    }
}

fn list_library_directories(directory: &Path) -> Result<Vec<PathBuf>, VirtualGpuError> {
    let directory = directory
        .canonicalize()
        .map_err(|cause| VirtualGpuError::MesaDirectory { path: directory.into(), cause })?;
    let build_directories =
        BUILD_DIRECTORIES.iter().map(|name| directory.join(name)).filter(|path| path.is_dir());
    Ok(build_directories.chain([directory.clone()]).collect())
}

/// Returns `LD_LIBRARY_PATH`, followed by the library directories of the common distributions.
fn list_system_directories() -> Vec<PathBuf> {
    let multiarch = format!("lib/{}-linux-gnu", env::consts::ARCH);
    let directories = ["/usr/local", "/usr"]
        .map(|prefix| [&multiarch[..], "lib64", "lib"].map(|name| Path::new(prefix).join(name)));
    list_user_directories().into_iter().chain(directories.into_iter().flatten()).collect()
}

/// Returns the directories of `LD_LIBRARY_PATH`.
pub(super) fn list_user_directories() -> Vec<PathBuf> {
    let path = env::var_os("LD_LIBRARY_PATH").unwrap_or_default();
    env::split_paths(&path).filter_map(|directory| std::path::absolute(directory).ok()).collect()
}

/// Returns the file whose name `matches` in the first of `directories` that has one. If it has several,
/// as a build tree can, returns the most recently modified.
fn find_file(directories: &[PathBuf], matches: impl Fn(&str) -> bool) -> Option<PathBuf> {
    directories.iter().find_map(|directory| {
        let entries = directory.read_dir().ok()?.flatten();
        let paths = entries
            .filter(|entry| entry.file_name().to_str().is_some_and(&matches))
            .map(|entry| entry.path());
        paths
            .filter(|path| path.is_file())
            .max_by_key(|path| path.metadata().and_then(|metadata| metadata.modified()).ok())
    })
}

/// Extracts `26.3.3` from a name such as `libgallium-26.3.3-1.so`.
fn parse_version(path: &Path) -> Option<String> {
    let suffix = path.file_stem()?.to_str()?.strip_prefix("libgallium-")?;
    suffix.split('-').next().map(Into::into)
}
