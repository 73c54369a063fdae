//! Line diffs of single files, in bounded memory.

use std::collections::HashSet;
use std::fmt::Write;

use super::Objects;
use crate::{Change, Entry, Error, FileDiff, Kind, Line, Result, path};

/// A larger file gets no patch, but its new lines are still listed.
const LARGEST_PATCHED: usize = 4 << 20;
/// A larger file is not read at all.
const LARGEST_READ: usize = 64 << 20;
/// A shorter run of text in a binary file is noise, and too short for a credential.
const SHORTEST_STRING: usize = 12;

impl Objects {
    /// The diff of a change. `path` is its path from the root, which is what a patch names.
    pub(crate) fn diff(&self, change: &Change, path: &str, withhold: bool) -> Result<FileDiff> {
        let mut diff = FileDiff { change: change.clone(), ..FileDiff::default() };
        let notice = |what: &str| format!("{} {what}\n", quote(path));
        if withhold {
            diff.patch = notice("has a secret-like name: its content is withheld");
            return Ok(diff);
        }
        let (Some(old), Some(new)) = (self.content(&change.old)?, self.content(&change.new)?)
        else {
            diff.binary = true;
            diff.patch = notice("is over 64 MB: its content was not read");
            return Ok(diff);
        };
        if change.new.as_ref().is_some_and(|entry| entry.kind == Kind::Symlink) {
            diff.link_target = Some(path::encode(&new));
        }
        diff.binary = old.contains(&0) || new.contains(&0);
        if diff.binary || old.len().max(new.len()) > LARGEST_PATCHED {
            let what = if diff.binary { "is binary" } else { "is too large for a patch" };
            diff.patch = notice(&format!("{what}: {} bytes, was {}", new.len(), old.len()));
            let (old, new) = (readable(&old), readable(&new));
            (diff.added, diff.removed) = (lines_only_in(&new, &old), lines_only_in(&old, &new));
            return Ok(diff);
        }
        match (&change.old, &change.new) {
            // Git spells a change of type as a deletion and a creation.
            (Some(a), Some(b))
                if a.kind != b.kind && !(a.kind.is_regular() && b.kind.is_regular()) =>
            {
                add_patch(&mut diff, path, [Some(a), None], [&old, b""])?;
                add_patch(&mut diff, path, [None, Some(b)], [b"", &new])?;
            }
            (a, b) => add_patch(&mut diff, path, [a.as_ref(), b.as_ref()], [&old, &new])?,
        }
        Ok(diff)
    }

    fn content(&self, side: &Option<Entry>) -> Result<Option<Vec<u8>>> {
        match side {
            None => Ok(Some(Vec::new())),
            Some(Entry { kind: Kind::Gitlink, oid }) => {
                Ok(Some(format!("Subproject commit {oid}\n").into_bytes()))
            }
            Some(entry) => self.blob_up_to(&entry.oid, LARGEST_READ),
        }
    }
}

fn add_patch(
    diff: &mut FileDiff,
    path: &str,
    sides: [Option<&Entry>; 2],
    [old, new]: [&[u8]; 2],
) -> Result<()> {
    let (a, b) = (quote(&format!("a/{path}")), quote(&format!("b/{path}")));
    let _ = writeln!(diff.patch, "diff --git {a} {b}");
    let _ = match sides.map(|side| side.map(|entry| entry.kind.mode())) {
        [None, Some(mode)] => writeln!(diff.patch, "new file mode {mode:o}"),
        [Some(mode), None] => writeln!(diff.patch, "deleted file mode {mode:o}"),
        [Some(a), Some(b)] if a != b => writeln!(diff.patch, "old mode {a:o}\nnew mode {b:o}"),
        _ => Ok(()),
    };
    if old == new {
        return Ok(());
    }
    let end = if path.contains(' ') { "\t" } else { "" };
    let label = |side: Option<_>, name| side.map_or("/dev/null".into(), |_| format!("{name}{end}"));
    let _ = writeln!(diff.patch, "--- {}\n+++ {}", label(sides[0], a), label(sides[1], b));

    let mut options = git2::DiffOptions::new();
    options.force_text(true).indent_heuristic(true);
    let mut on_line = |_: git2::DiffDelta, _: Option<git2::DiffHunk>, line: git2::DiffLine| {
        let text = String::from_utf8_lossy(line.content());
        let numbered = |number: Option<u32>| Line {
            number: number.unwrap_or(0) as usize,
            text: text.trim_end_matches(['\n', '\r']).to_owned(),
        };
        match line.origin() {
            'F' => return true,
            '+' => diff.added.push(numbered(line.new_lineno())),
            '-' => diff.removed.push(numbered(line.old_lineno())),
            _ => {}
        }
        diff.patch.extend(Some(line.origin()).filter(|origin| "+- ".contains(*origin)));
        diff.patch.push_str(&text);
        true
    };
    git2::Patch::from_buffers(old, None, new, None, Some(&mut options))
        .and_then(|mut patch| patch.print(&mut on_line))
        .map_err(Error::library)
}

/// A name as git writes it in a patch, where it cannot pass for another line.
fn quote(name: &str) -> String {
    let bytes = path::decode(name);
    if bytes == name.as_bytes() && !name.contains(char::is_control) && !name.contains(['"', '\\']) {
        return name.to_owned();
    }
    let escape = |byte: &u8| match byte {
        b'"' | b'\\' | 0..32 | 127.. => format!("\\{byte:03o}"),
        plain => char::from(*plain).to_string(),
    };
    format!("\"{}\"", bytes.iter().map(escape).collect::<String>())
}

/// The text of a file: all of it, or for a binary file its runs of ASCII, narrow or wide.
fn readable(bytes: &[u8]) -> String {
    if !bytes.contains(&0) {
        return String::from_utf8_lossy(bytes).into_owned();
    }
    let is_text = |byte: &u8| byte.is_ascii_graphic() || b" \t\r\n".contains(byte);
    // Dropping each lone zero turns ASCII in UTF-16 of either byte order into plain ASCII.
    let is_kept = |at: &usize| bytes[*at] != 0 || bytes.get(at + 1) == Some(&0);
    let narrowed: Vec<u8> = (0..bytes.len()).filter(is_kept).map(|at| bytes[at]).collect();
    let runs = |bytes: &[u8]| -> Vec<String> {
        let runs = bytes.split(|byte| !is_text(byte)).filter(|run| run.len() >= SHORTEST_STRING);
        runs.map(|run| String::from_utf8_lossy(run).into_owned()).collect()
    };
    let (mut all, wide) = (runs(bytes), runs(&narrowed));
    let known: HashSet<_> = all.iter().cloned().collect();
    all.extend(wide.into_iter().filter(|run| !known.contains(run)));
    all.join("\n")
}

fn lines_only_in(text: &str, other: &str) -> Vec<Line> {
    let known: HashSet<&str> = other.lines().chain([""]).collect();
    let fresh = text.lines().zip(1..).filter(|(line, _)| !known.contains(line));
    fresh.map(|(line, number)| Line { number, text: line.to_owned() }).collect()
}
