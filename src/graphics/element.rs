//! The formats of the elements of buffers, textures and render targets.

use fearless_simd::Level;
use half::f16;

use super::component::{Component, NumberFormat};
use super::memory::SharedBuffer;
use crate::chip::{Chip, Traits};
use crate::isa::fetch::{
    DATA_FORMAT, ENDIAN_SWAP, FORMAT_COMP_ALL, NUM_FORMAT_ALL, SRF_MODE_ALL, vertex,
};
use crate::isa::{FetchFormat, FetchInst, Instruction};
use crate::lane_mask::Lanes;
use crate::program::ValueType;
use crate::vectorize::{map_lanes, vectorize};

/// A 32-bit depth with a stencil value, which only textures and render targets can have.
const FMT_X24_8_32_FLOAT: u32 = 28;

/// The encoding of one element, which decodes to four channels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ElementFormat {
    /// The width of each component in bits, starting with x in the least significant bits.
    component_widths: &'static [u32],
    number_formats: [NumberFormat; 4],
    is_signed: [bool; 4],
    /// The size in bytes of the units whose byte order is reversed; 1 for no swap.
    swap_size: usize,
}

/// The fields with which an instruction or a resource specifies a format.
#[derive(Clone, Copy, Default)]
pub(crate) struct FormatFields {
    pub data_format: u32,
    /// 0 for normalised, 1 for integer and 2 for scaled components.
    pub num_format: u32,
    pub is_signed: [bool; 4],
    /// `SRF_MODE_ALL`.
    pub has_no_zero: bool,
    pub endian_swap: u32,
}

/// Returns the component widths of `data_format`, and its number format if it implies one.
///
/// The manuals list the components from the most significant bits down, so `FMT_2_10_10_10` has two
/// bits in w.
fn get_component_layout(data_format: u32) -> Option<(&'static [u32], Option<NumberFormat>)> {
    let component_widths: &[u32] = match data_format {
        1 => &[8],
        2 => &[4, 4],
        3 => &[2, 3, 3],
        5 | 6 => &[16],
        7 => &[8, 8],
        8 => &[5, 6, 5],
        9 => &[5, 5, 6],
        10 => &[5, 5, 5, 1],
        11 => &[4, 4, 4, 4],
        12 => &[1, 5, 5, 5],
        13 | 14 => &[32],
        15 | 16 => &[16, 16],
        17 => &[24, 8],
        19 => &[8, 24],
        21 | 22 => &[11, 11, 10],
        23 | 24 => &[10, 11, 11],
        25 => &[10, 10, 10, 2],
        26 => &[8, 8, 8, 8],
        27 => &[2, 10, 10, 10],
        FMT_X24_8_32_FLOAT => &[32, 8, 24],
        29 | 30 => &[32, 32],
        31 | 32 => &[16, 16, 16, 16],
        34 | 35 => &[32, 32, 32, 32],
        43 => return Some((&[9, 9, 9], Some(NumberFormat::SharedExponent))),
        44 => &[8, 8, 8],
        45 | 46 => &[16, 16, 16],
        47 | 48 => &[32, 32, 32],
        _ => return None,
    };
    let is_float = matches!(data_format, 6 | 14 | 16 | 22 | 24 | 30 | 32 | 35 | 46 | 48);
    Some((component_widths, is_float.then_some(NumberFormat::Float)))
}

impl ElementFormat {
    /// Four 32-bit floats: the format of a constant buffer's resource.
    pub const FLOAT4: Self = Self {
        component_widths: &[32; 4],
        number_formats: [NumberFormat::Float; 4],
        is_signed: [true; 4],
        swap_size: 1,
    };
    /// Four 32-bit integers.
    pub(crate) const INTEGER4: Self =
        Self { number_formats: [NumberFormat::Integer; 4], ..Self::FLOAT4 };

