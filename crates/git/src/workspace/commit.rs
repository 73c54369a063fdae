//! Turns a candidate into a commit object, after the hooks that git would run.

use std::path::PathBuf;
use std::time::Duration;

use loopdex_process::Command;

use super::Workspace;
use super::attempt::Attempt;
use super::place::Place;
use crate::error::Doing;
use crate::index::Index;
use crate::objects::{Edits, Prefer};
use crate::{Commit, Entry, Error, Hooks, Oid, Result, Snapshot, disk, run};

/// Prepares a hook's command: a timeout, a cancel flag, a sandbox.
pub type HookRunner<'a> = dyn Fn(Command<'static>) -> Command<'static> + 'a;

const POST_COMMIT_PATIENCE: Duration = Duration::from_secs(120);

impl Attempt {
    /// The commit's tree plus the step from the snapshot to `tree`, and the paths at which that
    /// step cannot be told from the user's uncommitted edits.
    fn without_dirt(&self, place: &Place, tree: &Oid) -> Result<(Oid, Vec<String>)> {
        let (objects, snapshot) = (&place.objects, &self.record.tree);
        let base = objects.tree_of(self.record.head.commit.as_ref())?;
        let merged = objects.merge(snapshot, &base, tree, Prefer::Theirs)?;
        // Adding their edits again gives the candidate, unless the work took some of them away.
        let again = objects.carry(&merged.tree, &base, snapshot)?;
        let mut entangled = merged.conflicts;
        entangled.extend(objects.changes(&again, tree)?.into_iter().map(|change| change.path));
        entangled.sort();
        entangled.dedup();
        Ok((merged.tree, entangled))
    }
}

impl Place {
    /// A tree with new content, as it would be on disk, for those of these files that it has.
    pub(super) fn overlaid(&self, tree: &Oid, overlay: &[(PathBuf, Vec<u8>)]) -> Result<Oid> {
        let mut edits = Edits::new();
        for (file, bytes) in overlay {
            let Some(path) = self.repo.spellings(file).pop() else { continue };
            let Some(old) =
                self.objects.entry(tree, &path)?.filter(|entry| entry.kind.is_regular())
            else {
                continue;
            };
            // Git does not convert a file that is committed with CRLF, but `hash-object` cannot know.
            let stored = self.objects.blob(&old.oid)?;
            let is_crlf = stored.windows(2).any(|pair| pair == b"\r\n") && !stored.contains(&0);
            // Nor need git be asked about a file that it stores byte for byte.
            let is_verbatim =
                || !bytes.contains(&b'\r') && std::fs::read(file).is_ok_and(|raw| raw == stored);
            let oid = if is_crlf || is_verbatim() {
                self.objects.write_blob(bytes)?
            } else {
                let git = self.site.git().set(["core.safecrlf=false"]);
                git.args(["hash-object", "-w", "--stdin", "--path"])
                    .name(&path)
                    .stdin(bytes.clone())
                    .oid()?
            };
            edits.insert(path, Some(Entry { oid, ..old }));
        }
        self.objects.edit(tree, &edits)
    }

    /// As in git, a failure changes nothing: the commit is made.
    pub(super) fn run_post_commit(&self, prepare: &HookRunner) -> Result<()> {
        if let Some(git) = self.repo.hook(&self.site, "post-commit") {
            let _open = self.repo.open_to_hooks()?;
            let result = prepare(git.timeout(POST_COMMIT_PATIENCE).into_command()).run();
            tracing::debug!(ending = ?result.map(|output| output.ending), "post-commit hook");
        }
        Ok(())
    }
}

