//! The documents that say what a project should become.

use std::fs;
use std::path::{Path, PathBuf};

/// More would crowd each other out of a prompt.
const MAX_DOCUMENTS: usize = 20;
const MAX_DEPTH: usize = 3;
const FOLDERS: [&str; 7] = ["doc", "docs", "design", "plans", "planning", "spec", "specs"];
const PAST: [&str; 5] = ["archive", "completed", "done", "old", "node_modules"];
const WORDS: [&str; 13] = [
    "backlog",
    "brief",
    "design",
    "goal",
    "milestone",
    "plan",
    "planning",
    "prd",
    "requirement",
    "roadmap",
    "spec",
    "specification",
    "todo",
];

/// Planning documents by their names, the shallowest first; the README if there are none.
///
/// Links are not followed, since the text goes to an agent and a link may lead out of the project.
pub fn planning_documents(project: &Path) -> Vec<PathBuf> {
    let (mut documents, mut readmes) = (Vec::new(), Vec::new());
    let mut folders = vec![project.to_owned()];
    for depth in 0..=MAX_DEPTH {
        let entries = folders.drain(..).filter_map(|folder| fs::read_dir(folder).ok()).flatten();
        let mut entries: Vec<_> = entries.flatten().collect();
        entries.sort_by_key(fs::DirEntry::path);
        for entry in entries {
            let (path, name) = (entry.path(), entry.file_name().to_string_lossy().to_lowercase());
            let Ok(kind) = entry.file_type() else { continue };
            if kind.is_dir() {
                let is_current = !name.starts_with('.') && !PAST.contains(&&*name);
                folders
                    .extend((FOLDERS.contains(&&*name) || depth > 0 && is_current).then_some(path));
            } else if let Some(stem) = prose_stem(&name).filter(|_| kind.is_file()) {
                let folder = path.parent().and_then(Path::file_name).unwrap_or_default();
                if names_a_plan(stem)
                    || depth > 0 && names_a_plan(&folder.to_string_lossy().to_lowercase())
                {
                    documents.push(path);
                } else if depth == 0 && stem == "readme" {
                    readmes.push(path);
                }
            }
        }
    }
    documents.truncate(MAX_DOCUMENTS);
    if documents.is_empty() { readmes } else { documents }
}

fn prose_stem(name: &str) -> Option<&str> {
    match name.rsplit_once('.') {
        // That one is pip's.
        Some((stem, "txt")) if stem.contains("requirements") => None,
        Some((stem, "md" | "markdown" | "txt" | "rst" | "adoc")) => Some(stem),
        None if matches!(name, "todo" | "roadmap" | "readme") => Some(name),
        _ => None,
    }
}

fn names_a_plan(name: &str) -> bool {
    let mut words = name.split(|c: char| !c.is_alphabetic());
    words.any(|word| WORDS.contains(&word.strip_suffix('s').unwrap_or(word)) || word == "tasks")
}
