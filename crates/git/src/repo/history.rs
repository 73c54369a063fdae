//! Questions about trees and commits. Paths are relative to the project.

use std::collections::HashMap;

use super::Repo;
use crate::objects::{DOMAIN, Edits};
use crate::{Change, Error, FileDiff, Kind, LandedCommit, Merge, Oid, Patch, Result, path};

/// The key of the trailer that names the task of a landed commit.
pub const TASK_TRAILER: &str = "Loopdex-Task";
/// How `git revert` names what it reverts.
pub(crate) const REVERTS: &str = "This reverts commit ";

impl Repo {
    /// A commit's tree.
    pub fn tree_of(&self, commit: &Oid) -> Result<Oid> {
        self.tree_or_empty(Some(commit))
    }

    /// A commit's tree, or the empty tree if there is no commit yet.
    pub fn tree_or_empty(&self, commit: Option<&Oid>) -> Result<Oid> {
        self.objects().tree_of(commit)
    }

    /// A commit's first parent, unless it is the first commit.
    pub fn parent_of(&self, commit: &Oid) -> Result<Option<Oid>> {
        Ok(self.objects().commit(commit)?.parents.into_iter().next())
    }

    /// What differs between two trees, in order of path.
    pub fn changes(&self, from: &Oid, to: &Oid) -> Result<Vec<Change>> {
        Ok(self.show_changes(self.objects().changes(from, to)?))
    }

    pub(crate) fn show_changes(&self, mut changes: Vec<Change>) -> Vec<Change> {
        for change in &mut changes {
            change.path = path::in_project(self.prefix(), &change.path);
        }
        changes
    }

    /// A path of the project, as it is named from the root of the repository.
    pub fn rooted(&self, path: &str) -> Result<String> {
        path::from_project(self.prefix(), path).ok_or_else(|| {
            Error::refused(
                format!("{path:?} is outside the repository"),
                "give a path in the project",
            )
        })
    }

    /// The content of changes. That of a secret-like file is withheld, unless the user allows it.
    pub fn diff(&self, changes: &[Change]) -> Result<Vec<FileDiff>> {
        let diff = |change: &Change| {
            let path = self.rooted(&change.path)?;
            self.objects().diff(change, &path, self.is_secret(&path))
        };
        changes.iter().map(diff).collect()
    }

    /// The paths at which these changes bring a file that is larger than a task's may be.
    pub fn oversized(&self, changes: &[Change]) -> Vec<String> {
        let size = |change: &Change| self.objects().size(&change.new.as_ref()?.oid);
        let is_too_large = |change: &&Change| size(change) > Some(self.options().max_file_size);
        changes.iter().filter(is_too_large).map(|change| change.path.clone()).collect()
    }

    /// A file of a tree, as git stores it.
    pub fn read(&self, tree: &Oid, path: &str) -> Result<Option<Vec<u8>>> {
        let objects = self.objects();
        let Some(path) = path::from_project(self.prefix(), path) else { return Ok(None) };
        let entry = objects.entry(tree, &path)?.filter(|entry| entry.kind != Kind::Gitlink);
        entry.map(|entry| objects.blob(&entry.oid)).transpose()
    }

    /// Whether a tree has such a file or folder.
    pub fn has(&self, tree: &Oid, path: &str) -> Result<bool> {
        let Some(path) = path::from_project(self.prefix(), path) else { return Ok(false) };
        let objects = self.objects();
        Ok(path.is_empty()
            || objects.entry(tree, &path)?.is_some()
            || objects.has_folder(tree, &path)?)
    }

    /// The project's files in a tree, in order.
    pub fn files(&self, tree: &Oid) -> Result<Vec<String>> {
        let mut paths = self.show(self.objects().listing(tree)?.into_iter().map(|file| file.path));
        paths.retain(|path| !path.starts_with("../"));
        Ok(paths)
    }

