//! The commands of a `[test]` section.

use std::str::FromStr;

use crate::opengl::{ScalarType, ValueType};

/// The limit on the size of a storage buffer.
const MAX_BUFFER_BYTES: usize = 1 << 26;

#[derive(Clone, Debug, PartialEq)]
pub enum Command {
    Uniform {
        name: String,
        value_type: ValueType,
        values: Vec<u64>,
    },
    ClearColor([f32; 4]),
    Clear,
    /// Draws x, y, width and height in clip coordinates.
    DrawRectangle([f32; 4]),
    DrawArrays {
        mode: u32,
        first: u32,
        count: u32,
    },
    /// Sets the number of vertices in a patch.
    PatchSize(u32),
    Compute([u32; 3]),
    Tolerance([f32; 4]),
    /// Compares the first channels of the pixels in x, y, width and height with `expected`.
    ProbePixels {
        rectangle: [usize; 4],
        expected: Vec<f32>,
    },
    CreateBuffer {
        binding: usize,
        size: usize,
    },
    WriteBuffer(BufferValue),
    ProbeBuffer(BufferValue),
    /// A statement that holds if the shaders link.
    LinkSuccess,
}

/// One value in a storage buffer.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct BufferValue {
    pub binding: usize,
    pub offset: usize,
    pub scalar: ScalarType,
    pub bits: u64,
}

impl Command {
    /// Parses `line` for a window of `size` pixels. Returns `None` if it is not a supported command.
    pub fn parse_line(line: &str, size: [usize; 2]) -> Option<Self> {
        let line = line.split('#').next()?;
        let words =
            line.split(|character: char| character.is_whitespace() || "(),;".contains(character));
        let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
        Some(match words[..] {
            ["uniform", type_name, name, ref values @ ..] => {
                let value_type = ValueType::from_name(type_name)?;
                let values = values.get(..value_type.count_components())?.iter();
                let values = values
                    .map(|word| parse_value(value_type.scalar, word))
                    .collect::<Option<_>>()?;
                Self::Uniform { name: name.into(), value_type, values }
            }
            ["clear"] => Self::Clear,
            ["clear", "color", ref color @ ..] => Self::ClearColor(parse_array(color)?),
            ["draw", "rect", "ortho", ref rectangle @ ..] => {
                let pixels: [f32; 4] = parse_array(rectangle)?;
                Self::DrawRectangle(std::array::from_fn(|index| {
                    2.0 * pixels[index] / size[index % 2] as f32 - if index < 2 { 1.0 } else { 0.0 }
                }))
            }
            ["draw", "rect", ref rectangle @ ..] => Self::DrawRectangle(parse_array(rectangle)?),
            ["draw", "arrays", mode, ref range @ ..] => {
                let [first, count] = parse_array(range)?;
                Self::DrawArrays { mode: parse_mode(mode)?, first, count }
            }
            ["patch", "parameter", "vertices", count] => Self::PatchSize(count.parse().ok()?),
            ["compute", ref counts @ ..] => Self::Compute(parse_array(counts)?),
            ["tolerance", ref values @ ..] => Self::Tolerance(parse_array(values)?),
            ["link", "success"] => Self::LinkSuccess,
            ["ssbo", binding, size] => {
                let size = size.parse().ok().filter(|&size| size <= MAX_BUFFER_BYTES)?;
                Self::CreateBuffer { binding: binding.parse().ok()?, size }
            }
            ["ssbo", binding, "subdata", scalar, offset, value] => {
                Self::WriteBuffer(parse_buffer_value(scalar, [binding, offset], value)?)
            }
            ["probe", "ssbo", scalar, binding, offset, "==", value] => {
                Self::ProbeBuffer(parse_buffer_value(scalar, [binding, offset], value)?)
            }
            ["probe", ref operands @ ..] => parse_pixel_probe(operands, size, false)?,
            ["relative", "probe", ref operands @ ..] => parse_pixel_probe(operands, size, true)?,
            _ => return None,
        })
    }
}

