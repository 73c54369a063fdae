//! Builds candidates for tests. Credentials are made at run time, so that none is in the source.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use loopdex_backlog::Task;
use loopdex_git::{Candidate, Change, Entry, FileDiff, Line, Oid};
use loopdex_secrets::Secrets;

use crate::{Guard, Rejection, Rules, TestFiles, judge};

#[derive(Default)]
pub(crate) struct Case {
    pub(crate) task: Task,
    pub(crate) candidate: Candidate,
    pub(crate) diffs: Vec<FileDiff>,
    pub(crate) protect: Vec<String>,
    pub(crate) allow: Vec<String>,
    pub(crate) scripts: Vec<String>,
    pub(crate) secrets: Secrets,
    pub(crate) snapshot: String,
    texts: HashMap<String, [Option<String>; 2]>,
}

impl Case {
    pub(crate) fn files(files: &[&str]) -> Self {
        Self { task: Task { files: strings(files), ..Task::default() }, ..Self::default() }
    }

    pub(crate) fn add(self, path: &str, text: &str) -> Self {
        self.change(path, None, Some(text))
    }

    pub(crate) fn edit(self, path: &str, removed: &str, added: &str) -> Self {
        self.change(path, Some(removed), Some(added))
    }

    pub(crate) fn delete(self, path: &str, text: &str) -> Self {
        self.change(path, Some(text), None)
    }

    pub(crate) fn keep(mut self, path: &str) -> Self {
        self.texts.insert(path.into(), [Some(String::new()), Some(String::new())]);
        self
    }

    pub(crate) fn private(mut self, path: &str) -> Self {
        self.candidate.private.push(path.to_owned());
        self
    }

    fn change(mut self, path: &str, old: Option<&str>, new: Option<&str>) -> Self {
        let change = Change { path: path.to_owned(), old: old.map(entry), new: new.map(entry) };
        self.texts.insert(path.into(), [old, new].map(|text| text.map(String::from)));
        self.candidate.changes.push(change.clone());
        self.diffs.push(FileDiff {
            change,
            added: lines(new),
            removed: lines(old),
            ..FileDiff::default()
        });
        self
    }

    pub(crate) fn with_rules<T>(&self, judge: impl FnOnce(&Rules) -> T) -> T {
        judge(&Rules {
            task: &self.task,
            protect: &self.protect,
            allow_secret_paths: &self.allow,
            tests: &TestFiles::default(),
            scripts: &self.scripts,
            hooks: &[],
            spec: &[],
            by_hooks: &[],
            max_file_size: 50_000_000,
            old_tests_hold: false,
            commands: &self.task.verify,
            read: &|path| self.texts.get(path).cloned().unwrap_or_default(),
            secrets: &self.secrets,
            in_snapshot: &|text| self.snapshot.contains(text),
        })
    }

    pub(crate) fn judge(&self) -> Option<Rejection> {
        self.with_rules(|rules| judge(&self.candidate, &self.diffs, rules))
    }

    pub(crate) fn guard(&self) -> Option<Guard> {
        self.judge().map(|rejection| rejection.guard)
    }
}

fn entry(text: &str) -> Entry {
    let mut hasher = DefaultHasher::new();
    text.hash(&mut hasher);
    Entry { oid: Oid::parse(&format!("{:040x}", hasher.finish())).unwrap(), ..Entry::default() }
}

fn lines(text: Option<&str>) -> Vec<Line> {
    let lines = text.unwrap_or_default().lines().zip(1..);
    lines.map(|(text, number)| Line { number, text: text.to_owned() }).collect()
}

pub(crate) fn strings(items: &[&str]) -> Vec<String> {
    items.iter().map(|&item| item.to_owned()).collect()
}

pub(crate) fn noise(len: usize) -> String {
    "Xr4Tb9Qm2Lw7Zc5Hn8Kd3Vf6Gs1Pj0Ye".chars().cycle().take(len).collect()
}

pub(crate) fn token() -> String {
    format!("ghp_{}", noise(36))
}

pub(crate) fn key_block() -> String {
    let marker = |edge: &str| format!("-----{edge} PRIVATE KEY-----");
    [marker("BEGIN"), noise(64), noise(64), noise(60), marker("END")].join("\n")
}
