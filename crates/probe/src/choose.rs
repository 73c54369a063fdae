//! Picks a few faults, spread over a change.

use std::collections::{BTreeMap, HashSet};
use std::ops::Range;

use crate::faults::{self, Fault, Kind};
use crate::hunks::{self, Hunk};
use crate::language::Language;
use crate::tokens;

const LONGEST_QUOTE: usize = 50;
const LONGEST_LINE: usize = 100;
const PROSE_ENDINGS: &[&str] = &[".adoc", ".markdown", ".md", ".mdx", ".rst"];
const PROSE_NAMES: &[&str] =
    &["authors", "changelog", "changes", "history", "license", "news", "readme"];
/// Where projects keep one note for each change.
const NOTE_FOLDERS: &[&str] = &["changelog.d", "newsfragments", "releasenotes"];
/// No test is expected to notice a change in these either.
const UNTESTED_ENDINGS: &[&str] = &[".d.ts", ".min.js", ".pyi", "ignore"];
const UNTESTED_FOLDERS: &[&str] =
    &[".github", "bench", "benches", "benchmarks", "doc", "docs", "example", "examples"];
const REMARKS: &[&str] = &["#", "//", "/*", "*", "--", ";", "<!--"];

/// One file of a change, which is neither a test nor decides how tests run.
#[derive(Debug, Clone, Copy)]
pub struct Edit<'a> {
    /// Its path.
    pub path: &'a str,
    /// Its text before; empty if it is new.
    pub old: &'a str,
    /// Its text now.
    pub new: &'a str,
}

/// What a change is for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// Other behaviour, so undoing a part of it is a fault.
    Behaviour,
    /// The same behaviour, so undoing a part of it is none.
    Upkeep,
}

/// One fault in one file.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Probe {
    /// The file.
    pub path: String,
    /// Counted from 1.
    pub line: usize,
    /// Completes "no test notices": "`>` becoming `>=`".
    pub change: String,
    /// The name of the function around it, if there is one.
    pub function: String,
    /// The text of its line.
    pub code: String,
    /// Whether an earlier probe is on its line. It says little, unless there are few others.
    pub is_spare: bool,
    bytes: Range<usize>,
    replacement: String,
}

impl Probe {
    /// Whether the two could undo each other, and so cannot be planted together.
    pub fn meets(&self, other: &Self) -> bool {
        let overlaps = self.bytes.start <= other.bytes.end && other.bytes.start <= self.bytes.end;
        self.path == other.path && (overlaps || self.line == other.line)
    }
}

/// A file's text with these faults of its own, of which none [meets](Probe::meets) another.
pub fn plant(text: &str, probes: &[&Probe]) -> String {
    let (mut probes, mut text) = (probes.to_vec(), text.to_owned());
    probes.sort_by_key(|probe| std::cmp::Reverse(probe.bytes.start));
    for Probe { bytes, replacement, .. } in probes {
        if text.get(bytes.clone()).is_some() {
            text.replace_range(bytes.clone(), replacement);
        }
    }
    text
}

