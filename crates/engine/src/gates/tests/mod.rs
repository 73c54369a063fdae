//! Each gate, and the list, on trees that exist only in memory.

mod pretend;

use loopdex_git::Hooks;
use loopdex_journal::Step;
use loopdex_role::Verdict;

use self::pretend::Pretend;
use super::*;
use crate::rules::task;
use loopdex_journal::Proof;

/// A task that mends `src/a`, whose test is red before.
struct Example {
    examiner: Pretend,
    task: Task,
    done: Vec<Task>,
    settings: Settings,
    progress: Progress,
}

fn example(edits: &[&str]) -> Example {
    let base = ["src/a=broken", "src/b=fine", "tests/a.sh=grep mended src/a"];
    let task = Task { verify: vec!["sh tests/a.sh".into()], ..task("a", &["src", "tests"], &[]) };
    let (done, settings, progress) = Default::default();
    Example { examiner: Pretend::new(&base, edits), task, done, settings, progress }
}

impl Example {
    fn walk(&mut self, occasion: Occasion) -> Flow<Verified> {
        self.examiner.checks.clone_from(&self.settings.checks);
        self.settings.infers_checks = false;
        let standards = Standards {
            settings: &self.settings,
            tests: &TestFiles::new(&self.settings.test_files),
            spec: &[],
            policy: &Policy::default(),
            secrets: &Secrets::from_env([]),
            deadline: None,
        };
        let case = Case {
            task: &self.task,
            ordinal: 1,
            failures: 0,
            done: &self.done,
            once_broke: &[],
            standards,
        };
        Trial::new(&mut self.examiner, &case, occasion, &mut self.progress).verdict()
    }

    #[track_caller]
    fn passes(&mut self) -> Verified {
        self.walk(NewCandidate).unwrap()
    }

    #[track_caller]
    fn is_rejected(&mut self, step: Step, words: &str) {
        let Err(Halt::Rejected(rejection)) = self.walk(NewCandidate) else {
            panic!("not rejected")
        };
        let failure = rejection.failure;
        let said = format!("{} {}", failure.reason, failure.hint.unwrap_or_default());
        assert!(failure.step == step && said.contains(words), "{:?}: {said}", failure.step);
    }
}

#[test]
fn each_occasion_walks_its_share_of_the_one_list() {
    use Step::{Checks, Critic, Guards, Proof, Regression, Verify};
    for (occasion, steps) in [
        (NewCandidate, &[Guards, Verify, Checks, Regression, Proof, Critic][..]),
        (MovedBase, &[Guards, Verify, Checks, Regression, Proof]),
        (Delivered, &[Guards, Verify, Checks, Regression, Proof]),
        (Audit, &[Verify, Checks]),
        (FinalPass, &[Verify]),
    ] {
        let mut example = example(&["src/a=mended"]);
        example.settings.checks = vec!["true".into()];
        example.done = vec![done_task()];
        example.walk(occasion).unwrap();
        assert_eq!(example.examiner.steps, steps, "{occasion:?}");
    }
}

fn done_task() -> Task {
    Task { verify: vec!["grep fine src/b".into()], ..task("b", &["src/b", "src/a"], &[]) }
}

#[test]
fn the_guards_reject_what_is_empty_or_out_of_scope() {
    example(&[]).is_rejected(Step::Guards, "changed");
    example(&["src/a=mended", "README.md=new"]).is_rejected(Step::Guards, "README.md");
}

#[test]
fn what_a_hook_makes_of_the_work_is_judged_and_is_what_was_verified() {
    let mut formatted = example(&["src/a=mended  "]);
    formatted.examiner.hook = |files| {
        files.insert("src/a".into(), "mended".into());
        Hooks::Passed { message: "Reworded".into(), staged: Vec::new() }
    };
    let verified = formatted.passes();
    assert_eq!(verified.patch().tree, formatted.examiner.tree());
    assert_eq!(verified.message(), "Reworded\n\nLoopdex-Task: a\n");

    let mut refused = example(&["src/a=mended"]);
    refused.examiner.hook =
        |_| Hooks::Rejected { hook: "pre-commit".into(), output: String::new() };
    refused.is_rejected(Step::Hooks, "pre-commit");
}

#[test]
fn a_failed_command_names_the_ignored_files_that_it_did_not_see() {
    let mut red = example(&["src/a=still broken"]);
    red.examiner.set_aside = vec!["local/flag".into()];
    red.is_rejected(Step::Verify, "local/flag");

    let mut unchecked = example(&["src/a=mended"]);
    unchecked.settings.checks = vec!["false".into()];
    unchecked.is_rejected(Step::Checks, "`false`");
    unchecked.task.checks = false;
    unchecked.passes();
}

#[test]
fn breaking_a_done_task_is_rejected_unless_it_is_superseded() {
    let mut example = example(&["src/a=mended", "src/b=spoiled"]);
    example.done = vec![done_task()];
    example.is_rejected(Step::Regression, "task b");
    example.task.supersedes = vec!["b".into()];
    example.passes();
}

#[test]
fn proof_takes_a_failure_without_the_change() {
    assert_eq!(example(&["src/a=mended"]).passes().findings().proof, Proof::Proven);
    let mut green_before = example(&["src/a=mended"]);
    green_before.task.verify = vec!["true".into()];
    assert_eq!(green_before.passes().findings().proof, Proof::Unproven);
    green_before.settings.require_proof = true;
    green_before.is_rejected(Step::Proof, "unproven");

    example(&["tests/a.sh=true"]).is_rejected(Step::Proof, "tests/a.sh");
}

#[test]
fn work_that_the_critic_rejects_is_not_kept_for_another_draw() {
    let mut example = example(&["src/a=mended"]);
    example.passes();
    assert!(example.progress.guarded.is_some());
    example.examiner.verdict = Verdict::Fail;
    example.is_rejected(Step::Critic, "the critic rejected");
    assert!(example.progress.guarded.is_none());
}
