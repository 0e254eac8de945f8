//! The files and the environment variables with which a process uses the virtual GPU.

use std::ffi::{OsStr, OsString};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::{env, fs};

use super::error::VirtualGpuError;
use super::gl_server::{CpuFeatures, GlServer, Renderer};
use super::mesa::{Mesa, list_user_directories};
use super::options::{CommandOptions, CommandResult};
use crate::chip::Chip;
use crate::cleanup::TemporaryPath;
use crate::device::Device;

/// The flags of `R600_DEBUG` that keep the driver off the DMA ring, and off the tiled and compressed
/// surface layouts. They do not affect the shader compiler.
const DRIVER_FLAGS: &str = "nodma,notiling,no2d,nohyperz";

const FIXED_VARIABLES: [(&str, &str); 4] = [
    ("MESA_SHADER_CACHE_DISABLE", "true"),
    ("EGL_PLATFORM", "surfaceless"),
    ("PIGLIT_PLATFORM", "surfaceless_egl"),
    ("SDL_VIDEODRIVER", "offscreen"),
];

const R600_VARIABLES: [(&str, &str); 3] = [
    ("MESA_LOADER_DRIVER_OVERRIDE", "r600"),
    // If the driver fails to load, this prevents a silent fallback to a software renderer.
    ("GALLIUM_DRIVER", "r600"),
    // Submissions are then synchronous, so a crash loses none and their order repeats.
    ("RADEON_THREAD", "false"),
];

const LLVMPIPE_VARIABLES: [(&str, &str); 3] =
    [("LIBGL_ALWAYS_SOFTWARE", "true"), ("GALLIUM_DRIVER", "llvmpipe"), ("LP_NUM_THREADS", "0")];

const GL_SERVER_VARIABLES: [(&str, &str); 2] = [
    // A failure then occurs in the call that causes it.
    ("mesa_glthread", "false"),
    // Reflection does not return the interpolation qualifiers of a fragment shader's inputs, so the
    // vertex shader that is generated for it cannot repeat them.
    ("allow_glsl_cross_stage_interpolation_mismatch", "true"),
];

/// A display server would pass the descriptor of a real GPU. The other variables select another device
/// or another address space.
const REMOVED_VARIABLES: [&str; 8] = [
    "DISPLAY",
    "WAYLAND_DISPLAY",
    "WAYLAND_SOCKET",
    "DRI_PRIME",
    "LIBGL_ALWAYS_SOFTWARE",
    "RADEON_VA",
    "LIBGL_DRIVERS_PATH",
    "R600EMU_LOADER",
];

/// Everything that commands need in order to run on one Mesa.
pub struct Environment {
    /// Holds the preloaded library, the GL server and the sockets. Only this user can access it.
    directory: TemporaryPath,
    mesa: Mesa,
    library_path: OsString,
    file_count: AtomicU64,
}

impl Environment {
    /// Writes the support files to a temporary directory. Commands search for libraries in Mesa's
    /// directories, and then in `library_directories`.
    pub fn new(mesa: Mesa, library_directories: &[PathBuf]) -> Result<Self, VirtualGpuError> {
        let directories =
            [&mesa.library_directories, library_directories, &list_user_directories()].concat();
        directories
            .iter()
            .try_for_each(|path| check_separators(path, ":;", "contains a colon or a semicolon"))?;
        let library_path = env::join_paths(directories).expect("no directory contains a separator");
        let directory = TemporaryPath::create_directory()
            .map_err(VirtualGpuError::from_action("create a temporary directory"))?;
        check_separators(
            directory.as_path(),
            ": ",
            "contains a colon or a space; set TMPDIR to another directory",
        )?;

        let vendor = serde_json::json!({
            "file_format_version": "1.0.0",
            "ICD": { "library_path": mesa.egl_vendor.as_deref().map(Path::to_string_lossy) },
        });
        let environment = Self { directory, mesa, library_path, file_count: AtomicU64::new(0) };
        fs::write(environment.get_path("egl.json"), vendor.to_string())
            .map_err(VirtualGpuError::from_action("write a temporary file"))?;
        cfg_select! {
            has_preload => {
                super::server::install_libraries(environment.directory.as_path(), &environment.mesa.shim)?;
                Ok(environment)
            }
            _ => Err(VirtualGpuError::UnsupportedHost),
        }
    }

    /// Returns the Mesa that commands run on.
    pub fn get_mesa(&self) -> &Mesa {
        &self.mesa
    }

    fn get_path(&self, name: &str) -> PathBuf {
        self.directory.as_path().join(name)
    }

    /// Returns a new path in the temporary directory.
    pub(crate) fn create_unique_path(&self) -> PathBuf {
        self.get_path(&self.file_count.fetch_add(1, Relaxed).to_string())
    }

    /// Returns a command that runs `program`, which is a path or is searched for in `PATH`, on Mesa.
    pub fn build_command(&self, program: &OsStr) -> Result<Command, VirtualGpuError> {
        let path = which::which(program).map_err(|_| VirtualGpuError::Io {
            action: format!("run {}", program.display()),
            cause: std::io::Error::other("there is no such executable"),
        })?;
        let mut command = self.build_mesa_command(&path, true);
        self.select_r600(&mut command, "");
        Ok(command)
    }

