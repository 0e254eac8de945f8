//! The process in which `diff` and `fuzz` run Mesa. `build.rs` compiles it separately.
//!
//! It reads calls of EGL and OpenGL functions from the socket that is its standard input, makes them,
//! and writes back their results. The client therefore needs no `unsafe` code, and survives a crash
//! of the driver.

#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod foreign;
#[path = "../virtual_gpu/gl_message.rs"]
mod gl_message;

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
fn main() {}

#[cfg(all(target_os = "linux", target_env = "gnu"))]
fn main() -> std::io::Result<()> {
    use std::io::{BufReader, stdin};
    use std::os::fd::AsFd;
    use std::os::unix::net::UnixStream;
    use std::os::unix::process::parent_id;
    use std::time::Duration;
    use std::{process, thread};

    // A compiler that hangs would otherwise outlive a client that was killed.
    let client_id = parent_id();
    thread::spawn(move || {
        while parent_id() == client_id {
            thread::sleep(Duration::from_secs(1));
        }
        process::abort();
    });

    let library = foreign::Library::open_egl()?;
    foreign::print_backtrace_on_crash();
    let socket = UnixStream::from(stdin().as_fd().try_clone_to_owned()?);
    let mut reader = BufReader::new(&socket);
    while let Ok(request) = gl_message::read_message(&mut reader) {
        gl_message::write_message(&mut &socket, &library.call_function(request)?)?;
    }
    Ok(())
}