/// At most `most` probes, the best first: one for each function, then a second for each, and so on.
pub fn choose(edits: &[Edit], purpose: Purpose, most: usize) -> Vec<Probe> {
    let changes: Vec<_> =
        edits.iter().filter(|edit| is_tested(edit.path)).map(Changes::of).collect();
    // A refactor is about the very lines that it moves.
    let removed =
        changes.iter().filter(|_| purpose == Purpose::Behaviour).flat_map(Changes::removed);
    let removed: HashSet<_> = removed.collect();
    let is_one_hunk = changes.iter().map(|own| own.hunks.len()).sum::<usize>() == 1;
    // Undoing the only hunk is what the proof does.
    let may_undo = purpose == Purpose::Behaviour && !is_one_hunk;
    let mut found: Vec<_> = changes.iter().map(|own| own.faults(&removed, may_undo)).collect();
    if may_undo && found.iter().all(Vec::is_empty) {
        found = changes.iter().map(|own| own.undo_code(&removed)).collect();
    }
    let mut ranked = Vec::new();
    for (own, mut faults) in changes.iter().zip(found) {
        faults.sort_by_key(|fault| (fault.kind, fault.bytes.start));
        let (mut rows, mut turns) = (HashSet::new(), BTreeMap::<_, usize>::new());
        for (place, fault) in faults.into_iter().enumerate() {
            let is_spare = !rows.insert(fault.row);
            let turn = turns.entry((is_spare, fault.function.0)).or_default();
            *turn += 1;
            ranked.push(((is_spare, *turn, place, fault.kind), own, fault));
        }
    }
    ranked.sort_by_key(|(rank, ..)| *rank);
    ranked
        .into_iter()
        .take(most)
        .map(|((is_spare, ..), own, fault)| own.probe(fault, is_spare))
        .collect()
}

/// Whether the file is text for people.
pub fn is_prose(path: &str) -> bool {
    let path = path.to_ascii_lowercase();
    let name = path.rsplit('/').next().unwrap_or_default();
    let is_note = path.split('/').next().is_some_and(|top| NOTE_FOLDERS.contains(&top));
    PROSE_ENDINGS.iter().any(|ending| name.ends_with(ending))
        || PROSE_NAMES.contains(&name.trim_end_matches(".txt"))
        || (path.starts_with("docs/") || path.starts_with("doc/") || is_note)
            && !loopdex_toolchain::is_code(&path)
}

fn is_tested(path: &str) -> bool {
    !is_prose(path)
        && !UNTESTED_ENDINGS.iter().any(|ending| path.ends_with(ending))
        && !path
            .to_ascii_lowercase()
            .rsplit('/')
            .skip(1)
            .any(|folder| UNTESTED_FOLDERS.contains(&folder))
}

/// How one file changed, in more than spacing and comments.
struct Changes<'e> {
    edit: &'e Edit<'e>,
    old: Vec<&'e str>,
    new: Vec<&'e str>,
    /// Where each of the new lines starts, and the last one ends.
    starts: Vec<usize>,
    hunks: Vec<Hunk>,
}

impl<'e> Changes<'e> {
    fn of(edit: &'e Edit) -> Self {
        let (old, new) = (hunks::lines(edit.old), hunks::lines(edit.new));
        let says_something = |line: &&str| {
            !line.trim().is_empty() && !REMARKS.iter().any(|start| line.trim().starts_with(start))
        };
        let mut hunks = hunks::between(&old, &new);
        let is_parsed = Language::of(edit.path).is_some();
        hunks.retain(|hunk| {
            is_parsed
                || old[hunk.old.clone()].iter().chain(&new[hunk.new.clone()]).any(says_something)
        });
        let ends = new.iter().scan(0, |end, line| {
            *end += line.len();
            Some(*end)
        });
        Self { edit, starts: [0].into_iter().chain(ends).collect(), old, new, hunks }
    }

    fn removed(&self) -> impl Iterator<Item = String> {
        self.hunks.iter().flat_map(|hunk| &self.old[hunk.old.clone()]).map(|line| hunks::bare(line))
    }

    /// The new lines, less those that were only moved, or cut from a longer one.
    fn rows(&self, removed: &HashSet<String>) -> Vec<usize> {
        let rows = self.hunks.iter().flat_map(|hunk| {
            let before = hunks::bare(&self.old[hunk.old.clone()].concat());
            let is_cut = hunk.new.len() > hunk.old.len();
            hunk.new.clone().filter(move |row| {
                let line = hunks::bare(self.new[*row]);
                !(removed.contains(&line) || is_cut && before.contains(line.trim_end_matches(',')))
            })
        });
        rows.collect()
    }

