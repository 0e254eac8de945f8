//! Runs a kernel natively, through the system's OpenCL loader.

#![allow(unsafe_code, reason = "OpenCL is a C interface")]

use std::error::Error;
use std::time::Duration;

use opencl3::command_queue::{CL_QUEUE_PROFILING_ENABLE, CommandQueue};
use opencl3::context::Context;
use opencl3::device::CL_DEVICE_TYPE_CPU;
use opencl3::kernel::{self, ExecuteKernel};
use opencl3::memory::{Buffer, CL_MEM_COPY_HOST_PTR};
use opencl3::platform::get_platforms;
use opencl3::program::Program;
use opencl3::types::CL_BLOCKING;

use crate::kernels::{Kernel, LOCAL_SIZE};

/// A kernel that is compiled for PoCL, with its buffers.
pub struct PoclKernel {
    queue: CommandQueue,
    kernel: kernel::Kernel,
    out: Buffer<u32>,
    input: Buffer<u32>,
    n: u32,
    item_count: usize,
}

impl PoclKernel {
    pub fn new(kernel: &Kernel) -> Result<Self, Box<dyn Error>> {
        let is_pocl = |name: String| name.contains("Portable Computing Language");
        let pocl = get_platforms()?.into_iter().find(|platform| platform.name().is_ok_and(is_pocl));
        let devices = pocl.ok_or("PoCL is not installed")?.get_devices(CL_DEVICE_TYPE_CPU)?;
        let context = Context::from_device(&devices[0].into())?;
        let program = Program::create_and_build_from_source(&context, &kernel.source, "")?;
        // SAFETY: OpenCL copies exactly the vector's elements before the call returns.
        let create_buffer = |mut words: Vec<u32>| unsafe {
            Buffer::create(&context, CL_MEM_COPY_HOST_PTR, words.len(), words.as_mut_ptr().cast())
        };
        Ok(Self {
            queue: CommandQueue::create_default(&context, CL_QUEUE_PROFILING_ENABLE)?,
            kernel: kernel::Kernel::create(&program, "k")?,
            out: create_buffer(vec![0; kernel.item_count as usize])?,
            input: create_buffer(kernel.generate_input())?,
            n: kernel.n,
            item_count: kernel.item_count as usize,
        })
    }

    /// Runs the kernel on a zeroed `out` buffer. Returns the contents of `out` and the kernel's
    /// execution time, as OpenCL profiling reports it.
    pub fn run_once(&mut self) -> Result<(Vec<u32>, Duration), Box<dyn Error>> {
        let mut out = vec![0; self.item_count];
        // SAFETY: the arguments have the types of `k(out, in, n)`, every kernel stays inside one
        // word of each buffer for each work-item, and the blocking copies use a slice of that size.
        let event = unsafe {
            self.queue.enqueue_write_buffer(&mut self.out, CL_BLOCKING, 0, &out, &[])?;
            let event = ExecuteKernel::new(&self.kernel)
                .set_arg(&self.out)
                .set_arg(&self.input)
                .set_arg(&self.n)
                .set_global_work_size(self.item_count)
                .set_local_work_size(LOCAL_SIZE as usize)
                .enqueue_nd_range(&self.queue)?;
            self.queue.enqueue_read_buffer(&self.out, CL_BLOCKING, 0, &mut out, &[])?;
            event
        };
        Ok((
            out,
            Duration::from_nanos(event.profiling_command_end()? - event.profiling_command_start()?),
        ))
    }
}
