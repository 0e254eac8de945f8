//! The block-compressed texture formats, which store 4 by 4 texels in each block.

use super::memory::SharedBuffer;
use crate::lane_mask::Lanes;

/// The width and the height of a block in texels.
pub(crate) const BLOCK_SIZE: u32 = 4;
const TEXELS_PER_BLOCK: usize = 16;
const FMT_8_8_8_8: u32 = 26;
const FMT_32_32_32_32_FLOAT: u32 = 35;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum BlockFormat {
    Bc1,
    Bc2,
    Bc3,
    Bc4 { is_signed: bool },
    Bc5 { is_signed: bool },
    Bc6 { is_signed: bool },
    Bc7,
}

impl BlockFormat {
    /// Returns the format that `DATA_FORMAT` selects, if it is block-compressed.
    pub fn from_data_format(data_format: u32, is_signed: bool) -> Option<Self> {
        Some(match data_format {
            49 => Self::Bc1,
            50 => Self::Bc2,
            51 => Self::Bc3,
            52 => Self::Bc4 { is_signed },
            53 => Self::Bc5 { is_signed },
            54 => Self::Bc6 { is_signed },
            55 => Self::Bc7,
            _ => return None,
        })
    }

    /// Returns the size of a block in bytes.
    pub fn get_block_size(self) -> u32 {
        if matches!(self, Self::Bc1 | Self::Bc4 { .. }) { 8 } else { 16 }
    }

    /// Returns the `DATA_FORMAT` of a decompressed texel.
    pub fn get_texel_data_format(self) -> u32 {
        if self.has_float_texels() { FMT_32_32_32_32_FLOAT } else { FMT_8_8_8_8 }
    }

    /// Returns whether a texel decompresses to four floats, rather than to four bytes.
    fn has_float_texels(self) -> bool {
        matches!(self, Self::Bc4 { .. } | Self::Bc5 { .. } | Self::Bc6 { .. })
    }

    /// Returns the words of the decompressed texel of each lane. The texel is in the block at the
    /// byte offset `offsets`, and `position` is its column and row in the level.
    pub(super) fn gather_texels(
        self,
        buffer: &SharedBuffer,
        offsets: &Lanes,
        [columns, rows]: [&Lanes; 2],
    ) -> [Lanes; 4] {
        let (mut words, mut texels) = ([[0; 64]; 4], [[0; 4]; TEXELS_PER_BLOCK]);
        for (lane, &offset) in offsets.iter().enumerate() {
            if lane == 0 || offsets[lane - 1] != offset {
                let block = [0, 1, 2, 3].map(|index| buffer.read_word(offset / 4 + index));
                texels = self.decompress_block(block.map(u32::to_le_bytes).as_flattened());
            }
            let index = rows[lane] % BLOCK_SIZE * BLOCK_SIZE + columns[lane] % BLOCK_SIZE;
            for (words, word) in words.iter_mut().zip(texels[index as usize]) {
                words[lane] = word;
            }
        }
        words
    }

    fn decompress_block(self, block: &[u8]) -> [[u32; 4]; TEXELS_PER_BLOCK] {
        let decompress_bytes = |decompress: fn(&[u8], &mut [u8], usize)| {
            let mut texels = [[0; 4]; TEXELS_PER_BLOCK];
            decompress(block, texels.as_flattened_mut(), 4 * BLOCK_SIZE as usize);
            texels.map(|bytes| [u32::from_le_bytes(bytes), 0, 0, 0])
        };
        type FloatDecompressor = fn(&[u8], &mut [f32], usize, bool);
        let decompress_floats = |decompress: FloatDecompressor, channel_count: usize, is_signed| {
            let mut values = [0.0; 3 * TEXELS_PER_BLOCK];
            decompress(block, &mut values, channel_count * BLOCK_SIZE as usize, is_signed);
            std::array::from_fn(|index| {
                let mut texel = [0.0, 0.0, 0.0, 1.0];
                texel[..channel_count]
                    .copy_from_slice(&values[channel_count * index..][..channel_count]);
                texel.map(f32::to_bits)
            })
        };
        match self {
            Self::Bc1 => decompress_bytes(bcdec_rs::bc1),
            Self::Bc2 => decompress_bytes(bcdec_rs::bc2),
            Self::Bc3 => decompress_bytes(bcdec_rs::bc3),
            Self::Bc4 { is_signed } => decompress_floats(bcdec_rs::bc4_float, 1, is_signed),
            Self::Bc5 { is_signed } => decompress_floats(bcdec_rs::bc5_float, 2, is_signed),
            Self::Bc6 { is_signed } => decompress_floats(bcdec_rs::bc6h_float, 3, is_signed),
            Self::Bc7 => decompress_bytes(bcdec_rs::bc7),
        }
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};

    use super::*;

    #[test]
    fn selects_the_texel_of_each_lane_within_its_block() {
        // The end points are red and blue, and only the texel in column 1 of row 2 is blue.
        let buffer = SharedBuffer::from_words(vec![0x001f_f800, 1 << 18]);
        let columns = std::array::from_fn(|lane| lane as u32 % 4 + 4);
        let rows = std::array::from_fn(|lane| lane as u32 / 4);
        let [texels, ..] = BlockFormat::Bc1.gather_texels(&buffer, &[0; 64], [&columns, &rows]);
        assert_eq!(texels[8..11], [0xff00_00ff, 0xffff_0000, 0xff00_00ff]);
    }

    #[test]
    fn random_blocks_decompress_without_nans() {
        let mut random = rand::rngs::Xoshiro256PlusPlus::seed_from_u64(1);
        for _ in 0..20_000 {
            let format =
                BlockFormat::from_data_format(random.random_range(49..=55), random.random());
            let format = format.unwrap();
            let texels = format.decompress_block(&random.random::<[u8; 16]>());
            let is_number = |&bits: &u32| !f32::from_bits(bits).is_nan();
            assert!(!format.has_float_texels() || texels.as_flattened().iter().all(is_number));
        }
    }
}