    /// Returns the format that the vertex fetch or memory read `inst` specifies.
    ///
    /// Returns `None` if `inst` uses the format of its resource, or specifies a format that is
    /// reserved or texture-only (compressed, subsampled, one-bit or floating-point depth).
    pub fn from_fetch(inst: FetchInst) -> Option<Self> {
        if inst.format() == FetchFormat::Vertex && inst.has(vertex::USE_CONST_FIELDS) {
            return None;
        }
        Self::from_fields(FormatFields {
            data_format: Some(inst.get(DATA_FORMAT)).filter(|&code| code != FMT_X24_8_32_FLOAT)?,
            num_format: inst.get(NUM_FORMAT_ALL),
            is_signed: [inst.has(FORMAT_COMP_ALL); 4],
            has_no_zero: inst.has(SRF_MODE_ALL),
            endian_swap: inst.get(ENDIAN_SWAP),
        })
    }

    /// Returns `None` for a format that is reserved, compressed or subsampled.
    pub(crate) fn from_fields(fields: FormatFields) -> Option<Self> {
        let (component_widths, implied_format) = get_component_layout(fields.data_format)?;
        let number_format = match (implied_format, fields.num_format) {
            (Some(number_format), _) => number_format,
            (_, 0) if fields.is_signed[0] && fields.has_no_zero => NumberFormat::NormalisedNoZero,
            (_, 0) => NumberFormat::Normalised,
            (_, 1) => NumberFormat::Integer,
            (_, 2) => NumberFormat::Scaled,
            _ => return None,
        };
        Some(Self {
            component_widths,
            number_formats: [number_format; 4],
            is_signed: fields.is_signed,
            swap_size: 1 << fields.endian_swap,
        })
    }

    /// Returns the format with `number_format` for component `index`.
    #[must_use]
    pub(crate) fn with_number_format(mut self, index: usize, number_format: NumberFormat) -> Self {
        self.number_formats[index] = number_format;
        self
    }

    /// Returns the format with the sRGB transfer function on every component but alpha.
    #[must_use]
    pub(crate) fn with_srgb_colors(mut self) -> Self {
        self.number_formats[..3].fill(NumberFormat::Srgb);
        self
    }

    /// Returns the format as a vertex fetch on `chip` decodes it.
    #[must_use]
    pub fn apply_errata(mut self, chip: &Chip) -> Self {
        self.is_signed[3] &= !(chip.has(Traits::UNSIGNED_ALPHA_ERRATUM)
            && self.component_widths == [10, 10, 10, 2]
            && !self.is_integer());
        self
    }

    pub(crate) fn is_integer(self) -> bool {
        self.number_formats[0] == NumberFormat::Integer
    }

    /// Iterates over the components, from the least significant bits up.
    #[inline]
    pub(crate) fn iter_components(self) -> impl Iterator<Item = Component> {
        self.component_widths.iter().enumerate().scan(0, move |bit_offset, (index, &width)| {
            let first_bit = std::mem::replace(bit_offset, *bit_offset + width);
            Some(Component {
                word_index: first_bit as usize / 32,
                shift: first_bit % 32,
                width,
                number_format: self.number_formats[index],
                is_signed: self.is_signed[index],
            })
        })
    }

    /// Returns component `index`, which must exist.
    pub(crate) fn get_component(self, index: usize) -> Component {
        self.iter_components().nth(index).expect("the format has the component")
    }

    /// Returns the number of leading bytes that hold the first `component_count` components.
    pub fn get_prefix_size(self, component_count: usize) -> usize {
        if self.number_formats[0] == NumberFormat::SharedExponent {
            return self.get_size();
        }
        let bit_count: u32 = self.component_widths.iter().take(component_count).sum();
        (bit_count.div_ceil(8) as usize).next_multiple_of(self.swap_size).min(self.get_size())
    }

