//! Runs the GL server as a child process, and serves its GPU while waiting for its replies.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::Path;
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Pid, Resource, Rlimit, prlimit};

use super::connection::{Connection, Session};
use super::error::VirtualGpuError;
use super::gl_message::{Argument, read_message, write_message};
use super::gl_server::GlServer;
use super::options::Termination;
use crate::cleanup::RegisteredChild;
use crate::device::Device;

/// The limit on the heap of the process, which ends a compiler that allocates in an endless loop.
const MAX_DATA_BYTES: u64 = 4 << 30;
/// The limit on the length of the text that [`GlServer::take_log`] returns.
const MAX_LOG_BYTES: u64 = 1 << 24;

pub struct GlProcess {
    child: Child,
    _registration: RegisteredChild,
    socket: BufReader<UnixStream>,
    /// The standard output and standard error of the process, which shares this file's position.
    log: File,
    gpu: Option<Gpu>,
}

struct Gpu {
    device: Box<Device>,
    listener: UnixListener,
    connection: Option<Connection>,
}

impl GlProcess {
    /// Starts `command`. With a `device`, its driver connects to `socket_path`.
    pub fn spawn_process(
        mut command: Command,
        device: Option<Box<Device>>,
        socket_path: &Path,
    ) -> io::Result<Self> {
        let listen = |device| {
            UnixListener::bind(socket_path).map(|listener| Gpu {
                device,
                listener,
                connection: None,
            })
        };
        let gpu = device.map(listen).transpose()?;
        let ((socket, child_socket), log) = (UnixStream::pair()?, tempfile::tempfile()?);
        command
            .stdin(OwnedFd::from(child_socket))
            .stdout(log.try_clone()?)
            .stderr(log.try_clone()?);
        let (child, _registration) = RegisteredChild::spawn_child(&mut command, true)?;
        for (resource, limit) in [(Resource::Core, 0), (Resource::Data, MAX_DATA_BYTES)] {
            let limits = Rlimit { current: Some(limit), maximum: Some(limit) };
            // This fails only if the inherited limit is lower.
            let _ = prlimit(Some(Pid::from_child(&child)), resource, limits);
        }
        Ok(Self { child, _registration, socket: BufReader::new(socket), log, gpu })
    }

    /// Waits for the server's reply or for a request of its driver. Returns whether each is ready.
    fn wait_for_input(&self, timeout: Duration) -> io::Result<[bool; 2]> {
        let gpu_fd = self.gpu.as_ref().map(|gpu| match &gpu.connection {
            Some(connection) => connection.as_fd(),
            None => gpu.listener.as_fd(),
        });
        let fds = [self.socket.get_ref().as_fd()].into_iter().chain(gpu_fd);
        let mut fds: Vec<_> = fds.map(|fd| PollFd::from_borrowed_fd(fd, PollFlags::IN)).collect();
        let timeout = Timespec::try_from(timeout).map_err(io::Error::other)?;
        rustix::io::retry_on_intr(|| poll(&mut fds, Some(&timeout)))?;
        Ok([0, 1].map(|index| fds.get(index).is_some_and(|fd| !fd.revents().is_empty())))
    }

    fn wait_for_exit(&mut self) -> Result<Termination, VirtualGpuError> {
        let status = self.child.wait().map_err(VirtualGpuError::from_action("wait for Mesa"))?;
        Ok(Termination::from_status(status.into()))
    }
}

impl Gpu {
    /// Accepts the driver's connection, or executes the requests that have arrived on it.
    fn serve_driver(&mut self) -> Result<(), VirtualGpuError> {
        let Some(connection) = &mut self.connection else {
            let accepted = self.listener.accept();
            let (stream, _) =
                accepted.map_err(VirtualGpuError::from_action("accept a connection"))?;
            self.connection = Some(Connection::new(stream));
            return Ok(());
        };
        let mut session = Session { device: &mut self.device, capture: None };
        while let Some(record) = connection.read_request() {
            connection.execute_request(record, &mut session)?;
            if !connection.has_buffered_input() {
                return Ok(());
            }
        }
        self.connection = None;
        Ok(())
    }
}

impl GlServer for GlProcess {
    fn send_request(
        &mut self,
        request: &[Argument],
        mut timeout: Duration,
    ) -> Result<Result<Vec<Argument>, Termination>, VirtualGpuError> {
        // If the process has ended, reading the reply detects it.
        let _ = write_message(self.socket.get_mut(), request);
        loop {
            let start_time = Instant::now();
            let readiness = self.wait_for_input(timeout);
            timeout = timeout.saturating_sub(start_time.elapsed());
            match readiness.map_err(VirtualGpuError::from_action("wait for Mesa"))? {
                [true, _] if let Ok(reply) = read_message(&mut self.socket) => {
                    return Ok(Ok(reply));
                }
                [true, _] => return self.wait_for_exit().map(Err),
                [_, true] if let Some(gpu) = &mut self.gpu => gpu.serve_driver()?,
                _ => {
                    let _ = self.child.kill();
                    return Ok(Err(Termination::Timeout));
                }
            }
        }
    }

    fn take_log(&mut self) -> String {
        let mut bytes = Vec::new();
        let mut move_contents = || {
            self.log.rewind()?;
            (&self.log).take(MAX_LOG_BYTES).read_to_end(&mut bytes)?;
            self.log.set_len(0)?;
            self.log.seek(SeekFrom::Start(0))
        };
        match move_contents() {
            Ok(_) => String::from_utf8_lossy(&bytes).into_owned(),
            Err(error) => format!("cannot read Mesa's messages: {error}"),
        }
    }

    fn get_device(&mut self) -> Option<&mut Device> {
        Some(&mut self.gpu.as_mut()?.device)
    }
}

impl Drop for GlProcess {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
