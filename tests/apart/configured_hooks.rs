//! A hook in git's configuration counts as one in the hooks folder does.

use crate::support::{NOTHING, Scene, contains, lacks, skip};

/// A scene with git 2.54 or later: from the folder `LOOPDEX_TEST_NEW_GIT`, or else from the path.
fn with_new_git(tasks: &[&str]) -> Option<Scene> {
    let mut scene = Scene::with_tasks(tasks);
    if let Ok(folder) = std::env::var("LOOPDEX_TEST_NEW_GIT") {
        scene.set_env("PATH", format!("{folder}:{}", std::env::var("PATH").unwrap()));
    }
    let version = scene.git("version");
    let numbers: Vec<u32> = version.split([' ', '.']).flat_map(str::parse).take(2).collect();
    if numbers < vec![2, 54] {
        skip(&format!("{version} has no configured hooks; set LOOPDEX_TEST_NEW_GIT"));
        return None;
    }
    Some(scene)
}

fn configure(scene: &Scene, event: &str, body: &str) {
    let script = scene.stage.join(event);
    scene.script(&script, body).git(&format!("config hook.my-{event}.event {event}"));
    scene.git(&format!("config hook.my-{event}.command '{}'", script.display()));
}

#[test]
fn a_configured_hook_can_reject_a_commit() {
    let Some(scene) = with_new_git(&["a"]) else { return };
    configure(&scene, "pre-commit", "! git diff --cached | grep -q '^+TODO' || ! echo NO-TODOS");
    scene.implementer("echo TODO >a.txt").run("-i 1").exits(1);
    assert_eq!(scene.outcomes(), ["failed at hooks"]);
    contains(&scene.prompt("a", "implementer", 2), "NO-TODOS");
}

#[test]
fn configured_hooks_edit_the_message_and_hear_of_the_commit() {
    let Some(scene) = with_new_git(&["a"]) else { return };
    configure(&scene, "commit-msg", "echo 'Change-Id: I1' >>\"$1\"");
    configure(&scene, "post-commit", "git log -1 --format=%s >>\"$STAGE/seen\"");
    scene.run("-i 1").exits(0);
    contains(&scene.git("log -1 --format=%B"), "Change-Id: I1");
    assert_eq!(scene.log("seen"), ["Write a"]);
}

#[test]
fn no_configured_hook_hears_of_a_checkpoint() {
    let Some(scene) = with_new_git(&["a"]) else { return };
    configure(&scene, "reference-transaction", "cat >>\"$STAGE/moved\"");
    scene.critic("fail no").run("-i 1").exits(1);
    assert!(scene.checkpoints_hold("a.txt", "a"));
    lacks(&scene.log("moved").join("\n"), "refs/loopdex");
}

#[test]
fn no_configured_hook_runs_in_the_workflows_push_step() {
    let Some(mut scene) = with_new_git(&["a"]) else { return };
    scene.publish().run("").exits(0);
    for event in ["pre-push", "reference-transaction"] {
        configure(&scene, event, &format!("cat >/dev/null; echo {event} >>\"$STAGE/ran\""));
    }
    // The step holds the token, and this is how it keeps the project's code from running.
    scene.git("config core.hooksPath /dev/null");
    scene.run("--iterations 0 --push").exits(0);
    assert_eq!(scene.remote("rev-parse work"), scene.head());
    assert_eq!(scene.log("ran"), NOTHING);
}
