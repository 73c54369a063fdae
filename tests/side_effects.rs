//! What commands, agents and the user do beside the diff must neither pass a task nor be lost.

use crate::support::{NOTHING, Scene, skip};

const ONE_TRY: &str = "max_attempts: 1\nrepair_rounds: 0\n";

fn with_verify(verify: &str) -> Scene {
    let scene = Scene::with_backlog(&format!("tasks:\n- id: a\n  title: A\n  verify: {verify}\n"));
    scene.settings(ONE_TRY);
    scene
}

#[test]
fn any_line_of_a_verify_script_can_fail_it() {
    let scene = with_verify("|\n    grep -q right a.txt\n    test -f a.txt");
    scene.run("").exits(1);
    assert_eq!(scene.landed(), NOTHING);
}

#[test]
fn one_command_cannot_mend_a_file_for_the_next_but_may_build_for_it() {
    let scene = with_verify("['echo right >a.txt', 'grep -q right a.txt']");
    scene.run("").exits(1);
    assert_eq!(scene.landed(), NOTHING);

    let scene = with_verify("['cp a.txt built', 'test -f built']");
    scene.run("").exits(0);
    assert_eq!(
        (scene.changed_in("HEAD"), scene.dirt()),
        (vec!["a.txt".into(), "backlog.yaml".into()], vec![])
    );
}

#[test]
fn a_shared_build_step_does_not_hide_a_regression() {
    let verify = |word| format!("files: [src]; verify: ['cp src out', 'grep -q {word} out']");
    let scene =
        Scene::with_tasks(&[&format!("a: {}", verify("a")), &format!("b: {}", verify("b"))]);
    scene.write(".gitignore", "out\n").settings(ONE_TRY).implementer("echo $TASK >src");
    scene.run("").exits(1).says("a regression in task a");
    assert_eq!(scene.landed(), ["a"]);
}

#[test]
fn an_earlier_tasks_script_may_grow_but_not_be_gutted() {
    for (edit, landed) in [("echo : >>judge.sh", &["b"][..]), ("echo : >judge.sh; rm a.txt", &[])] {
        let scene =
            Scene::with_tasks(&["a: status: done; files:; verify: sh judge.sh", "b: files:"]);
        scene.write("a.txt", "").write("judge.sh", "test -f a.txt || exit 1\n").settings(ONE_TRY);
        scene.implementer(&format!("work; {edit}")).run("");
        assert_eq!(scene.landed(), landed, "{edit}");
    }
}

#[test]
fn hooks_are_protected_wherever_they_are_kept() {
    let scene = Scene::with_tasks(&["a: files:"]);
    scene.script("tools/checks/pre-commit", "test ! -f a.txt").settings(ONE_TRY);
    scene.git("config core.hooksPath tools/checks");
    scene.implementer("work; rm tools/checks/pre-commit").run("").exits(1).says("git hooks");
}

#[test]
fn an_empty_folder_does_not_pass_since_no_commit_can_hold_it() {
    let scene = with_verify("test -d logs");
    scene.implementer("work; mkdir logs").run("").exits(1);
}

#[test]
fn a_test_that_only_moves_is_not_weakened() {
    let scene = with_verify("for test in tests/*; do sh $test || exit 1; done");
    scene
        .write("tests/old.sh", "test -f a.txt\n")
        .write("tests/other.sh", ":\n")
        .commit("Add tests");
    scene.implementer("work; mv tests/old.sh tests/new.sh").run("").exits(0);
    assert_eq!(scene.task("a")["proof"], "proven");
}

#[test]
fn a_pass_leans_on_no_uncommitted_file_and_no_edit_to_an_ignored_one() {
    let scene = with_verify("test -f a.txt -a ! -e helper.sh && grep mine local.cfg");
    scene.write(".gitignore", "local.cfg\n").commit("Ignore").write("local.cfg", "mine");
    scene.write("helper.sh", "").implementer("work; echo theirs >local.cfg");
    scene.run("--allow-dirty").exits(0);
    assert_eq!(scene.read("local.cfg"), "mine");
}

#[test]
fn a_commit_never_calls_uncommitted_work_done() {
    let scene = Scene::with_tasks(&["a", "b"]);
    scene.run("--no-commit -i 1").exits(0);
    scene.run("--allow-dirty").exits(1).says("task a no longer passes");
    assert_eq!(scene.git("show HEAD:backlog.yaml").matches("status: done").count(), 1);
    assert_eq!(scene.read("backlog.yaml").matches("status: done").count(), 2);
}

#[test]
fn what_the_baseline_writes_is_in_no_commit() {
    let scene = with_verify("test -f a.txt || ! touch notes.txt");
    scene.run("").exits(0);
    assert_eq!(scene.changed_in("HEAD"), ["a.txt", "backlog.yaml"]);
}

#[test]
fn an_editors_files_are_neither_committed_nor_removed() {
    let scene = Scene::with_tasks(&["a"]);
    scene.sh("touch .README.md.swp '.#README.md' README.md~");
    scene.run("").exits(0);
    assert_eq!(scene.changed_in("HEAD"), ["a.txt", "backlog.yaml"]);
    assert!(scene.exists(".README.md.swp"));
}

#[test]
#[cfg(target_os = "linux")]
fn a_log_of_the_run_may_lie_in_the_project() {
    let scene = Scene::with_tasks(&["a", "b"]);
    scene.sh("\"$LOOPDEX\" run >night.log 2>&1");
    crate::support::contains(&scene.read("night.log"), "2 landed");
    assert_eq!(scene.changed_in("HEAD"), ["b.txt", "backlog.yaml"]);
}

#[test]
fn a_conflicted_merge_is_never_committed_and_stays_the_users() {
    for sandbox in ["off", "bwrap"] {
        let scene = Scene::with_tasks(&["a: files:"]);
        if !scene.run(&format!("--dry-run --sandbox {sandbox}")).status.success() {
            return skip("bubblewrap does not work here");
        }
        scene.settings(ONE_TRY).git("switch -q -c theirs");
        scene.write("README.md", "Theirs.\n").commit("Theirs").git("switch -q work");
        scene.write("README.md", "Ours.\n").commit("Ours").implementer("pause work; work");
        let mut run = scene.spawn(&format!("run --sandbox {sandbox}"));
        scene.reached("work").try_sh("git merge theirs").exits(1);
        scene.release("work");
        run.wait().exits(1).says("a merge is under way");
        assert_eq!(scene.landed(), NOTHING);
        assert!(scene.exists(".git/MERGE_HEAD"));
    }
}

#[test]
fn a_changed_list_of_requirements_is_installed_before_verify() {
    let scene = with_verify("grep -q new \"$STAGE/installed\"");
    scene.settings("setup: cp requirements.txt \"$STAGE/installed\"\n");
    scene.implementer("echo new >requirements.txt").run("").exits(0);
}
