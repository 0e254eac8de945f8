//! The interposed `ioctl`, and the structures of Linux's `radeon_drm.h` that it reads.
//!
//! The C interface requires `unsafe`. Each pointer comes from the driver, which passes to this function
//! exactly what it would pass to the kernel.

#![expect(unsafe_code)]

use std::ffi::{c_char, c_int, c_uint, c_ulong, c_void};
use std::sync::atomic::AtomicU32;
use std::sync::{LazyLock, Mutex, PoisonError};
use std::{io, ptr, slice};

use crate::connection::{BufferKey, Connection};

/// The type and the number of each request, which are its low 16 bits.
const GEM_CLOSE: u16 = 0x6409;
const GEM_CREATE: u16 = 0x645d;
const GEM_MMAP: u16 = 0x645e;
const CS: u16 = 0x6466;
const GEM_BUSY: u16 = 0x646a;
const GEM_USERPTR: u16 = 0x646d;

const CHUNK_RELOCATIONS: u32 = 1;
const CHUNK_COMMANDS: u32 = 2;
const CHUNK_FLAGS: u32 = 3;
const WORDS_PER_RELOCATION: usize = 4;

const RTLD_NEXT: *mut c_void = usize::MAX as *mut c_void;
const PROT_READ_WRITE: c_int = 3;
const MAP_SHARED: c_int = 1;
const EINVAL: c_int = 22;

#[repr(C)]
struct GemCreate {
    size: u64,
    _alignment: u64,
    handle: u32,
}

#[repr(C)]
struct GemMmap {
    handle: u32,
    _padding: u32,
    _offset: u64,
    size: u64,
    mmap_offset: u64,
}

#[repr(C)]
struct Submission {
    chunk_count: u32,
    _id: u32,
    chunk_pointers: u64,
}

#[repr(C)]
struct Chunk {
    id: u32,
    word_count: u32,
    words: u64,
}

type Ioctl = unsafe extern "C" fn(c_int, c_ulong, ...) -> c_int;

unsafe extern "C" {
    fn dlsym(handle: *mut c_void, name: *const c_char) -> Option<Ioctl>;
    fn mmap64(
        address: *mut c_void,
        length: usize,
        protection: c_int,
        flags: c_int,
        fd: c_int,
        offset: i64,
    ) -> *mut c_void;
    fn munmap(address: *mut c_void, length: usize) -> c_int;
    safe fn __errno_location() -> *mut c_int;
    safe fn _exit(status: c_int) -> !;
}

/// The drm-shim's `ioctl`.
// SAFETY: the name is a C string, and every library that defines it does so with the type `Ioctl`.
static NEXT_IOCTL: LazyLock<Ioctl> = LazyLock::new(|| {
    unsafe { dlsym(RTLD_NEXT, c"ioctl".as_ptr()) }.expect("the C library defines ioctl")
});
/// It is opened when the process creates its first buffer.
static CONNECTION: Mutex<Option<Connection>> = Mutex::new(None);

