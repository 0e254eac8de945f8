//! Calls into the C library and into the driver.
//!
//! The client is trusted to pass each function the arguments that its specification requires. A
//! mistake can crash only this process.

#![expect(unsafe_code)]

use std::ffi::{CStr, c_char, c_int, c_void};
use std::{io, ptr};

use crate::gl_message::Argument;

const RTLD_NOW: c_int = 2;
const STDERR: c_int = 2;
/// `SIGILL`, `SIGABRT`, `SIGBUS`, `SIGFPE` and `SIGSEGV`.
const CRASH_SIGNALS: [c_int; 5] = [4, 6, 7, 8, 11];
const MAX_FRAME_COUNT: usize = 24;
/// `glTexImage3D` has the most parameters.
const MAX_PARAMETER_COUNT: usize = 10;

/// Any function whose parameters are integers or pointers. In every C calling convention of Linux,
/// each occupies one word, and a function ignores surplus words.
type Function = unsafe extern "C" fn(
    usize,
    usize,
    usize,
    usize,
    usize,
    usize,
    usize,
    usize,
    usize,
    usize,
) -> usize;
type GetProcAddress = unsafe extern "C" fn(*const c_char) -> Option<Function>;

unsafe extern "C" {
    fn dlopen(name: *const c_char, flags: c_int) -> *mut c_void;
    fn dlsym(handle: *mut c_void, name: *const c_char) -> Option<GetProcAddress>;
    fn dlerror() -> *const c_char;
    fn signal(number: c_int, handler: Option<extern "C" fn(c_int)>) -> usize;
    safe fn raise(number: c_int) -> c_int;
    fn backtrace(frames: *mut *mut c_void, capacity: c_int) -> c_int;
    fn backtrace_symbols_fd(frames: *const *mut c_void, count: c_int, fd: c_int);
}

pub struct Library(GetProcAddress);

impl Library {
    pub fn open_egl() -> io::Result<Self> {
        // SAFETY: the names are C strings, EGL defines the symbol with the type `GetProcAddress`, and
        // `dlerror` returns a C string after either call has failed.
        unsafe {
            let handle = dlopen(c"libEGL.so.1".as_ptr(), RTLD_NOW);
            let function =
                (!handle.is_null()).then(|| dlsym(handle, c"eglGetProcAddress".as_ptr()));
            let create_error = || io::Error::other(CStr::from_ptr(dlerror()).to_string_lossy());
            function.flatten().map(Self).ok_or_else(create_error)
        }
    }

    /// Calls the function that the first item of `request` names, with the others as its arguments.
    /// Returns its result, followed by each [`Argument::Output`].
    pub fn call_function(&self, mut request: Vec<Argument>) -> io::Result<Vec<Argument>> {
        let Some((Argument::Input(name), arguments)) = request.split_first_mut() else {
            return Err(io::Error::other("a request does not start with a name"));
        };
        let name = CStr::from_bytes_with_nul(name).map_err(io::Error::other)?;
        let mut words = [0; MAX_PARAMETER_COUNT];
        let mut string_arrays: Vec<Vec<*const u8>> = Vec::new();
        for (word, argument) in words.iter_mut().zip(&mut *arguments) {
            *word = match argument {
                Argument::Value(value) => *value as usize,
                Argument::Input(bytes) | Argument::Output(bytes) => bytes.as_mut_ptr() as usize,
                Argument::Strings(bytes) => {
                    let strings = bytes.split_inclusive(|&byte| byte == 0).map(<[u8]>::as_ptr);
                    string_arrays.push_mut(strings.collect()).as_ptr() as usize
                }
            };
        }
        let [a, b, c, d, e, f, g, h, i, j] = words;
        // SAFETY: see the module and `Function`. The buffers outlive the call.
        let result = unsafe {
            let function = self.0(name.as_ptr());
            let function = function.ok_or_else(|| io::Error::other(format!("no {name:?}")))?;
            match function(a, b, c, d, e, f, g, h, i, j) {
                address @ 1.. if name == c"glGetString" => {
                    Argument::Output(CStr::from_ptr(address as *const c_char).to_bytes().into())
                }
                value => Argument::Value(value as u64),
            }
        };
        let outputs = request.into_iter().filter(|item| matches!(item, Argument::Output(_)));
        Ok([result].into_iter().chain(outputs).collect())
    }
}

pub fn print_backtrace_on_crash() {
    extern "C" fn handle_signal(number: c_int) {
        let mut frames = [ptr::null_mut(); MAX_FRAME_COUNT];
        // SAFETY: the array has the stated capacity. Neither function allocates, because `std` has
        // already loaded the unwinder.
        unsafe {
            signal(number, None);
            let count = backtrace(frames.as_mut_ptr(), MAX_FRAME_COUNT as c_int);
            backtrace_symbols_fd(frames.as_ptr(), count, STDERR);
        }
        raise(number);
    }
    for number in CRASH_SIGNALS {
        // SAFETY: the handler has the required type, and ends the process.
        unsafe { signal(number, Some(handle_signal)) };
    }
}
