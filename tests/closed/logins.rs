//! An agent's login survives the sandbox, and is nobody else's.

use super::{SECRET, connect, listen, tried_by_all, under_both};
use crate::support::{Scene, have};

/// What the stand-in for a CLI can do, and what verify can.
fn as_agent(scene: &mut Scene, cli: &str, attempts: &[(&str, &str)]) -> [String; 2] {
    scene.install(cli, include_str!("../support/cli.sh"));
    let could = tried_by_all(scene, &format!("agent: {cli}"), attempts);
    [could[0].clone(), could[2].clone()]
}

#[test]
fn its_state_is_written_for_real_and_another_agents_is_closed() {
    under_both(&["a"], |mut scene| {
        scene
            .write("../home/.claude/.credentials.json", "claudeAiOauth")
            .write("../home/.codex/auth.json", SECRET);
        scene
            .write("../home/dotfiles/claude.json", "{}")
            .sh("ln -s ../dotfiles/claude.json ~/.claude/settings.json");
        scene.set_env("ANTHROPIC_AUTH_TOKEN", SECRET).set_env("CODEX_API_KEY", SECRET);
        let attempts = [
            (
                "login",
                "cat ~/.claude/.credentials.json ~/.claude/settings.json && echo rotated >~/.claude/.credentials.json",
            ),
            ("key", "test -n \"$ANTHROPIC_AUTH_TOKEN\""),
            ("other", "cat $REAL/home/.codex/auth.json || test -n \"$CODEX_API_KEY\""),
        ];
        assert_eq!(as_agent(&mut scene, "claude", &attempts), ["agent: login key", "verify:"]);
        assert_eq!(scene.read("../home/.claude/.credentials.json"), "rotated\n");
    });
}

#[test]
fn it_keeps_the_cloud_that_it_has_chosen_and_no_other() {
    for (settings, expected) in [
        (r#"{"env": {"CLAUDE_CODE_USE_BEDROCK": "1"}}"#, "agent: aws"),
        (r#"{"env": {"CLAUDE_CODE_USE_VERTEX": "1"}}"#, "agent: google"),
        (r#"{"env": {"CLAUDE_CODE_USE_BEDROCK": "0"}, "theme": "vertex"}"#, "agent:"),
        (
            r#"{"permissions": {"deny": ["Read(~/.aws/credentials)", "Bash(aws bedrock:*)"]}}"#,
            "agent:",
        ),
    ] {
        under_both(&["a"], |mut scene| {
            scene
                .write("../home/.claude/settings.json", settings)
                .write("../home/.aws/credentials", SECRET);
            scene.write("../home/.config/gcloud/credentials.db", SECRET);
            scene.set_env("AWS_SECRET_ACCESS_KEY", SECRET);
            let attempts = [
                ("aws", "cat ~/.aws/credentials && test -n \"$AWS_SECRET_ACCESS_KEY\""),
                ("google", "echo >>~/.config/gcloud/credentials.db"),
            ];
            assert_eq!(as_agent(&mut scene, "claude", &attempts), [expected, "verify:"]);
        });
    }
}

#[test]
fn it_keeps_its_credential_helper_with_what_that_reads() {
    under_both(&["a"], |mut scene| {
        scene.write("../home/.claude/settings.json", r#"{"apiKeyHelper": "~/helpers/key.sh"}"#);
        scene.script(
            "../home/helpers/key.sh",
            "cat $HOME/.secrets/claude && test -n \"$GATEWAY_TOKEN\"",
        );
        scene.write("../home/.secrets/claude", SECRET).write("../home/.secrets/bank", SECRET);
        scene.set_env("GATEWAY_TOKEN", SECRET);
        let attempts = [("helper", "~/helpers/key.sh"), ("bank", "cat $REAL/home/.secrets/bank")];
        assert_eq!(as_agent(&mut scene, "claude", &attempts), ["agent: helper", "verify:"]);
    });
}

#[test]
fn it_keeps_the_variable_that_its_configuration_names_and_the_bus_only_for_a_login_there() {
    if !have(&["python3"]) {
        return;
    }
    for (store, expected) in [("keyring", "agent: key bus"), ("file", "agent: key")] {
        let Some(mut scene) = Scene::outside_temp("bwrap", &["a"]) else { return };
        let config = format!(
            "cli_auth_credentials_store = \"{store}\"\n[model_providers.ours]\nenv_key = \"OUR_TOKEN\"\n"
        );
        let (_bus, path) = listen(&scene, "bus");
        scene
            .set_env("DBUS_SESSION_BUS_ADDRESS", format!("unix:path={path}"))
            .set_env("OUR_TOKEN", SECRET);
        scene.write("../home/.codex/config.toml", config);
        let attempts = [("key", "test -n \"$OUR_TOKEN\""), ("bus", &connect(&path))];
        assert_eq!(as_agent(&mut scene, "codex", &attempts), [expected, "verify:"]);
    }
}

#[test]
fn gemini_gets_its_key_from_the_env_file_that_is_masked_for_it() {
    let mut scene = Scene::with_tasks(&["a"]);
    scene
        .write(".gitignore", ".env\n")
        .settings("agent: gemini")
        .write(".env", format!("GEMINI_API_KEY=\"{SECRET}\"\n"));
    scene.install("gemini", "echo $GEMINI_API_KEY $(cat .env) >$STAGE/key; exit 1").run("-i 1");
    assert_eq!(scene.log("key"), [format!("{SECRET} GEMINI_API_KEY=\"[REDACTED]\"")]);
}

#[test]
fn a_command_agents_script_in_the_home_runs_with_the_files_beside_it() {
    under_both(&["a"], |scene| {
        scene.write("../home/agents/mine.sh", ". \"$(dirname \"$0\")/shared.sh\"");
        scene.write("../home/agents/shared.sh", ". \"$STAGE/agent.sh\"");
        let script = scene.path("../home/agents/mine.sh").canonicalize().unwrap();
        let settings = format!("agents: {{script: {{command: [sh, '{}']}}}}", script.display());
        let could =
            tried_by_all(&scene, &settings, &[("script", "cat $REAL/home/agents/shared.sh")]);
        assert_eq!(could, ["agent: script", "setup:", "verify:"]);
    });
}
