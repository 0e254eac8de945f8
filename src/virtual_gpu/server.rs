//! Serves the connections of a command's processes, and waits for the command.

use std::net::Shutdown;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::UnixListener;
use std::path::Path;
use std::process::Command;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Mutex, OnceLock, PoisonError};
use std::{fs, thread};

use process_control::{ChildExt, Control};
use rustix::fs::StatVfsMountFlags;

use super::connection::{Connection, Session};
use super::error::VirtualGpuError;
use super::options::{CommandOptions, CommandResult, Termination};
use crate::cleanup::RegisteredChild;
use crate::device::Device;

const PRELOAD_LIBRARY: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/preload.so"));
const GL_SERVER: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/gl-server"));

/// Writes `preload.so` and `gl-server` to `directory`, and links `shim.so` there to `shim`, whose own path may contain a
/// separator of `LD_PRELOAD`.
pub fn install_libraries(directory: &Path, shim: &Path) -> Result<(), VirtualGpuError> {
    if rustix::fs::statvfs(directory)
        .is_ok_and(|status| status.f_flag.contains(StatVfsMountFlags::NOEXEC))
    {
        let reason = "is mounted with noexec; set TMPDIR to another directory";
        return Err(VirtualGpuError::UnusablePath { path: directory.into(), reason });
    }
    let server_path = directory.join("gl-server");
    fs::write(directory.join("preload.so"), PRELOAD_LIBRARY)
        .and_then(|()| fs::write(&server_path, GL_SERVER))
        .and_then(|()| fs::set_permissions(&server_path, fs::Permissions::from_mode(0o700)))
        .and_then(|()| std::os::unix::fs::symlink(shim, directory.join("shim.so")))
        .map_err(VirtualGpuError::from_action("write a temporary file"))
}

/// Runs `command`, whose processes connect to `socket_path`, until it has ended.
pub fn serve_command(
    command: &mut Command,
    socket_path: &Path,
    device: &mut Device,
    CommandOptions { capture, timeout }: CommandOptions,
) -> Result<CommandResult, VirtualGpuError> {
    let action = format!("listen on {}", socket_path.display());
    let listener =
        UnixListener::bind(socket_path).map_err(VirtualGpuError::from_action(&action))?;
    let action = format!("run {}", command.get_program().display());
    let (mut child, registration) = RegisteredChild::spawn_child(command, timeout.is_some())
        .map_err(VirtualGpuError::from_action(&action))?;
    let cancellation_flag = device.get_cancellation_flag();
    let session = Mutex::new(Session { device, capture });
    let first_error = OnceLock::new();

    let (status, connection_count) = thread::scope(|scope| {
        let acceptor = scope.spawn(|| {
            let mut streams = Vec::new();
            for stream in listener.incoming().map_while(Result::ok) {
                streams.extend(stream.try_clone());
                let (session, first_error) = (&session, &first_error);
                scope.spawn(move || {
                    if let Err(error) = serve_connection(Connection::new(stream), session) {
                        first_error.get_or_init(|| error);
                    }
                });
            }
            // A process that outlives the command loses its GPU.
            streams.iter().for_each(|stream| drop(stream.shutdown(Shutdown::Both)));
            streams.len()
        });
        let status = match timeout {
            Some(timeout) => child.controlled().time_limit(timeout).terminate_for_timeout().wait(),
            None => child.controlled().wait(),
        };
        if timeout.is_some() {
            registration.kill_processes();
        }
        // No process waits for the result of a submission that is still running.
        cancellation_flag.store(true, SeqCst);
        // The acceptor then receives the pending connections, followed by an error.
        let _ = rustix::net::shutdown(&listener, rustix::net::Shutdown::Both);
        (status, acceptor.join().unwrap_or(0))
    });
    let _ = fs::remove_file(socket_path);
    first_error.into_inner().map_or(Ok(()), Err)?;
    let status = status.map_err(VirtualGpuError::from_action(&action))?;
    let termination = status.map_or(Termination::Timeout, Termination::from_status);
    Ok(CommandResult { termination, has_used_device: connection_count > 0 })
}

/// Executes the records of `connection` until it disconnects, and then frees its buffers.
fn serve_connection(
    mut connection: Connection,
    session: &Mutex<Session>,
) -> Result<(), VirtualGpuError> {
    let lock_session = || session.lock().unwrap_or_else(PoisonError::into_inner);
    while let Some(record) = connection.read_request() {
        connection.execute_request(record, lock_session())?;
    }
    connection.destroy_buffers(&mut lock_session())
}
