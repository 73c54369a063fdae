//! A probe runs code that nobody wrote, and so gets the tightest box.

use std::net::TcpListener;

use super::under_both;
use crate::support::{Scene, contains, have};

const TASKS: [&str; 2] =
    ["a: files:; verify: python3 $STAGE/test.py a", "b: files:; verify: python3 $STAGE/test.py b"];

/// The task adds a guard, and its test runs `unguarded` if that lets a dry run through.
fn guarding(scene: &Scene, always: &str, unguarded: &str) {
    let test = format!(
        "import os, socket, sys\nsys.path.insert(0, '.')\n{always}\nif __import__(sys.argv[1]).is_real(True):\n    {unguarded}\n    sys.exit(1)\n"
    );
    scene.write(scene.stage.join("test.py"), test);
    scene.implementer("printf 'def is_real(dry_run):\\n    if dry_run:\\n        return False\\n    return True\\n' >$TASK.py");
}

fn server() -> (TcpListener, String) {
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    server.set_nonblocking(true).unwrap();
    let request =
        format!("socket.create_connection(('127.0.0.1', {}))", server.local_addr().unwrap().port());
    (server, request)
}

fn caught(scene: &Scene, task: &str) -> u64 {
    scene.task(task)["probes"]["caught"].as_u64().unwrap_or(0)
}

#[test]
fn a_planted_fault_reaches_the_users_server_only_if_they_allow_it() {
    if !have(&["python3"]) {
        return;
    }
    under_both(&TASKS, |scene| {
        let (server, request) = server();
        guarding(&scene, "", &request);
        scene.run("-i 1").exits(0);
        assert!(caught(&scene, "a") > 0 && server.accept().is_err());
        scene.settings("sandbox: {network: true}").run("").exits(0);
        assert!(server.accept().is_ok());
    });
}

#[test]
fn tests_that_need_the_network_get_one_notice_before_any_call_and_stay_unproven() {
    if !have(&["python3"]) {
        return;
    }
    under_both(&TASKS, |scene| {
        let (_server, request) = server();
        guarding(&scene, &format!("{request}\nif len(sys.argv) < 2: sys.exit()"), "pass");
        let ran = scene.settings("checks: python3 $STAGE/test.py").run("");
        let text = ran.exits(0).says("{network:").stdout.clone();
        contains(text.split_once("started: Write a").unwrap().0, "network:");
        contains(&scene.task("a")["concerns"].to_string(), "Unproven: no probe could be tried");
    });
}

#[test]
fn a_planted_fault_takes_little_memory_and_disk_and_leaves_nothing_in_the_home() {
    if !have(&["python3"]) {
        return;
    }
    let deeds = ["bytearray(2 << 30)", "open('large', 'wb').truncate(8 << 30)"];
    for deed in deeds {
        let Some(scene) = Scene::outside_temp("bwrap", &TASKS[..1]) else { return };
        let note = |name: &str| format!("open(os.path.expandvars('{name}'), 'w').close()");
        guarding(
            &scene,
            "",
            &[&note("$STAGE/tried"), &note("$HOME/mutant.jar"), deed, &note("$STAGE/unbounded")]
                .join("; "),
        );
        scene.run("").exits(0).never_says("No probe");
        assert!(
            scene.exists(scene.stage.join("tried")) && !scene.exists(scene.stage.join("unbounded")),
            "{deed}"
        );
        assert_eq!(scene.sh("find ~ -name mutant.jar"), "");
    }
}

#[test]
fn tests_that_need_much_memory_still_get_probes() {
    let Some(scene) = Scene::outside_temp("bwrap", &TASKS[..1]).filter(|_| have(&["python3"]))
    else {
        return;
    };
    guarding(&scene, "import mmap; asked_for = mmap.mmap(-1, 2 << 30, mmap.MAP_PRIVATE)", "pass");
    scene.run("").exits(0);
    assert!(caught(&scene, "a") > 0);
}
