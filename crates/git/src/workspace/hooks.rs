//! Runs the user's git hooks in a workspace, where they find a repository like any other.

use loopdex_process::Command;

use super::Workspace;
use super::repository::{OnDisk, edit_index};
use crate::files::open_index;
use crate::objects::{Edits, edits_of};
use crate::run::{self, Git};
use crate::{Entry, Hooks, Kind, Oid, Result, disk, path, refs};

/// Prepares a hook's command: a timeout, a cancel flag, a sandbox.
pub type HookRunner<'a> = dyn Fn(Command<'static>) -> Command<'static> + 'a;

/// Each with its arguments, as `git commit -m` gives them.
const BEFORE_A_COMMIT: [(&str, &[&str]); 3] = [
    ("pre-commit", &[]),
    ("prepare-commit-msg", &[MESSAGE, "message"]),
    ("commit-msg", &[MESSAGE]),
];
const MESSAGE: &str = ".git/COMMIT_EDITMSG";

impl Workspace {
    /// Whether git would run a hook at this event, from a file or from its configuration.
    pub fn has_hook(&self, event: &str) -> bool {
        self.repo().config().has_hook(event, &self.hook_file(event))
    }

    /// Whether any hook runs before a commit.
    pub fn has_commit_hooks(&self) -> bool {
        BEFORE_A_COMMIT.iter().any(|(event, _)| self.has_hook(event))
    }

    fn hook_file(&self, event: &str) -> std::path::PathBuf {
        self.site.file(&self.turn(&self.area.lender.hooks_folder())).join(event)
    }

    /// Runs the hook for `event`, and returns its complaint if it fails.
    fn run_hook(
        &self,
        event: &str,
        arguments: &[&str],
        prepare: &HookRunner,
    ) -> Result<Option<String>> {
        if !self.has_hook(event) {
            return Ok(None);
        }
        let git =
            Git::with_hooks(self.root()).args(["hook", "run", "--ignore-missing", event, "--"]);
        objection(git.args(arguments).into_command(), prepare)
    }

    /// A command may have changed the hooks since the tree was checked out.
    fn prepare_for_hooks(&mut self, message: &str) -> Result<()> {
        self.renew_repository(std::iter::empty())?;
        disk::write(&self.site.file(MESSAGE), format!("{}\n", message.trim()).as_bytes(), 0o644)
    }

    /// Runs `pre-commit`, `prepare-commit-msg` and `commit-msg` with the tree staged. Capture the
    /// files to see what they changed.
    pub fn run_commit_hooks(&mut self, message: &str, prepare: &HookRunner) -> Result<Hooks> {
        self.prepare_for_hooks(message)?;
        let (objects, index) = (self.repo().objects(), self.site.file(".git/index"));
        let committed = objects.tree_of(self.head.commit.as_ref())?;
        let work = edits_of(&objects.changes(&committed, self.tree())?);
        edit_index(&index, &self.site, &work, &|_| OnDisk::Same)?;
        for (event, arguments) in BEFORE_A_COMMIT {
            if let Some(output) = self.run_hook(event, arguments, prepare)? {
                return Ok(Hooks::Rejected { hook: event.into(), output });
            }
        }
        let staged = self.staged_by_hooks()?;
        let present: Vec<_> =
            staged.iter().filter(|(_, entry)| entry.is_some()).map(|(path, _)| path).collect();
        if !present.is_empty() {
            // What a hook stages without writing it to a file would never reach a candidate.
            let git = Git::at(self.root()).args(["checkout-index", "--force", "-z", "--stdin"]);
            objection(git.stdin(path::to_list(present)).into_command(), prepare)?;
        }
        let is_plain = disk::lstat(&self.site.file(MESSAGE)).is_some_and(|found| found.is_file());
        let reworded = is_plain.then(|| std::fs::read(self.site.file(MESSAGE)).ok()).flatten();
        let message =
            reworded.map_or(message.into(), |bytes| String::from_utf8_lossy(&bytes).into());
        Ok(Hooks::Passed { message, staged: self.repo().show(staged.into_keys()) })
    }

    /// How the workspace's own index differs from the tree. One that cannot be read stages nothing.
    fn staged_by_hooks(&self) -> Result<Edits> {
        let file = self.site.file(".git/index");
        let is_plain = self.site.reaches(".git/index")
            && disk::lstat(&file).is_some_and(|found| found.is_file());
        let Some(Ok(index)) = is_plain.then(|| open_index(&file)) else { return Ok(Edits::new()) };
        let tree = edits_of(&self.repo().objects().listing(self.tree())?);
        let mut staged: Edits = tree.keys().map(|path| (path.clone(), None)).collect();
        for found in index.iter() {
            let entry = Kind::from_mode(found.mode)
                .map(|kind| Entry { kind, oid: Oid::from_raw(found.id) });
            staged.insert(path::encode(&found.path), entry);
        }
        staged.retain(|path, entry| tree.get(path) != Some(entry));
        Ok(staged)
    }

    /// What the `commit-msg` hook has against a message, if anything. As in a commit,
    /// `prepare-commit-msg` may add to it first.
    pub fn check_message(&mut self, message: &str, prepare: &HookRunner) -> Result<Option<String>> {
        self.prepare_for_hooks(message)?;
        let [_, (adds, arguments), (judges, file)] = BEFORE_A_COMMIT;
        self.run_hook(adds, arguments, prepare)?;
        self.run_hook(judges, file, prepare)
    }

    /// Runs the `post-commit` hook. As in git, a failure is ignored, since the commit is made.
    pub fn run_post_commit(&self, prepare: &HookRunner) {
        let objection = self.run_hook("post-commit", &[], prepare);
        tracing::debug!(?objection, "post-commit hook");
    }

    /// What the `pre-push` hook has against pushing the commit that is checked out to a branch.
    pub fn run_pre_push(&self, branch: &str, prepare: &HookRunner) -> Result<Option<String>> {
        let (repo, reference) = (self.repo(), refs::branch_ref(branch));
        let remote = repo.remote(branch)?;
        let url = repo.config().get(&format!("remote.{remote}.url")).unwrap_or(&remote);
        // The address may hold a token, which the hook has no use for.
        let url = match url.split_once("://").zip(url.rsplit_once('@')) {
            Some(((scheme, _), (_, rest))) => format!("{scheme}://{rest}"),
            None => url.to_owned(),
        };
        let theirs = repo.site().resolve(&format!("refs/remotes/{remote}/{branch}"))?;
        let [ours, theirs] = [self.head.commit.clone(), theirs].map(Option::unwrap_or_default);
        let (line, file) = (format!("{reference} {ours} {reference} {theirs}\n"), ".git/pushed");
        disk::write(&self.site.file(file), &path::decode(&line), 0o644)?;
        // Before 2.40, git cannot give a hook its input on request.
        let command = if run::major_and_minor(&crate::version()?) < (2, 40) {
            Command::new(self.hook_file("pre-push")).cwd(self.root()).stdin(path::decode(&line))
        } else {
            let git = Git::with_hooks(self.root()).args(["hook", "run", "--ignore-missing"]);
            git.args([&format!("--to-stdin={file}"), "pre-push", "--"]).into_command()
        };
        // The push itself uploads what Git LFS stores.
        objection(command.args([remote, url]).env("GIT_LFS_SKIP_PUSH", "1"), prepare)
    }
}

fn objection(command: Command<'static>, prepare: &HookRunner) -> Result<Option<String>> {
    let output = prepare(command.merge_stderr()).run()?;
    Ok((!output.success()).then(|| run::complaint(&output)))
}
