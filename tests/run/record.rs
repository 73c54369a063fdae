//! What a run leaves for people and for scripts.

use serde_json::{Value, json};

use crate::support::{NOTHING, Scene, contains, lacks};

fn one_pass_and_one_block() -> Scene {
    let scene =
        Scene::with_tasks(&["a", "b: verify: echo NO-$((6*7)) && false", "c: depends: [b]"]);
    scene.settings("max_attempts: 1").run("").exits(1);
    scene
}

#[test]
fn status_has_its_fixed_shape() {
    assert_eq!(Scene::with_tasks(&["a"]).status()["stop_reason"], Value::Null);
    let scene = one_pass_and_one_block();
    let status = scene.status();
    let has = |found: &Value, wanted: Value| {
        for (key, value) in wanted.as_object().unwrap() {
            assert_eq!(found.get(key), Some(value), "{key} in {found:#}");
        }
    };
    has(&status, json!({"version": 1, "running": false, "stop_reason": "blocked"}));
    has(
        &status["tasks"][0],
        json!({"id": "a", "title": "Write a", "status": "done", "failures": 0,
               "commit": scene.head(), "proof": "proven", "reason": null, "waiting_on": []}),
    );
    has(
        &status["tasks"][1],
        json!({"status": "blocked", "failures": 1, "commit": null, "proof": null}),
    );
    has(&status["tasks"][2], json!({"status": "pending", "waiting_on": ["b"]}));
    assert_eq!(scene.loopdex("ready --json").json(), json!({"task": []}));
}

#[test]
fn passes_and_failures_both_leave_evidence() {
    let scene = one_pass_and_one_block();
    contains(&scene.evidence(1, "summary.md"), &scene.head()[..7]);
    contains(&scene.evidence(2, "summary.md"), "NO-42");
    contains(&scene.evidence(1, "diff.patch"), "+++ b/a.txt");
    contains(&scene.evidence(2, "diff.patch"), "+++ b/b.txt");
    contains(&scene.sh("cat .loop-agent/evidence/loop-1/*planner.reply*"), "Write the file.");
    let headings = scene.sh("grep '^===' .loop-agent/progress.txt");
    assert_eq!(headings, "=== Loop 1: PASS ===\n=== Loop 2: FAIL at verify ===");
    assert!(scene.journal().iter().all(|event| event["version"] == 1));
    assert!(scene.events("agent_called").iter().all(|event| event["call"]["millis"].is_u64()));
    for view in ["show b", "show loop-2", "report", "report --format junit", "report --format html"]
    {
        scene.loopdex(view).exits(0).says("NO-42");
    }
    contains(&scene.report(), "Write a");
    scene.loopdex("show loop-9").exits(3);
}

#[test]
fn the_record_is_private_and_ignores_itself() {
    let scene = one_pass_and_one_block();
    assert!(scene.sh("ls -ld .loop-agent").starts_with("drwx------"));
    assert_eq!(scene.dirt(), NOTHING);
    assert!(!scene.exists(".gitignore"));
}

#[test]
fn the_window_holds_five_sections_and_is_never_read_back() {
    let scene = Scene::with_tasks(&["a", "b", "c", "d", "e", "f", "g"]);
    scene.run("-i 6").exits(0);
    assert_eq!(scene.read(".loop-agent/progress_window.md").matches("=== Loop").count(), 5);
    scene.write(".loop-agent/progress_window.md", "FORGED").run("").exits(0);
    lacks(&scene.prompt("g", "planner", 1), "FORGED");
}

#[test]
fn an_attempts_number_is_never_used_twice() {
    let scene = Scene::with_tasks(&["a", "b"]);
    scene.run("-i 1").exits(0);
    scene.git("clean -qfdx");
    scene.run("").exits(0);
    contains(&scene.evidence(2, "summary.md"), "Write b");
}

#[test]
fn json_puts_the_journal_and_nothing_else_on_stdout() {
    let scene = Scene::with_tasks(&["a"]);
    let ran = scene.run("--json");
    let printed = ran.exits(0).stdout.lines().map(|line| serde_json::from_str(line).unwrap());
    assert_eq!(printed.collect::<Vec<Value>>(), scene.journal());
}

#[test]
fn a_run_goes_on_when_nobody_reads_its_output() {
    let scene = Scene::with_tasks(&["a", "b"]);
    scene.sh("\"$LOOPDEX\" run 2>&1 | true");
    assert_eq!(scene.landed(), ["a", "b"]);
}

#[test]
fn the_demo_goes_as_scripted() {
    let mut scene = Scene::empty();
    scene.loopdex("demo sample").exits(0).says("scripted").says("evidence").says("loopdex init");
    scene.project.push("sample");
    contains(&scene.git("show HEAD:tests/slug.sh"), "Good night!");
    assert!(!scene.git("show HEAD:tests/words.sh").contains("|| true"));
    assert_eq!(scene.landed(), ["1", "2", "fix-1"]);
    assert_eq!(scene.sh("cat .loop-agent/evidence/*/secret_paths.txt | sort -u"), ".env");
    assert!(scene.outcomes().contains(&"parked".into()));
    assert_eq!(scene.dirt(), NOTHING);
}

#[test]
fn the_demo_overwrites_nothing() {
    let scene = Scene::new();
    scene.loopdex("demo .").exits(3);
    assert_eq!((scene.subjects(), scene.dirt()), (vec!["Start".to_owned()], vec![]));
}
