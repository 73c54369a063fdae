//! What the agents of a follow-up are told about the task that it revises.

use loopdex_git::{FileDiff, Patch};
use loopdex_journal::Attempt;
use loopdex_report::finding_text;

use super::Records;
use crate::context::Context;
use crate::project::commits::{patch_of, unreverted};
use crate::rules::message::evidence_in;

impl Records<'_> {
    /// The task, its findings and each file of its diff, as far as the journal or git has them.
    pub(crate) fn work_of(&self, context: &Context, id: &str) -> Vec<(String, String)> {
        let (repo, pass) = (&context.repo, self.history().pass(id));
        let standing = unreverted(repo, context.branch.as_deref()).unwrap_or_default();
        let commit = standing.iter().rfind(|landed| landed.task == id);
        let landed = pass.and_then(Attempt::landed).cloned().or_else(|| commit.map(evidence_in));

        let task = self.backlog.task(id);
        let asked = task.map(|task| format!("{}\n{}", task.title, task.description));
        let remarks = pass.and_then(Attempt::review).into_iter().flat_map(|said| &said.findings);
        let concerns = landed.iter().flat_map(|landed| landed.concerns());
        let findings: Vec<_> = remarks.map(finding_text).chain(concerns).collect();
        let mut parts = vec![(format!("task {id}"), asked.unwrap_or_default())];
        parts.extend((!findings.is_empty()).then(|| ("findings".into(), findings.join("\n"))));

        let diff = |Patch { base, tree }: Patch| {
            let changes = repo.changes(&repo.code_of(&base).ok()?, &repo.code_of(&tree).ok()?);
            repo.diff(&changes.ok()?).ok()
        };
        // Git may have pruned the journal's trees. A commit may be a squash of several tasks.
        let of_commit = || {
            let commit = &commit?.commit;
            let base = repo.tree_or_empty(repo.parent_of(commit).ok()?.as_ref()).ok()?;
            diff(Patch { base, tree: repo.tree_of(commit).ok()? })
        };
        let diffs = landed.as_ref().and_then(patch_of).and_then(diff).or_else(of_commit);
        let named = |FileDiff { change, patch, .. }| (change.path, patch);
        parts.extend(diffs.into_iter().flatten().map(named));
        for (_, text) in &mut parts {
            *text = self.project.secrets().redact(text).into_owned();
        }
        parts
    }
}
