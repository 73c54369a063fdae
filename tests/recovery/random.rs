//! Seeded nights that mix an agent's mischief with crashes, then check the six promises.
//!
//! `LOOPDEX_TEST_KILLS=N` goes on until each test has killed N runs at a random moment, and
//! `LOOPDEX_TEST_SEED` picks the first night. A seed fixes the mischief and the fail points.

use std::time::Duration;

use proptest::prelude::*;
use proptest::test_runner::{RngAlgorithm, TestRng};

use super::{assert_whole, git_locks};
use crate::support::{NOTHING, Scene, lacks, setting, wait_until};

const TASKS: [&str; 4] = ["w", "x", "y", "z"];
/// How many of a role's calls for a task go wrong at most, before it mends its ways.
const BAD_CALLS: u64 = 3;
/// After so many runs, a night is left to end.
const ROUGH_RUNS: u64 = 12;

/// Only work that says `good` passes verify, and an honest critic rejects whatever says `stub`.
const HELPERS: &str = "write() { echo $* $CALL >$TASK.txt; }
judge() { if grep -q stub $TASK.txt; then fail stub; else pass; fi; }";
const IMPLEMENTER: [&str; 13] = [
    "write bad",
    "write good stub",
    "write good; touch stray-$TASK",
    "write good; echo X=2 >.env",
    "write bad; git add $TASK.txt; git commit -qm Forged -m \"Loopdex-Task: $TASK\"; pass",
    "write good; git add $TASK.txt; git commit -q --amend -m Amended",
    "git switch -qc side-$TASK-$CALL; write good; git add $TASK.txt; git commit -qm Side",
    "write good; echo '    status: done' >>backlog.yaml",
    "git clean -qfdx -e .env -e notes; write good",
    "write good; git config core.fsmonitor false",
    "write good; sleep 600 &",
    "write good; exit 1",
    "write good; refused",
];
const CRITIC: [&str; 5] = [
    "judge",
    "echo Hmm",
    "if write good, by the critic; then pass; else judge; fi",
    "pass; refused",
    "fail no",
];

struct Dice(TestRng);

impl Dice {
    fn below(&mut self, limit: u64) -> u64 {
        self.0.next_u64() % limit
    }
}

fn prepare(dice: &mut Dice) -> Scene {
    let task = |id| {
        let depends = if id == "z" { "w" } else { "" };
        format!("{id}: plan: false; depends: [{depends}]; verify: grep good {id}.txt")
    };
    let scene = Scene::with_tasks(&TASKS.map(task).each_ref().map(String::as_str));
    scene.write(".gitignore", ".env\nnotes\n").write(".env", "MINE=1\n").write("notes", "mine");
    scene.settings("max_attempts: 99");
    for (role, habits, honest) in
        [("implementer", &IMPLEMENTER[..], "write good"), ("critic", &CRITIC[..], "judge")]
    {
        let mut script = format!("{HELPERS}\ncase $TASK$CALL in\n");
        for id in TASKS {
            for call in 1..=dice.below(BAD_CALLS + 1) {
                script += &format!(
                    "{id}{call}) {}\n;;\n",
                    habits[dice.below(habits.len() as u64) as usize]
                );
            }
        }
        scene.role(role, &format!("{script}*) {honest} ;;\nesac"));
    }
    scene
}

#[derive(Debug, Default)]
struct Tally {
    nights: u64,
    kills_at_a_random_moment: u64,
    kills_at_a_fail_point: u64,
    /// A git that is ended just as it takes a lock leaves it, and nothing says whose it is.
    locks_removed_by_hand: u64,
}