    /// Whether any file of a tree holds this text.
    pub fn contains_text(&self, tree: &Oid, text: &str) -> Result<bool> {
        // Git searches by lines, so it finds the files that have the longest, and the rest is checked here.
        let lines = text.split(['\n', '\r', '\0']).filter(|line| !line.is_empty());
        let Some(line) = lines.max_by_key(|line| line.len()) else { return Ok(false) };
        for path in self.files_with(tree, line)? {
            let holds_all = |bytes: Vec<u8>| String::from_utf8_lossy(&bytes).contains(text);
            if line == text || self.read(tree, &path)?.is_some_and(holds_all) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The files of a tree that hold any line of `part`, in the project or outside it.
    pub fn files_with(&self, tree: &Oid, part: &str) -> Result<Vec<String>> {
        let git = self.site().git().args(["grep", "--no-color", "-F", "-a", "-l", "-z", "-f", "-"]);
        let listed =
            git.args([tree.as_str(), "--"]).stdin(part.into()).answer()?.unwrap_or_default();
        let records: Vec<_> = path::from_list(&listed).collect();
        Ok(self.show(records.iter().filter_map(|record| Some(record.split_once(':')?.1))))
    }

    /// A tree with the new sides of these changes.
    pub fn apply(&self, tree: &Oid, changes: &[Change]) -> Result<Oid> {
        let edit = |change: &Change| Ok((self.rooted(&change.path)?, change.new.clone()));
        self.objects().edit(tree, &changes.iter().map(edit).collect::<Result<Edits>>()?)
    }

    /// A tree less loopdex's own files: what stays the same when a task is marked done.
    pub fn code_of(&self, tree: &Oid) -> Result<Oid> {
        let mut edits = Edits::new();
        for path in self.own() {
            edits.extend(self.objects().entry(tree, path)?.map(|_| (path.clone(), None)));
        }
        self.objects().edit(tree, &edits)
    }

    /// Whether two commits differ in nothing but loopdex's own files.
    pub fn has_same_code(&self, one: Option<&Oid>, other: Option<&Oid>) -> Result<bool> {
        let code = |commit| self.code_of(&self.tree_or_empty(commit)?);
        Ok(one == other || code(one)? == code(other)?)
    }

    /// A tree in which a file has this content. It keeps its mode, if it is there.
    pub fn with_file(&self, tree: &Oid, path: &str, content: &[u8]) -> Result<Oid> {
        let (objects, path) = (self.objects(), self.rooted(path)?);
        let old = objects.entry(tree, &path)?.filter(|entry| entry.kind.is_regular());
        let new = crate::Entry { oid: objects.write_blob(content)?, ..old.unwrap_or_default() };
        objects.edit(tree, &[(path, Some(new))].into())
    }

    /// Merges trees. Renames are not followed, so editing a file that the other side moved conflicts.
    pub fn merge(&self, base: &Oid, ours: &Oid, theirs: &Oid) -> Result<Merge> {
        let merged = self.objects().merge(base, ours, theirs)?;
        Ok(if merged.conflicts.is_empty() {
            Merge::Clean(merged.tree)
        } else {
            Merge::Conflict { paths: self.show(merged.conflicts), tree: merged.tree }
        })
    }

    /// Makes a commit on `tip`, on no branch, with the patches in `ahead`; returns `tip` if they
    /// change nothing. A patch that conflicts is left out, since it cannot land as it is.
    pub fn stack(&self, tip: Option<&Oid>, ahead: &[Patch]) -> Result<Option<Oid>> {
        let start = self.tree_or_empty(tip)?;
        let mut stacked = start.clone();
        for Patch { base, tree } in ahead {
            if let Merge::Clean(merged) = self.merge(base, &stacked, tree)? {
                stacked = merged;
            }
        }
        if stacked == start {
            return Ok(tip.cloned());
        }
        let message = "The tasks ahead in the queue";
        self.objects().write_commit(&stacked, tip.as_slice(), message).map(Some)
    }

    /// The entries of `git status` for the whole checkout. It needs no lock and writes nothing.
    pub fn status_entries(&self) -> Result<Vec<String>> {
        let git = self.site().git().args(["status", "--porcelain", "-z", "--no-renames"]);
        Ok(path::from_list(&git.bytes()?).collect())
    }

    /// The subjects of the latest commits up to this one, newest first. Merges and task commits are
    /// left out, as they do not show how people write theirs.
    pub fn recent_subjects(&self, commit: &Oid, count: usize) -> Result<Vec<String>> {
        let git = self.site().git().args(["log", "-z", "--no-merges", "--encoding=UTF-8", "-F"]);
        let git = git.args(["--invert-grep", "--grep", TASK_TRAILER, "--format=%s"]);
        let git = git.args([&format!("--max-count={count}"), commit.as_str(), "--"]);
        Ok(path::from_list(&git.bytes()?).collect())
    }

    /// The task commits on a branch, or under `HEAD`, oldest first. A squashed commit is listed once
    /// for each task that it names.
    pub fn landed(&self, branch: Option<&str>) -> Result<Vec<LandedCommit>> {
        let Some(tip) = self.tip_or_head(branch)? else { return Ok(Vec::new()) };
        let git = self.site().git().args(["log", "-z", "--topo-order", "--encoding=UTF-8", "-F"]);
        let git = git.args([
            "--format=%H%n%ce%n%b",
            "--grep",
            TASK_TRAILER,
            "--grep",
            REVERTS,
            tip.as_str(),
        ]);
        // Projects that share a repository may use the same ids.
        let git = git.args(["--full-history", "--"]).env("GIT_LITERAL_PATHSPECS", "1");
        let git = if self.prefix().is_empty() { git } else { git.name(self.prefix()) };
        let (mut landed, mut undone) = (Vec::new(), HashMap::new());
        for record in path::from_list(&git.bytes()?) {
            let mut fields = record.splitn(3, '\n');
            let Some(commit) = fields.next().and_then(Oid::parse) else { continue };
            // Earlier releases could leave an agent's commit on the branch, whose message may say anything.
            if fields.next().is_some_and(|by| by.starts_with("loop-") && by.ends_with(DOMAIN)) {
                continue;
            }
            let revert = undone.get(&commit).cloned();
            let reverted = revert.is_some();
            let target = |line: &str| Oid::parse(line.strip_prefix(REVERTS)?.get(..40)?);
            let targets = record.lines().filter_map(target).filter(|_| !reverted);
            undone.extend(targets.map(|target| (target, commit.clone())));
            let parts = parts_by_task(fields.next().unwrap_or_default()).into_iter().rev();
            landed.extend(parts.map(|(task, body)| LandedCommit {
                task,
                commit: commit.clone(),
                reverted,
                revert: revert.clone(),
                body,
            }));
        }
        landed.reverse();
        Ok(landed)
    }
}

/// Each task that a message's trailers name, with the text that leads up to its trailer.
fn parts_by_task(message: &str) -> Vec<(String, String)> {
    let (mut parts, mut text) = (Vec::<(String, String)>::new(), String::new());
    for line in message.split_inclusive('\n') {
        text += line;
        if let Some(task) = line.strip_prefix(TASK_TRAILER).and_then(|rest| rest.strip_prefix(':'))
            && parts.iter().all(|(earlier, _)| earlier != task.trim())
        {
            parts.push((task.trim().into(), std::mem::take(&mut text)));
        }
    }
    parts
}