    /// Encodes a default element from `fractions`, the bits of four floats in 0..1. The components
    /// are those floats, small integers or arbitrary fixed-point values, depending on the format.
    /// Only the first [`Self::get_size`] bytes are significant.
    pub(crate) fn encode_default(self, fractions: [u32; 4]) -> [u8; 16] {
        let (mut element, mut shift) = (0u128, 0);
        for (&width, bits) in self.component_widths.iter().zip(fractions) {
            let fraction = f32::from_bits(bits);
            let component = match self.number_formats[0] {
                NumberFormat::Integer => ValueType::Integer.convert_fraction(bits),
                _ if width == 32 => bits,
                NumberFormat::Float => {
                    u32::from(f16::from_f32(fraction).to_bits()) >> 15u32.saturating_sub(width)
                }
                _ => (fraction * (1 << width) as f32) as u32,
            };
            element |= u128::from(component & u32::MAX >> (32 - width)) << shift;
            shift += width;
        }
        let mut bytes = element.to_le_bytes();
        bytes[..self.get_size()].chunks_mut(self.swap_size).for_each(<[u8]>::reverse);
        bytes
    }

    /// Returns the size of an element in bytes.
    pub fn get_size(self) -> usize {
        self.component_widths.iter().sum::<u32>().div_ceil(8) as usize
    }

    /// Returns whether the channels are the element's little-endian words, without conversion.
    pub fn is_raw_words(self) -> bool {
        self.component_widths[0] == 32 && self.swap_size == 1
    }

    /// Returns whether the format is four unsigned normalised bytes.
    pub(crate) fn is_normalised_bytes(&self) -> bool {
        matches!(
            self,
            Self { component_widths: [8, 8, 8, 8], is_signed: [false, false, false, false], .. }
        ) && self.number_formats == [NumberFormat::Normalised; 4]
    }

    /// Returns whether the format requests the conversion of 32-bit integers to floats, which
    /// [`Self::decode_element`] omits.
    pub fn is_scaled_32_bit(self) -> bool {
        self.component_widths[0] == 32 && self.number_formats[0] == NumberFormat::Scaled
    }

    /// Returns the bits of the swizzle constant 1. It is an integer for integer formats, which
    /// Mesa's fetch shaders rely on.
    pub fn get_constant_one(self) -> u32 {
        if self.is_integer() { 1 } else { 1f32.to_bits() }
    }

    /// Decodes the element at the start of `bytes`. Missing channels default to 0, 0, 0, 1.
    pub fn decode_element(self, bytes: &[u8]) -> [u32; 4] {
        let mut element = [0; 16];
        let size = self.get_size().min(bytes.len());
        element[..size].copy_from_slice(&bytes[..size]);
        element[..self.get_size()].chunks_mut(self.swap_size).for_each(<[u8]>::reverse);
        let (words, _) = element.as_chunks();

        let mut channels = [0, 0, 0, self.get_constant_one()];
        for (channel, component) in channels.iter_mut().zip(self.iter_components()) {
            *channel = component.decode_word(u32::from_le_bytes(words[component.word_index]));
        }
        channels
    }

    /// Reads the `words` of the element at each of the byte `offsets`. An element of less than a word
    /// is in the low bits. Each offset must be aligned to the element or to a word.
    pub(crate) fn gather_elements(
        self,
        simd_level: Level,
        buffer: &SharedBuffer,
        offsets: &Lanes,
        words: &mut [Lanes; 4],
    ) {
        let (mut indices, word_count) = ([0; 64], self.get_size().div_ceil(4));
        let is_aligned = vectorize!(simd_level, {
            indices = map_lanes!(lane => offsets[lane] / 4);
            offsets.iter().fold(0, |bits, offset| bits | offset) % 4 == 0
        });
        match word_count {
            1 => buffer.gather_words(&indices, [0], std::array::from_mut(&mut words[0])),
            2 => buffer.gather_words(&indices, [0, 1], &mut words.as_chunks_mut().0[0]),
            _ => buffer.gather_words(&indices, [0, 1, 2, 3], words),
        }
        for words in words[..word_count].iter_mut().filter(|_| !is_aligned) {
            vectorize!(
                simd_level,
                *words = map_lanes!(lane => words[lane] >> (offsets[lane] % 4 * 8))
            );
        }
    }

