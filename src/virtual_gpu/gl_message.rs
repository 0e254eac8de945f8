//! The messages between the GL server and its client. The server also includes this file, so it uses
//! only `std`.

use std::io::{self, Read, Write};

/// An argument or a result of an EGL or OpenGL function.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Argument {
    /// An integer or a handle.
    Value(u64),
    /// A pointer to these bytes.
    Input(Vec<u8>),
    /// A pointer to these bytes, which the reply contains after the function has changed them.
    Output(Vec<u8>),
    /// An array of pointers to these strings, each of which ends in a zero byte.
    Strings(Vec<u8>),
}

/// Encodes the number of `items`, and then the tag, the length and the bytes of each.
pub fn write_message(out: &mut impl Write, items: &[Argument]) -> io::Result<()> {
    let mut message = vec![items.len() as u8];
    for item in items {
        let (tag, bytes): (u8, &[u8]) = match item {
            Argument::Value(value) => (0, &value.to_le_bytes()),
            Argument::Input(bytes) => (1, bytes),
            Argument::Output(bytes) => (2, bytes),
            Argument::Strings(bytes) => (3, bytes),
        };
        message.push(tag);
        message.extend((bytes.len() as u32).to_le_bytes());
        message.extend(bytes);
    }
    out.write_all(&message)
}

pub fn read_message(input: &mut impl Read) -> io::Result<Vec<Argument>> {
    let [item_count] = read_array(input)?;
    let read_item = |_| {
        let [tag, length @ ..] = read_array::<5>(input)?;
        if tag == 0 {
            return Ok(Argument::Value(u64::from_le_bytes(read_array(input)?)));
        }
        let mut bytes = vec![0; u32::from_le_bytes(length) as usize];
        input.read_exact(&mut bytes)?;
        Ok(match tag {
            1 => Argument::Input(bytes),
            2 => Argument::Output(bytes),
            _ => Argument::Strings(bytes),
        })
    };
    (0..item_count).map(read_item).collect()
}

fn read_array<const N: usize>(input: &mut impl Read) -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    input.read_exact(&mut bytes).map(|()| bytes)
}