/// This library's own mapping of a buffer object.
struct Mapping(&'static [AtomicU32]);

impl Mapping {
    /// `mmap_request` is the complete request code of `GEM_MMAP`.
    fn new((fd, handle): BufferKey, byte_count: u64, mmap_request: c_ulong) -> io::Result<Self> {
        let mut arguments =
            GemMmap { handle, _padding: 0, _offset: 0, size: byte_count, mmap_offset: 0 };
        let length = byte_count.next_multiple_of(4).max(4) as usize;
        // SAFETY: the arguments match the requests. The shim allocates whole pages, so the mapping has
        // `length` bytes. Only `drop` unmaps it, and atomic words tolerate the driver's own writes.
        unsafe {
            NEXT_IOCTL(fd, mmap_request, &raw mut arguments);
            match mmap64(
                ptr::null_mut(),
                length,
                PROT_READ_WRITE,
                MAP_SHARED,
                fd,
                arguments.mmap_offset as i64,
            ) {
                address if address.addr() == usize::MAX => {
                    Err(io::Error::other("cannot map a buffer"))
                }
                address => Ok(Self(slice::from_raw_parts(address.cast(), length / 4))),
            }
        }
    }
}

impl AsRef<[AtomicU32]> for Mapping {
    fn as_ref(&self) -> &[AtomicU32] {
        self.0
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: `new` created this mapping, and no borrow of it outlives `self`.
        unsafe { munmap(self.0.as_ptr().cast_mut().cast(), size_of_val(self.0)) };
    }
}

/// Calls `use_connection`. The process cannot continue without its GPU, so an error ends it.
fn with_connection(use_connection: impl FnOnce(&mut Connection) -> io::Result<()>) {
    let mut connection = CONNECTION.lock().unwrap_or_else(PoisonError::into_inner);
    let result = connection.take().map_or_else(Connection::connect_to_emulator, Ok);
    if let Err(error) = result.and_then(|opened| use_connection(connection.insert(opened))) {
        eprintln!("r600emu: the connection to the virtual GPU failed: {error}");
        _exit(2);
    }
}

/// Returns `count` values at `address`.
///
/// # Safety
/// The memory must be valid for the lifetime of the result.
unsafe fn get_slice<'a, T>(address: u64, count: u32) -> &'a [T] {
    // SAFETY: the caller guarantees it.
    if count == 0 {
        &[]
    } else {
        unsafe { slice::from_raw_parts(address as *const T, count as usize) }
    }
}

/// Replaces the C library's function of the same name.
///
/// # Safety
/// `argument` must be valid for `request`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ioctl(fd: c_int, request: c_ulong, argument: *mut c_void) -> c_int {
    // SAFETY: each request's argument has the type that it is cast to, until the call returns.
    unsafe {
        match request as u16 {
            // Every submission has completed before it returns.
            GEM_BUSY => return 0,
            // An older shim prints a message for the driver's probe of this request.
            GEM_USERPTR => {
                *__errno_location() = EINVAL;
                return -1;
            }
            GEM_CLOSE => {
                with_connection(|connection| connection.destroy_buffer((fd, *argument.cast())))
            }
            _ => {}
        }
        let status = NEXT_IOCTL(fd, request, argument);
        match request as u16 {
            GEM_CREATE if status == 0 => {
                let &GemCreate { size, handle, .. } = &*argument.cast();
                // Both requests have arguments of 32 bytes that are read and written.
                let mmap_request = request & !0xffff | c_ulong::from(GEM_MMAP);
                with_connection(|connection| {
                    connection.create_buffer(
                        (fd, handle),
                        Mapping::new((fd, handle), size, mmap_request)?,
                    )
                });
            }
            CS if status == 0 => {
                let &Submission { chunk_count, chunk_pointers, .. } = &*argument.cast();
                let chunks = get_slice::<u64>(chunk_pointers, chunk_count)
                    .iter()
                    .map(|&pointer| &*(pointer as *const Chunk));
                let find_words = |id| {
                    let chunk = chunks.clone().find(|chunk| chunk.id == id);
                    chunk.map_or(&[][..], |chunk| get_slice::<u32>(chunk.words, chunk.word_count))
                };
                let keys = find_words(CHUNK_RELOCATIONS)
                    .iter()
                    .step_by(WORDS_PER_RELOCATION)
                    .map(|&handle| (fd, handle));
                let ring = find_words(CHUNK_FLAGS).get(1).copied().unwrap_or(0);
                with_connection(|connection| {
                    connection.submit_commands(ring, keys.collect(), find_words(CHUNK_COMMANDS))
                });
            }
            _ => {}
        }
        status
    }
}

/// The dynamic loader calls this function of an `LD_AUDIT` library before it searches for the program's
/// libraries, some of which only Mesa's loader may find. The result 0 unloads this copy of the library.
#[unsafe(no_mangle)]
pub extern "C" fn la_version(_loader_version: c_uint) -> c_uint {
    crate::loader::restart_through_loader();
    0
}
