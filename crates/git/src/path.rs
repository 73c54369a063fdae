//! Paths inside a working tree, as `/`-separated text that can hold any bytes.
//!
//! Inside this crate they are relative to the tree's root, which is the empty path. They become
//! relative to the project only on their way out.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

/// A byte that is not UTF-8 is kept as this private-use code point plus its value.
const ESCAPE: u32 = 0x10_FE00;

fn escaped_byte(character: char) -> Option<u8> {
    u8::try_from(u32::from(character).checked_sub(ESCAPE)?).ok()
}

pub(crate) fn encode(bytes: &[u8]) -> String {
    let escape = |byte: &u8| char::from_u32(ESCAPE + u32::from(*byte));
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        for character in chunk.valid().chars() {
            match escaped_byte(character) {
                Some(_) => text.extend(character.to_string().as_bytes().iter().filter_map(escape)),
                None => text.push(character),
            }
        }
        text.extend(chunk.invalid().iter().filter_map(escape));
    }
    text
}

pub(crate) fn decode(text: &str) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(text.len());
    for character in text.chars() {
        match escaped_byte(character) {
            Some(byte) => bytes.push(byte),
            None => bytes.extend(character.encode_utf8(&mut [0; 4]).as_bytes()),
        }
    }
    bytes
}

pub(crate) fn from_os(path: impl AsRef<Path>) -> String {
    encode(path.as_ref().as_os_str().as_bytes())
}

pub(crate) fn to_os(text: &str) -> PathBuf {
    OsString::from_vec(decode(text)).into()
}

pub(crate) fn join(folder: &str, name: &str) -> String {
    if folder.is_empty() { name.to_owned() } else { format!("{folder}/{name}") }
}

/// The folder and the name.
pub(crate) fn split(path: &str) -> (&str, &str) {
    path.rsplit_once('/').unwrap_or(("", path))
}

/// The folders above a path, outermost first, without the root.
pub(crate) fn parents(path: &str) -> impl DoubleEndedIterator<Item = &str> {
    path.match_indices('/').map(|(at, _)| &path[..at])
}

/// Whether `path` is `folder` or lies in it.
pub(crate) fn is_within(path: &str, folder: &str) -> bool {
    path.strip_prefix(folder).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// Whether the set holds the path or a folder above it.
pub(crate) fn covers(set: &BTreeSet<String>, path: &str) -> bool {
    set.contains(path) || parents(path).any(|folder| set.contains(folder))
}

/// The range of all paths below a folder: `0` is the character after `/`.
pub(crate) fn below(folder: &str) -> std::ops::Range<String> {
    format!("{folder}/")..format!("{folder}0")
}

/// Whether git would store a file or folder of this name.
pub(crate) fn is_valid_name(name: &str) -> bool {
    !matches!(name, "" | "." | "..")
        && !name.eq_ignore_ascii_case(".git")
        && !name.contains(['/', '\0'])
}

/// A path from the root, as seen from the project at `prefix`.
pub(crate) fn in_project(prefix: &str, path: &str) -> String {
    let mut steps = String::new();
    let mut folder = prefix;
    while !folder.is_empty() {
        if let Some(rest) = path.strip_prefix(folder).and_then(|rest| rest.strip_prefix('/')) {
            return steps + rest;
        }
        steps.push_str("../");
        folder = split(folder).0;
    }
    steps + path
}

/// The reverse of [`in_project`]; `None` for a path that leaves the repository.
pub(crate) fn from_project(prefix: &str, path: &str) -> Option<String> {
    let mut parts: Vec<&str> = prefix.split('/').filter(|part| !part.is_empty()).collect();
    for part in path.split('/') {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()?),
            name => parts.push(name),
        }
    }
    (!path.starts_with('/')).then(|| parts.join("/"))
}

/// Paths as git reads them with `-z`.
pub(crate) fn to_list(paths: impl IntoIterator<Item = impl AsRef<str>>) -> Vec<u8> {
    paths.into_iter().flat_map(|path| decode(path.as_ref()).into_iter().chain([0])).collect()
}

/// The records that git prints with `-z`.
pub(crate) fn from_list(bytes: &[u8]) -> impl Iterator<Item = String> {
    bytes.split(|byte| *byte == 0).filter(|record| !record.is_empty()).map(encode)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_bytes_survive_the_round_trip() {
        let lookalike = "\u{10FEFF}".as_bytes();
        for bytes in [b"plain/a b".as_slice(), "é日本".as_bytes(), b"\xff\xc3(", lookalike] {
            assert_eq!(decode(&encode(bytes)), bytes);
        }
        assert_ne!(encode(lookalike), encode(b"\xff"));
    }

    #[test]
    fn paths_move_between_root_and_project() {
        for (prefix, path, seen) in [
            ("", "a/b", "a/b"),
            ("app", "app/x", "x"),
            ("app", "apple/x", "../apple/x"),
            ("a/b", "a/c", "../c"),
            ("a/b", "top", "../../top"),
        ] {
            assert_eq!(in_project(prefix, path), seen);
            assert_eq!(from_project(prefix, seen).as_deref(), Some(path));
        }
        assert_eq!(from_project("a", "../../x"), None);
        assert_eq!(from_project("a", "/x"), None);
    }
}
