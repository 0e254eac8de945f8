//! Tracks temporary paths and child processes, because no destructor runs when a signal ends the
//! process.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::{fs, io};

/// Another thread or a killed child can add an entry to a directory during its removal.
const REMOVAL_ATTEMPTS: usize = 8;

struct Registry {
    paths: BTreeSet<PathBuf>,
    children: BTreeSet<ChildId>,
}

/// Locks the global registry. Resources are created under this lock, so none is ever unregistered.
fn lock_registry() -> MutexGuard<'static, Registry> {
    static REGISTRY: Mutex<Registry> =
        Mutex::new(Registry { paths: BTreeSet::new(), children: BTreeSet::new() });
    REGISTRY.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Kills every running child process and its descendants.
pub fn kill_children() {
    lock_registry().children.iter().copied().for_each(kill_child);
}

/// Kills every child process and removes every temporary path. The caller must then exit: the
/// registry stays locked, so that no other thread starts a child or reports a killed one.
pub fn release_before_exit() {
    let registry = lock_registry();
    registry.children.iter().copied().for_each(kill_child);
    registry.paths.iter().for_each(|path| remove_path(path));
    std::mem::forget(registry);
}

/// A file or directory that is removed on drop, and by [`release_before_exit`].
#[derive(Debug)]
pub(crate) struct TemporaryPath(PathBuf);

impl TemporaryPath {
    /// Creates a private directory in the system's temporary directory.
    pub fn create_directory() -> io::Result<Self> {
        let mut registry = lock_registry();
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let path = builder.prefix("r600emu-").tempdir()?.keep();
        registry.paths.insert(path.clone());
        Ok(Self(path))
    }

    /// Creates a file with default permissions in `directory`.
    pub fn create_file(directory: &Path) -> io::Result<(fs::File, Self)> {
        let mut registry = lock_registry();
        let temporary_file =
            tempfile::Builder::new().make_in(directory, |path| fs::File::create_new(path))?;
        let (file, path) = temporary_file.keep()?;
        registry.paths.insert(path.clone());
        Ok((file, Self(path)))
    }

    pub fn as_path(&self) -> &Path {
        &self.0
    }
}

impl Drop for TemporaryPath {
    fn drop(&mut self) {
        remove_path(&self.0);
        lock_registry().paths.remove(&self.0);
    }
}

fn remove_path(path: &Path) {
    for _ in 0..REMOVAL_ATTEMPTS {
        let result = if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) };
        if !result.is_err_and(|error| error.kind() == io::ErrorKind::DirectoryNotEmpty) {
            break;
        }
    }
}

/// The target of a signal: one process, or the process group that it leads.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct ChildId {
    process_id: u32,
    is_group: bool,
}

/// A running child, which [`kill_children`] kills.
pub(crate) struct RegisteredChild(ChildId);

impl RegisteredChild {
    /// Starts `command`. With `is_group`, it leads a new process group, which also contains the
    /// processes that it starts, but which cannot read from the terminal.
    pub fn spawn_child(command: &mut Command, is_group: bool) -> io::Result<(Child, Self)> {
        #[cfg(unix)]
        if is_group {
            std::os::unix::process::CommandExt::process_group(command, 0);
        }
        let mut registry = lock_registry();
        let child = command.spawn()?;
        let id = ChildId { process_id: child.id(), is_group };
        registry.children.insert(id);
        Ok((child, Self(id)))
    }

    pub fn kill_processes(&self) {
        kill_child(self.0);
    }
}

impl Drop for RegisteredChild {
    fn drop(&mut self) {
        lock_registry().children.remove(&self.0);
    }
}

#[cfg(unix)]
fn kill_child(ChildId { process_id, is_group }: ChildId) {
    use rustix::process::{self, Pid, Signal};
    if let Some(id) = Pid::from_raw(process_id.cast_signed()) {
        let send_signal =
            if is_group { process::kill_process_group } else { process::kill_process };
        // This fails only if the processes have already ended.
        let _ = send_signal(id, Signal::KILL);
    }
}

/// Does nothing, because Windows delivers Ctrl-C to every process of the console.
#[cfg(not(unix))]
fn kill_child(_: ChildId) {}