    /// Returns a command that runs `path` with Mesa's libraries, and with the drm-shim if `uses_shim`.
    fn build_mesa_command(&self, path: &Path, uses_shim: bool) -> Command {
        let mut command = match &self.mesa.loader {
            // This saves the restart with which the preloaded library moves a process to the loader.
            Some(loader) if is_elf_file(path) => {
                let mut command = build_headless_command(loader);
                command.arg("--library-path").arg(&self.library_path);
                if uses_shim {
                    command.arg("--preload").arg(self.get_path("shim.so"));
                }
                command.arg(path);
                command
            }
            _ => build_headless_command(path),
        };
        if self.mesa.loader.is_none() {
            command.env("LD_LIBRARY_PATH", &self.library_path);
        }
        command.env("__EGL_VENDOR_LIBRARY_FILENAMES", self.get_path("egl.json"));
        for (variable, name) in [("LIBGL_DRIVERS_PATH", "dri"), ("GBM_BACKENDS_PATH", "gbm")] {
            let directories = self
                .mesa
                .library_directories
                .iter()
                .flat_map(|path| [path.join(name), path.clone()]);
            if let Some(path) = env::join_paths(directories).ok().filter(|path| !path.is_empty()) {
                command.env(variable, path);
            }
        }
        command
    }

    /// Makes `command` load the r600 driver, with `debug_flags` added to `R600_DEBUG`.
    fn select_r600(&self, command: &mut Command, debug_flags: &str) {
        let (shim, mut preloads) =
            (self.get_path("shim.so"), vec![self.get_path("preload.so").into_os_string()]);
        if let Some(loader) = &self.mesa.loader {
            command
                .env("LD_AUDIT", self.get_path("preload.so"))
                .env("R600EMU_LOADER", loader)
                .env("R600EMU_LIBRARY_PATH", &self.library_path)
                .env("R600EMU_SHIM", shim);
        } else {
            preloads.push(shim.into());
        }
        preloads.extend(env::var_os("LD_PRELOAD"));
        let flags =
            env::var_os("R600_DEBUG").into_iter().chain([DRIVER_FLAGS.into(), debug_flags.into()]);
        let flags: Vec<OsString> = flags.filter(|flags| !flags.is_empty()).collect();
        command
            .envs(R600_VARIABLES)
            .env("LD_PRELOAD", preloads.join(OsStr::new(":")))
            .env("R600_DEBUG", flags.join(OsStr::new(",")));
    }

    /// Runs `command`, which [`Self::build_command`] returned, with `device` as its GPU.
    pub fn run_command(
        &self,
        command: &mut Command,
        device: &mut Device,
        options: CommandOptions,
    ) -> Result<CommandResult, VirtualGpuError> {
        let socket_path = self.create_unique_path();
        attach_device(command, device, &socket_path)?;
        cfg_select! {
            has_preload => super::server::serve_command(command, &socket_path, device, options),
            _ => {
                let _ = options;
                Err(VirtualGpuError::UnsupportedHost)
            }
        }
    }

    /// Starts a process that executes OpenGL calls on `renderer`.
    pub(crate) fn start_gl_server(
        &self,
        renderer: Renderer,
    ) -> Result<Box<dyn GlServer>, VirtualGpuError> {
        let (path, socket_path) = (self.get_path("gl-server"), self.create_unique_path());
        let mut command = match renderer {
            Renderer::Virtual(..) => self.build_mesa_command(&path, true),
            Renderer::Software(_) => self.build_mesa_command(&path, false),
            Renderer::InstalledSoftware(_) => build_headless_command(&path),
        };
        command.envs(GL_SERVER_VARIABLES);
        let device = match renderer {
            Renderer::Virtual(device, debug_flags) => {
                self.select_r600(&mut command, debug_flags);
                attach_device(&mut command, &device, &socket_path)?;
                Some(device)
            }
            Renderer::Software(features) | Renderer::InstalledSoftware(features) => {
                command.envs(LLVMPIPE_VARIABLES);
                if features == CpuFeatures::Sse41 {
                    command.env("GALLIUM_OVERRIDE_CPU_CAPS", "sse4.1");
                }
                None
            }
        };
        cfg_select! {
            has_preload => {
                let process = super::gl_process::GlProcess::spawn_process(command, device, &socket_path);
                Ok(Box::new(process.map_err(VirtualGpuError::from_action("start Mesa"))?))
            }
            _ => {
                let _ = device;
                Err(VirtualGpuError::UnsupportedHost)
            }
        }
    }
}

/// Returns a command that runs `path` without access to a display.
fn build_headless_command(path: &Path) -> Command {
    let mut command = Command::new(path);
    for name in REMOVED_VARIABLES {
        command.env_remove(name);
    }
    command.envs(FIXED_VARIABLES);
    command
}

/// Makes the driver of `command` compile for the chip of `device`, and connect to `socket_path`.
fn attach_device(
    command: &mut Command,
    device: &Device,
    socket_path: &Path,
) -> Result<(), VirtualGpuError> {
    let chip = device.get_chip();
    (chip != Chip::latte()).ok_or(VirtualGpuError::UnsupportedChip(chip))?;
    command.env("RADEON_GPU_ID", chip.name.to_ascii_uppercase()).env("R600EMU_SOCKET", socket_path);
    Ok(())
}

fn check_separators(
    path: &Path,
    separators: &str,
    reason: &'static str,
) -> Result<(), VirtualGpuError> {
    let has_separator = path.to_string_lossy().contains(|character| separators.contains(character));
    (!has_separator).ok_or_else(|| VirtualGpuError::UnusablePath { path: path.into(), reason })
}

fn is_elf_file(path: &Path) -> bool {
    let mut magic = [0; 4];
    fs::File::open(path).and_then(|mut file| file.read_exact(&mut magic)).is_ok()
        && magic == object::elf::ELFMAG
}
