//! From a file's bytes to text, and back to the same bytes.

use std::path::Path;

use encoding_rs::{UTF_8, UTF_16BE, UTF_16LE};

use crate::Diagnostic;

/// The name of a file that came through a pipe.
pub const STDIN: &str = "stdin";
const BOM: char = '\u{feff}';

/// How a file was saved.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Encoding {
    charset: &'static encoding_rs::Encoding,
    /// Tools that add a mark without looking leave more than one.
    byte_order_marks: usize,
}

/// The text of the file at `path`, with no byte order mark and `\n` line ends. The error names the
/// cause and the fix.
pub fn decode(path: &Path, bytes: &[u8]) -> Result<String, String> {
    let (text, _) = Encoding::decode(&path.display().to_string(), bytes)
        .map_err(|refusal| format!("{}; {}", refusal.message, refusal.hint))?;
    Ok(if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n") } else { text })
}

impl Encoding {
    pub(super) const PLAIN: Self = Self { charset: UTF_8, byte_order_marks: 0 };

    /// The text with its own line ends, and how to write it back. A file is UTF-8 unless a byte
    /// order mark says UTF-16. Nothing is guessed, since a wrong guess could change a command.
    pub(super) fn decode(name: &str, bytes: &[u8]) -> Result<(String, Self), Box<Diagnostic>> {
        let (text, charset, is_damaged) = UTF_8.decode(bytes);
        if is_damaged || text.contains('\0') {
            return Err(Box::new(refusal(name, bytes, &text, charset)));
        }
        let has_mark = encoding_rs::Encoding::for_bom(bytes).is_some();
        let further_marks = text.chars().take_while(|&character| character == BOM).count();
        let byte_order_marks = usize::from(has_mark) + further_marks;
        Ok((text.trim_start_matches(BOM).to_owned(), Self { charset, byte_order_marks }))
    }

    pub(super) fn encode(self, text: &str) -> Vec<u8> {
        let marked = BOM.to_string().repeat(self.byte_order_marks) + text;
        // The library writes no UTF-16.
        if self.charset == UTF_16LE {
            marked.encode_utf16().flat_map(u16::to_le_bytes).collect()
        } else if self.charset == UTF_16BE {
            marked.encode_utf16().flat_map(u16::to_be_bytes).collect()
        } else {
            marked.into_bytes()
        }
    }
}

/// Names the first line that cannot be read. `text` has U+FFFD in place of each such byte.
fn refusal(
    name: &str,
    bytes: &[u8],
    text: &str,
    charset: &'static encoding_rs::Encoding,
) -> Diagnostic {
    // A U+FFFD that the file itself holds is no fault.
    let readable = match bytes.utf8_chunks().next().filter(|_| charset == UTF_8) {
        Some(start) => start.valid().split('\0').next(),
        None => text.split(['\0', char::REPLACEMENT_CHARACTER]).next(),
    };
    let line = readable.unwrap_or_default().replace("\r\n", "\n").split(['\n', '\r']).count();
    let hint = match likely_encoding(bytes, text) {
        Some(from) => {
            let command = conversion(name, from);
            format!(
                "convert the file with `{command}`; if it is not {from}, name its encoding there"
            )
        }
        None => "the file is cut short, mixes encodings or is no text; retype that line".to_owned(),
    };
    Diagnostic::error(name, format!("line {line} is not {} text", charset.name()), hint)
}

/// For the advice only. None if part of the file is Unicode, which a conversion would garble.
fn likely_encoding(bytes: &[u8], text: &str) -> Option<&'static str> {
    let lost = text.matches(char::REPLACEMENT_CHARACTER).count();
    let read = text.chars().filter(|character| !character.is_ascii()).count() - lost;
    match bytes {
        [0xff, 0xfe, 0, 0, ..] | [0, 0, 0xfe, 0xff, ..] => Some("UTF-32"),
        _ if encoding_rs::Encoding::for_bom(bytes).is_some() => None,
        [1..=0xff, 0, ..] => Some("UTF-16LE"),
        [0, 1..=0xff, ..] => Some("UTF-16BE"),
        _ => (lost > read && !text.contains('\0')).then_some("WINDOWS-1252"),
    }
}

/// The file is replaced only if all of it could be converted.
fn conversion(name: &str, from: &str) -> String {
    let iconv = format!("iconv -f {from} -t UTF-8");
    match shlex::try_quote(name) {
        Ok(file) if name != STDIN => {
            format!("{iconv} < {file} > {file}.utf8 && mv {file}.utf8 {file}")
        }
        _ => iconv,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_encoding_comes_back_as_it_was() {
        let text = "a: café \u{fffd}\r\nb: 1\n";
        let marked = format!("{BOM}{text}");
        for bytes in [
            text.as_bytes().to_vec(),
            marked.as_bytes().to_vec(),
            format!("{BOM}{marked}").into_bytes(),
            marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        ] {
            let (read, encoding) = Encoding::decode("f", &bytes).unwrap();
            assert_eq!(read, text);
            assert_eq!(encoding.encode(&read), bytes);
            assert_eq!(decode(Path::new("f"), &bytes).unwrap(), "a: café \u{fffd}\nb: 1\n");
        }
    }

    #[test]
    fn anything_else_is_refused_with_its_line_and_the_fix() {
        let cases: [(&[u8], &str, &str); 10] = [
            (
                b"a\r\nb\rcaf\xe9\n",
                "line 3 is not UTF-8",
                "iconv -f WINDOWS-1252 -t UTF-8 < 'a b' >",
            ),
            (b"a\0:\0\n\0", "line 1 is not UTF-8", "iconv -f UTF-16LE"),
            (b"\0a\0\xe9\0\n", "line 1 is not UTF-8", "iconv -f UTF-16BE"),
            (b"\xff\xfe\0\0a\0\0\0", "line 1", "iconv -f UTF-32"),
            (b"\xef\xbb\xbfa\n\xe9\n", "line 2 is not UTF-8", "retype"),
            (b"\xe9\ncaf\xc3\xa9\n", "line 1", "retype"),
            (b"\xef\xbf\xbd\n\xc3\xa9\xc3\xa9\n\xe9", "line 3", "retype"),
            (b"\xff\xfea\0\n\0b", "line 2 is not UTF-16LE", "cut short"),
            (b"a: 1\nb\0:\0", "line 2", "mixes encodings"),
            (b"\0", "line 1", "no text"),
        ];
        for (bytes, cause, fix) in cases {
            let refusal = decode(Path::new("a b"), bytes).unwrap_err();
            assert!(refusal.contains(cause) && refusal.contains(fix), "{refusal}");
        }
        let piped = decode(Path::new(STDIN), b"\xe9").unwrap_err();
        assert!(piped.contains("`iconv -f WINDOWS-1252 -t UTF-8`"), "{piped}");
    }
}
