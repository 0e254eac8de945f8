//! Adapts the process to an inherited address-space limit (`ulimit -v`).

use r600emu::toolchain::get_inherited_memory_limit;
use rayon::{ThreadPool, ThreadPoolBuilder};

/// A thread's stack is 2 MiB, so all stacks together use at most an eighth of the limit.
const MIB_PER_THREAD: usize = 16;

/// If there is a limit, re-executes this program with one `malloc` arena. Otherwise glibc reserves
/// 64 MiB of address space for each thread. It reads this setting only at startup.
pub fn restart_with_one_arena() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    {
        use std::env;
        use std::os::unix::process::CommandExt;

        const VARIABLE: &str = "MALLOC_ARENA_MAX";
        let mut arguments = env::args_os();
        if get_inherited_memory_limit().is_some()
            && env::var_os(VARIABLE).is_none()
            && let (Ok(executable), Some(program_name)) = (env::current_exe(), arguments.next())
        {
            let mut command = std::process::Command::new(executable);
            let _error = command.arg0(program_name).args(arguments).env(VARIABLE, "1").exec();
        }
    }
}

/// Returns `requested_count`, reduced if the thread stacks would exceed their share of the limit. A
/// count of 0 means one thread for each core.
pub fn cap_thread_count(requested_count: usize) -> usize {
    let Some(limit) = get_inherited_memory_limit() else { return requested_count };
    let get_core_count = || std::thread::available_parallelism().map_or(1, usize::from);
    let count = if requested_count == 0 { get_core_count() } else { requested_count };
    count.min(limit / MIB_PER_THREAD).max(1)
}

/// Builds a pool whose size is the result of [`cap_thread_count`].
pub fn build_thread_pool(requested_count: usize) -> anyhow::Result<ThreadPool> {
    let pool = ThreadPoolBuilder::new().num_threads(cap_thread_count(requested_count)).build();
    pool.map_err(|error| anyhow::anyhow!("cannot start the worker threads: {error}"))
}
