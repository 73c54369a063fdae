//! A command sees nothing that another tree or an agent left in ignored files.

use crate::support::{NOTHING, Scene, contains};

/// Its build, like most, never removes the output of a source that is gone.
fn project(tasks: &[&str]) -> Scene {
    let scene = Scene::with_tasks(tasks);
    scene.write(".gitignore", "build/\nlocal/\n").write("src/old", "old\n");
    scene.write("build.sh", "mkdir -p build && cp src/* build/").settings("repair_rounds: 0");
    scene
}

#[test]
fn a_new_source_that_breaks_a_done_task_is_not_excused_by_its_own_output() {
    let scene = project(&[
        "a: status: done; files: [src]; verify: sh build.sh && ! grep -r bad build",
        "b: files: [src]; verify: sh build.sh && test -f build/new",
    ]);
    scene.implementer("echo bad >src/new; sh build.sh");
    scene.run("-i 1").exits(1).says("a regression in task a");
}

#[test]
fn a_new_source_with_a_good_test_is_proven() {
    let scene = project(&["a: files: [src, tests]; verify: sh build.sh && sh tests/new.sh"]);
    scene.implementer("echo new >src/new; mkdir tests; echo grep -q new build/new >tests/new.sh");
    scene.run("").exits(0);
    assert_eq!(scene.task("a")["proof"], "proven");
}

#[test]
fn an_attempt_does_not_pass_on_the_output_of_the_one_before() {
    let scene = project(&["a: files: [src]; verify: sh build.sh && test -f build/new"]);
    scene.implementer("if first; then echo >src/new; sh build.sh; else echo >src/other; fi");
    scene.critic("if first; then fail no; else pass; fi").run("-i 2").exits(1);
    assert_eq!(scene.outcomes(), ["failed at critic", "failed at verify"]);
}

#[test]
fn a_pass_that_needs_an_ignored_file_of_the_agents_is_rejected_by_name() {
    let scene = project(&["a: verify: test -f a.txt -a -f local/flag"]);
    scene.implementer("work; mkdir local; touch local/flag").run("-i 1").exits(1);
    contains(&scene.report(), "local/flag");
    assert_eq!(scene.landed(), NOTHING);
}

#[test]
fn the_users_build_output_is_neither_used_nor_changed() {
    let scene = project(&["a: verify: test -f a.txt -a ! -e build/old && sh build.sh"]);
    scene.write("Makefile", "").commit("Add a makefile").sh("sh build.sh");
    let before = scene.fingerprint();
    scene.run("").exits(0);
    scene.assert_untouched(&before, &["a.txt", "backlog.yaml"]);
}

#[test]
fn an_ignored_file_that_an_agent_deletes_is_back_for_verify_and_is_no_concern() {
    let scene = project(&["a: verify: test -f a.txt -a -s local/notes.md -a -s local/big.bin"]);
    scene.write("local/notes.md", "Mine.\n").write("local/big.bin", vec![7; 9 << 20]);
    scene.implementer("work; rm -r local").run("").exits(0).never_says("concern");
    assert_eq!(scene.read("local/notes.md"), "Mine.\n");
}
