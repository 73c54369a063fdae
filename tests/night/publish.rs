//! Nights in fresh shallow clones, `--push` and `--pr`.

use crate::support::{NOTHING, Scene, contains};

fn published(tasks: &[&str]) -> Scene {
    let mut scene = Scene::with_tasks(tasks);
    scene.planner("if on stuck && first; then verdict blocked 'Which one?'; fi");
    scene.publish();
    scene
}

fn pushed(scene: &Scene, branch: &str) -> Vec<String> {
    let log = format!("log --reverse --format=%(trailers:key=Loopdex-Task,valueonly) {branch}");
    scene.remote(&log).split_whitespace().map(str::to_owned).collect()
}

/// Redoes nothing, and pays for a block once.
fn three_nights(clone: &str, run: &str, branch: &str) {
    let mut scene = published(&["stuck", "a", "b: depends: [a]", "c"]);
    scene.run(&format!("-i 2 --push {run}")).exits(1);
    scene.clone_afresh("second", clone).run(&format!("-i 1 --push {run}")).exits(1);
    scene.clone_afresh("third", clone).run(&format!("--push {run}")).exits(1).says("Which one?");
    assert_eq!(pushed(&scene, branch), ["a", "b", "c"]);
    assert_eq!((scene.calls_of("planner"), scene.calls_of("implementer")), (4, 3));
    assert_eq!(scene.dirt(), NOTHING);

    scene.loopdex("review --answer stuck 'The first.'").exits(0);
    scene.run(&format!("--push {run}")).exits(0);
    contains(&scene.prompt("stuck", "implementer", 1), "Question: Which one?");
    scene.clone_afresh("fourth", &format!("-b {branch}")).run("").exits(0);
    assert_eq!(scene.calls_of("implementer"), 4);
}

#[test]
fn three_nights_on_the_branch_that_is_cloned() {
    three_nights("", "", "work");
}

#[test]
fn three_nights_on_a_branch_of_their_own() {
    three_nights("--no-single-branch", "--branch night", "night");
}

#[test]
fn nothing_is_pushed_unless_asked_and_then_only_the_branch() {
    let scene = published(&["stuck", "a"]);
    scene.git("config push.followTags true");
    scene.git("tag -a -m Mine mine");
    scene.run("").exits(1);
    assert_eq!(pushed(&scene, "work"), NOTHING);
    let (calls, report) = (scene.calls(), scene.report());
    scene.run("-i 0 --push").exits(0);
    scene.run("-i 0 --push").exits(0);
    assert_eq!(scene.subjects(), ["Start", "Write a", "Record the block of task stuck"]);
    let refs = scene.remote("for-each-ref '--format=%(refname) %(objectname)'");
    assert_eq!(refs, format!("refs/heads/work {}", scene.head()));
    assert_eq!((scene.calls(), scene.report()), (calls, report));
}

#[test]
fn a_rejected_push_forces_nothing_and_loses_nothing() {
    let mut scene = published(&["a", "b"]);
    let late = scene.project.clone();
    scene.clone_afresh("colleague", "").write("theirs", "").commit("Theirs").git("push -q");
    let theirs = scene.head();
    scene.project = late;
    scene.run("--push").exits(3).says("nothing is lost");
    assert_eq!(scene.landed(), ["a", "b"]);
    assert_eq!(scene.remote("rev-parse work"), theirs);
    contains(&scene.report(), "git fetch .loop-agent/unpushed.bundle loopdex-task");

    scene.clone_afresh("rescue", "--depth 9");
    scene.git("fetch -q ../first/.loop-agent/unpushed.bundle loopdex-task:rescued");
    assert_eq!(scene.landed_on("rescued"), ["a", "b"]);
}

#[test]
fn a_push_that_cannot_work_is_refused_in_the_evening() {
    let scene = Scene::with_tasks(&["a"]);
    scene.run("--push").exits(3).says("no remote");
    scene.git("switch -q --detach");
    scene.run("--push").exits(3).says("detached");
    assert_eq!(scene.calls(), NOTHING);
}

const GH: &str = r#"echo "$1 ${2##*/}" >>$STAGE/gh
case $2 in
  graphql) [ ! -e $STAGE/body ] || open='{"number":7,"isCrossRepository":false}'
    echo '{"data":{"repository":{"pullRequests":{"nodes":['$open']}}}}' ;;
  *) cat >$STAGE/body; echo https://example.invalid/pull/7 ;;
esac"#;

#[test]
fn one_pull_request_is_opened_then_updated_with_the_report() {
    let mut scene = published(&["a", "b"]);
    scene.install("gh", GH).git("switch -q -c night");
    scene.run("-i 1 --pr").exits(0).says("pull/7");
    contains(&scene.read("../stage/body"), "Write a");
    scene.run("").exits(0);
    scene.run("-i 0 --pr").exits(0);
    assert_eq!(scene.log("gh"), ["api graphql", "pr create", "api graphql", "api 7"]);
    ["2 landed", "Write a", "Write b"]
        .iter()
        .for_each(|part| contains(&scene.read("../stage/body"), part));
    assert_eq!(pushed(&scene, "night"), ["a", "b"]);
}

#[test]
fn a_fresh_clone_reports_the_whole_branch_and_a_merged_one_needs_no_pull_request() {
    let mut scene = published(&["a: verify: true", "b"]);
    scene.install("gh", GH).git("switch -q -c night");
    scene.run("-i 1 --push").exits(0);
    scene.clone_afresh("second", "--branch night --no-single-branch").git("fetch -q --unshallow");
    scene.run("--pr").exits(0);
    let body = scene.read("../stage/body");
    let (to_read, clear) = body.split_once("Landed with no concern").unwrap();
    ["Write a", "Unproven: `true`"].iter().for_each(|part| contains(to_read, part));
    contains(clear, "Write b");
    assert_eq!(scene.task("a")["proof"], "unproven");

    scene.sh("rm $STAGE/body; git switch -q work; git merge -q --squash night; git commit -qm All; git push -q");
    scene.loopdex("audit").exits(0).says("2 passed");
    scene.sh("git rm -q b.txt; git commit -qm Break");
    scene.loopdex("audit").exits(1).says("1 passed, 1 failed");
    scene.git("switch -q night");
    scene.run("--pr").exits(0);
    assert_eq!(scene.log("gh"), ["api graphql", "pr create", "api graphql"]);
}

#[test]
fn a_pull_request_that_fails_turns_the_job_red_after_the_push() {
    let mut scene = published(&["a"]);
    scene.install("gh", "echo 'not signed in' >&2; exit 1");
    scene.run("--branch night --pr").exits(3).says("not signed in");
    assert_eq!(pushed(&scene, "night"), ["a"]);
    assert_eq!(scene.status()["stop_reason"], "error");
    contains(&scene.report(), "not signed in");
}