impl Workspace {
    /// Runs `pre-commit`, `prepare-commit-msg` and `commit-msg` with the candidate staged in an
    /// index of their own. Freeze again to see what they changed.
    pub fn run_hooks(
        &mut self,
        snapshot: &Snapshot,
        tree: &Oid,
        message: &str,
        prepare: &HookRunner,
    ) -> Result<Hooks> {
        let environment = self.agent_env(snapshot);
        let (place, attempt) = self.running(snapshot.attempt)?;
        let Place { repo, site, .. } = place;
        let names = ["pre-commit", "prepare-commit-msg", "commit-msg"];
        if names.iter().all(|name| repo.hook(site, name).is_none()) {
            return Ok(Hooks::None);
        }
        let index = site.git_dir.join("loopdex-hook-index");
        Index::copy(&place.saved_index(), &index)?;
        let (staged, _) = attempt.without_dirt(place, tree)?;
        let differing = place.index().staged(&index, &staged)?;
        let edits = differing.into_iter().map(|change| (change.path, change.old)).collect();
        place.index().edit(&index, &edits)?;
        let file = site.git_dir.join("COMMIT_EDITMSG");
        disk::write(&file, format!("{}\n", message.trim()).as_bytes(), 0o644)?;

        let arguments = [file.as_os_str(), "message".as_ref()];
        let mut verdict = None;
        for (name, count) in names.into_iter().zip([0, 2, 1]) {
            let Some(git) = repo.hook(site, name) else { continue };
            let command = git.index(&index).args(&arguments[..count]).into_command();
            let open = repo.open_to_hooks()?;
            let output = prepare(command.envs(environment.clone()).merge_stderr()).run()?;
            drop(open);
            place.undo_tampering()?;
            if !output.success() {
                verdict =
                    Some(Hooks::Rejected { hook: name.into(), output: run::complaint(&output) });
                break;
            }
        }
        // What a hook stages without writing it to a file would never reach a candidate.
        let mut restaged = Vec::new();
        if verdict.is_none() {
            let mut changes = place.index().staged(&index, &staged)?;
            changes.retain(|change| !place.own.contains(&change.path));
            restaged = place.repo.show(changes.iter().map(|change| change.path.clone()));
            attempt.bring_to_disk(place, changes)?;
        }
        disk::remove(&index)?;
        let message = std::fs::read(&file).doing("read", &file)?;
        let message = String::from_utf8_lossy(&message).into();
        Ok(verdict.unwrap_or(Hooks::Passed { message, staged: restaged }))
    }

    /// Makes the commit object, signed if the user signs: the snapshot's commit, plus the step from
    /// the snapshot to `tree`, plus `overlay` for those of loopdex's own files that are tracked.
    pub fn commit(
        &mut self,
        snapshot: &Snapshot,
        tree: &Oid,
        overlay: &[(PathBuf, Vec<u8>)],
        message: &str,
    ) -> Result<Commit> {
        let parent = self.running(snapshot.attempt)?.1.record.head.commit.clone();
        self.commit_on(snapshot, parent.as_ref(), tree, overlay, message)
    }

    /// Like [`commit`](Self::commit), on a parent that the attempt [stands on](Self::stands_on).
    pub fn commit_on(
        &mut self,
        snapshot: &Snapshot,
        parent: Option<&Oid>,
        tree: &Oid,
        overlay: &[(PathBuf, Vec<u8>)],
        message: &str,
    ) -> Result<Commit> {
        if !self.stands_on(snapshot, parent)? {
            let cause = "the work was checked on other code than its parent's";
            return Err(Error::refused(cause, "run loopdex again, which checks it anew"));
        }
        let (place, attempt) = self.running(snapshot.attempt)?;
        let (tree, entangled) = attempt.without_dirt(place, tree)?;
        if !entangled.is_empty() {
            return Ok(Commit::Entangled(place.repo.show(entangled)));
        }
        let objects = &place.objects;
        let checked_on = objects.tree_of(attempt.record.head.commit.as_ref())?;
        let tree = objects.carry(&tree, &checked_on, &objects.tree_of(parent)?)?;
        let tree = place.overlaid(&tree, overlay)?;
        disk::mutate("commit", || place.repo.make_commit(&place.site, &tree, parent, message))
            .map(Commit::Made)
    }
}