    /// Replaces the words of one element for each lane with its channels. Missing channels default to
    /// 0, 0, 0, 1.
    pub(crate) fn decode_lanes(self, simd_level: Level, channels: &mut [Lanes; 4]) {
        let mut components = self.iter_components();
        let components: [_; 4] = std::array::from_fn(|_| components.next());
        // No component is in a word above its own channel.
        for (index, component) in components.into_iter().enumerate().rev() {
            let (lower_words, [channel, ..]) = channels.split_at_mut(index) else { continue };
            match component {
                None => channel.fill(if index == 3 { self.get_constant_one() } else { 0 }),
                Some(component) if let Some(words) = lower_words.get(component.word_index) => {
                    component.decode_lanes(simd_level, words, channel)
                }
                Some(Component { width: 32, .. }) => {}
                Some(component) => component.decode_lanes(simd_level, &{ *channel }, channel),
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::chip::Isa;
    use crate::isa::{FetchOp, Field};

    fn create_format(data_format: u32, fields: &[(Field, u32)]) -> Option<ElementFormat> {
        let inst = FetchInst::new(Isa::R700, FetchOp::VFETCH)?.with(DATA_FORMAT, data_format);
        let inst = fields.iter().fold(inst, |inst, &(field, value)| inst.with(field, value));
        ElementFormat::from_fetch(inst)
    }

    fn decode_floats(data_format: u32, fields: &[(Field, u32)], bytes: &[u8]) -> [f32; 4] {
        create_format(data_format, fields).unwrap().decode_element(bytes).map(f32::from_bits)
    }

    #[test]
    fn decodes_bytes_by_number_format_and_sign() {
        let (bytes, is_signed) = ([0, 127, 128, 255], (FORMAT_COMP_ALL, 1));
        assert_eq!(decode_floats(26, &[], &bytes), [0.0, 127.0 / 255.0, 128.0 / 255.0, 1.0]);
        assert_eq!(decode_floats(26, &[is_signed], &bytes), [0.0, 1.0, -1.0, -1.0 / 127.0]);
        let no_zero = decode_floats(26, &[is_signed, (SRF_MODE_ALL, 1)], &bytes);
        assert_eq!(no_zero, [1.0 / 255.0, 1.0, -1.0, -1.0 / 255.0]);
        assert_eq!(
            decode_floats(26, &[is_signed, (NUM_FORMAT_ALL, 2)], &bytes),
            [0.0, 127.0, -128.0, -1.0]
        );
        let integers = create_format(7, &[is_signed, (NUM_FORMAT_ALL, 1)]).unwrap();
        assert_eq!(integers.decode_element(&[5, 255]), [5, u32::MAX, 0, 1]);
    }

    #[test]
    fn decodes_packed_components_from_least_significant_bits() {
        let word: u32 = 1 | 2 << 10 | 3 << 20 | 2 << 30;
        assert_eq!(
            decode_floats(25, &[(NUM_FORMAT_ALL, 2)], &word.to_le_bytes()),
            [1.0, 2.0, 3.0, 2.0]
        );
        let word: u32 = 15 << 6 | (16 << 6 | 32) << 11 | 14 << 5 << 22;
        assert_eq!(decode_floats(22, &[], &word.to_le_bytes()), [1.0, 3.0, 0.5, 1.0]);
        let word: u32 = 256 | 128 << 9 | 16 << 27;
        assert_eq!(decode_floats(43, &[], &word.to_le_bytes()), [1.0, 0.5, 0.0, 1.0]);
    }

    #[test]
    fn swaps_big_endian_elements() {
        let bytes = [1.5f32.to_be_bytes(), (-2f32).to_be_bytes()].concat();
        assert_eq!(decode_floats(30, &[(ENDIAN_SWAP, 2)], &bytes), [1.5, -2.0, 0.0, 1.0]);
        assert_eq!(
            decode_floats(16, &[(ENDIAN_SWAP, 1)], &[0x3c, 0, 0xc0, 0]),
            [1.0, -2.0, 0.0, 1.0]
        );
    }

    #[test]
    fn computes_element_sizes_and_rejects_unsupported_formats() {
        let sizes =
            [1, 8, 43, 44, 46, 48, 35].map(|code| create_format(code, &[]).unwrap().get_size());
        assert_eq!(sizes, [1, 2, 4, 3, 6, 12, 16]);
        assert_eq!([0, 4, 49, 63].map(|code| create_format(code, &[])), [None; 4]);
    }
}
