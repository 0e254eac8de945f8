//! The inputs of one run.

use std::collections::BTreeMap;

use crate::program::{Program, Scalar};

/// A memory buffer with an element type.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Buffer {
    /// The element type.
    pub element: Scalar,
    byte_length: usize,
    words: Vec<u32>,
}

impl Buffer {
    /// Creates a buffer of `count` zero elements.
    pub fn zeroed(element: Scalar, count: usize) -> Self {
        let byte_length = count * element.size();
        Self { element, byte_length, words: vec![0; byte_length.div_ceil(4)] }
    }

    /// Creates a buffer of `count` zero elements, or returns `None` if the allocation fails.
    pub fn try_zeroed(element: Scalar, count: usize) -> Option<Self> {
        let byte_length = count.checked_mul(element.size())?;
        Some(Self {
            element,
            byte_length,
            words: bytemuck::allocation::try_zeroed_vec(byte_length.div_ceil(4)).ok()?,
        })
    }

    /// Creates a buffer with a copy of the little-endian `bytes`.
    pub fn from_bytes(element: Scalar, bytes: &[u8]) -> Self {
        let mut buffer = Self { element, ..Self::zeroed(Scalar::U8, bytes.len()) };
        buffer.bytes_mut().copy_from_slice(bytes);
        buffer
    }

    /// Creates a buffer that contains `words`.
    pub fn from_words(element: Scalar, words: Vec<u32>) -> Self {
        Self { element, byte_length: words.len() * 4, words }
    }

    /// Returns the contents as bytes.
    pub fn bytes(&self) -> &[u8] {
        &bytemuck::cast_slice(&self.words)[..self.byte_length]
    }

    /// Returns the contents as mutable bytes.
    pub fn bytes_mut(&mut self) -> &mut [u8] {
        &mut bytemuck::cast_slice_mut(&mut self.words)[..self.byte_length]
    }

    /// Returns the contents as 32-bit words, with the last word padded.
    pub fn words(&self) -> &[u32] {
        &self.words
    }

    /// Returns the contents as mutable 32-bit words.
    pub fn words_mut(&mut self) -> &mut [u32] {
        &mut self.words
    }

    /// Returns the number of elements.
    pub fn count(&self) -> usize {
        self.byte_length / self.element.size()
    }
}

/// The direction of a buffer argument. It only selects the buffers that are results; the program
/// can read and write any buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// An input.
    In,
    /// A result.
    Out,
    /// Both an input and a result.
    InOut,
}

/// One argument of a kernel, or one storage buffer of a compute shader.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Arg {
    /// A scalar, vector or structure. A null pointer is four zero bytes.
    Value {
        /// The value's bytes. A 3-component vector is padded to the size of a 4-component vector.
        bytes: Vec<u8>,
        /// The alignment in bytes.
        align: usize,
    },
    /// A pointer to a buffer, which the run changes in place.
    Buffer(Access, Buffer),
    /// A pointer to this many bytes of local memory.
    Local(u32),
}

impl Arg {
    /// Creates a 32-bit scalar argument.
    pub fn u32(value: u32) -> Self {
        Self::Value { bytes: value.to_le_bytes().into(), align: 4 }
    }

    /// Returns the buffer of an [`Arg::Buffer`], or `None` for any other argument.
    pub fn buffer(&self) -> Option<&Buffer> {
        match self {
            Self::Buffer(_, buffer) => Some(buffer),
            _ => None,
        }
    }
}

/// The work-items, vertices or pixels that a launch processes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Work {
    /// One wavefront, or one work-group of the size that the program declares.
    #[default]
    Wavefront,
    /// This number of vertices, pixels or work-items.
    Lanes(u32),
    /// Work-items in work-groups.
    Range(WorkRange),
    /// The pixels of an image, in quads.
    Grid {
        /// The width in pixels.
        width: u32,
        /// The height in pixels.
        height: u32,
    },
}

/// An OpenCL index space.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WorkRange {
    /// The number of dimensions that were specified, up to 3. The other dimensions have size 1.
    pub dimensions: u32,
    /// The number of work-items in each dimension.
    pub global: [u32; 3],
    /// The work-group size. `None` selects the largest size that divides `global`, up to 256
    /// work-items.
    pub local: Option<[u32; 3]>,
    /// The id of the first work-item.
    pub offset: [u32; 3],
}

impl WorkRange {
    /// Creates a one-dimensional range of `global` work-items in work-groups of `local`.
    pub fn linear(global: u32, local: u32) -> Self {
        Self { dimensions: 1, global: [global, 1, 1], local: Some([local, 1, 1]), offset: [0; 3] }
    }
}

/// All inputs of a run other than the program.
#[derive(Clone, Debug, Default)]
pub struct Launch {
    /// The work-items, vertices or pixels to process.
    pub work: Work,
    /// Kernel arguments or storage buffers, in order.
    pub args: Vec<Arg>,
    /// The initial GPR values, keyed by GPR number. Each has four words per lane, or four words
    /// that apply to all lanes.
    pub gprs: BTreeMap<u32, Vec<u32>>,
    /// The flat pixel parameters, keyed by number, in the same layout as `gprs`.
    pub params: BTreeMap<u32, Vec<u32>>,
    /// The constant buffers, keyed by number.
    pub constants: BTreeMap<u32, Vec<u32>>,
    /// The constant registers of R600 and R700, four words each.
    pub cfile: Vec<u32>,
    /// The loop constants, keyed by number. They override those that the program's file declares.
    pub loop_constants: BTreeMap<u32, u32>,
    /// The 32 boolean constants.
    pub bool_constants: u32,
    /// The subroutine that `CALL_FS` calls. If it is `None`, the call returns immediately.
    pub fetch_shader: Option<Program>,
    /// Textures and the other inputs that only shaders have.
    pub graphics: crate::graphics::Inputs,
    /// The seed of the default values for unbound shader inputs.
    pub seed: u64,
}
