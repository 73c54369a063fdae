//! A project's own instructions for the roles, read once before any agent can edit them.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use loopdex_backlog::yaml;
use loopdex_secrets::{one_line, printable};

/// The files that are read, without `.md`.
const NAMES: [&str; 8] = [
    "backlog-author",
    "backlog-critic",
    "planner",
    "plan-critic",
    "test-author",
    "implementer",
    "critic",
    "acceptor",
];
const MAX_BYTES: u64 = 64 * 1024;

/// The instructions that a project puts in place of the built-in ones. The default has none.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Templates {
    overrides: BTreeMap<&'static str, String>,
}

/// Why a project's prompts cannot be used.
#[derive(Debug, thiserror::Error)]
#[error("cannot use the prompts at {}: {problem}", one_line(&path.to_string_lossy(), 500))]
pub struct TemplateError {
    path: PathBuf,
    problem: String,
}

impl Templates {
    /// Reads each `ROLE.md` in the folder. Other files are let be, unless they look misspelt.
    pub fn load(folder: Option<&Path>) -> Result<Self, TemplateError> {
        let mut overrides = BTreeMap::new();
        let Some(folder) = folder else { return Ok(Self::default()) };
        let unreadable = |error| TemplateError {
            path: folder.to_owned(),
            problem: format!("{error}; set `prompts` to a folder of ROLE.md files, or remove it"),
        };
        for entry in fs::read_dir(folder).map_err(unreadable)? {
            let path = entry.map_err(unreadable)?.path();
            let refuse = |problem| TemplateError { path: path.clone(), problem };
            let Some(name) = role_of(&path).map_err(refuse)? else { continue };
            if overrides.insert(name, read(&path).map_err(refuse)?).is_some() {
                return Err(refuse(format!("another file is also the {name}'s; remove one")));
            }
        }
        Ok(Self { overrides })
    }

    /// The project's text for the role called `name`, or else `built_in`.
    pub fn get(&self, name: &str, built_in: &'static str) -> &str {
        self.overrides.get(name).map_or(built_in, String::as_str)
    }
}

fn role_of(path: &Path) -> Result<Option<&'static str>, String> {
    let file = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let Some(stem) = file.strip_suffix(".md").filter(|stem| !stem.starts_with('.')) else {
        return Ok(None);
    };
    let stem = stem.replace('_', "-");
    if let Some(name) = NAMES.into_iter().find(|name| *name == stem) {
        return Ok(Some(name));
    }
    match yaml::nearest(&stem, NAMES) {
        Some(name) => Err(format!("no role has this name; rename it to {name}.md, or move it")),
        None => Ok(None),
    }
}

fn read(path: &Path) -> Result<String, String> {
    // Opening a pipe would wait for ever.
    if !path.is_file() {
        return Err("it is not a regular file; make it one, or remove it".to_owned());
    }
    let mut bytes = Vec::new();
    let length = File::open(path)
        .and_then(|file| file.take(MAX_BYTES + 1).read_to_end(&mut bytes))
        .map_err(|error| format!("{error}; make it readable, or remove it"))?;
    if length as u64 > MAX_BYTES {
        return Err(format!("it is larger than {} KiB; shorten it", MAX_BYTES / 1024));
    }
    let text = printable(&yaml::decode(path, &bytes)?).into_owned();
    if text.trim().is_empty() {
        return Err("it is empty; remove it to use the built-in prompt".to_owned());
    }
    Ok(text)
}
