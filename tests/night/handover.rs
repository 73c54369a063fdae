//! What the morning tells of the work: what to do first, what was sent back, and what results mean.

use serde_json::json;

use crate::support::{Scene, contains, lacks};

const SHOP: &str = r#"work; mkdir -p shop/migrations web
echo 'FEE = 1' >shop/migrations/0002_fee.py
echo 'stripe==9' >>requirements.txt
echo '{"scripts": {"start": "new"}}' >web/package.json
echo 'x = os.environ["SHOP_FEE"], os.getenv("SHOP_NAME")' >>app.py
echo '{"for_user": ["Tell <the> bank"], "notes": ["Fees are in cents"]}'"#;

#[track_caller]
fn in_order(text: &str, parts: &[&str]) {
    parts.iter().fold(text, |rest, part| {
        rest.split_once(part).unwrap_or_else(|| panic!("{part} is not in its place in:\n{text}")).1
    });
}

#[test]
fn the_report_and_the_commit_say_what_to_do_before_using_the_work() {
    let mut scene = Scene::with_tasks(&["a: files:; notes: 'Read environ[\"SHOP_FEE\"]'"]);
    scene.write("manage.py", "").write("requirements.txt", "flask==3\n");
    scene.write("app.py", "x = os.environ['SHOP_NAME'], os.environ[\"SHOP_FEES\"]\n");
    scene.write("web/package.json", r#"{"scripts": {"start": "old"}}"#);
    let printed = scene.settings("setup: [echo install]").implementer(SHOP).run("").exits(0).text();
    let steps = [
        "Before you use it",
        "Install dependencies: stripe==9 in `requirements.txt`",
        "New variables: `SHOP_FEE`",
        "Migrate the database: `shop/migrations/0002_fee.py`",
        "The implementer says: Tell",
    ];
    let (report, commit) = (scene.report(), scene.git("log -1 --format=%b"));
    [&report, &commit, &printed].iter().for_each(|text| in_order(text, &steps));
    let commands = "```sh\necho install\npython manage.py migrate\n```";
    in_order(&report, &[steps[4], commands, "## Needs you"]);
    ["SHOP_NAME", "flask", "package.json", "<the>"].iter().for_each(|part| lacks(&report, part));
    scene.loopdex("show a").says("Tell <the> bank").says("Fees are in cents");

    let clone = scene.publish().loopdex("report --all");
    in_order(&clone.exits(0).stdout, &[&steps[..], &[commands]].concat());
}

#[test]
fn without_a_setup_the_command_is_that_of_the_manifests_own_tool() {
    let scene = Scene::with_tasks(&["a: files:"]);
    scene.write("web/package.json", "{}").write("web/yarn.lock", "").settings("setup: []");
    scene.implementer(r#"work; echo '{"dependencies": {"ky": "1"}}' >web/package.json"#);
    scene.run("").exits(0).says("$ (cd ./web && yarn install --frozen-lockfile)");
    scene.loopdex("undo").exits(0);
    lacks(&scene.loopdex("report").stdout, "Before you use it");
}

const TWO_ROUNDS: &str = r#"echo "{\"for_user\": [\"Always\", \"Round $CALL\"]}"; first || work"#;

#[test]
fn what_the_implementer_says_in_any_round_outlives_a_limit_and_a_delivery() {
    let said = |scene: &Scene| {
        let steps = ["Always", "Round 1", "Round 2"]
            .map(|line| format!("The implementer says: {line} (task a)"));
        let report = scene.loopdex("report --format json").json();
        assert_eq!(report["before_use"], json!({"steps": steps, "commands": []}));
    };
    let scene = Scene::with_tasks(&["a"]);
    scene.implementer(TWO_ROUNDS).critic("first && refused; pass").run("").exits(2);
    scene.run("").exits(0);
    assert_eq!(scene.calls_of("implementer"), 2);
    said(&scene);

    let mut scene = Scene::with_tasks(&["a"]);
    scene.implementer(TWO_ROUNDS);
    scene.publish().run("--task a --export ../export").exits(0);
    scene.clone_afresh("second", "").loopdex("land ../export").exits(0);
    said(&scene);
}

#[test]
fn all_covers_the_branch_and_says_what_was_sent_back_and_why() {
    let scene = Scene::with_tasks(&["a", "b", "c"]);
    scene.critic("if on a && first; then fail 'Too slow.'; else pass; fi");
    scene.run("--branch night -i 2").exits(0);
    scene.loopdex("undo b --reason 'Use cents.'").exits(0);
    scene.run("--branch night").exits(0);
    lacks(&scene.report(), "Write a");
    contains(&scene.report(), "`loopdex report --all` covers the whole branch, with 1 more done");
    let all = scene.loopdex("report --all").exits(0).stdout.clone();
    in_order(&all, &["3 landed", "Write a", "Sent back at critic in loop-1: Too slow.", "Write b"]);
    in_order(&all, &["Undone after loop-2: Use cents.", "Write c", "| Total | 4 |"]);
}

#[test]
fn commands_in_the_report_can_be_pasted() {
    let command = "cat <<END >/dev/null\n`echo  two`\nEND\ntest -f b.txt";
    let scene = Scene::with_tasks(&[&format!("a: verify: {}", json!(command))]);
    scene.write("PLAN.md", "Write b.\n");
    scene.write("backlog.yaml", scene.read("backlog.yaml") + "spec: [PLAN.md]\n");
    let finding = json!({"severity": "high", "text": "No b", "command": command, "task": "a"});
    scene.write("../stage/reply", json!({"verdict": "fail", "findings": [finding]}).to_string());
    scene.settings("max_attempts: 1").role("acceptor", "cat $STAGE/reply");
    scene.run("--branch night").exits(1);
    let script = format!("```sh\n{command}\n```");
    in_order(&scene.report(), &["## Acceptance", &script, "### Blocked", &script]);

    scene.loopdex("task retry a").exits(0);
    scene
        .planner("refused")
        .run("--branch night")
        .exits(2)
        .says("Next: loopdex run --branch night");
    scene.loopdex("status").says("Next: loopdex run --branch night");
}

#[test]
fn show_leads_with_the_verdict_and_the_concerns() {
    let scene = Scene::with_tasks(&["a: verify: seq 300; description: At length"]);
    let finding = r#"{"severity": "low", "text": "Off by one", "file": "a.txt", "line": 1}"#;
    scene.critic(&format!(r#"echo '{{"verdict": "pass", "findings": [{finding}]}}'"#));
    scene.run("").exits(0);
    let shown = scene.loopdex("show a").exits(0).stdout.clone();
    let top = shown.lines().take(16).collect::<Vec<_>>().join("\n");
    in_order(&top, &["Write a", "passed", "Unproven", "low: Off by one"]);
    in_order(&shown, &["Off by one", "At length", "Commands", "Diff"]);
}

#[test]
fn progress_lines_say_what_a_result_means() {
    let scene = Scene::with_tasks(&["a: files:; verify: sh tests/a.sh"]);
    scene.implementer("work; mkdir -p tests; echo 'test -f a.txt' >tests/a.sh");
    let ran = scene.run("");
    ran.exits(0).says("baseline: `sh tests/a.sh` fails before the work, as expected");
    ran.says("proof: `sh tests/a.sh` passes on a second run").never_says("exited with");
    ran.says("proof: `sh tests/a.sh` fails without the change, as it should");

    let demo = scene.loopdex("demo -v ../demo");
    let checks = demo.exits(0).stdout.lines().filter(|line| line.contains("] checks: `"));
    assert_eq!(checks.map(|line| line.contains("shout.sh` passed")).collect::<Vec<_>>(), [true; 5]);
    let mut traced = demo.stderr.lines().filter_map(|line| line.split_once("DEBUG ")).peekable();
    assert!(traced.peek().is_some() && traced.all(|(_, event)| event.starts_with("loopdex")));
}