    fn faults(&self, removed: &HashSet<String>, may_undo: bool) -> Vec<Fault> {
        let (Edit { path, new: text, .. }, rows) = (*self.edit, self.rows(removed));
        let undoable = self.hunks.iter().filter(|_| may_undo && !self.old.is_empty());
        let Some(language) = Language::of(path) else {
            let faults = rows
                .iter()
                .filter(|_| loopdex_toolchain::is_code(path))
                .flat_map(|row| tokens::find(self.new[*row], *row, self.starts[*row]));
            return faults
                .chain(undoable.filter(|_| self.hunks.len() > 1).map(|hunk| self.undo(hunk)))
                .collect();
        };
        let Some(source) = faults::Source::parse(language, text) else { return Vec::new() };
        let reworded = undoable.filter(|hunk| !hunk.old.is_empty()).filter_map(|hunk| {
            let function = source.function_of_output(self.first_difference(hunk)?)?;
            Some(Fault { function, ..self.undo(hunk) })
        });
        source.faults(&rows).into_iter().chain(reworded).collect()
    }

    /// For a change in which nothing smaller can be planted.
    fn undo_code(&self, removed: &HashSet<String>) -> Vec<Fault> {
        let source = Language::of(self.edit.path)
            .and_then(|language| faults::Source::parse(language, self.edit.new));
        let undo = |hunk: &Hunk| {
            let function = source.as_ref()?.function_of_code(self.first_difference(hunk)?)?;
            Some(Fault { function, ..self.undo(hunk) })
        };
        let rows = self.rows(removed);
        let is_reworded = |hunk: &&Hunk| {
            !hunk.old.is_empty() && hunk.new.clone().any(|row| rows.binary_search(&row).is_ok())
        };
        self.hunks.iter().filter(is_reworded).filter_map(undo).collect()
    }

    /// The byte of the new text at which a hunk first differs from the old, spacing aside.
    fn first_difference(&self, hunk: &Hunk) -> Option<usize> {
        let (start, old) = (self.starts[hunk.new.start], self.old[hunk.old.clone()].concat());
        let mut old = old.chars().filter(|letter| !letter.is_whitespace());
        let new = self.edit.new[start..self.starts[hunk.new.end]].char_indices();
        let mut new = new.filter(|(_, letter)| !letter.is_whitespace());
        new.find(|(_, letter)| old.next() != Some(*letter)).map(|(at, _)| start + at)
    }

    fn undo(&self, hunk: &Hunk) -> Fault {
        let has_code = |row: &usize| !self.new[*row].trim().is_empty();
        Fault {
            kind: Kind::Hunk,
            row: hunk.new.clone().find(has_code).unwrap_or(hunk.new.start),
            bytes: self.starts[hunk.new.start]..self.starts[hunk.new.end],
            replacement: self.old[hunk.old.clone()].concat(),
            function: Default::default(),
        }
    }

    fn probe(
        &self,
        Fault { kind, row, bytes, replacement, function }: Fault,
        is_spare: bool,
    ) -> Probe {
        let original = self.edit.new.get(bytes.clone()).unwrap_or_default();
        let quoted = |code| format!("`{}`", start_of(code, LONGEST_QUOTE));
        let change = match kind {
            Kind::Hunk => "the change being undone".to_owned(),
            Kind::Statement => format!("{} being dropped", quoted(original)),
            Kind::Condition => format!("{} being negated", quoted(original)),
            _ => format!("{} becoming {}", quoted(original), quoted(&replacement)),
        };
        let code = start_of(self.new.get(row).map_or("", |line| line.trim()), LONGEST_LINE);
        let (path, function) = (self.edit.path.into(), start_of(&function.1, LONGEST_QUOTE));
        Probe { path, line: row + 1, change, function, code, is_spare, bytes, replacement }
    }
}

fn start_of(code: &str, longest: usize) -> String {
    let first = code.lines().next().unwrap_or_default();
    let start = &first[..first.floor_char_boundary(longest)];
    format!("{start}{}", if start.len() < code.len() { "…" } else { "" })
}
