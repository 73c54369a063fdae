//! The one list of gates. Nothing else can make a [`Verified`], and nothing else can land.

mod commands;
mod critic;
mod examiner;
mod guards;
mod hooks;
mod old_tests;
mod parts;
mod probes;
mod proof;
mod regression;
#[cfg(test)]
mod tests;

use std::collections::HashMap;

use jiff::Timestamp;
use loopdex_backlog::Task;
use loopdex_git::{Candidate, Change, FileDiff, Patch};
use loopdex_guard::TestFiles;
use loopdex_journal::{Landed, Size};
use loopdex_secrets::Secrets;
use loopdex_settings::Settings;
use loopdex_verify::{CommandResult, Policy, Proof};

use self::Occasion::{Audit, Delivered, FinalPass, MovedBase, NewCandidate};
pub(crate) use self::examiner::Examiner;
use crate::context::Context;
use crate::halt::{Flow, Halt};

/// Why the gates are walked.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Occasion {
    /// An implementer has written, repaired or left something.
    NewCandidate,
    /// Work that has passed now stands on other code.
    MovedBase,
    /// Work comes from another machine, where a critic has read it.
    Delivered,
    /// A done task is checked on the branch's tip.
    FinalPass,
    /// A landed commit is checked in a new workspace.
    Audit,
}

struct Gate {
    judge: fn(&mut Trial) -> Flow,
    due: &'static [Occasion],
}

const BEFORE_LANDING: &[Occasion] = &[NewCandidate, MovedBase, Delivered];

/// Cheapest first.
const GATES: &[Gate] = &[
    Gate { judge: guards::judge, due: BEFORE_LANDING },
    Gate { judge: hooks::judge, due: BEFORE_LANDING },
    Gate { judge: commands::verify, due: &[NewCandidate, MovedBase, Delivered, FinalPass, Audit] },
    Gate { judge: commands::checks, due: &[NewCandidate, MovedBase, Delivered, Audit] },
    Gate { judge: regression::judge, due: BEFORE_LANDING },
    Gate { judge: old_tests::judge, due: BEFORE_LANDING },
    Gate { judge: proof::judge, due: BEFORE_LANDING },
    Gate { judge: probes::judge, due: BEFORE_LANDING },
    Gate { judge: critic::judge, due: &[NewCandidate] },
];

/// What is judged, and by which standards.
pub(crate) struct Case<'a> {
    pub(crate) task: &'a Task,
    /// Counts the task's attempts, from 1.
    pub(crate) ordinal: u32,
    pub(crate) failures: usize,
    /// The tasks whose work is in the base.
    pub(crate) done: &'a [Task],
    pub(crate) standards: Standards<'a>,
}

/// What is the same for every task of a run.
pub(crate) struct Standards<'a> {
    settings: &'a Settings,
    tests: &'a TestFiles,
    spec: &'a [String],
    policy: &'a Policy,
    secrets: &'a Secrets,
    deadline: Option<Timestamp>,
}

/// What an attempt carries from one walk of the gates to the next.
#[derive(Debug, Clone, Default)]
pub(crate) struct Progress {
    /// The implementer's last words, for when there is nothing else to show.
    pub(crate) said: String,
    /// The latest candidate's.
    pub(crate) diff: String,
    /// Files that were left with conflict markers.
    pub(crate) conflicts: Vec<String>,
    /// The latest candidate, if the guards passed it or its author stopped to ask, and the critic
    /// has not refused it.
    pub(crate) guarded: Option<Patch>,
    /// The test author's changes to the snapshot.
    pub(crate) frozen: Vec<Change>,
    /// Why the critic rejected the last round.
    objections: String,
    /// How a second run of the new tests differed from the first.
    flipped: Option<String>,
    probed: probes::Probed,
    /// What commit hooks have staged in files that the task left alone.
    by_hooks: HashMap<String, Change>,
}

/// A frozen candidate with its diff.
#[derive(Debug, Default)]
struct Work {
    candidate: Candidate,
    diffs: Vec<FileDiff>,
}

/// One walk of the gates, with what they have found so far.
struct Trial<'t> {
    examiner: &'t mut dyn Examiner,
    case: &'t Case<'t>,
    occasion: Occasion,
    progress: &'t mut Progress,
    work: Work,
    /// The commit message, as the hooks left it.
    message: String,
    /// The verify commands' results, then the checks'.
    results: Vec<CommandResult>,
    parts: parts::Parts,
    /// Whether the old tests were seen to pass on the new code.
    old_tests_hold: bool,
    /// The verify commands' results without the implementation.
    without: Vec<CommandResult>,
    proof: Proof,
    needs_no_proof: bool,
    /// What this walk has found that deserves a second look.
    concerns: Vec<String>,
    /// How often a check's fix has sent the candidate back to the first gate.
    fresh_starts: usize,
}

/// A tree that has passed every gate on its base.
#[derive(Debug)]
pub(crate) struct Verified {
    patch: Patch,
    own_patch: Patch,
    work: Work,
    message: String,
    findings: Landed,
}

/// Judges the files as an implementer left them.
pub(crate) fn judge(
    examiner: &mut dyn Examiner,
    case: &Case,
    progress: &mut Progress,
) -> Flow<Verified> {
    Trial::new(examiner, case, NewCandidate, progress).verdict()
}

