//! What the gates need of a workspace, so that each can be tested without one.

use loopdex_git::{Candidate, Change, FileDiff, Hooks, Oid};
use loopdex_journal::Step;
use loopdex_process::Native;
use loopdex_role::Review;
use loopdex_verify::CommandResult;

use crate::executor::{Executor, Prompter, Speaker, Tried};
use crate::halt::{Flow, Halt};

pub(crate) trait Examiner: loopdex_verify::Executor<Tree = Oid, Error = Halt> {
    /// The tree that the work stands on.
    fn base(&self) -> Oid;
    /// What the files equal.
    fn tree(&self) -> Oid;
    fn freeze(&mut self) -> Flow<Candidate>;
    fn diff(&self, changes: &[Change]) -> Flow<Vec<FileDiff>>;
    fn apply(&self, tree: &Oid, changes: &[Change]) -> Flow<Oid>;
    /// Makes the files equal a tree.
    fn show(&mut self, tree: &Oid) -> Flow;
    fn read(&self, tree: &Oid, path: &str) -> Option<String>;
    /// What the last checks made of the candidate's own files.
    fn take_fixes(&mut self) -> Vec<Change>;
    fn base_contains(&self, text: &str) -> bool;
    fn hook_paths(&self) -> Vec<String>;
    fn run_hooks(&mut self, message: &str) -> Flow<Hooks>;
    /// Whether a critic that could write would be kept to the workspace.
    fn can_confine_critic(&self) -> bool;
    fn ask_critic(&mut self, speaker: Speaker, prompter: Prompter) -> Flow<Review>;
    /// Runs commands that have passed on each of these trees, or says why it cannot.
    fn try_planted(
        &mut self,
        passed: &[CommandResult],
        planted: &[Oid],
    ) -> Flow<Result<Tried, String>>;
    fn changes(&self, from: &Oid, to: &Oid) -> Flow<Vec<Change>>;
    fn with_file(&self, tree: &Oid, path: &str, text: &str) -> Flow<Oid>;
    /// The ignored files that agents made, and that no command has seen.
    fn set_aside(&self) -> Vec<String>;
    fn enter(&mut self, step: Step) -> Flow;
    fn note(&mut self, text: String) -> Flow;
    fn flag(&mut self, text: String) -> Flow;
    fn flags(&self) -> Vec<String>;
    fn write(&mut self, name: &str, text: &str) -> Flow;
    fn evidence_path(&self, name: &str) -> String;
}

impl Examiner for Executor<'_> {
    fn base(&self) -> Oid {
        self.snapshot.tree.clone()
    }

    fn tree(&self) -> Oid {
        Executor::tree(self)
    }

    fn freeze(&mut self) -> Flow<Candidate> {
        Ok(Executor::freeze(self)?)
    }

    fn diff(&self, changes: &[Change]) -> Flow<Vec<FileDiff>> {
        Ok(self.context.repo.diff(changes)?)
    }

    fn apply(&self, tree: &Oid, changes: &[Change]) -> Flow<Oid> {
        Ok(self.context.repo.apply(tree, changes)?)
    }

    fn show(&mut self, tree: &Oid) -> Flow {
        Ok(Executor::show(self, tree)?)
    }

    fn read(&self, tree: &Oid, path: &str) -> Option<String> {
        String::from_utf8(self.context.repo.read(tree, path).ok()??).ok()
    }

    fn take_fixes(&mut self) -> Vec<Change> {
        Executor::take_fixes(self)
    }

    fn base_contains(&self, text: &str) -> bool {
        self.context.repo.contains_text(&self.snapshot.tree, text).unwrap_or(false)
    }

    fn hook_paths(&self) -> Vec<String> {
        let repo = &self.context.repo;
        let scripts =
            repo.hook_commands().into_iter().flat_map(|command| loopdex_verify::scripts(&command));
        repo.hook_paths().into_iter().chain(scripts).collect()
    }

    fn run_hooks(&mut self, message: &str) -> Flow<Hooks> {
        Executor::run_hooks(self, message)
    }

    fn can_confine_critic(&self) -> bool {
        self.context.tools.sandbox().native() != Native::None
    }

    fn ask_critic(&mut self, speaker: Speaker, prompter: Prompter) -> Flow<Review> {
        Executor::ask_critic(self, speaker, prompter)
    }

    fn try_planted(
        &mut self,
        passed: &[CommandResult],
        planted: &[Oid],
    ) -> Flow<Result<Tried, String>> {
        Executor::try_planted(self, passed, planted)
    }

    fn changes(&self, from: &Oid, to: &Oid) -> Flow<Vec<Change>> {
        Ok(self.context.repo.changes(from, to)?)
    }

    fn with_file(&self, tree: &Oid, path: &str, text: &str) -> Flow<Oid> {
        Ok(self.context.repo.with_file(tree, path, text.as_bytes())?)
    }

    fn set_aside(&self) -> Vec<String> {
        Executor::set_aside(self)
    }

    fn enter(&mut self, step: Step) -> Flow {
        Executor::enter(self, step)
    }

    fn note(&mut self, text: String) -> Flow {
        Ok(Executor::note(self, text)?)
    }

    fn flag(&mut self, text: String) -> Flow {
        Ok(Executor::flag(self, text)?)
    }

    fn flags(&self) -> Vec<String> {
        Executor::flags(self)
    }

    fn write(&mut self, name: &str, text: &str) -> Flow {
        Ok(Executor::write(self, name, text)?)
    }

    fn evidence_path(&self, name: &str) -> String {
        Executor::evidence_path(self, name)
    }
}
