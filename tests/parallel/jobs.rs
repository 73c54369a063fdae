//! `--jobs N`: the scheduler and the merge queue.

use std::collections::HashSet;

use rustix::process::Signal;

use super::race;
use crate::support::{Scene, contains, wait_until};

fn sorted(mut items: Vec<String>) -> Vec<String> {
    items.sort();
    items
}

fn started(scene: &Scene) -> Vec<String> {
    let events = scene.events("attempt_started");
    events.iter().map(|event| event["task"].as_str().unwrap().to_owned()).collect()
}

/// The most attempts that were ever at work at once. One that is landing only tidies up.
fn widest(scene: &Scene) -> usize {
    let step = |open: &mut HashSet<String>, event: serde_json::Value| {
        match event["event"].as_str() {
            Some("attempt_started") => open.insert(event["attempt"].to_string()),
            Some("landing" | "attempt_ended") => open.remove(&event["attempt"].to_string()),
            _ => false,
        };
        Some(open.len())
    };
    scene.journal().into_iter().scan(HashSet::new(), step).max().unwrap()
}

#[test]
fn tasks_run_side_by_side_in_slots_of_their_own_and_land_in_a_line() {
    let last = "d: depends: [a, b, c]; verify: cat a.txt b.txt c.txt d.txt";
    let scene = Scene::with_tasks(&["a", "b", "c", last]);
    scene.implementer("echo $LOOPDEX_SLOT >>$STAGE/slots; work; on d || pause $TASK");
    let mut run = scene.spawn("run --jobs 3");
    scene.reached("a").reached("b").reached("c");
    assert_eq!(sorted(scene.log("slots")), ["0", "1", "2"]);
    scene.release("a").release("b").release("c");
    run.wait().exits(0);
    assert_eq!(sorted(scene.landed()), ["a", "b", "c", "d"]);
    assert_eq!((scene.subjects().len(), scene.dirt()), (5, vec![]));
    assert_eq!(scene.calls_of("critic"), 4);
    for (back, id) in scene.landed().iter().rev().enumerate() {
        let changed = sorted(vec![format!("{id}.txt"), "backlog.yaml".into()]);
        assert_eq!(scene.changed_in(&format!("HEAD~{back}")), changed);
    }
    scene.loopdex("audit").exits(0);
}

#[test]
fn priority_goes_first_then_the_longest_chain() {
    let scene = Scene::with_tasks(&["a", "b", "c: depends: [b]", "d: priority: 1"]);
    assert_eq!(scene.loopdex("ready --json").json()["task"], serde_json::json!(["d", "b", "a"]));
    scene.run("--jobs 2 -i 2").exits(0);
    assert_eq!(started(&scene), ["d", "b"]);
}

#[test]
fn overlapping_scopes_and_an_agents_cap_keep_tasks_apart() {
    let scene = Scene::with_tasks(&["a: files: ['*.txt']", "b"]);
    scene.run("--jobs 2").exits(0);
    assert_eq!(widest(&scene), 1);

    let scene = Scene::with_tasks(&["a", "b", "c"]);
    scene.settings("jobs: 3\nagents: {script: {max_jobs: 2}}").run("").exits(0);
    assert_eq!(widest(&scene), 2);
}

#[test]
fn verify_commands_take_turns_under_their_cap() {
    let scene = Scene::with_tasks(&["a", "b", "c"]);
    let alone = "mkdir $STAGE/turn || touch $STAGE/clash; sleep 0.05; rmdir $STAGE/turn";
    scene.write("../stage/alone", alone).settings("verify_jobs: 1\nchecks: sh $STAGE/alone");
    scene.run("--jobs 3").exits(0);
    assert!(!scene.exists("../stage/clash"));
}

#[test]
fn changes_that_fail_only_together_go_back_to_the_implementer_for_free() {
    let scene = Scene::with_tasks(&["a", "b"]);
    scene.write("check.sh", "test -z \"$(cat ./*.txt 2>/dev/null | sort | uniq -d)\"");
    scene.settings("checks: sh check.sh\nrepair_rounds: 0");
    scene.implementer("echo port $CALL >$TASK.txt");
    race(&scene).exits(0);
    contains(&scene.prompt("b", "implementer", 2), "passed alone");
    assert_eq!(scene.states(), ["a done 0", "b done 0"]);
    assert_eq!((scene.read("b.txt"), scene.calls_of("critic")), ("port 2\n".into(), 3));
}

