//! The gates that need no agent: guards on the diff, then the project's commands.

use loopdex_git::{Candidate, FileDiff};
use loopdex_guard::{self as guard, Guard, Rules};
use loopdex_journal::{Event, Evidence, Failure, Judgement, Size, Step};
use loopdex_verify::Proof;

use super::Attempt;
use crate::Result;
use crate::bench::Ran;
use crate::error::some_of;
use crate::halt::{Flow, Halt, Rejection, Repairable};

/// A frozen candidate with its diff.
pub(super) struct Work {
    pub(super) candidate: Candidate,
    pub(super) diffs: Vec<FileDiff>,
}

/// Work that has passed every gate before the critic.
pub(super) struct Checked {
    pub(super) work: Work,
    /// The commit message, as the hooks left it.
    pub(super) message: String,
    /// The verify commands' results, then the checks'.
    pub(super) commands: Vec<Ran>,
    pub(super) proof: Proof,
}

impl Work {
    pub(super) fn patch(&self) -> String {
        self.diffs.iter().map(|diff| diff.patch.as_str()).collect()
    }

    pub(super) fn size(&self) -> Size {
        let texts = || self.diffs.iter().filter(|diff| !diff.binary);
        Size {
            files: self.diffs.len(),
            added: texts().map(|diff| diff.added.len()).sum(),
            removed: texts().map(|diff| diff.removed.len()).sum(),
        }
    }
}

