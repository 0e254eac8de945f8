//! Makes every process of a command use the dynamic loader of a Mesa that has its own C library.

use std::env;
use std::os::unix::process::CommandExt;
use std::process::Command;

/// If a loader is specified and the process was started by another, executes it again through that one.
pub fn restart_through_loader() {
    let variables = ["R600EMU_LOADER", "R600EMU_LIBRARY_PATH", "R600EMU_SHIM"].map(env::var_os);
    let mut arguments = env::args_os();
    if let [Some(loader), Some(library_path), Some(shim)] = variables
        && let (Ok(executable), Some(program_name)) = (env::current_exe(), arguments.next())
        && executable != loader
    {
        let mut command = Command::new(&loader);
        command.arg("--library-path").arg(library_path).arg("--preload").arg(shim);
        let error = command.arg("--argv0").arg(program_name).arg(executable).args(arguments).exec();
        eprintln!("r600emu: cannot execute {}: {error}", loader.display());
        std::process::exit(2);
    }
}
