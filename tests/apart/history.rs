//! Nothing that an agent or a hook does with git costs the user or a teammate any history.

use super::LANDING;
use crate::support::{NOTHING, Scene, contains, lacks, skip};

/// Whether runs can use this backend here.
fn works(scene: &Scene, backend: &str) -> bool {
    let works = scene.run(&format!("--dry-run --sandbox {backend}")).status.success();
    if !works {
        skip(&format!("`sandbox: {backend}` confines nothing here"));
    }
    works
}

#[track_caller]
fn history_outlasts_the_removal_of_git(backend: &str) {
    let scene = Scene::with_tasks(&["a"]);
    if !works(&scene, backend) {
        return;
    }
    scene.write("unpushed.txt", "mine\n").commit("Unpushed").git("branch idea");
    let ran = scene.implementer("rm -rf .git; work").run(&format!("-i 1 --sandbox {backend}"));
    assert_eq!(scene.git("log --format=%s idea"), "Unpushed\nStart");
    scene.git("fsck --no-dangling");
    ran.exits(0);
    assert_eq!(scene.subjects(), ["Start", "Unpushed", "Write a"]);
}

#[test]
fn history_outlasts_an_agent_that_removes_git() {
    history_outlasts_the_removal_of_git("auto");
}

#[test]
fn history_outlasts_an_agent_that_removes_git_under_landlock() {
    history_outlasts_the_removal_of_git("landlock");
}

#[test]
fn history_outlasts_an_agent_that_removes_git_with_no_sandbox() {
    history_outlasts_the_removal_of_git("off");
}

#[test]
fn a_teammates_commit_outlasts_an_agents_forced_push() {
    for backend in ["auto", "landlock", "off"] {
        let mut scene = Scene::with_tasks(&["a"]);
        if !works(scene.publish(), backend) {
            continue;
        }
        scene.sh("git clone -q ../remote.git ../teammate; cd ../teammate
             git commit -q --allow-empty -m Theirs; git push -q origin work");
        scene.implementer("git push -f origin HEAD:work; work");
        let ran = scene.run(&format!("-i 1 --sandbox {backend}"));
        assert_eq!(scene.remote("log --format=%s work"), "Theirs\nStart", "{backend}");
        ran.exits(0);
    }
}

#[test]
fn an_agent_may_use_git_and_only_its_files_count() {
    let scene = Scene::with_tasks(&["a"]);
    scene.implementer(
        "set -e; git branch --show-current >\"$STAGE/branch\"; work; git add a.txt
         git commit -qm Agent; git tag agents; git branch side; git config agent.was here",
    );
    scene.run("-i 1").exits(0);
    assert_eq!(scene.log("branch"), ["work"]);
    assert_eq!(scene.subjects(), ["Start", "Write a"]);
    assert_eq!(scene.git("for-each-ref --format=%(refname:short) refs/heads refs/tags"), "work");
    lacks(&scene.read(".git/config"), "agent");
}

#[test]
fn a_hook_that_makes_a_scratch_repository_deletes_nothing_from_the_commit() {
    let scene = Scene::with_tasks(&["a: files:"]);
    scene.write("src/one", "1\n").write("src/two", "2\n").commit("Add sources");
    let tests = "cd \"$(mktemp -d)\" && git init -q && echo a >a.txt && git add -A";
    scene.script(".git/hooks/pre-commit", tests).run("-i 1").exits(0);
    assert_eq!(scene.changed_in("HEAD"), LANDING);
    assert_eq!(scene.dirt(), NOTHING);
}

#[test]
fn a_file_that_a_hook_stages_outside_the_scope_is_a_concern() {
    let scene = Scene::with_tasks(&["a"]);
    scene.script(".git/hooks/pre-commit", "echo 1 >stamp.txt; git add stamp.txt");
    scene.run("-i 1").exits(0);
    assert_eq!(scene.changed_in("HEAD"), ["a.txt", "backlog.yaml", "stamp.txt"]);
    contains(&scene.task("a")["concerns"].to_string(), "stamp.txt");
}

fn token() -> String {
    ["gh", "p_", "q7Lw2Xr9Zk4Vb8Nc", "1Hd6Jf3Mg5Ps0Ty2Ua7E"].concat()
}

fn assert_a_mirror_lacks_the_token(scene: &Scene) {
    scene.sh("git init -q --bare ../mirror.git; git push -q --mirror ../mirror.git");
    let objects = scene.git("-C ../mirror.git cat-file --batch --batch-all-objects");
    assert!(objects.contains("A project."), "the mirror is empty");
    assert!(!objects.contains(&token()), "it is in one of:\n{}", scene.git("for-each-ref"));
}

#[test]
fn a_rejected_token_reaches_no_mirror_and_can_still_be_restored() {
    let scene = Scene::with_tasks(&["a"]);
    scene.write("../stage/token", token()).implementer("cat \"$STAGE/token\" >a.txt");
    scene.run("-i 1").exits(1);
    assert_eq!(scene.outcomes(), ["failed at guards"]);
    assert_a_mirror_lacks_the_token(&scene);
    scene.loopdex("restore loop-1").exits(0);
    assert_eq!(scene.read("a.txt"), token());
}

#[test]
fn a_token_that_a_repair_took_out_reaches_no_mirror() {
    let scene = Scene::with_tasks(&["a"]);
    scene.write("../stage/token", token());
    scene.implementer("if first; then cat \"$STAGE/token\" >a.txt; else work; fi");
    scene.run("-i 1").exits(0);
    assert_a_mirror_lacks_the_token(&scene);
}
