//! From a file's bytes to text, and back to the same bytes.

use encoding_rs::WINDOWS_1252;

const BOM: char = '\u{feff}';

/// How a file was saved.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Encoding {
    pub(super) charset: Charset,
    /// Tools that add a mark without looking leave more than one.
    byte_order_marks: usize,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Charset {
    #[default]
    Utf8,
    Utf16Le,
    Utf16Be,
    Windows1252,
}

/// The text of a UTF-8, UTF-16 or Windows-1252 file, with no byte order mark and `\n` line ends.
/// The error names the cause and the fix.
pub fn decode(bytes: &[u8]) -> Result<String, String> {
    let (text, _) =
        Encoding::decode(bytes).map_err(|cause| format!("{cause}; save it as UTF-8"))?;
    Ok(if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n") } else { text })
}

impl Encoding {
    /// The text with its own line ends, and how to write it back.
    pub(super) fn decode(bytes: &[u8]) -> Result<(String, Self), String> {
        let (mut text, charset) = match bytes {
            [0xff, 0xfe, 0, 0, ..] | [0, 0, 0xfe, 0xff, ..] => {
                return Err("the file is in UTF-32".to_owned());
            }
            [0xff, 0xfe, ..] | [1..=0xff, 0, ..] => {
                (utf16(bytes, u16::from_le_bytes)?, Charset::Utf16Le)
            }
            [0xfe, 0xff, ..] | [0, 1..=0xff, ..] => {
                (utf16(bytes, u16::from_be_bytes)?, Charset::Utf16Be)
            }
            _ => match str::from_utf8(bytes) {
                Ok(text) => (text.to_owned(), Charset::Utf8),
                Err(_) if looks_western(bytes) => {
                    let (text, _) = WINDOWS_1252.decode_without_bom_handling(bytes);
                    (text.into_owned(), Charset::Windows1252)
                }
                Err(error) => {
                    let line = bytes[..error.valid_up_to()].split(|&byte| byte == b'\n').count();
                    return Err(format!("line {line} of the file is not valid UTF-8"));
                }
            },
        };
        if let Some(at) = text.find('\0') {
            let line = text[..at].split('\n').count();
            return Err(format!(
                "line {line} holds a NUL byte: the file is not text, or mixes encodings"
            ));
        }
        let byte_order_marks = text.chars().take_while(|&c| c == BOM).count();
        text.drain(..byte_order_marks * BOM.len_utf8());
        Ok((text, Self { charset, byte_order_marks }))
    }

    /// Text that Windows-1252 cannot carry there and back is written as UTF-8, so nothing is lost.
    pub(super) fn encode(self, text: &str) -> Vec<u8> {
        let marks = BOM.to_string().repeat(self.byte_order_marks);
        let units = marks.encode_utf16().chain(text.encode_utf16());
        match self.charset {
            Charset::Utf8 => [marks.as_bytes(), text.as_bytes()].concat(),
            Charset::Utf16Le => units.flat_map(u16::to_le_bytes).collect(),
            Charset::Utf16Be => units.flat_map(u16::to_be_bytes).collect(),
            Charset::Windows1252 => match WINDOWS_1252.encode(text) {
                (bytes, _, false) if looks_western(&bytes) => bytes.into_owned(),
                _ => text.as_bytes().to_vec(),
            },
        }
    }
}

fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Result<String, String> {
    let (pairs, odd_byte) = bytes.as_chunks::<2>();
    let text: Result<String, _> = char::decode_utf16(pairs.iter().copied().map(unit)).collect();
    text.ok()
        .filter(|_| odd_byte.is_empty())
        .ok_or_else(|| "the file starts as UTF-16, but is cut short or mixes encodings".to_owned())
}

/// Western text has a few accents among ASCII letters. Other legacy encodings have long runs of
/// high bytes, and damaged UTF-8 has valid sequences too: reading those this way would garble them.
fn looks_western(bytes: &[u8]) -> bool {
    bytes.utf8_chunks().all(|chunk| chunk.valid().is_ascii())
        && bytes.split(u8::is_ascii).all(|run| run.len() <= 3)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_encoding_comes_back_as_it_was() {
        let text = "a: café\r\nb: 1\n";
        let marked = format!("{BOM}{text}");
        for bytes in [
            text.as_bytes().to_vec(),
            marked.as_bytes().to_vec(),
            format!("{BOM}{marked}").into_bytes(),
            marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            b"a: caf\xe9\r\nb: 1\n".to_vec(),
        ] {
            let (read, encoding) = Encoding::decode(&bytes).unwrap();
            assert_eq!(read, text);
            assert_eq!(encoding.encode(&read), bytes);
            assert_eq!(decode(&bytes).unwrap(), "a: café\nb: 1\n");
        }
    }

    #[test]
    fn a_western_file_becomes_utf8_when_it_must() {
        let (_, encoding) = Encoding::decode(b"caf\xe9 ").unwrap();
        assert_eq!(encoding.encode("café 日本"), "café 日本".as_bytes());
    }

    #[test]
    fn refuses_what_it_would_garble() {
        let cases: [(&[u8], &str); 5] = [
            (b"a: \xc3\xa9\nb: \xe9\n", "line 2"),
            (b"a: \xef\xf0\xe8\xe2\xe5\xf2", "not valid UTF-8"),
            (b"\xff\xfea\0b", "cut short"),
            (b"\xff\xfe\0\0a\0\0\0", "UTF-32"),
            (b"a: 1\nb\0:\0", "NUL"),
        ];
        for (bytes, cause) in cases {
            assert!(decode(bytes).unwrap_err().contains(cause), "{cause}");
        }
    }
}
