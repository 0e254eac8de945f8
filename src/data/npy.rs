//! Reads and writes NumPy's `.npy` arrays as flat buffers.

use std::io::{self, Read, Write};

use npyz::{DType, Endianness, NpyHeader, Order, TypeChar};

use super::allocation::allocate_buffer;
use super::{Element, NpyError};
use crate::launch::Buffer;
use crate::program::Scalar;

pub(super) const MAGIC: &[u8] = b"\x93NUMPY";
/// NumPy pads the header so that the data starts at a multiple of this many bytes.
const ALIGNMENT: usize = 64;
/// The number of elements that are converted at a time.
const BATCH_SIZE: usize = 4096;

/// Reads an array of any shape in C order, and converts its elements to type `scalar`.
pub(super) fn read_array(mut reader: impl Read, scalar: Scalar) -> Result<Buffer, NpyError> {
    let header = read_header(&mut reader).map_err(NpyError::Header)?;
    let (stored_type, is_big_endian) = decode_dtype(&header.dtype())
        .ok_or_else(|| NpyError::UnsupportedType { descr: header.dtype().descr() })?;
    let dimension_count = header.shape().iter().filter(|&&extent| extent > 1).count();
    if header.order() == Order::Fortran && dimension_count > 1 {
        return Err(NpyError::FortranOrder);
    }
    let mut buffer = allocate_buffer(scalar, header.len())?;
    let mut batch = vec![0; BATCH_SIZE * stored_type.size()];
    let output_batches = buffer.bytes_mut().chunks_mut(BATCH_SIZE * scalar.size());
    for (start_index, output) in (0..).step_by(BATCH_SIZE).zip(output_batches) {
        let input = &mut batch[..output.len() / scalar.size() * stored_type.size()];
        reader.read_exact(input).map_err(|error| NpyError::Read { count: header.len(), error })?;
        if stored_type == scalar && !is_big_endian {
            output.copy_from_slice(input);
            continue;
        }
        let pairs = input.chunks_mut(stored_type.size()).zip(output.chunks_mut(scalar.size()));
        for (index, (source, destination)) in (start_index..).zip(pairs) {
            if is_big_endian {
                source.reverse();
            }
            let converted = Element::from_le_bytes(stored_type, source).to_type(scalar);
            converted
                .map_err(|error| NpyError::Element { index, error })?
                .write_le_bytes(destination);
        }
    }
    Ok(buffer)
}

/// Reads the header. `npyz` does not validate the header's length and sizes, and backtracks over
/// its brackets, so those are bounded here first.
pub(super) fn read_header(reader: &mut impl Read) -> io::Result<NpyHeader> {
    let mut bytes = vec![0; 12];
    reader.read_exact(&mut bytes)?;
    let (text_offset, text_length) = match bytes[MAGIC.len()..] {
        [1, _, low, high, ..] => (10, u16::from_le_bytes([low, high])),
        [_, _, low, high, 0, 0] => (12, u16::from_le_bytes([low, high])),
        _ => return Err(io::Error::other("the header is too long")),
    };
    reader
        .take((text_offset + u64::from(text_length)).saturating_sub(12))
        .read_to_end(&mut bytes)?;
    let text = String::from_utf8_lossy(&bytes[text_offset as usize..]);
    let sizes = text.split(|c: char| !c.is_ascii_digit()).filter(|digits| !digits.is_empty());
    let product: f64 =
        sizes.map(|digits| digits.parse().map_or(1.0, |size: f64| size.max(1.0))).product();
    if text.matches(['(', '[', '{']).count() > 2 || product > u64::from(u32::MAX).pow(2) as f64 {
        return Err(io::Error::other("the array is too large, or not of plain numbers"));
    }
    NpyHeader::from_reader(&bytes[..])
}

/// Returns the element type of `dtype`, and whether it is big-endian.
pub(super) fn decode_dtype(dtype: &DType) -> Option<(Scalar, bool)> {
    let DType::Plain(plain) = dtype else { return None };
    let kind = match plain.type_char() {
        TypeChar::Int => 'i',
        TypeChar::Uint | TypeChar::Bool => 'u',
        TypeChar::Float => 'f',
        _ => return None,
    };
    let scalar = format!("{kind}{}", plain.size_field().checked_mul(8)?).parse().ok()?;
    Some((scalar, plain.endianness() == Endianness::Big))
}

/// Writes `buffer` as a one-dimensional array. `npyz` is not used, because it serialises one
/// element at a time.
pub(super) fn write_array(writer: &mut dyn Write, buffer: &Buffer) -> io::Result<()> {
    let (name, size, count) = (buffer.element.to_string(), buffer.element.size(), buffer.count());
    let kind = &name[..1];
    let header =
        format!("{{'descr': '<{kind}{size}', 'fortran_order': False, 'shape': ({count},), }}");
    let text_offset = MAGIC.len() + 4;
    let text_length = (text_offset + header.len() + 1).next_multiple_of(ALIGNMENT) - text_offset;
    writer.write_all(&[MAGIC, &[1, 0], &(text_length as u16).to_le_bytes()].concat())?;
    writeln!(writer, "{header:width$}", width = text_length - 1)?;
    writer.write_all(buffer.bytes())
}