impl<'s> Attempt<'s, '_> {
    /// The checks that this task must leave green.
    pub(super) fn checks(&self) -> &'s [String] {
        if self.task.checks { &self.session.settings.checks } else { &[] }
    }

    /// Freezes the files and judges their diff.
    pub(super) fn guards(&mut self) -> Flow<Work> {
        self.bench.enter(Step::Guards)?;
        let candidate = self.bench.freeze()?;
        self.mention_side_effects(&candidate)?;
        let work = self.guard(candidate)?;
        self.kept.base = self.bench.snapshot.tree.to_string();
        self.kept.tree = Some(work.candidate.tree.to_string());
        Ok(work)
    }

    /// What the work did that its diff does not show.
    fn mention_side_effects(&mut self, candidate: &Candidate) -> Result<()> {
        if !candidate.ignored_edits.is_empty() {
            let paths = some_of(&candidate.ignored_edits);
            self.bench.flag(format!(
                "ignored files were changed, which no commit holds and no rollback undoes: {paths}"
            ))?;
        }
        if let Some(operation) = candidate.abandoned {
            self.bench.flag(format!(
                "a {operation} was left half done, and was cleared; its files count as the task's"
            ))?;
        }
        let paths: Vec<_> = candidate.changes.iter().map(|change| change.path.clone()).collect();
        let mut taken_back = std::mem::replace(&mut self.touched, paths);
        taken_back.retain(|path| !self.touched.contains(path));
        if !taken_back.is_empty() {
            let (paths, number) = (some_of(&taken_back), self.given.number);
            self.bench.note(format!(
                "the repair took back changes to {paths}; if any were yours, `loopdex restore \
                 loop-{number}` brings them back"
            ))?;
        }
        Ok(())
    }

    pub(super) fn guard(&mut self, candidate: Candidate) -> Flow<Work> {
        self.kept.tree = None;
        let allowed = self.session.project.git_options().allow_secret;
        let work = Work {
            diffs: self.session.repo.diff_allowing(&candidate.changes, &*allowed)?,
            candidate,
        };
        self.bench.write(Evidence::DIFF, &work.patch())?;
        match self.with_rules(|rules| guard::judge(&work.candidate, &work.diffs, rules)) {
            Some(matched) => Err(self.reject(matched)?.into()),
            None => self.require_resolved(&work).map(|()| work),
        }
    }

    /// Keeps the diff of work that its author gave up. Only the guards that end an attempt apply.
    pub(super) fn look_at_abandoned_work(&mut self) -> Flow {
        let candidate = self.bench.freeze()?;
        match self.guard(candidate) {
            Err(Halt::Rejected(rejection)) if rejection.repair != Repairable::No => Ok(()),
            other => other.map(drop),
        }
    }

    fn reject(&self, matched: guard::Rejection) -> Result<Rejection> {
        let names = matched.paths.iter().map(|path| format!("{path}\n")).collect::<String>();
        let mut rejection = Rejection::new(Step::Guards, matched.message).hint(matched.hint);
        match matched.guard {
            Guard::SecretPaths => self.bench.write("secret_paths.txt", &names)?,
            Guard::Scope => self.bench.write("out_of_scope.txt", &names)?,
            Guard::Empty => rejection = rejection.excerpt(&self.said),
            _ => {}
        }
        if matched.guard.ends_attempt() {
            rejection.repair = Repairable::No;
        }
        Ok(rejection)
    }

    fn require_resolved(&self, work: &Work) -> Flow {
        let may_conflict =
            |path| work.candidate.abandoned.is_some() || self.conflicts.contains(path);
        let conflicted = work.diffs.iter().filter(|diff| may_conflict(&diff.change.path));
        let marked = conflicted
            .filter(|diff| diff.added.iter().any(|line| line.text.starts_with("<<<<<<<")));
        let paths: Vec<_> = marked.map(|diff| &diff.change.path).collect();
        if paths.is_empty() {
            return Ok(());
        }
        Err(Rejection::new(
            Step::Guards,
            format!("conflict markers are left in {}", some_of(&paths)),
        )
        .into())
    }

    /// A command that two of these gates share runs once.
    pub(super) fn verify_checks_and_regression(&mut self, work: &Work) -> Flow<Vec<Ran>> {
        self.bench.install()?;
        let mut results = Vec::new();
        let checks: Vec<_> =
            self.checks().iter().filter(|it| !self.task.verify.contains(it)).cloned().collect();
        for (step, commands) in [(Step::Verify, &self.task.verify), (Step::Checks, &checks)] {
            if !commands.is_empty() {
                self.bench.enter(step)?;
                results.extend(self.bench.require(commands)?);
            }
        }
        self.regression(work)?;
        Ok(results)
    }

    /// Records a rejection that goes back to the implementer. The critic's is on record already.
    pub(super) fn record_rejection(&self, failure: &Failure) -> Result<()> {
        if failure.step == Step::Critic {
            return Ok(());
        }
        let (step, reason) = (failure.step, failure.reason.clone());
        let judgement = Judgement { step, verdict: "fail".into(), reason, ..Judgement::default() };
        self.bench.record(|attempt| Event::Judged { attempt, judgement })
    }

    /// Where the snapshot differs from the commit under it.
    pub(super) fn uncommitted_edits(&self) -> Vec<String> {
        let (repo, snapshot) = (&self.session.repo, &self.bench.snapshot);
        let committed = snapshot.head.commit.as_ref().and_then(|commit| repo.tree_of(commit).ok());
        let changes = committed.and_then(|tree| repo.changes(&tree, &snapshot.tree).ok());
        changes.into_iter().flatten().map(|change| change.path).collect()
    }

    /// What deserves a second look.
    pub(super) fn flags(&self, work: &Work) -> Vec<String> {
        let mut flags = self.with_rules(|rules| guard::flags(&work.candidate, &work.diffs, rules));
        flags.extend(self.bench.flags.iter().cloned());
        let dirt = self.uncommitted_edits();
        if !dirt.is_empty() && self.session.settings.commit {
            flags.push(format!(
                "it was checked beside your uncommitted edits to {}, which the commit lacks; \
                 `loopdex audit` checks it alone",
                some_of(&dirt)
            ));
        }
        flags
    }

    pub(super) fn with_rules<T>(&self, judge: impl FnOnce(&Rules) -> T) -> T {
        let (session, settings) = (self.session, self.session.settings);
        let commands =
            self.task.verify.iter().chain(&settings.checks).chain(&settings.notify_command);
        let scripts: Vec<_> =
            commands.flat_map(|command| loopdex_verify::scripts(command)).collect();
        let snapshot = &self.bench.snapshot.tree;
        judge(&Rules {
            task: self.task,
            protect: &settings.protect,
            allow_secret_paths: &settings.allow_secret_paths,
            tests: &session.tools.tests,
            scripts: &scripts,
            hooks: &session.repo.hook_paths(),
            secrets: session.project.secrets(),
            in_snapshot: &|text| session.repo.contains_text(snapshot, text).unwrap_or(false),
        })
    }
}
