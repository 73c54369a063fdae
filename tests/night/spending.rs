//! Caps on money, tokens and time, and giving up on what will not work.

use crate::support::{NOTHING, Scene, contains, lacks};

#[test]
fn no_call_starts_once_a_budget_is_spent_and_the_next_run_goes_on_from_there() {
    let prices = "agents: {codex: {prices: {input: 200, output: 500}}}";
    for args in [
        "--agent claude --budget-usd 0.7",
        "--agent codex --budget-usd 0.7",
        "--agent codex --budget-tokens 3300",
    ] {
        let scene = Scene::with_clis(&["a"]);
        scene.settings(prices).run(args).exits(0).says("$0.75");
        assert_eq!(scene.calls(), ["planner a", "plan-critic a", "implementer a"]);
        assert_eq!(
            (scene.status()["stop_reason"].as_str(), scene.dirt()),
            (Some("budget"), vec![])
        );
        scene.run(args).exits(0);
        assert_eq!((scene.calls().len(), scene.landed()), (4, vec!["a".into()]));
    }
}

#[test]
fn a_budget_that_cannot_be_measured_is_refused() {
    let scene = Scene::with_clis(&["a"]);
    scene.run("--agent codex --budget-usd 5").exits(3).says("agents.codex.prices");
    scene.run("--budget-tokens 5000").exits(3).says("reports no tokens");
    scene
        .settings("agent: claude\nfallback: [codex]\nbudget_usd: 5")
        .run("")
        .exits(3)
        .says("codex");
    assert_eq!(scene.calls(), NOTHING);
}

#[test]
fn a_cost_that_was_not_reported_is_unknown_and_never_zero() {
    let scene = Scene::with_clis(&["a"]);
    scene.run("--agent codex").exits(0).says("4.4k tokens").says("unknown").never_says("$0");
    lacks(&scene.report(), "$0");
    assert!(scene.loopdex("report --format json").json()["spend"]["cost_usd"].is_null());
}

#[test]
fn a_call_under_way_at_the_deadline_finishes_and_no_other_starts() {
    let scene = Scene::with_tasks(&["a"]);
    scene.planner("end=$(($(date +%s) + 3)); until [ $(date +%s) -gt $end ]; do sleep 0.1; done");
    scene.run("--until 3s").exits(0);
    assert_eq!(scene.calls_of("plan-critic"), 0);
    assert_eq!(scene.status()["stop_reason"], "deadline");
    scene.run("--until 25:00").exits(3).says("25:00");
}

#[test]
fn a_time_of_day_is_the_next_one_on_the_local_clock() {
    let mut scene = Scene::with_tasks(&["a"]);
    scene.set_env("TZ", "JST-9").settings("until: 07:00").run("-i 0").exits(0);
    let started = &scene.events("run_started")[0];
    let deadline = started["caps"]["deadline"].as_str().unwrap();
    assert!(deadline.ends_with("T22:00:00Z") && deadline > started["time"].as_str().unwrap());
}

#[test]
fn the_same_work_failing_the_same_way_blocks_at_the_second_attempt() {
    let scene = Scene::with_tasks(&["same: verify: 'false'", "varied: verify: 'false'", "c"]);
    scene.settings("max_attempts: 3\nrepair_rounds: 0");
    scene.implementer("work; if on varied; then echo $CALL >varied.txt; fi").run("").exits(1);
    assert_eq!(scene.states(), ["same blocked 2", "varied blocked 3", "c done 0"]);
}

#[test]
fn three_blocks_with_nothing_landed_between_them_stop_the_run() {
    let scene = Scene::with_tasks(&["a", "b", "good", "c", "d", "e", "f"]);
    scene.settings("max_attempts: 1").implementer("on good || exit 1; work");
    scene.run("").exits(1).says("3 tasks in a row");
    assert_eq!(scene.states()[5..], ["e blocked 1", "f pending 0"]);
}

#[test]
fn later_attempts_escalate_before_the_task_is_given_up() {
    let scene = Scene::with_tasks(&["a"]);
    scene
        .settings("escalate: [{after: 1, effort: high}, {after: 2, model: big}]\nrepair_rounds: 0");
    scene.implementer(
        "echo $LOOPDEX_ATTEMPT/$LOOPDEX_MODEL/$LOOPDEX_EFFORT >>$STAGE/asked
         [ \"$LOOPDEX_MODEL\" != big ] || work",
    );
    scene.run("").exits(0);
    assert_eq!(scene.log("asked"), ["1//", "2//high", "3/big/high"]);
    contains(&scene.prompt("a", "planner", 3), "guards");
}
