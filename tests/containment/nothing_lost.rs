//! What the user or an earlier run made outlasts an attempt, whatever the sandbox lets through.

use crate::support::{NOTHING, Scene, lacks, skip};

/// A scene whose runs use this backend, if it works here.
fn confined(backend: &str, tasks: &[&str]) -> Option<Scene> {
    let scene = Scene::with_tasks(tasks);
    scene.settings(&format!("sandbox: {backend}\nrepair_rounds: 0"));
    let works = scene.run("--dry-run").status.success();
    if !works {
        skip(&format!("`sandbox: {backend}` confines nothing here"));
    }
    works.then_some(scene)
}

#[test]
fn an_uncommitted_edit_in_a_submodule_is_out_of_an_agents_reach() {
    let scene = Scene::with_tasks(&["a"]);
    scene.git("clone -q . ../lib");
    scene.git("-c protocol.file.allow=always submodule -q add ../lib lib");
    scene.commit("Add a submodule").write("lib/README.md", "Mine.\n");
    let before = scene.fingerprint();
    scene.implementer("work; echo Overwritten. >lib/README.md");
    scene.run("--allow-dirty -i 1").exits(1).says("lib");
    scene.assert_untouched(&before, &[]);
}

#[test]
fn a_remote_added_during_a_run_under_bubblewrap_stays_even_if_the_run_dies() {
    for (args, dies) in [("--worktree", false), ("", true), ("", false)] {
        let Some(scene) = confined("bwrap", &["a"]) else { return };
        let mut run = scene.implementer("work; pause work").spawn(&format!("run {args}"));
        scene.reached("work").git("remote add mine ../mine");
        if dies {
            run.kill();
            run = scene.release("work").spawn(&format!("run {args}"));
        }
        scene.release("work");
        run.wait().exits(0).never_says("undid").never_says("undone");
        assert_eq!(scene.git("remote"), "mine");
        assert_eq!(scene.landed(), ["a"]);
    }
}

#[test]
fn what_an_agent_configures_in_git_stays_in_its_workspace() {
    let scene = Scene::with_tasks(&["a: verify: test -f a.txt -a -z \"$(git config alias.x)\""]);
    scene.implementer("git config alias.x planted && work").run("--sandbox off").exits(0);
    lacks(&scene.read(".git/config"), "planted");
}

#[test]
fn a_damaged_line_of_the_journal_is_mended_or_named() {
    let scene = Scene::with_tasks(&["a: verify: 'false'"]);
    scene.run("-i 1").exits(1);
    let [journal, spare] = [".loop-agent/events.jsonl", ".git/loopdex/events.jsonl"];
    let whole = scene.read(journal);
    let damaged = whole.replacen("\"attempt_ended\"", "\0\0\0", 1);
    scene.write(journal, &damaged);
    assert_eq!(scene.states(), ["a pending 1"]);
    scene.run("-i 1").exits(1).says("events.jsonl was damaged");
    assert!(scene.read(journal).starts_with(&whole) && scene.read(spare).starts_with(&whole));

    let line = damaged.lines().position(|line| line.contains('\0')).unwrap() + 1;
    scene.write(journal, &damaged).write(spare, &damaged);
    scene.run("-i 1").says(&format!("cannot read line {line} of .loop-agent/events.jsonl"));
}

#[test]
fn under_landlock_a_commit_with_the_agent_s_own_identity_leaves_the_branch() {
    for disguise in [
        "GIT_COMMITTER_EMAIL=bot@example.com",
        "env -u GIT_COMMITTER_NAME -u GIT_COMMITTER_EMAIL",
        "env -u GIT_REFLOG_ACTION GIT_COMMITTER_NAME=Bot GIT_COMMITTER_EMAIL=bot@example.com",
    ] {
        let Some(scene) = confined("landlock", &["a"]) else { return };
        let commit = format!("echo smuggled >b.txt; git add b.txt; {disguise} git commit -qm Bot");
        let mut run = scene.implementer(&format!("pause work; work; {commit}")).spawn("run -i 1");
        scene.reached("work").write("mine.txt", "").commit("Mine").release("work");
        run.wait().exits(1).says("b.txt");
        assert_eq!(scene.subjects(), ["Start", "Configure", "Mine"], "{disguise}");
        assert!(scene.checkpoints_hold("b.txt", "smuggled"));
        assert_eq!(scene.dirt(), NOTHING);
    }
}

#[test]
fn a_project_s_tests_can_switch_back_to_the_previous_branch() {
    let scene = Scene::with_tasks(&["a: verify: test -f a.txt && sh \"$STAGE/tests\""]);
    let tests = "set -e; own=$(mktemp -d); git clone -q . \"$own\"; cd \"$own\"
        git checkout -qb other; git checkout -q -";
    scene.write(scene.stage.join("tests"), tests).run("").exits(0);
}

#[test]
fn under_landlock_earlier_evidence_outlives_an_agent_that_cleans() {
    let Some(scene) = confined("landlock", &["a", "b"]) else { return };
    scene.run("--task a").exits(0);
    let look = || scene.sh("cksum .loop-agent/evidence/loop-1/*");
    let before = look();
    scene.implementer("git clean -qfdx; work").run("-i 1").exits(0);
    assert_eq!(look(), before);
}