#[test]
fn a_change_that_breaks_what_landed_beside_it_never_lands() {
    let scene = Scene::with_tasks(&["a: verify: test -f a.txt -a ! -f b.txt", "b"]);
    race(scene.settings("regression: all")).exits(1).says("a regression in task a");
    assert_eq!(scene.states(), ["a done 0", "b pending 1"]);
}

#[test]
fn a_conflict_goes_back_to_the_implementer_on_the_new_tip() {
    for (repair, states) in [("echo both >Cargo.lock", "b done 0"), (":", "b pending 1")] {
        let scene = Scene::with_tasks(&["a: files: [a.txt, a/*]", "b: files: [b.txt, Cargo.lock]"]);
        scene.write("Cargo.lock", "old\n").commit("Lock");
        scene.implementer(&format!(
            "work; on a && exit; if first; then echo b >Cargo.lock; else {repair}; fi"
        ));
        let mut run = scene.critic("on a || pause b; pass").spawn("run --jobs 2 -i 2");
        scene.reached("b").wait_for_event("attempt_ended");
        scene.write("Cargo.lock", "mine\n").commit("Mine").release("b");
        run.wait();
        contains(&scene.prompt("b", "implementer", 2), "conflicts with it in Cargo.lock");
        assert_eq!(scene.states(), ["a done 0", states]);
        assert!(!scene.read("Cargo.lock").contains("<<<"));
    }
}

#[test]
fn a_limit_pauses_every_job_on_that_agent_and_no_other() {
    let scene = Scene::with_clis(&["a", "b", "c", "d: agent: codex"]);
    scene.planner("on d && exit; on b && pause b && exit; pause a; refused");
    let mut run = scene.spawn("run --jobs 2");
    scene.reached("b").release("a").wait_for_event("limited").release("b");
    run.wait().exits(2);
    let calls = scene.calls().into_iter().filter(|call| !call.ends_with(" d"));
    assert_eq!(sorted(calls.collect()), ["planner a", "planner b"]);
    assert_eq!(scene.states(), ["a pending 0", "b pending 0", "c pending 0", "d done 0"]);
}

#[test]
fn a_budget_covers_all_jobs() {
    let scene = Scene::with_clis(&["a", "b", "c"]);
    let mut run = scene.planner("pause $TASK").spawn("run -j 2 --agent claude --budget-usd 0.25");
    scene.reached("a").reached("b").release("a").release("b");
    run.wait().exits(0);
    assert_eq!((scene.calls().len(), scene.status()["stop_reason"].as_str()), (2, Some("budget")));
}

#[test]
fn an_interrupt_or_a_kill_ends_every_job_and_the_next_run_finishes_the_work() {
    for signal in [Signal::INT, Signal::KILL] {
        let scene = Scene::with_tasks(&["a", "b"]);
        scene.implementer("work; if first; then pause $TASK; fi");
        let mut run = scene.spawn("run --jobs 2");
        scene.reached("a").reached("b");
        let ran = run.signal(signal).wait();
        assert!(ran.was_killed() || ran.status.code() == Some(130), "{}", ran.text());
        wait_until("both agents are gone", || scene.strays().is_empty());
        assert_eq!((scene.landed(), scene.dirt()), (vec![], vec![]));
        scene.run("--jobs 2").exits(0);
        assert_eq!(scene.states(), ["a done 0", "b done 0"]);
    }
}

#[test]
fn one_jobs_clean_up_leaves_anothers_processes_alone() {
    let scene = Scene::with_tasks(&["a", "b"]);
    scene.implementer(
        "(sleep 600 >/dev/null 2>&1 & echo $! >$STAGE/$TASK.pid)
         pause $TASK; kill -0 $(cat $STAGE/$TASK.pid) && work",
    );
    let mut run = scene.spawn("run --jobs 2");
    scene.reached("a").reached("b").release("a").wait_for_event("attempt_ended").release("b");
    run.wait().exits(0);
    assert_eq!(scene.calls_of("implementer"), 2);
}
