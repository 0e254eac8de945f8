//! The types of GLSL variables, and their OpenGL codes.

use std::fmt;

use glow::*;
use strum::VariantArray;

use crate::data::Element;
use crate::program::Scalar;

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, strum::Display, strum::VariantArray,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum ScalarType {
    Float,
    Double,
    Int,
    Uint,
    Bool,
}

impl ScalarType {
    /// Returns the type with which a value is stored in a buffer.
    pub fn to_scalar(self) -> Scalar {
        [Scalar::F32, Scalar::F64, Scalar::I32, Scalar::U32, Scalar::U32][self as usize]
    }

    pub fn is_float(self) -> bool {
        self.to_scalar().is_float()
    }

    pub fn get_size(self) -> usize {
        self.to_scalar().size()
    }

    /// Returns the bits of the value that is nearest to `number`. A negative `uint` wraps.
    pub fn encode_number(self, number: f64) -> u64 {
        match self {
            Self::Float => (number as f32).to_bits().into(),
            Self::Double => number.to_bits(),
            Self::Int | Self::Uint => (number as i64 as u32).into(),
            Self::Bool => (number != 0.0).into(),
        }
    }

    pub fn decode_number(self, bits: u64) -> f64 {
        match self {
            Self::Float => f32::from_bits(bits as u32).into(),
            Self::Double => f64::from_bits(bits),
            Self::Int => (bits as i32).into(),
            Self::Uint | Self::Bool => bits as f64,
        }
    }

    pub fn format_value(self, bits: u64) -> String {
        Element::new(self.to_scalar(), bits).to_string()
    }

    /// Returns the little-endian bytes of `values`.
    pub fn pack_values(self, values: impl IntoIterator<Item = u64>) -> Vec<u8> {
        values
            .into_iter()
            .flat_map(|bits| bits.to_le_bytes().into_iter().take(self.get_size()))
            .collect()
    }

    /// Returns the value at the start of `bytes`.
    pub fn read_value(self, bytes: &[u8]) -> u64 {
        bytes.iter().take(self.get_size()).rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte))
    }

    /// Returns the codes of the scalar type and of its vectors.
    fn get_vector_codes(self) -> [u32; 4] {
        match self {
            Self::Float => [FLOAT, FLOAT_VEC2, FLOAT_VEC3, FLOAT_VEC4],
            Self::Double => [DOUBLE, DOUBLE_VEC2, DOUBLE_VEC3, DOUBLE_VEC4],
            Self::Int => [INT, INT_VEC2, INT_VEC3, INT_VEC4],
            Self::Uint => [UNSIGNED_INT, UNSIGNED_INT_VEC2, UNSIGNED_INT_VEC3, UNSIGNED_INT_VEC4],
            Self::Bool => [BOOL, BOOL_VEC2, BOOL_VEC3, BOOL_VEC4],
        }
    }

    pub fn get_code(self) -> u32 {
        self.get_vector_codes()[0]
    }
}

/// A scalar, a vector or a matrix. It displays as its GLSL name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ValueType {
    pub scalar: ScalarType,
    /// The number of components of a vector or of a matrix's column.
    pub row_count: usize,
    pub column_count: usize,
}

impl ValueType {
    pub fn from_vector(scalar: ScalarType, row_count: usize) -> Self {
        Self { scalar, row_count, column_count: 1 }
    }

    /// Returns every type.
    pub fn iter_types() -> impl Iterator<Item = Self> {
        ScalarType::VARIANTS.iter().flat_map(|&scalar| {
            let shapes = (1..=4).flat_map(|columns| (1..=4).map(move |rows| (columns, rows)));
            shapes
                .filter(move |&(columns, rows)| columns == 1 || rows > 1 && scalar.is_float())
                .map(move |(column_count, row_count)| Self { scalar, row_count, column_count })
        })
    }

    pub fn from_code(code: u32) -> Option<Self> {
        Self::iter_types().find(|value_type| value_type.get_code() == code)
    }

    /// Parses a GLSL name, such as `mat2` or `mat2x2`.
    pub fn from_name(name: &str) -> Option<Self> {
        Self::iter_types().find(|value_type| {
            let Self { row_count, column_count, .. } = value_type;
            let short_name =
                name.strip_suffix(&format!("x{row_count}")).filter(|_| row_count == column_count);
            value_type.to_string() == short_name.unwrap_or(name)
        })
    }

    pub fn count_components(self) -> usize {
        self.row_count * self.column_count
    }

