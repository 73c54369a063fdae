//! Secret variables, key agents and container engines.

use super::{SECRET, connect, listen, tried_by_all, under_both};
use crate::support::{Scene, have};

#[test]
fn a_secret_variable_reaches_only_those_that_need_it_even_with_no_sandbox() {
    for sandbox in ["auto", "off"] {
        let mut scene = Scene::with_tasks(&["a"]);
        let names = [
            "GITHUB_TOKEN",
            "AWS_SECRET_ACCESS_KEY",
            "OPENAI_API_KEY",
            "NPM_TOKEN",
            "LISTED_TOKEN",
            "SET_TOKEN",
            "AGENT_TOKEN",
        ];
        for name in names {
            scene.set_env(name, SECRET);
        }
        scene
            .set_env("DB_PASSWORD", "postgres")
            .set_env("HTTPS_PROXY", format!("http://me:{SECRET}@proxy"));
        let commands = names.map(|name| format!("test \"${name}\" = {SECRET}"));
        let mut attempts: Vec<_> =
            names.into_iter().zip(commands.iter().map(String::as_str)).collect();
        let plain = format!("test $DB_PASSWORD = postgres && echo $HTTPS_PROXY | grep {SECRET}");
        attempts.push(("plain", &plain));
        scene.write(scene.stage.join("root"), "");
        let settings = format!(
            "sandbox: {sandbox}\nverify_env: [LISTED_TOKEN]\nenv: {{SET_TOKEN: $SET_TOKEN}}\nagents: {{script: {{keep_env: [AGENT_TOKEN]}}}}"
        );
        assert_eq!(
            tried_by_all(&scene, &settings, &attempts),
            [
                "agent: OPENAI_API_KEY SET_TOKEN AGENT_TOKEN plain",
                "setup: NPM_TOKEN LISTED_TOKEN SET_TOKEN plain",
                "verify: LISTED_TOKEN SET_TOKEN plain"
            ]
        );
    }
}

#[test]
fn a_variable_that_the_projects_package_settings_name_is_real_for_setup_and_set_for_all() {
    let mut scene = Scene::with_tasks(&["a"]);
    scene.set_env("GITHUB_TOKEN", SECRET).write(".npmrc", "//host/:_authToken=${GITHUB_TOKEN}\n");
    scene.write(scene.stage.join("root"), "");
    let attempts =
        [("set", "test -n \"$GITHUB_TOKEN\""), ("real", &format!("test $GITHUB_TOKEN = {SECRET}"))];
    assert_eq!(
        tried_by_all(&scene, "", &attempts),
        ["agent: set", "setup: set real", "verify: set"]
    );
}

#[test]
fn agents_buses_and_engines_are_closed_and_other_sockets_work() {
    if !have(&["python3"]) {
        return;
    }
    under_both(&["a", "b"], |mut scene| {
        let [ssh, bus, engine, database] =
            ["ssh", "bus", "engine", "database"].map(|name| listen(&scene, name));
        scene
            .set_env("SSH_AUTH_SOCK", &ssh.1)
            .set_env("DBUS_SESSION_BUS_ADDRESS", format!("unix:path={},guid=1", bus.1));
        scene.set_env("DOCKER_HOST", format!("unix://{}", engine.1));
        // An older kernel cannot close them, and loopdex says so.
        if scene.run("--dry-run").text().contains("Linux 7.1") {
            return;
        }
        let own = "python3 -c \"import socket, tempfile; p = tempfile.mktemp(); s = socket.socket(socket.AF_UNIX); s.bind(p); s.listen(); socket.socket(socket.AF_UNIX).connect(p)\"";
        let attempts = [
            ("ssh", &*connect(&ssh.1)),
            ("bus", &connect(&bus.1)),
            ("engine", &connect(&engine.1)),
            ("database", &connect(&database.1)),
            ("own", own),
        ];
        assert_eq!(
            tried_by_all(&scene, "", &attempts),
            ["agent: database own", "setup: ssh database own", "verify: database own"]
        );
        let settings = format!("sandbox: {{writable: [$SSH_AUTH_SOCK, {}]}}", engine.1);
        assert_eq!(
            tried_by_all(&scene, &settings, &attempts).last().unwrap(),
            "verify: ssh engine database own"
        );
    });
}
