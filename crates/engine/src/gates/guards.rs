//! Freezes the files and judges their diff: scope, secrets and protected paths.

use loopdex_git::{Candidate, Change, Patch};
use loopdex_guard::{self as guard, Guard, Rules};
use loopdex_journal::{Evidence, Step};

use super::{Trial, Work, reversed};
use crate::error::some_of;
use crate::halt::{Flow, Rejection, Repairable};

pub(super) fn judge(trial: &mut Trial) -> Flow {
    trial.examiner.enter(Step::Guards)?;
    let candidate = trial.examiner.freeze()?;
    screen(trial, candidate)?;
    trial.progress.guarded = Some(trial.own_patch()?);
    Ok(())
}

pub(super) fn screen(trial: &mut Trial, candidate: Candidate) -> Flow {
    trial.progress.guarded = None;
    trial.take_up(candidate)?;
    match trial.with_rules(|rules| guard::judge(&trial.work.candidate, &trial.work.diffs, rules)) {
        Some(matched) => reject(trial, matched),
        None => require_resolved(trial),
    }
}

fn reject(trial: &mut Trial, matched: guard::Rejection) -> Flow {
    let names = matched.paths.iter().map(|path| format!("{path}\n")).collect::<String>();
    let mut rejection = Rejection::new(Step::Guards, matched.message).hint(matched.hint);
    match matched.guard {
        Guard::SecretPaths => trial.examiner.write("secret_paths.txt", &names)?,
        Guard::Scope => trial.examiner.write("out_of_scope.txt", &names)?,
        Guard::Empty => rejection = trial.name_set_aside(rejection).excerpt(&trial.progress.said),
        _ => {}
    }
    if matched.guard.ends_attempt() {
        rejection.repair = Repairable::No;
    }
    Err(rejection.into())
}

fn require_resolved(Trial { work, progress, .. }: &Trial) -> Flow {
    let conflicted =
        work.diffs.iter().filter(|diff| progress.conflicts.contains(&diff.change.path));
    let marked =
        conflicted.filter(|diff| diff.added.iter().any(|line| line.text.starts_with("<<<<<<<")));
    let paths: Vec<_> = marked.map(|diff| &diff.change.path).collect();
    if paths.is_empty() {
        return Ok(());
    }
    let reason = format!("conflict markers are left in {}", some_of(&paths));
    Err(Rejection::new(Step::Guards, reason).into())
}

impl Trial<'_> {
    /// Makes the candidate the work that is judged, and writes its diff to the evidence.
    pub(super) fn take_up(&mut self, candidate: Candidate) -> Flow {
        self.work = Work { diffs: self.examiner.diff(&candidate.changes)?, candidate };
        self.progress.diff = self.work.diff();
        self.examiner.write(Evidence::DIFF, &self.progress.diff)
    }

    /// The changes that are still as a commit hook made them.
    pub(super) fn by_hooks(&self) -> impl Iterator<Item = &Change> {
        self.work
            .candidate
            .changes
            .iter()
            .filter(|change| self.progress.by_hooks.get(&change.path) == Some(change))
    }

    pub(super) fn own_patch(&self) -> Flow<Patch> {
        let (undo, tree): (Vec<_>, _) =
            (self.by_hooks().map(reversed).collect(), &self.work.candidate.tree);
        let tree = if undo.is_empty() { tree.clone() } else { self.examiner.apply(tree, &undo)? };
        Ok(Patch { base: self.examiner.base(), tree })
    }

    /// Adds a hint that names the discarded ignored files, which the agent's tests may have needed.
    pub(super) fn name_set_aside(&self, mut rejection: Rejection) -> Rejection {
        let set_aside = self.examiner.set_aside();
        if !set_aside.is_empty() {
            let hint = format!(
                "no commit holds ignored files, so what the agent wrote there was discarded, and packages are only those that `setup` installs: {}",
                some_of(&set_aside)
            );
            let hints: Vec<_> = rejection.failure.hint.take().into_iter().chain([hint]).collect();
            rejection.failure.hint = Some(hints.join("; "));
        }
        rejection
    }

    pub(super) fn with_rules<T>(&self, judge: impl FnOnce(&Rules) -> T) -> T {
        let (task, standards) = (self.case.task, &self.case.standards);
        let settings = standards.settings;
        let commands = task.verify.iter().chain(&settings.checks).chain(&settings.notify_command);
        let scripts: Vec<_> =
            commands.flat_map(|command| loopdex_verify::scripts(command)).collect();
        let trees = [self.examiner.base(), self.work.candidate.tree.clone()];
        judge(&Rules {
            task,
            protect: &settings.protect,
            allow_secret_paths: &settings.allow_secret_paths,
            tests: standards.tests,
            scripts: &scripts,
            spec: standards.spec,
            hooks: &self.examiner.hook_paths(),
            by_hooks: &self.by_hooks().map(|change| change.path.clone()).collect::<Vec<_>>(),
            max_file_size: settings.max_file_size,
            commands: &[task.verify.as_slice(), &settings.checks, &self.checks].concat(),
            read: &|path| trees.each_ref().map(|tree| self.examiner.read(tree, path)),
            old_tests_hold: self.old_tests_hold,
            secrets: standards.secrets,
            in_snapshot: &|text| self.examiner.base_contains(text),
        })
    }
}
