//! The one list of gates. Nothing else can make a [`Verified`], and nothing else can land.

mod branch;
mod commands;
mod concerns;
mod critic;
mod edited_files;
mod examiner;
mod guards;
mod hooks;
mod inferred;
mod old_tests;
mod owners;
mod parts;
mod probes;
mod proof;
mod regression;
mod second_run;
mod silenced;
mod skipped;
mod survivors;
#[cfg(test)]
mod tests;
mod verified;

use std::collections::HashMap;

use jiff::Timestamp;
use loopdex_backlog::Task;
use loopdex_git::{Candidate, Change, FileDiff, Oid, Patch};
use loopdex_guard::TestFiles;
use loopdex_journal::{Concern, Evidence};
use loopdex_probe::Probe;
use loopdex_secrets::Secrets;
use loopdex_settings::Settings;
use loopdex_toolchain::{Job, Status};
use loopdex_verify::{CommandResult, Policy, Proof};

use self::Occasion::{
    Audit, Branch, BranchWithGoal, Delivered, FinalPass, MovedBase, NewCandidate,
};
pub(crate) use self::concerns::measure;
pub(crate) use self::examiner::Examiner;
pub(crate) use self::verified::Verified;
use crate::context::Context;
use crate::executor::Stage;
use crate::halt::{Flow, Halt, commands_of};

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
    /// `check` judges what differs from a base.
    Branch,
    /// The same, and the user has said what the change is for.
    BranchWithGoal,
}

struct Gate {
    judge: fn(&mut Trial) -> Flow,
    due: &'static [Occasion],
}

const BEFORE_LANDING: &[Occasion] = &[NewCandidate, MovedBase, Delivered];
const ON_BRANCH: &[Occasion] = &[Branch, BranchWithGoal];
const ON_CHANGE: &[Occasion] = &[NewCandidate, MovedBase, Delivered, Branch, BranchWithGoal];
const ALWAYS: &[Occasion] =
    &[NewCandidate, MovedBase, Delivered, Branch, BranchWithGoal, FinalPass, Audit];

/// Cheapest first.
const GATES: &[Gate] = &[
    Gate { judge: guards::judge, due: BEFORE_LANDING },
    Gate { judge: branch::guards, due: ON_BRANCH },
    Gate { judge: hooks::judge, due: BEFORE_LANDING },
    Gate { judge: commands::verify, due: ALWAYS },
    Gate { judge: parts::divide, due: ON_CHANGE },
    Gate {
        judge: commands::checks,
        due: &[NewCandidate, MovedBase, Delivered, Branch, BranchWithGoal, Audit],
    },
    Gate { judge: branch::require_tests, due: ON_BRANCH },
    Gate { judge: critic::require_mended, due: BEFORE_LANDING },
    Gate { judge: regression::judge, due: BEFORE_LANDING },
    Gate { judge: old_tests::judge, due: ON_CHANGE },
    Gate { judge: skipped::judge, due: ON_CHANGE },
    Gate { judge: proof::judge, due: ON_CHANGE },
    Gate { judge: probes::judge, due: ON_CHANGE },
    Gate { judge: critic::judge, due: &[NewCandidate, BranchWithGoal] },
];

