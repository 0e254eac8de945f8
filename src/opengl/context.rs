//! An OpenGL context in the GL server, and the calls of its functions.

use std::time::Duration;

use super::error::{DriverFailure, GlError};
use crate::chip::Chip;
use crate::device::{Device, DeviceOptions};
use crate::virtual_gpu::{Argument, CpuFeatures, Environment, GlServer, Renderer};

/// The default time after which a call that has not returned is a hang.
pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(60);

/// The flags of `R600_DEBUG` that print the NIR of each shader.
pub const VERBOSE_FLAGS: &str = "vs,tcs,tes,gs,ps,cs";

const EGL_PLATFORM_SURFACELESS_MESA: u32 = 0x31dd;
const EGL_OPENGL_API: u32 = 0x30a2;

/// Calls an EGL or OpenGL function in a [`Context`], and converts each argument.
macro_rules! call_gl {
    ($context:expr, $function:ident($($argument:expr),* $(,)?)) => {
        $context.call_function(stringify!($function), vec![$($argument.into()),*])
    };
}
pub(crate) use call_gl;

/// Selects an r600 driver and configures its virtual GPU.
#[derive(Clone)]
pub struct DriverConfig<'a> {
    /// The Mesa to load.
    pub environment: &'a Environment,
    /// The chip to compile for.
    pub chip: &'static Chip,
    /// The settings of the device.
    pub device: DeviceOptions,
    /// Additional flags for `R600_DEBUG`.
    pub debug_flags: &'static str,
    /// The time after which a call that has not returned is a hang.
    pub timeout: Duration,
}

/// A compatibility context, which also accepts the shading languages of OpenGL ES.
pub struct Context {
    server: Box<dyn GlServer>,
    timeout: Duration,
    /// The name of the function that deletes each object that has been created, and the object.
    objects: Vec<(String, u32)>,
}

/// The result of a function, followed by its output arguments.
pub struct Reply(Vec<Argument>);

impl Reply {
    /// Returns the function's result as a handle.
    fn to_handle(&self) -> u64 {
        if let Some(&Argument::Value(value)) = self.0.first() { value } else { 0 }
    }

    /// Returns the function's result as an integer.
    pub fn to_u32(&self) -> u32 {
        self.to_handle() as u32
    }

    /// Returns the last output argument, or the result if that is a string.
    pub fn into_bytes(mut self) -> Vec<u8> {
        if let Some(Argument::Output(bytes)) = self.0.pop() { bytes } else { Vec::new() }
    }

    /// Returns the last output argument as words.
    pub fn into_words(self) -> Vec<u32> {
        bytemuck::pod_collect_to_vec(&self.into_bytes())
    }

    /// Returns the result of [`Self::into_bytes`] as text, without trailing zero bytes.
    pub fn into_string(self) -> String {
        String::from_utf8_lossy(&self.into_bytes()).trim_end_matches('\0').into()
    }
}

impl Context {
    /// Starts the r600 driver on a new virtual GPU.
    pub fn start_r600(config: &DriverConfig) -> Result<Self, GlError> {
        let options = DeviceOptions { observes_every_draw: true, ..config.device.clone() };
        let renderer =
            Renderer::Virtual(Device::new(config.chip, options).into(), config.debug_flags);
        Self::start_driver(config.environment, renderer, "r600", config.timeout)
    }

    /// Starts the llvmpipe of `environment`, or else that of the installed Mesa.
    pub fn start_llvmpipe(environment: &Environment, timeout: Duration) -> Result<Self, GlError> {
        Self::start_software(environment, CpuFeatures::Sse41, timeout)
    }

    /// Like [`Self::start_llvmpipe`], with all the host's instructions. It is faster, but may compute
    /// `mediump` values with 16 bits.
    pub fn start_native_llvmpipe(environment: &Environment) -> Result<Self, GlError> {
        Self::start_software(environment, CpuFeatures::All, DEFAULT_TIMEOUT)
    }

    fn start_software(
        environment: &Environment,
        features: CpuFeatures,
        timeout: Duration,
    ) -> Result<Self, GlError> {
        let start = |renderer| Self::start_driver(environment, renderer, "llvmpipe", timeout);
        start(Renderer::Software(features))
            .or_else(|error| start(Renderer::InstalledSoftware(features)).or(Err(error)))
    }

