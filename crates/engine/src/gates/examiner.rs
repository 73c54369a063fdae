//! What the gates need of a workspace, so that each can be tested without one.

use std::time::Instant;

use loopdex_backlog::Task;
use loopdex_git::{Candidate, Change, FileDiff, Hooks, Oid, Patch};
use loopdex_journal::Step;
use loopdex_process::Native;
use loopdex_role::Review;
use loopdex_verify::{CommandResult, Executor as _, Outcome};

use crate::executor::{Executor, Prompter, Reaction, Rehearsal, Speaker, Stage, Terms};
use crate::halt::{Flow, Halt};
use crate::project::commits::unreverted;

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
    /// The files of the base that hold any of these words.
    fn base_files_with(&self, words: &[&str]) -> Flow<Vec<String>>;
    fn hook_paths(&self) -> Vec<String>;
    fn run_hooks(&mut self, message: &str) -> Flow<Hooks>;
    /// Whether a critic that could write would be kept to the workspace.
    fn can_confine_critic(&self) -> bool;
    fn ask_critic(&mut self, speaker: Speaker, prompter: Prompter) -> Flow<Review>;
    fn has(&self, tree: &Oid, path: &str) -> bool;
    /// The checks that the task faces on the files.
    fn checks(&mut self, task: &Task) -> Vec<String>;
    fn drop_check(&mut self, outcome: &Outcome) -> Flow;
    /// The files of tests that the project had when the run began.
    fn first_tests(&self) -> &[String];
    /// The trees before and after a done task's commit.
    fn work_of(&mut self, id: &str) -> Option<Patch>;
    fn may_improvise(&self, commands: &[String]) -> bool;
    fn try_claim(&mut self, command: &str) -> Flow<Result<CommandResult, String>>;
    fn rehearse(
        &mut self,
        passed: &[CommandResult],
        commands: &[String],
        is_for_probes: bool,
    ) -> Flow<Rehearsal>;
    fn try_planted(
        &mut self,
        stage: &Stage,
        tree: &Oid,
        deadline: Option<Instant>,
    ) -> Flow<Option<Reaction>>;
    fn end_probes(&mut self, stage: &Stage) -> Flow;
    /// Runs commands without the code that `setup` builds, which saves running `setup` for the tree.
    fn run_unbuilt(&mut self, tree: &Oid, commands: &[String]) -> Flow<Vec<CommandResult>>;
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

    fn base_files_with(&self, words: &[&str]) -> Flow<Vec<String>> {
        Ok(self.context.repo.files_with(&self.snapshot.tree, &words.join("\n"))?)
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

    fn has(&self, tree: &Oid, path: &str) -> bool {
        self.context.repo.has(tree, path).unwrap_or(false)
    }

    fn checks(&mut self, task: &Task) -> Vec<String> {
        // Outside an attempt there is no base to compare an inferred check with.
        if self.tree() != self.snapshot.tree {
            self.infer_checks();
        }
        Executor::checks(self, task)
    }

    fn drop_check(&mut self, outcome: &Outcome) -> Flow {
        Executor::drop_check(self, outcome)
    }

    fn first_tests(&self) -> &[String] {
        self.context.first_tests(&self.snapshot.tree)
    }

    fn work_of(&mut self, id: &str) -> Option<Patch> {
        let (repo, branch) = (&self.context.repo, self.context.options.branch.as_deref());
        let commits =
            self.task_commits.get_or_insert_with(|| unreverted(repo, branch).unwrap_or_default());
        let commit = &commits.iter().rfind(|landed| landed.task == id)?.commit;
        let base = repo.tree_or_empty(repo.parent_of(commit).ok()?.as_ref()).ok()?;
        Some(Patch { base, tree: repo.tree_of(commit).ok()? })
    }

    fn may_improvise(&self, commands: &[String]) -> bool {
        !commands.is_empty()
            && commands.iter().all(|command| Executor::may_improvise(self, command))
    }

    fn try_claim(&mut self, command: &str) -> Flow<Result<CommandResult, String>> {
        Executor::try_claim(self, command)
    }

    fn rehearse(
        &mut self,
        passed: &[CommandResult],
        commands: &[String],
        is_for_probes: bool,
    ) -> Flow<Rehearsal> {
        Executor::rehearse(self, passed, commands, is_for_probes)
    }

    fn try_planted(
        &mut self,
        stage: &Stage,
        tree: &Oid,
        deadline: Option<Instant>,
    ) -> Flow<Option<Reaction>> {
        Executor::try_planted(self, stage, tree, deadline)
    }

    fn end_probes(&mut self, stage: &Stage) -> Flow {
        Executor::end_probes(self, stage)
    }

    fn run_unbuilt(&mut self, tree: &Oid, commands: &[String]) -> Flow<Vec<CommandResult>> {
        let terms = Terms { is_unbuilt: true, ..Terms::default() };
        self.on_terms(terms, |executor| executor.run(tree, commands))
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