/// Judges work that has passed on another base.
pub(crate) fn judge_again(
    _earlier: &Verified,
    examiner: &mut dyn Examiner,
    case: &Case,
    progress: &mut Progress,
) -> Flow<Verified> {
    Trial::new(examiner, case, MovedBase, progress).verdict()
}

/// Judges work from another machine.
pub(crate) fn judge_delivered(
    examiner: &mut dyn Examiner,
    case: &Case,
    progress: &mut Progress,
) -> Flow<Verified> {
    Trial::new(examiner, case, Delivered, progress).verdict()
}

/// Has only the guards look at a candidate that is not in the files, or is not meant to land.
pub(crate) fn screen(examiner: &mut dyn Examiner, case: &Case, candidate: Candidate) -> Flow {
    guards::screen(&mut Trial::new(examiner, case, Delivered, &mut Progress::default()), candidate)
}

/// What the commands of a task that has landed do on the files, up to the first gate that fails.
pub(crate) fn recheck(
    examiner: &mut dyn Examiner,
    case: &Case,
    occasion: Occasion,
) -> Flow<Vec<CommandResult>> {
    let progress = &mut Progress::default();
    let mut trial = Trial::new(examiner, case, occasion, progress);
    match trial.walk() {
        Err(Halt::Rejected(_)) if !trial.results.iter().all(CommandResult::passed) => {}
        other => other?,
    }
    Ok(trial.results)
}

impl<'a> Case<'a> {
    /// For a task on its own, outside any attempt.
    pub(crate) fn of(task: &'a Task, context: &'a Context) -> Self {
        let standards = Standards {
            settings: context.settings,
            tests: &context.tools.tests,
            spec: context.spec.get().map_or(&[], Vec::as_slice),
            policy: &context.project.policy,
            secrets: context.project.secrets(),
            deadline: context.tools.caps.deadline,
        };
        Self { task, ordinal: 1, failures: 0, done: &[], standards }
    }
}

impl<'t> Trial<'t> {
    fn new(
        examiner: &'t mut dyn Examiner,
        case: &'t Case,
        occasion: Occasion,
        progress: &'t mut Progress,
    ) -> Self {
        let mut work = Work::default();
        work.candidate.tree = examiner.tree();
        Self {
            examiner,
            case,
            occasion,
            progress,
            work,
            message: String::new(),
            results: Vec::new(),
            parts: parts::Parts::new(),
            old_tests_hold: false,
            without: Vec::new(),
            proof: Proof::Unproven("it was not tried without the change".into()),
            needs_no_proof: false,
            concerns: Vec::new(),
            fresh_starts: 0,
        }
    }

    fn raise(&mut self, concern: Option<String>) {
        self.concerns.extend(concern.filter(|concern| !self.concerns.contains(concern)));
    }

    /// What the gates have found, as it is recorded.
    fn findings(&self) -> Landed {
        let (proof, unproven_because) = match &self.proof {
            Proof::Proven => (loopdex_journal::Proof::Proven, None),
            Proof::Unproven(why) => (loopdex_journal::Proof::Unproven, Some(why.clone())),
        };
        let texts = || self.work.diffs.iter().filter(|diff| !diff.binary);
        let size = Size {
            files: self.work.diffs.len(),
            added: texts().map(|diff| diff.added.len()).sum(),
            removed: texts().map(|diff| diff.removed.len()).sum(),
        };
        Landed {
            proof,
            unproven_because,
            needs_no_proof: self.needs_no_proof,
            probes: self.progress.probed.clone().and_then(Result::ok),
            size,
            flags: self.flags(),
            base: Some(self.examiner.base().to_string()),
            tree: Some(self.work.candidate.tree.to_string()),
            ..Landed::default()
        }
    }

    fn walk(&mut self) -> Flow {
        let occasion = self.occasion;
        let starts = self.fresh_starts;
        for gate in GATES.iter().filter(|gate| gate.due.contains(&occasion)) {
            (gate.judge)(self)?;
            if self.fresh_starts > starts {
                self.results.clear();
                return self.walk();
            }
        }
        Ok(())
    }

    fn verdict(mut self) -> Flow<Verified> {
        self.walk()?;
        let patch = Patch { base: self.examiner.base(), tree: self.work.candidate.tree.clone() };
        let (findings, own_patch) = (self.findings(), self.own_patch()?);
        Ok(Verified { patch, own_patch, work: self.work, message: self.message, findings })
    }
}

fn reversed(Change { path, old, new }: &Change) -> Change {
    Change { path: path.clone(), old: new.clone(), new: old.clone() }
}

impl Work {
    fn diff(&self) -> String {
        self.diffs.iter().map(|diff| diff.patch.as_str()).collect()
    }
}

impl Verified {
    pub(crate) fn patch(&self) -> &Patch {
        &self.patch
    }

    /// Without the files of commit hooks, which make them anew on another base.
    pub(crate) fn own_patch(&self) -> &Patch {
        &self.own_patch
    }

    pub(crate) fn diff(&self) -> String {
        self.work.diff()
    }

    pub(crate) fn message(&self) -> &str {
        &self.message
    }

    pub(crate) fn findings(&self) -> &Landed {
        &self.findings
    }
}
