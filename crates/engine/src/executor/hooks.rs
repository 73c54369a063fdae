//! Runs the repository's git hooks.

use loopdex_git::{Candidate, HookRunner, Hooks};
use loopdex_journal::Step;
use loopdex_process::Kind;

use super::Executor;
use crate::halt::Flow;

impl Executor<'_> {
    /// Hooks run the candidate's code, so they are confined. They may fetch their tools.
    fn hook_runner(&self) -> Box<HookRunner<'static>> {
        let (context, access, env) = (self.context, self.access(Kind::Hook), self.env());
        let (sandbox, cancel) = (context.tools.sandbox().clone(), self.cancel.clone());
        let timeout = context.settings.verify_timeout.unwrap_or(super::commands::FIRST_LIMIT);
        Box::new(move |command| {
            command.envs(env.clone()).timeout(timeout).cancel(&cancel).confine(&sandbox, &access)
        })
    }

    /// Runs the commit hooks on the candidate. Whatever they rewrite becomes part of it.
    pub(crate) fn run_hooks(&mut self, message: &str) -> Flow<Hooks> {
        self.install()?;
        if !self.slot.workspace.has_commit_hooks() {
            return Ok(Hooks::None);
        }
        self.enter(Step::Hooks)?;
        let confine = self.hook_runner();
        let said = self.slot.workspace.run_commit_hooks(message, &confine)?;
        self.check_cancelled()?;
        let Candidate { private, oversized, own_changes, nested_repos, .. } = self.take_files()?;
        let work = &mut self.beside_tree;
        (work.private, work.oversized) = (private, oversized);
        (work.own_changes, work.nested_repos) = (own_changes, nested_repos);
        Ok(said)
    }

    /// What the `commit-msg` hook has against a message, if anything.
    pub(crate) fn check_message(&mut self, message: &str) -> Flow<Option<String>> {
        self.prepare()?;
        let confine = self.hook_runner();
        Ok(self.slot.workspace.check_message(message, &confine)?)
    }

    /// Runs the `post-commit` hook. Call it once the commit has [landed](Self::land).
    pub(crate) fn run_post_commit(&self) {
        self.slot.workspace.run_post_commit(&self.hook_runner());
    }

    /// What the `pre-push` hook has against pushing the snapshot's commit, if anything.
    pub(crate) fn run_pre_push(&mut self, branch: &str) -> Flow<Option<String>> {
        self.prepare()?;
        Ok(self.slot.workspace.run_pre_push(branch, &self.hook_runner())?)
    }
}