    fn start_driver(
        environment: &Environment,
        renderer: Renderer,
        driver: &'static str,
        timeout: Duration,
    ) -> Result<Self, GlError> {
        let server = environment.start_gl_server(renderer)?;
        let mut context = Self { server, timeout: DEFAULT_TIMEOUT, objects: Vec::new() };
        let log = match context.make_current() {
            Ok(true) => {
                context.take_log();
                return Ok(Self { timeout, ..context });
            }
            Ok(false) => context.take_log(),
            Err(GlError::Driver(failure)) => failure.log,
            Err(error) => return Err(error),
        };
        Err(GlError::NoContext { driver, log: log.trim().into() })
    }

    /// Creates a context without a surface. Returns whether it has become current.
    fn make_current(&mut self) -> Result<bool, GlError> {
        let display = call_gl!(self, eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS_MESA, 0, 0))?;
        let display = Argument::Value(display.to_handle());
        call_gl!(self, eglInitialize(display.clone(), 0, 0))?;
        call_gl!(self, eglBindAPI(EGL_OPENGL_API))?;
        let context = call_gl!(self, eglCreateContext(display.clone(), 0, 0, 0))?.to_handle();
        let result = call_gl!(self, eglMakeCurrent(display, 0, 0, Argument::Value(context)))?;
        Ok(context != 0 && result.to_u32() != 0)
    }

    /// Calls the EGL or OpenGL function `name`, and waits for it to return.
    pub fn call_function(
        &mut self,
        name: &str,
        mut arguments: Vec<Argument>,
    ) -> Result<Reply, GlError> {
        arguments.insert(0, name.into());
        self.server.send_request(&arguments, self.timeout)?.map(Reply).map_err(|termination| {
            let termination = Some((name.into(), termination));
            GlError::Driver(DriverFailure { termination, log: self.take_log() })
        })
    }

    /// Fails if a call since the previous check raised an error. `action` describes those calls.
    pub fn check_error(&mut self, action: &str) -> Result<(), GlError> {
        match call_gl!(self, glGetError())?.to_u32() {
            glow::NO_ERROR => Ok(()),
            code => Err(GlError::Unsupported(format!(
                "the driver cannot {action}: OpenGL error {code:#06x}"
            ))),
        }
    }

    /// Creates an object with `glGen{kind}`. It exists until [`Self::delete_objects`].
    pub fn create_object(&mut self, kind: &str) -> Result<u32, GlError> {
        let arguments = vec![1.into(), Argument::from_capacity(4)];
        let id = self.call_function(&format!("glGen{kind}"), arguments)?.into_words()[0];
        self.objects.push((format!("glDelete{kind}"), id));
        Ok(id)
    }

    /// Deletes every object that [`Self::create_object`] has created.
    pub fn delete_objects(&mut self) -> Result<(), GlError> {
        for (function, id) in std::mem::take(&mut self.objects) {
            self.call_function(&function, vec![1.into(), Argument::from_slice(&[id])])?;
        }
        Ok(())
    }

    /// Returns the text that the driver has printed since the previous call.
    pub fn take_log(&mut self) -> String {
        self.server.take_log()
    }

    /// Returns the virtual GPU, or `None` for llvmpipe.
    pub fn get_device(&mut self) -> Option<&mut Device> {
        self.server.get_device()
    }
}

impl Argument {
    /// Creates an input argument with the bytes of `values`.
    pub fn from_slice<T: bytemuck::NoUninit>(values: &[T]) -> Self {
        Self::Input(bytemuck::cast_slice(values).into())
    }

    /// Creates an output argument of `byte_count` zeros.
    pub fn from_capacity(byte_count: usize) -> Self {
        Self::Output(vec![0; byte_count])
    }

    /// Creates an array of C strings.
    pub fn from_strings<'a>(strings: impl IntoIterator<Item = &'a str>) -> Self {
        Self::Strings(strings.into_iter().flat_map(|text| text.bytes().chain([0])).collect())
    }
}

impl From<&str> for Argument {
    fn from(text: &str) -> Self {
        Self::Input(text.bytes().chain([0]).collect())
    }
}

macro_rules! convert_integers {
    ($($integer:ty),*) => {$(
        impl From<$integer> for Argument {
            fn from(value: $integer) -> Self {
                Self::Value(value as u64)
            }
        }
    )*};
}
convert_integers!(i32, u32, usize);
