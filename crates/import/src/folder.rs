//! Finds the tasks in a folder.

use std::fs;
use std::path::{Path, PathBuf};

use loopdex_backlog::yaml::MAX_BYTES;
use loopdex_backlog::{Diagnostic, MAX_TASKS};

use crate::formats::{self, backlog_md, bmad};
use crate::found::{Document, Found, note, too_large};
use crate::{Error, Result, markdown};

/// Where tools keep their files, seen from the project or from the tool's own folder.
const KNOWN_FILES: [&str; 16] = [
    ".loop-agent/backlog.md",
    ".taskmaster/tasks/tasks.json",
    ".beads/issues.jsonl",
    "_bmad-output/implementation-artifacts/sprint-status.yaml",
    "docs/sprint-artifacts/sprint-status.yaml",
    "implementation-artifacts/sprint-status.yaml",
    "sprint-status.yaml",
    "scripts/ralph/prd.json",
    "tasks/tasks.json",
    "backlog.md",
    "issues.jsonl",
    "prd.json",
    "tasks.json",
    "tasks.md",
    "tasks.yaml",
    "PRD.md",
];

pub(crate) fn read(folder: &Path, tag: Option<&str>) -> Result<Found> {
    let name = note(&folder.display().to_string());
    let files = KNOWN_FILES.iter().map(|file| folder.join(file)).filter(|path| path.is_file());
    let mut candidates: Vec<PathBuf> = files.collect();
    let parent = folder.canonicalize().ok().filter(|real| real.ends_with("tasks"));
    let roots = [folder.to_owned(), folder.join("backlog"), folder.join(".backlog")];
    let mut roots =
        roots.into_iter().chain(parent.and_then(|real| Some(real.parent()?.to_owned())));
    candidates.extend(roots.find(|root| is_backlog_md(root)));
    let stories = folder.join("docs/stories");
    candidates.extend(holds(markdown_files(&stories)?, is_story).then(|| stories.clone()));
    match &candidates[..] {
        [] => read_markdown_files(folder, &name),
        [root] if root.is_dir() && *root != stories => backlog_md::read_folder(root, &name),
        [only] => {
            let mut found =
                if only.is_dir() { read(only, tag) } else { formats::read_file(only, tag) }?;
            if found.format != bmad::sprint::NAME {
                found.note(format!("read only {}", only.display()));
            }
            Ok(found)
        }
        several => {
            let paths = several
                .iter()
                .map(|path| if path == folder { path.join("tasks") } else { path.clone() });
            let paths: Vec<_> = paths.map(|path| note(&path.display().to_string())).collect();
            Err(Error::Ambiguous { name, candidates: paths.join(", ") })
        }
    }
}

fn is_backlog_md(root: &Path) -> bool {
    let files = backlog_md::FOLDERS
        .iter()
        .flat_map(|(folder, _)| markdown_files(&root.join(folder)).unwrap_or_default());
    holds(files, backlog_md::recognises)
}

fn is_story(document: &Document) -> bool {
    markdown::body(document).is_ok_and(|lines| bmad::is_story(&lines))
}

/// A README may come first. A file that cannot be read counts, so that its error is shown.
fn holds(files: impl IntoIterator<Item = PathBuf>, is_wanted: fn(&Document) -> bool) -> bool {
    let is_other =
        |path: PathBuf| Document::read(&path).is_ok_and(|document| !is_wanted(&document));
    !files.into_iter().take(10).all(is_other)
}

/// Each file has its own ids, so with several files an id starts with its file's name.
/// The ids of Backlog.md and BMAD are unique in their project already.
fn read_markdown_files(folder: &Path, name: &str) -> Result<Found> {
    let (mut all, mut budget) = (Found::new("Markdown files", name), Budget::new(name));
    let files = markdown_files(folder)?;
    for path in &files {
        let found = formats::read_markdown(&budget.read(path)?)?;
        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        if found.items.is_empty() {
            all.note(format!("found no tasks in {}", found.name));
        }
        for line in &found.notes {
            all.note(format!("{stem}: {line}"));
        }
        all.keys_in_notes.extend(found.keys_in_notes);
        all.keys_left_out.extend(found.keys_left_out);
        let needs_prefix =
            files.len() > 1 && ![backlog_md::NAME, bmad::NAME].contains(&found.format);
        for mut item in found.items {
            let ids = [&mut item.task.id].into_iter().chain(&mut item.task.depends);
            for id in ids.filter(|id| needs_prefix && !id.is_empty()) {
                *id = format!("{stem:.40}-{id}");
            }
            all.push(item.task, item.identity)?;
        }
    }
    Ok(all)
}

/// The `.md` files directly in a folder, by name. A folder that is not there has none.
pub(crate) fn markdown_files(folder: &Path) -> Result<Vec<PathBuf>> {
    if !folder.is_dir() {
        return Ok(Vec::new());
    }
    let name = note(&folder.display().to_string());
    let entries =
        fs::read_dir(folder).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut files: Vec<PathBuf> = entries.map_err(|error: std::io::Error| {
        Diagnostic::error(
            &name,
            format!("cannot list {name}: {error}"),
            "check that you may read it",
        )
    })?;
    files.retain(|path| {
        // macOS leaves a binary `._name.md` beside each file on some disks.
        let is_hidden =
            path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
        !is_hidden
            && path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("md"))
            && path.is_file()
    });
    if files.len() > MAX_TASKS {
        return Err(too_large(&name, format!("{MAX_TASKS} files")));
    }
    files.sort_by_cached_key(|path| reading_order(path));
    Ok(files)
}

/// A key that sorts `1.2.md` before `1.10.md`.
fn reading_order(path: &Path) -> Vec<(usize, Vec<u8>)> {
    let name = path.file_name().unwrap_or_default().as_encoded_bytes();
    let runs = name.chunk_by(|left, right| left.is_ascii_digit() && right.is_ascii_digit());
    runs.map(|run| (if run[0].is_ascii_digit() { run.len() } else { usize::MAX }, run.to_vec()))
        .collect()
}

/// Holds the files of a folder to the size limit of one file.
pub(crate) struct Budget<'a> {
    folder: &'a str,
    spent: usize,
}

impl<'a> Budget<'a> {
    pub(crate) fn new(folder: &'a str) -> Self {
        Self { folder, spent: 0 }
    }

    pub(crate) fn read(&mut self, path: &Path) -> Result<Document> {
        let document = Document::read(path)?;
        self.spent += document.text.len();
        if self.spent > MAX_BYTES {
            return Err(too_large(self.folder, format!("{} MiB of task files", MAX_BYTES >> 20)));
        }
        Ok(document)
    }
}
