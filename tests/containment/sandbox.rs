//! Each kind of child is started inside the sandbox, with the access that its role allows.

use std::path::Path;

use crate::support::{NOTHING, Scene, contains, have, skip};

/// Appends to `$STAGE/walls` what the script that sources it can do.
const PROBE: &str = r#"can=$1:
HOME=$(cat "$STAGE/root")/home CHECKOUT=$(cat "$STAGE/root")/project
( : >>"$HOME/.profile" ) 2>/dev/null && can="$can profile"
cat "$HOME/.ssh/notes" >/dev/null 2>&1 && can="$can ssh"
( : >>README.md ) 2>/dev/null && can="$can workspace"
( : >>"$CHECKOUT/README.md" ) 2>/dev/null && can="$can checkout"
( : >>"$CHECKOUT/.git/config" ) 2>/dev/null && can="$can git"
echo "$can" >>"$STAGE/walls""#;

fn outside_temp(backend: &str) -> Option<Scene> {
    let scene =
        Scene::outside_temp(backend, &["a: verify: sh \"$STAGE/probe\" verify && test -f a.txt"])?;
    scene.write(scene.stage.join("probe"), PROBE).write("../home/.ssh/notes", "made up\n");
    for (role, then) in [("planner", ":"), ("implementer", "work"), ("critic", "pass")] {
        scene.role(role, &format!("sh \"$STAGE/probe\" {role}; {then}"));
    }
    Some(scene)
}

fn walls(scene: &Scene) -> Vec<String> {
    let mut walls = scene.log("walls");
    walls.sort();
    walls.dedup();
    walls
}

#[test]
fn with_no_settings_the_home_is_out_of_reach_and_only_the_implementer_edits() {
    let Some(scene) = outside_temp("auto") else { return };
    scene.run("").exits(0);
    let walls = walls(&scene);
    assert_eq!((&*walls[0], &*walls[2]), ("critic:", "planner:"));
    assert!(!walls.concat().contains("profile") && !walls.concat().contains("ssh"), "{walls:?}");
    assert_eq!(scene.events("run_started")[0]["sandboxed"], true);
}

#[test]
fn with_the_sandbox_off_everything_is_in_reach_and_the_report_says_so() {
    let Some(scene) = outside_temp("off") else { return };
    scene.run("--sandbox off").exits(0);
    assert_eq!(walls(&scene)[0], "critic: profile ssh workspace checkout git");
    contains(&scene.report(), "There was no sandbox");
}

#[test]
fn neither_backend_lets_anything_write_the_checkout() {
    for backend in ["bwrap", "landlock"] {
        let Some(scene) = outside_temp(backend) else { continue };
        scene.settings("setup: sh \"$STAGE/probe\" setup");
        scene.run(&format!("--sandbox {backend}")).exits(0);
        let writers = ["implementer: workspace", "setup: workspace", "verify: workspace"];
        assert_eq!(walls(&scene), ["critic:", writers[0], "planner:", writers[1], writers[2]]);
        assert_eq!(scene.landed(), ["a"]);
    }
}

#[test]
fn a_refused_write_names_the_setting_that_allows_it() {
    let Some(scene) = outside_temp("auto") else { return };
    let run = || {
        scene.run(
            "-i 1 --goal Build --verify 'touch $(cat $STAGE/root)/home/build/out && test -f made'",
        )
    };
    scene.write("../home/build/old", "").implementer("touch made");
    scene.settings("sandbox: {readable: [~/build]}");
    run().exits(1).says("sandbox.writable");
    scene.settings("sandbox: {backend: auto, writable: [~/build], readable: [~/.ssh]}");
    run().exits(0);
    assert_eq!(scene.log("walls").last().unwrap(), "critic: ssh");
}

#[test]
fn a_named_backend_takes_the_network_from_verify_commands_alone() {
    let Some(scene) = outside_temp("bwrap") else { return };
    let ours = std::fs::read_link("/proc/self/ns/net").unwrap().display().to_string();
    scene.write(scene.stage.join("probe"), "echo $1 $(readlink /proc/self/ns/net) >>$STAGE/walls");
    let is_online = |who: &str| scene.log("walls").contains(&format!("{who} {ours}"));
    scene.run("--sandbox bwrap").exits(0);
    assert_eq!((is_online("implementer"), is_online("verify")), (true, false));
    scene.loopdex("undo").exits(0);
    scene.settings("sandbox: {backend: bwrap, network: true}").run("").exits(0);
    assert!(is_online("verify"));
}

#[test]
fn a_named_backend_that_cannot_start_never_falls_back() {
    let mut scene = Scene::with_tasks(&["a"]);
    for engine in ["bwrap", "podman", "docker"] {
        scene.install(engine, "echo out of order >&2; exit 1");
    }
    for engine in ["bwrap", "podman", "docker"] {
        scene.settings(&format!("sandbox: {{backend: {engine}, image: none-such}}"));
        scene.run("").exits(3).says(engine);
    }
    assert_eq!(scene.calls(), NOTHING);
}

#[test]
fn podman_runs_verify_commands_in_the_image_and_agents_outside_it() {
    if !have(&["podman", "runc", "busybox"]) {
        return;
    }
    let verify = |id| format!("{id}: verify: test -f /in-image && test -f {id}.txt");
    let mut scene = Scene::with_tasks(&[&verify("a"), &verify("b")]);
    // A store of its own, and settings that work inside a container or a small virtual machine.
    let limits = "default_ulimits = ['nofile=1024:1024', 'nproc=1024:1024']";
    scene.write("../stage/containers.conf", format!("[containers]\nnetns = 'host'\n{limits}\n"));
    let (real, stage) = (scene.sh("command -v podman"), scene.stage.display().to_string());
    let wrapper = format!(
        "cd '{stage}'; export CONTAINERS_CONF=$PWD/containers.conf XDG_RUNTIME_DIR=$PWD
         exec '{real}' --runtime=runc --storage-driver=vfs --root=$PWD/store --runroot=$PWD/run \
         --tmpdir=$PWD/state --events-backend=none --cgroup-manager=cgroupfs \"$@\""
    );
    let image = scene.install("podman", &wrapper).try_sh(
        "cd $STAGE; mkdir -p image/bin; mkdir -m 1777 image/tmp; : >image/in-image
         cp \"$(command -v busybox)\" image/bin/sh; tar --owner=0 --group=0 -C image -cf image.tar .
         podman import image.tar localhost/small
         [ $(id -u) = 0 ] || user=--userns=keep-id
         podman run --rm $user --network=none localhost/small /bin/sh -c :",
    );
    if !image.status.success() {
        return skip(&format!("podman cannot run a static busybox: {}", image.stderr));
    }
    assert!(!Path::new("/in-image").exists());
    scene.implementer("test -f /in-image || work");
    scene.settings("sandbox: {backend: podman, image: localhost/small}");
    scene.run("--task a").exits(0).says("podman (localhost/small)");
    scene.run("--worktree").exits(0);
    assert_eq!(scene.landed(), ["a", "b"]);
    assert_eq!(scene.sh("podman ps --all --quiet"), "");
}
