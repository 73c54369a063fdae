//! A working tree that attempts run in: the user's checkout, or a managed worktree.

mod attempt;
mod commit;
mod converge;
mod copies;
mod follow;
mod ignored;
mod land;
mod marks;
mod place;
mod private;
mod recover;
mod replay;
mod rollback;
mod settle;
mod stack;
mod submodule_edits;
mod submodule_reset;
mod submodules;
mod worktree;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use crate::files::{Look, Scanner, lies_in_cache};
use crate::{Candidate, Error, Oid, Repo, Result, RolledBack, Snapshot, disk};
use attempt::Attempt;
pub use commit::HookRunner;
pub use ignored::{IgnoredReset, Maker, is_build_output};
use place::Place;
pub use recover::recover;
pub use stack::Patch;

/// A question about a path that is relative to the project.
pub type PathTest = Arc<dyn Fn(&str) -> bool + Send + Sync>;

/// Which files a workspace treats specially.
#[derive(Clone)]
pub struct Options {
    /// loopdex's own files, by absolute path in the checkout. They are never dirty and never in a
    /// candidate, and in the checkout they are never written.
    pub own: Vec<PathBuf>,
    /// Secret-like paths that are to be treated as ordinary files.
    pub allow_secret: PathTest,
    /// Ignored files to save privately and compare, as secret-like ones are.
    pub watch: PathTest,
    /// Whether a sandbox keeps agents and commands from writing git's folder.
    pub git_is_walled: bool,
    /// For recovery: when the last run and all its children were gone.
    pub died_at: Option<SystemTime>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            own: Vec::new(),
            allow_secret: Arc::new(|_| false),
            watch: Arc::new(|_| false),
            git_is_walled: false,
            died_at: None,
        }
    }
}

/// A working tree with snapshot, freeze, land and rollback. It runs one attempt at a time.
pub struct Workspace {
    place: Place,
    project: PathBuf,
    /// Between attempts; the attempt has it otherwise.
    scanner: Option<Scanner>,
    attempt: Option<Attempt>,
    /// Stamps of the files outside the tree that hold ignore rules, at the last snapshot.
    excludes: Vec<Option<u64>>,
}

impl Workspace {
    /// The user's checkout.
    pub fn checkout(repo: &Repo, options: Options) -> Result<Workspace> {
        let place = Place::checkout(repo, options)?;
        place.arm_guards()?;
        Ok(Workspace::at(place))
    }

    fn at(place: Place) -> Workspace {
        let project = place.site.file(place.repo.prefix()).components().collect();
        Workspace { place, project, scanner: None, attempt: None, excludes: Vec::new() }
    }

    /// The top of the working tree.
    pub fn root(&self) -> &Path {
        &self.place.site.root
    }

    /// The project's folder in it.
    pub fn project(&self) -> &Path {
        &self.project
    }

    /// What `git status` lists, other than loopdex's own files and caches.
    pub fn dirty(&mut self) -> Result<Vec<String>> {
        let Place { site, objects, repo, rules, own, .. } = &self.place;
        let tree = objects.tree_of(site.head()?.commit.as_ref())?;
        let is_tracked = |folder: &str| objects.has_folder(&tree, folder).unwrap_or(true);
        let mut listed = site.status(&[])?;
        listed.retain(|line| !own.contains(&line.path) && !rules.is_unseen(&line.path));
        listed.retain(|line| !(line.untracked && lies_in_cache(site, &line.path, is_tracked)));
        Ok(repo.show(listed.into_iter().map(|line| line.path).collect::<BTreeSet<_>>()))
    }

    /// Starts an attempt from the files as they are, and writes what crash recovery needs.
    ///
    /// A managed worktree first moves to its branch's tip. With `stay`, one that holds work left by
    /// [`keep`](Self::keep) does not; without it, that work goes into the attempt's checkpoint.
    pub fn snapshot(&mut self, attempt: u64, stay: bool) -> Result<Snapshot> {
        self.check_idle()?;
        self.begin(attempt)?;
        if self.place.is_managed() && !(stay && self.place.holds_kept_work()) {
            let (place, running) = self.running(attempt)?;
            if running.catch_up(place)? {
                self.end()?;
                self.begin(attempt)?;
            }
        }
        Ok(self.running(attempt)?.1.record.snapshot())
    }

    fn check_idle(&self) -> Result<()> {
        if self.attempt.is_some() || self.place.has_unfinished_work() {
            let cause = format!("an earlier attempt in {} has not ended", self.root().display());
            return Err(Error::refused(cause, "run loopdex again, which recovers it"));
        }
        Ok(())
    }

    fn begin(&mut self, number: u64) -> Result<()> {
        let excludes: Vec<_> =
            self.place.repo.exclude_files().iter().map(|file| disk::stamp(file)).collect();
        let mut scanner = self.scanner.take();
        if let Some(scanner) = &mut scanner {
            scanner.rules_changed |= excludes != self.excludes;
        }
        self.excludes = excludes;
        self.attempt = Some(Attempt::begin(&self.place, scanner, number)?);
        Ok(())
    }

