//! What the user hears during the night, and reads after it.

use serde_json::Value;

use crate::support::{Scene, Webhook, contains, lacks};

fn kinds(events: &[String]) -> Vec<String> {
    let kind = |line: &String| serde_json::from_str::<Value>(line).unwrap()["event"].to_string();
    let mut kinds: Vec<_> = events.iter().map(|line| kind(line).replace('"', "")).collect();
    kinds.sort();
    kinds
}

#[test]
fn a_block_a_limit_a_login_and_the_finish_reach_the_command_and_the_webhook() {
    let (scene, webhook) = (Scene::with_tasks(&["a", "b"]), Webhook::answering(200));
    scene.settings(&format!("notify: {{webhook: '{}', command: cat >>$STAGE/told}}", webhook.url));
    scene.planner("on a && verdict blocked 'Which one?' && exit; first && refused; exit 77");
    scene.run("").exits(2);
    scene.run("").exits(3);
    let posted = webhook.received();
    assert_eq!(kinds(&posted), ["block", "finish", "finish", "limit", "login"]);
    assert_eq!(kinds(&scene.log("told")), kinds(&posted));
    let block = posted.iter().find(|body| body.contains("\"block\"")).unwrap();
    let block: Value = serde_json::from_str(block).unwrap();
    for readable in ["text", "content", "message"] {
        contains(block[readable].as_str().unwrap(), "task a is blocked: Which one?");
    }
}

#[test]
fn a_limit_is_announced_again_once_the_agent_has_worked_in_between() {
    let scene = Scene::with_tasks(&["a", "b"]);
    scene.settings("notify: {command: cat >>$STAGE/told}");
    scene.planner("on a && ! first && exit; on a || refused; echo 'retry-after: 1' >&2; exit 75");
    scene.run("").exits(2);
    assert_eq!(kinds(&scene.log("told")), ["finish", "limit", "limit"]);
}

#[test]
fn a_run_that_cannot_start_says_so_too() {
    let scene = Scene::with_tasks(&["a"]);
    scene.settings("checks: 'false'\nnotify: {command: cat >>$STAGE/told}").run("").exits(3);
    assert_eq!(kinds(&scene.log("told")), ["finish"]);
    contains(&scene.log("told")[0], "`checks` are red");
}

#[test]
fn a_notification_that_fails_is_reported_and_changes_no_exit_code() {
    let (scene, webhook) = (Scene::with_tasks(&["a"]), Webhook::answering(500));
    scene.settings(&format!("notify: {{webhook: '{}', command: exit 1}}", webhook.url));
    scene.run("").exits(0).says("status 500").says("`notify.command` failed");
}

#[test]
fn a_notification_that_hangs_holds_up_no_task() {
    let scene = Scene::with_tasks(&["a", "b"]);
    scene.settings("notify: {command: 'if grep -q Which; then sleep 600; fi'}");
    scene.planner("on b || verdict blocked 'Which one?'").run("").exits(1).says("timed out");
    assert_eq!(scene.landed(), ["b"]);
}

const MARKUP: &str = "<script>x</script> [a](b) | & ]]>";

/// One task has landed, one is blocked by its verify command, and one waits for that.
fn after_a_mixed_night() -> (Scene, String) {
    let scene = Scene::with_clis(&[
        &format!("a: title: '{MARKUP}'"),
        "b: verify: 'echo \"error: no such column\" && false'",
        "c: depends: [b]",
    ]);
    scene.implementer(&format!("echo '{MARKUP}' >$TASK.txt"));
    scene.critic(&format!("verdict pass 'Fine {MARKUP}'"));
    let printed = scene.run("--agent claude").exits(1).stdout.clone();
    (scene, printed)
}

#[test]
fn the_report_leads_with_what_needs_the_user_and_is_text_in_every_format() {
    let (scene, printed) = after_a_mixed_night();
    let commit = &scene.head()[..7];
    for text in [&scene.report(), &printed[printed.find("Needs you").unwrap()..]] {
        let parts = ["Needs you", "no such column", "Waiting on it: c", "loopdex show b", commit];
        let places = parts.map(|part| text.find(part).unwrap_or_else(|| panic!("{part}:\n{text}")));
        assert!(places.is_sorted(), "{text}");
    }
    assert_eq!(scene.loopdex("report").stdout, scene.report());
    contains(&scene.report(), "| implementer | claude |");
    lacks(&scene.report(), "<script>");

    let json = scene.loopdex("report --format json").json();
    assert_eq!(json["landed"][0]["title"], MARKUP);
    assert_eq!(json["spend"]["cost_usd"], 0.25 * scene.calls().len() as f64);
    let [junit, html] =
        ["junit", "html"].map(|format| scene.loopdex(&format!("report --format {format}")));
    junit.exits(0).says("<failure").says("&lt;script&gt;").never_says("<script>");
    html.exits(0).says("+&lt;script&gt;").never_says("<script>").never_says("https://");
}

#[test]
fn a_run_with_nothing_to_do_keeps_the_nights_report_and_claims_none_of_its_work() {
    let (scene, _) = after_a_mixed_night();
    let spend = || scene.loopdex("report --format json").json()["spend"].clone();
    let spent = spend();
    scene.run("").exits(1).says("1 landed earlier").says("began no task").never_says("$");
    contains(&scene.report(), &scene.head()[..7]);
    assert_eq!(spend(), spent);
}

#[test]
fn off_a_terminal_every_line_is_plain_and_starts_with_its_time() {
    let (_scene, printed) = after_a_mixed_night();
    for line in printed.lines() {
        assert!(line.starts_with(|c: char| c.is_ascii_digit()), "{line:?}");
        assert!(!line.contains(char::is_control), "{line:?}");
    }
}
