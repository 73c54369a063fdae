//! What an agent or a command does not need it cannot read, and it leaves nothing that the user
//! would later run. Every secret here is made up.

mod env_files;
mod home;
mod logins;
mod marks;
mod probes;
mod red_checks;
mod variables;

use std::os::unix::net::UnixListener;

use crate::support::Scene;

/// Long and unusual, and of no known shape.
const SECRET: &str = "q7Zp2Lx9Vb4Nc8Tr1Wy6";

/// Runs a test under bubblewrap and under Landlock, where each works.
fn under_both(tasks: &[&str], test: impl Fn(Scene)) {
    for backend in ["bwrap", "landlock"] {
        let Some(mut scene) = Scene::outside_temp(backend, tasks) else { continue };
        println!("under {backend}");
        if backend == "landlock" {
            // Unlike naming it, this leaves the network on.
            scene.install("bwrap", "exit 1");
        }
        test(scene);
    }
}

/// A script for `$STAGE/NAME` that logs, under its first argument, which of these commands succeed.
fn trying(attempts: &[(&str, &str)]) -> String {
    let lines = attempts
        .iter()
        .map(|(name, command)| format!("({command}) >/dev/null 2>&1 && can=\"$can {name}\"\n"));
    format!(
        "REAL=$(cat $STAGE/root)\ncan=$1:\n{}echo \"$can\" >>$STAGE/can\n",
        lines.collect::<String>()
    )
}

/// Has the implementer, `setup` and verify each try them. Returns what each could do.
fn tried_by_all(scene: &Scene, settings: &str, attempts: &[(&str, &str)]) -> Vec<String> {
    scene.write(scene.stage.join("try"), trying(attempts)).write(scene.stage.join("can"), "");
    scene
        .settings(&format!("setup: sh $STAGE/try setup\nchecks: sh $STAGE/try verify\n{settings}"));
    scene.implementer("sh $STAGE/try agent; work").run("-i 1").exits(0);
    let mut could = scene.log("can");
    could.sort();
    could.dedup();
    could
}

fn listen(scene: &Scene, name: &str) -> (UnixListener, String) {
    let path = scene.root.join(name);
    (UnixListener::bind(&path).unwrap(), path.display().to_string())
}

fn connect(path: &str) -> String {
    format!("python3 -c \"import socket; socket.socket(socket.AF_UNIX).connect('{path}')\"")
}