fn parse_array<T: FromStr, const N: usize>(words: &[&str]) -> Option<[T; N]> {
    let values: Vec<T> = words.iter().map(|word| word.parse().ok()).collect::<Option<_>>()?;
    values.try_into().ok()
}

/// Parses a number. As in piglit, a hexadecimal float is its bit pattern.
pub fn parse_value(scalar: ScalarType, word: &str) -> Option<u64> {
    match word.strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16).ok(),
        None => Some(scalar.encode_number(word.parse().ok()?)),
    }
}

fn parse_mode(name: &str) -> Option<u32> {
    // The position of each name is its value.
    let names = "POINTS LINES LINE_LOOP LINE_STRIP TRIANGLES TRIANGLE_STRIP TRIANGLE_FAN QUADS QUAD_STRIP \
                 POLYGON LINES_ADJACENCY LINE_STRIP_ADJACENCY TRIANGLES_ADJACENCY TRIANGLE_STRIP_ADJACENCY PATCHES";
    names
        .split(' ')
        .position(|candidate| Some(candidate) == name.strip_prefix("GL_"))
        .map(|mode| mode as u32)
}

fn parse_buffer_value(type_name: &str, position: [&str; 2], value: &str) -> Option<BufferValue> {
    let scalar = ValueType::from_name(type_name)?.scalar;
    let [binding, offset] = parse_array(&position)?;
    (offset <= MAX_BUFFER_BYTES).then_some(BufferValue {
        binding,
        offset,
        scalar,
        bits: parse_value(scalar, value)?,
    })
}

fn parse_pixel_probe(operands: &[&str], size: [usize; 2], is_relative: bool) -> Option<Command> {
    let (coordinate_count, channels, numbers) = match *operands {
        ["all", channels, ref numbers @ ..] => (0, channels, numbers),
        ["rect", channels, ref numbers @ ..] => (4, channels, numbers),
        [channels, ref numbers @ ..] => (2, channels, numbers),
        [] => return None,
    };
    let numbers: Vec<f32> = numbers.iter().map(|word| word.parse().ok()).collect::<Option<_>>()?;
    let (coordinates, color) = numbers.split_at_checked(coordinate_count)?;
    let expected =
        color.get(..matches!(channels, "rgb" | "rgba").then_some(channels.len())?)?.into();
    let mut rectangle = if coordinate_count == 0 { [0, 0, size[0], size[1]] } else { [1; 4] };
    for (index, &coordinate) in coordinates.iter().enumerate() {
        let scale = if is_relative { size[index % 2] as f32 } else { 1.0 };
        rectangle[index] = (coordinate * scale) as usize;
    }
    for axis in 0..2 {
        rectangle[axis] = rectangle[axis].min(size[axis] - 1);
        rectangle[axis + 2] = rectangle[axis + 2].min(size[axis] - rectangle[axis]);
    }
    Some(Command::ProbePixels { rectangle, expected })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse_line(line: &str) -> Option<Command> {
        Command::parse_line(line, [10, 20])
    }

    #[test]
    fn converts_each_kind_of_probe_to_a_rectangle() {
        for (line, rectangle) in [
            ("probe all rgb 0 1 0", [0, 0, 10, 20]),
            ("probe rgb 3 4 0 1 0 # comment", [3, 4, 1, 1]),
            ("relative probe rgb (1.0, 0.5) (0, 1, 0)", [9, 10, 1, 1]),
            ("relative probe rect rgb (0.5, 0.5, 0.5, 0.25) (0, 1, 0)", [5, 10, 5, 5]),
        ] {
            let expected = vec![0.0, 1.0, 0.0];
            assert_eq!(
                parse_line(line),
                Some(Command::ProbePixels { rectangle, expected }),
                "{line}"
            );
        }
    }

    #[test]
    fn rejects_unknown_and_incomplete_commands() {
        for line in [
            "probe",
            "probe depth 1 1 0.5",
            "uniform vec2 a 1",
            "draw rect tex 0 0 1 1 0 0 1 1",
            "ssbo 0 99999999999",
        ] {
            assert_eq!(parse_line(line), None, "{line}");
        }
    }
}
