//! Detects inputs that are commonly mistaken for programs.

use crate::chip::{Chip, Isa};

/// An input file or chip that is not usable, and that the user probably did not intend.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Mistake {
    /// The file is empty.
    #[error("the file is empty; the command that wrote it may have failed")]
    Empty,
    /// The file has a known format that contains no program.
    #[error("this is {kind}; {advice}")]
    Foreign {
        /// A description of the format.
        kind: &'static str,
        /// How to obtain a program from the file.
        advice: &'static str,
    },
    /// The file is a NumPy array.
    #[error("this is a NumPy array, not a program")]
    NumpyArray,
    /// The file is a PNG image.
    #[error("this is a PNG image, not a program")]
    PngImage,
    /// The size of a raw binary is not a multiple of 8 bytes. The field is the size.
    #[error(
        "its {0} bytes are not a whole number of 64-bit words, so it is truncated or not a program"
    )]
    Truncated(usize),
    /// A program exceeds a size limit. The fields are the limit and its unit.
    #[error("a program is over the limit of {0} {1}")]
    TooLong(usize, &'static str),
    /// A raw binary is valid only in the opposite byte order. The field is the size in bytes of the
    /// swapped units.
    #[error(
        "the words are big-endian, and programs are little-endian, on the Wii U too; swap them \
         with `objcopy -I binary -O binary --reverse-bytes={0} IN OUT`"
    )]
    ByteSwapped(usize),
    /// The requested chip cannot execute the file's code.
    #[error("this is {code} code, but {chip} has the {} instruction set", chip.isa)]
    WrongChip {
        /// The ISA that the file declares.
        code: Isa,
        /// The requested chip.
        chip: &'static Chip,
    },
    /// The source defines no kernel or shader.
    #[error(
        "the source defines no kernel or shader; mark one `__kernel`, or in IR \
         `amdgpu_kernel`, `amdgpu_ps` or `amdgpu_vs`"
    )]
    NoKernel,
    /// A capture has no shaders.
    #[error("the capture contains no draw whose shaders can be read")]
    NoDraw,
}

/// Fails if `bytes` are empty or start with the magic number of a format that is not a program.
/// Decoded as a CF instruction, each magic number has an address far past the end of any real
/// program.
pub(super) fn reject_foreign_format(bytes: &[u8]) -> Result<(), Mistake> {
    let (kind, advice) = match bytes {
        [] => return Err(Mistake::Empty),
        [b'B', b'C', 0xc0, 0xde, ..] => ("LLVM bitcode", "convert it to text with `llvm-dis`"),
        [0x03, 0x02, 0x23, 0x07, ..] => ("SPIR-V", "compile it for the chip first"),
        [0x93, b'N', b'U', b'M', b'P', b'Y', ..] => return Err(Mistake::NumpyArray),
        [0x89, b'P', b'N', b'G', ..] => return Err(Mistake::PngImage),
        [0x1f, 0x8b, 0x08, ..]
        | [0xfd, b'7', b'z', b'X', b'Z', ..]
        | [0x28, 0xb5, 0x2f, 0xfd, ..]
        | [b'P', b'K', 3, 4, ..]
        | [b'!', b'<', b'a', b'r', b'c', b'h', b'>', ..] => ("an archive", "unpack it first"),
        [b'F', b'L', b'E', 0x7f, ..]
        | [b'E', 0x7f, b'F', b'L', ..]
        | [b'2', b'x', b'f', b'G', ..]
        | [b'f', b'G', b'2', b'x', ..] => {
            ("a byte-swapped ELF or .gsh file", "copy it again in binary mode")
        }
        _ => return Ok(()),
    };
    Err(Mistake::Foreign { kind, advice })
}

/// Fails if `text` is an assembly listing from `llc`, or GLSL source.
pub(super) fn reject_foreign_text(text: &str) -> Result<(), Mistake> {
    for line in text.lines().map(|line| line.trim_start_matches([' ', '\t'])) {
        let has_prefix = |prefixes: &[&str]| prefixes.iter().any(|prefix| line.starts_with(prefix));
        let (kind, advice) = if has_prefix(&["ALU clause starting at", "Fetch clause starting at"])
            || has_prefix(&[".section"]) && line.contains(".AMDGPU.")
        {
            (
                "llc's text listing, which omits bits of the program",
                "run llc with -filetype=obj, or load the .ll file itself",
            )
        } else if has_prefix(&["#version "]) {
            ("GLSL", "compile it first, and load Mesa's R600_DEBUG log or the .gsh file")
        } else {
            continue;
        };
        return Err(Mistake::Foreign { kind, advice });
    }
    Ok(())
}