    fn get_code(self) -> u32 {
        // The codes of the square matrices precede the six others, which are in order of columns.
        let [first_square, first_other] = match self.scalar {
            ScalarType::Float => [FLOAT_MAT2, FLOAT_MAT2x3],
            _ => [DOUBLE_MAT2, DOUBLE_MAT2x3],
        };
        let [rows, columns] = [self.row_count, self.column_count].map(|count| count as u32);
        match columns {
            1 => self.scalar.get_vector_codes()[self.row_count - 1],
            _ if rows == columns => first_square + columns - 2,
            _ => first_other + 2 * (columns - 2) + rows - 2 - u32::from(rows > columns),
        }
    }
}

impl fmt::Display for ValueType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let prefix = ["", "d", "i", "u", "b"][self.scalar as usize];
        match (self.column_count, self.row_count) {
            (1, 1) => self.scalar.fmt(f),
            (1, rows) => write!(f, "{prefix}vec{rows}"),
            (columns, rows) if columns == rows => write!(f, "{prefix}mat{rows}"),
            (columns, rows) => write!(f, "{prefix}mat{columns}x{rows}"),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SamplerType {
    pub target: u32,
    pub scalar: ScalarType,
    pub is_shadow: bool,
}

impl SamplerType {
    pub fn from_code(code: u32) -> Option<Self> {
        // Each target, with its float, int, uint and shadow samplers.
        #[rustfmt::skip]
        const CODES: [(u32, [u32; 4]); 9] = [
            (TEXTURE_1D, [SAMPLER_1D, INT_SAMPLER_1D, UNSIGNED_INT_SAMPLER_1D, SAMPLER_1D_SHADOW]),
            (TEXTURE_2D, [SAMPLER_2D, INT_SAMPLER_2D, UNSIGNED_INT_SAMPLER_2D, SAMPLER_2D_SHADOW]),
            (TEXTURE_3D, [SAMPLER_3D, INT_SAMPLER_3D, UNSIGNED_INT_SAMPLER_3D, NONE]),
            (TEXTURE_BUFFER, [SAMPLER_BUFFER, INT_SAMPLER_BUFFER, UNSIGNED_INT_SAMPLER_BUFFER, NONE]),
            (TEXTURE_CUBE_MAP,
             [SAMPLER_CUBE, INT_SAMPLER_CUBE, UNSIGNED_INT_SAMPLER_CUBE, SAMPLER_CUBE_SHADOW]),
            (TEXTURE_RECTANGLE,
             [SAMPLER_2D_RECT, INT_SAMPLER_2D_RECT, UNSIGNED_INT_SAMPLER_2D_RECT, SAMPLER_2D_RECT_SHADOW]),
            (TEXTURE_1D_ARRAY,
             [SAMPLER_1D_ARRAY, INT_SAMPLER_1D_ARRAY, UNSIGNED_INT_SAMPLER_1D_ARRAY, SAMPLER_1D_ARRAY_SHADOW]),
            (TEXTURE_2D_ARRAY,
             [SAMPLER_2D_ARRAY, INT_SAMPLER_2D_ARRAY, UNSIGNED_INT_SAMPLER_2D_ARRAY, SAMPLER_2D_ARRAY_SHADOW]),
            (TEXTURE_CUBE_MAP_ARRAY,
             [SAMPLER_CUBE_MAP_ARRAY, INT_SAMPLER_CUBE_MAP_ARRAY, UNSIGNED_INT_SAMPLER_CUBE_MAP_ARRAY,
              SAMPLER_CUBE_MAP_ARRAY_SHADOW]),
        ];
        CODES.into_iter().find_map(|(target, codes)| {
            let index = codes.iter().position(|&candidate| candidate == code)?;
            let scalar = [ScalarType::Float, ScalarType::Int, ScalarType::Uint][index % 3];
            Some(Self { target, scalar, is_shadow: index == 3 })
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn codes_and_names_identify_the_same_types() {
        for (code, name) in [
            (UNSIGNED_INT, "uint"),
            (BOOL_VEC3, "bvec3"),
            (FLOAT_MAT3, "mat3"),
            (FLOAT_MAT4, "mat4x4"),
            (FLOAT_MAT2x4, "mat2x4"),
            (FLOAT_MAT3x2, "mat3x2"),
            (FLOAT_MAT3x4, "mat3x4"),
            (DOUBLE_MAT4x3, "dmat4x3"),
        ] {
            assert_eq!(ValueType::from_code(code).unwrap(), ValueType::from_name(name).unwrap());
        }
    }
}
