//! A file as text, with what it takes to write the same bytes back.

use std::borrow::Cow;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    Utf8,
    Utf8WithBom,
    Utf16Le,
    Utf16Be,
    /// Any legacy encoding, read one byte to one character so that nothing is lost.
    SingleByte,
}

/// Decoded text without its byte order mark. Line endings stay as they are.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Document<'a> {
    pub text: Cow<'a, str>,
    pub encoding: Encoding,
}

const UTF8_BOM: &[u8] = b"\xEF\xBB\xBF";

impl<'a> Document<'a> {
    /// `None` for a binary file.
    pub fn decode(bytes: &'a [u8]) -> Option<Self> {
        let (text, encoding) = match bytes {
            [0xFF, 0xFE, rest @ ..] => (utf16(rest, u16::from_le_bytes)?, Encoding::Utf16Le),
            [0xFE, 0xFF, rest @ ..] => (utf16(rest, u16::from_be_bytes)?, Encoding::Utf16Be),
            _ if bytes.contains(&0) => return None,
            _ => match std::str::from_utf8(bytes) {
                Ok(text) => match text.strip_prefix('\u{feff}') {
                    Some(text) => (text.into(), Encoding::Utf8WithBom),
                    None => (text.into(), Encoding::Utf8),
                },
                Err(_) => (bytes.iter().copied().map(char::from).collect(), Encoding::SingleByte),
            },
        };
        Some(Self { text, encoding })
    }
}

impl Encoding {
    /// `None` if `text` holds a character that this encoding cannot carry.
    pub fn encode(self, text: &str) -> Option<Vec<u8>> {
        let units = || std::iter::once(0xFEFF).chain(text.encode_utf16());
        match self {
            Self::Utf8 => Some(text.into()),
            Self::Utf8WithBom => Some([UTF8_BOM, text.as_bytes()].concat()),
            Self::Utf16Le => Some(units().flat_map(u16::to_le_bytes).collect()),
            Self::Utf16Be => Some(units().flat_map(u16::to_be_bytes).collect()),
            Self::SingleByte => text.chars().map(|c| u8::try_from(c).ok()).collect(),
        }
    }
}

fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Option<Cow<'static, str>> {
    let (pairs, []) = bytes.as_chunks::<2>() else { return None };
    let text: String =
        char::decode_utf16(pairs.iter().copied().map(unit)).collect::<Result<_, _>>().ok()?;
    (!text.contains('\0')).then_some(text.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_encoding_is_written_back_byte_for_byte() {
        let files: [(&[u8], Encoding); 5] = [
            ("café\r\n".as_bytes(), Encoding::Utf8),
            (b"\xEF\xBB\xBFcaf\xC3\xA9\r\n", Encoding::Utf8WithBom),
            (b"\xFF\xFEc\0a\0f\0\xE9\0\r\0\n\0", Encoding::Utf16Le),
            (b"\xFE\xFF\0c\0a\0f\0\xE9\0\r\0\n", Encoding::Utf16Be),
            (b"caf\xE9\r\n", Encoding::SingleByte),
        ];
        for (bytes, encoding) in files {
            let document = Document::decode(bytes).unwrap();
            assert_eq!((&*document.text, document.encoding), ("café\r\n", encoding));
            assert_eq!(encoding.encode(&document.text).unwrap(), bytes);
        }
    }

    #[test]
    fn binary_files_are_not_documents() {
        assert_eq!(Document::decode(b"\x89PNG\0\0"), None);
        assert_eq!(Document::decode(b"\xFF\xFEodd"), None);
    }
}