    fn end(&mut self) -> Result<()> {
        self.place.forget_attempt()?;
        self.scanner = self.attempt.take().map(Attempt::into_scanner);
        Ok(())
    }

    /// The attempt, with tampering undone, so that git may be called.
    fn running(&mut self, number: u64) -> Result<(&Place, &mut Attempt)> {
        let attempt = self.attempt.as_mut().filter(|attempt| attempt.record.number == number);
        let attempt = attempt.ok_or_else(|| {
            Error::refused(format!("loop-{number} is not running"), "take a snapshot first")
        })?;
        self.place.undo_tampering()?;
        Ok((&self.place, attempt))
    }

    /// The attempt, with its own moves of refs undone too.
    fn settled(&mut self, snapshot: &Snapshot) -> Result<(&Place, &mut Attempt)> {
        let (place, attempt) = self.running(snapshot.attempt)?;
        attempt.settle(place)?;
        attempt.check_not_switched()?;
        Ok((place, attempt))
    }

    /// What agents get besides [`agent_env`](Self::agent_env): a mark that outlasts a change of
    /// identity. Commands go without it, as it breaks `git checkout -`, which tests may rely on.
    pub fn agent_mark(&self, snapshot: &Snapshot) -> Vec<(String, String)> {
        let mark = ("GIT_REFLOG_ACTION".to_owned(), snapshot.committer.clone());
        if self.place.rules.options.git_is_walled { Vec::new() } else { vec![mark] }
    }

    /// Variables for every step. They mark its commits and ref moves as the attempt's, and keep git
    /// from waiting for a person.
    pub fn agent_env(&self, snapshot: &Snapshot) -> Vec<(String, String)> {
        [
            ("GIT_COMMITTER_NAME", marks::Marks::new(&snapshot.committer).name.as_str()),
            ("GIT_COMMITTER_EMAIL", &snapshot.committer),
            ("GIT_TERMINAL_PROMPT", "0"),
            ("GIT_PAGER", "cat"),
            ("GIT_EDITOR", ":"),
            ("GIT_SEQUENCE_EDITOR", ":"),
        ]
        .map(|(name, value)| (name.to_owned(), value.to_owned()))
        .into()
    }

    /// Undoes changes to git's hooks, configuration and excludes, without calling git. Returns the
    /// files undone since the last call, which are saved under `undone` in the state folder.
    pub fn undo_tampering(&mut self) -> Result<Vec<String>> {
        self.place.undo_tampering()?;
        Ok(self.place.take_undone())
    }

    /// Turns everything since the snapshot into a candidate, and saves it in the checkpoint.
    pub fn freeze(&mut self, snapshot: &Snapshot) -> Result<Candidate> {
        let (place, attempt) = self.settled(snapshot)?;
        attempt.freeze(place)
    }

    /// Makes the files equal a tree, plus whatever others have committed since the snapshot. What
    /// this overwrites goes into the checkpoint. Returns the paths that differed.
    pub fn materialize(&mut self, snapshot: &Snapshot, tree: &Oid) -> Result<Vec<String>> {
        let (place, attempt) = self.settled(snapshot)?;
        let target = attempt.on_disk(place, tree)?;
        Ok(place.repo.show(attempt.converge(place, &target, None, Look::Step)?))
    }

    /// Like [`materialize`](Self::materialize), but leaves new files for the next command to use.
    pub fn undo_edits(&mut self, snapshot: &Snapshot, tree: &Oid) -> Result<Vec<String>> {
        let (place, attempt) = self.settled(snapshot)?;
        let target = attempt.on_disk(place, tree)?;
        Ok(place.repo.show(attempt.undo_edits(place, &target)?))
    }

    /// The branch's tip, if somebody else has moved it since the snapshot.
    pub fn moved(&mut self, snapshot: &Snapshot) -> Result<Option<Oid>> {
        let (place, attempt) = self.settled(snapshot)?;
        Ok(attempt.tip(place)?.filter(|tip| Some(tip) != attempt.record.head.commit.as_ref()))
    }

    /// Ends the attempt and leaves its files uncommitted.
    pub fn keep(&mut self, snapshot: &Snapshot) -> Result<()> {
        let (place, attempt) = self.settled(snapshot)?;
        attempt.restore_index(place)?;
        place.set_holds_kept_work(place.is_managed())?;
        self.end()
    }

    /// Ends the attempt with files, index and refs as at the snapshot, plus others' commits. Does
    /// nothing if it has ended already.
    pub fn rollback(&mut self, snapshot: &Snapshot) -> Result<RolledBack> {
        if self.attempt.is_none() {
            return Ok(RolledBack::default());
        }
        let (place, attempt) = self.running(snapshot.attempt)?;
        place.conclude_landing()?;
        let rolled_back = attempt.roll_back(place)?;
        self.end()?;
        Ok(rolled_back)
    }

    #[cfg(test)]
    pub(crate) fn stop_watching(&mut self) {
        self.attempt.iter_mut().for_each(|attempt| attempt.scanner.stop_watching());
    }
}