/// What is judged, and by which standards.
pub(crate) struct Case<'a> {
    pub(crate) task: &'a Task,
    /// Counts the task's attempts, from 1.
    pub(crate) ordinal: u32,
    pub(crate) failures: usize,
    /// The tasks whose work is in the base.
    pub(crate) done: &'a [Task],
    /// The done tasks that an earlier version of this one broke.
    pub(crate) once_broke: &'a [String],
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
    /// The latest candidate's diff.
    pub(crate) diff: String,
    /// Files that were left with conflict markers.
    pub(crate) conflicts: Vec<String>,
    /// The latest candidate, if the guards passed it or its author stopped to ask, and the critic
    /// has not refused it.
    pub(crate) guarded: Option<Patch>,
    /// The test author's changes to the snapshot.
    pub(crate) frozen: Vec<Change>,
    /// In a polish round: the tree that has passed, and the concerns about it.
    pub(crate) polishing: Option<(Oid, Vec<String>)>,
    /// The faults that the critic found, and passed the work with.
    findings: Vec<Concern>,
    confirmed: Vec<critic::Confirmed>,
    /// The change's own tests alone, as they passed. Empty if they cannot be run apart.
    focused: Vec<CommandResult>,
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
    /// The project's checks, written down or inferred.
    checks: Vec<String>,
    /// The verify commands' results, then those of the checks that passed.
    results: Vec<CommandResult>,
    /// Inferred checks in which no test fails but those that were red on the base.
    excused: Vec<CommandResult>,
    /// Inferred checks that tell nothing, since they do not work on the base either.
    dropped: Vec<CommandResult>,
    parts: parts::Parts,
    /// Whether the old tests were seen to pass on the new code.
    old_tests_hold: bool,
    /// The verify commands' results without the implementation.
    without: Vec<CommandResult>,
    /// The tree on which they failed, if that has been seen only once.
    failure_to_confirm: Option<Oid>,
    /// The faults to plant, and the commands that are to notice them.
    planned: Vec<Probe>,
    stage: Option<Stage>,
    proof: Proof,
    needs_no_proof: bool,
    /// Whether the change is unproven because probes could not run, which no new test would mend.
    is_machines_doubt: bool,
    /// What this walk has found that deserves a second look.
    concerns: Vec<Concern>,
    /// How often a check's fix has sent the candidate back to the first gate.
    fresh_starts: usize,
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

/// Judges the files as a branch that left the base.
pub(crate) fn judge_branch(
    examiner: &mut dyn Examiner,
    case: &Case,
    with_critic: bool,
) -> Flow<Verified> {
    let occasion = if with_critic { BranchWithGoal } else { Branch };
    Trial::new(examiner, case, occasion, &mut Progress::default()).verdict()
}

/// Puts back the evidence of a candidate that a later one has written over.
pub(crate) fn rewrite_evidence(examiner: &mut dyn Examiner, progress: &Progress) -> Flow {
    examiner.write(Evidence::DIFF, &progress.diff)?;
    progress.probed.record(examiner)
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
        Self { task, ordinal: 1, failures: 0, done: &[], once_broke: &[], standards }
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
            checks: Vec::new(),
            results: Vec::new(),
            excused: Vec::new(),
            dropped: Vec::new(),
            failure_to_confirm: None,
            planned: Vec::new(),
            stage: None,
            is_machines_doubt: false,
            parts: parts::Parts::new(),
            old_tests_hold: false,
            without: Vec::new(),
            proof: Proof::Unproven("it was not tried without the change".into()),
            needs_no_proof: false,
            concerns: Vec::new(),
            fresh_starts: 0,
        }
    }

    /// The results that can prove the change: those of its verify commands, or else of the checks
    /// that bear on tests.
    fn judges(&self) -> Vec<CommandResult> {
        match self.results.split_at(self.case.task.verify.len().min(self.results.len())) {
            ([], checks) => for_tests(checks.iter().chain(&self.excused)),
            (verify, _) => verify.to_vec(),
        }
    }

    fn walk(&mut self) -> Flow {
        let occasion = self.occasion;
        let starts = self.fresh_starts;
        for gate in GATES.iter().filter(|gate| gate.due.contains(&occasion)) {
            (gate.judge)(self)?;
            if self.fresh_starts > starts {
                self.results.clear();
                self.concerns.clear();
                return self.walk();
            }
        }
        Ok(())
    }
}

/// Leaves out linters, and a build that no test follows.
fn for_tests<'r>(results: impl IntoIterator<Item = &'r CommandResult>) -> Vec<CommandResult> {
    let mut kept: Vec<_> = results.into_iter().cloned().collect();
    kept.retain(|result| result.outcome.job != Some(Job::Lint));
    while kept.pop_if(|result| result.outcome.job == Some(Job::Build)).is_some() {}
    kept
}

/// Whether any of the commands was seen to run tests.
fn has_runner<'r>(results: impl IntoIterator<Item = &'r CommandResult>) -> bool {
    results.into_iter().any(|result| result.outcome.tests.ran_some())
}

fn passed_in(results: &[CommandResult]) -> impl Iterator<Item = &String> {
    results.iter().flat_map(|result| result.outcome.tests.with(Status::Passed))
}

fn reversed(Change { path, old, new }: &Change) -> Change {
    Change { path: path.clone(), old: new.clone(), new: old.clone() }
}

impl Work {
    fn diff(&self) -> String {
        self.diffs.iter().map(|diff| diff.patch.as_str()).collect()
    }
}
