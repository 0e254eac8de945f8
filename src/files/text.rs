//! Decoding of text files.

use std::borrow::Cow;

/// The error for a file that starts with a UTF-16 byte order mark.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the file is UTF-16 text; save it as UTF-8")]
pub struct Utf16Error;

/// Decodes `bytes` as UTF-8, replacing invalid sequences with U+FFFD.
///
/// Removes leading byte order marks, and converts CRLF and CR line endings to LF.
pub fn decode_text(mut bytes: &[u8]) -> Result<Cow<'_, str>, Utf16Error> {
    if let [0xff, 0xfe, ..] | [0xfe, 0xff, ..] = bytes {
        return Err(Utf16Error);
    }
    while let Some(content) = bytes.strip_prefix("\u{feff}".as_bytes()) {
        bytes = content;
    }
    let text = String::from_utf8_lossy(bytes);
    Ok(if text.contains('\r') {
        text.replace("\r\n", "\n").replace('\r', "\n").into()
    } else {
        text
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn normalizes_byte_order_mark_and_line_endings() {
        assert_eq!(decode_text(b"\xef\xbb\xbfa\r\nb\rc\n\xff").unwrap(), "a\nb\nc\n\u{fffd}");
    }

    #[test]
    fn rejects_utf16() {
        assert_eq!(decode_text(b"\xff\xfea\0"), Err(Utf16Error));
        assert_eq!(decode_text(b"\xfe\xff\0a"), Err(Utf16Error));
    }
}