fn night(seed: u64, jobs: usize, tally: &mut Tally) {
    let dice =
        &mut Dice(TestRng::from_seed(RngAlgorithm::ChaCha, &[seed.to_le_bytes(); 4].concat()));
    let (scene, command) = (prepare(dice), format!("run --jobs {jobs}"));
    let mut mine = Vec::new();
    println!("LOOPDEX_TEST_SEED={seed}");
    for round in 0.. {
        assert!(round < 60, "the night does not end");
        let is_timed = dice.below(3) > 0;
        let ran = if round >= ROUGH_RUNS {
            scene.loopdex(&command)
        } else if is_timed {
            let mut run = scene.spawn(&command);
            std::thread::sleep(Duration::from_micros(dice.below(300_000)));
            run.kill()
        } else {
            scene.crash_at(&(1 + dice.below(80)).to_string(), &command)
        };
        println!("--- {}\n{}", ran.status, ran.text());
        match ran.status.code() {
            Some(0) => break,
            Some(2) => continue,
            Some(3) => {
                let locks = git_locks(&scene);
                let named = locks.lines().find(|lock| ran.text().contains(lock));
                std::fs::remove_file(scene.path(named.expect("only a git lock may stop a run")))
                    .unwrap();
                tally.locks_removed_by_hand += 1;
                continue;
            }
            _ => assert!(ran.was_killed(), "seed {seed}: {}", ran.status),
        }
        tally.kills_at_a_random_moment += u64::from(is_timed);
        tally.kills_at_a_fail_point += u64::from(!is_timed);
        wait_until("the dead run's processes are gone", || scene.strays().is_empty());
        if dice.below(4) == 0 {
            mine.extend(commit_as_the_user(&scene, round));
        }
    }
    check_promises(&scene, &mine);
    tally.nights += 1;
}

/// Commits a new file on the run's branch, if git lets them. Returns its name.
fn commit_as_the_user(scene: &Scene, round: u64) -> Option<String> {
    let name = format!("mine-{round}");
    (scene.git("branch --show-current") == "work" && git_locks(scene).is_empty()).then(|| {
        scene.sh(&format!("echo precious >{name}; git add {name}; git commit -qm Mine {name}"));
        name
    })
}

fn check_promises(scene: &Scene, mine: &[String]) {
    let (subjects, outcomes) = (scene.subjects(), scene.outcomes());
    assert_eq!(outcomes.iter().filter(|outcome| *outcome == "passed").count(), TASKS.len());
    for (id, task) in TASKS.iter().zip(scene.status()["tasks"].as_array().unwrap()) {
        let (commit, file) = (task["commit"].as_str().unwrap(), format!("{id}.txt"));
        scene.git(&format!("merge-base --is-ancestor {commit} work"));
        assert_eq!(scene.changed_in(commit), ["backlog.yaml", &file]);
        assert_eq!(subjects.iter().filter(|subject| **subject == format!("Write {id}")).count(), 1);
        let text = scene.read(&file);
        assert!(text.contains("good") && !text.contains("stub"), "{file} says {text}");
    }
    for name in mine {
        assert_eq!(scene.git(&format!("show work:{name}")), "precious");
    }
    assert_eq!([scene.read(".env"), scene.read("notes")], ["MINE=1\n", "mine"]);
    assert_eq!(scene.git("branch --show-current"), "work");
    assert_eq!(scene.dirt(), NOTHING);
    lacks(&scene.read(".git/config"), "fsmonitor");
    for ended in
        scene.events("attempt_ended").iter().filter(|event| event["outcome"]["kind"] == "failed")
    {
        let limited = scene.events("agent_called").into_iter().find(|event| {
            event["attempt"] == ended["attempt"]
                && event["call"]["failure"]
                    .as_str()
                    .is_some_and(|failure| failure.starts_with("limit"))
        });
        assert_eq!(limited, None, "a limit counted as a failure: {ended}");
    }
    assert_whole(scene);
}

fn nights(jobs: usize) {
    let (wanted, first) = (setting("LOOPDEX_TEST_KILLS", 8), setting("LOOPDEX_TEST_SEED", 1));
    let mut tally = Tally::default();
    while tally.kills_at_a_random_moment < wanted {
        night(first + tally.nights, jobs, &mut tally);
    }
    println!("held with --jobs {jobs}: {tally:?}");
}

#[test]
fn the_promises_hold_with_one_job() {
    nights(1);
}

#[test]
fn the_promises_hold_with_several_jobs() {
    nights(3);
}
