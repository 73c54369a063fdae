//! Qwen Code: `qwen --acp`.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::acp::{self, Client, Habits};
use super::{Adapter, Launch, Mode, Request, State, folder, inside, owned, variable};
use crate::Agent;
use crate::conversation::History;
use crate::login::read_text;

pub(crate) const ADAPTER: Adapter = Adapter {
    name: "qwen",
    install_hint: "install it with `npm install -g @qwen-code/qwen-code`",
    tested: "0.15.10",
    login_hint: "run `qwen auth`, or set OPENAI_API_KEY, OPENAI_BASE_URL and OPENAI_MODEL",
    hidden_instructions: &["QWEN.md", "AGENTS.md"],
    always_loads: |place| place == ".qwen" && trusts_every_folder(),
    launch,
    state,
    warnings: |request| {
        let ignored = "qwen has no setting for `effort`, so it is ignored";
        request.agent.effort.iter().map(|_| ignored.into()).collect()
    },
    reader: |request| {
        Box::new(Client::new(request).minding(Habits {
            retries_in_silence: true,
            saves_late: request.history != History::Discard,
            before_prompt: Some(Box::new(undo_upgrade(request.project))),
        }))
    },
    ..acp::ADAPTER
};

const SYSTEM_SETTINGS: &str = "QWEN_CODE_SYSTEM_SETTINGS_PATH";
const SYSTEM_DEFAULTS: &str = "QWEN_CODE_SYSTEM_DEFAULTS_PATH";

fn launch(request: &Request<'_>) -> Launch {
    let Request { agent, conditions, mode, .. } = *request;
    let mut launch = acp::launch(request);
    launch.add(&["--approval-mode", "default"]);
    if request.history == History::Discard {
        launch.add(&["--chat-recording=false"]);
    }
    // The user's own rules may allow a tool without asking, so a role is not offered what it may not use.
    if mode == Mode::ReadOnly {
        launch.add(&["--core-tools=read_file,grep_search,glob,list_directory"]);
    }
    launch.exclude(
        "--exclude-tools",
        &[
            (true, "ask_user_question,exit_plan_mode"),
            (mode == Mode::ReadOnly, "edit,write_file"),
            (mode != Mode::Bypass, "run_shell_command,monitor"),
            (!conditions.web, "web_fetch,web_search"),
            // A subagent or a skill can bring hooks and a mode of its own, even from an untrusted folder.
            (mode != Mode::Bypass || !conditions.trusted, "agent,skill"),
        ],
    );

    let (system, ours) = (system_settings(), request.scratch.join("settings.json"));
    launch.set(SYSTEM_SETTINGS, &ours.to_string_lossy());
    if variable(SYSTEM_DEFAULTS).is_none() {
        let defaults = system.with_file_name("system-defaults.json");
        launch.set(SYSTEM_DEFAULTS, &defaults.to_string_lossy());
    }
    launch.files.push((ours, with_our_settings(read_text(&system), conditions.trusted)));
    if !conditions.trusted {
        let list = request.scratch.join("trustedFolders.json");
        launch.set("QWEN_CODE_TRUSTED_FOLDERS_PATH", &list.to_string_lossy());
        // It compares this with its working folder, in which there are no links.
        let project = request.project.canonicalize().unwrap_or_else(|_| request.project.into());
        launch.files.push((list, json!({project.to_string_lossy(): "DO_NOT_TRUST"}).to_string()));
    }
    launch.args.extend_from_slice(&agent.args);
    launch
}

/// At its start it upgrades the project's settings and keeps the original beside them, trusted or
/// not. The guards would take that for the model's edit of a protected file.
fn undo_upgrade(project: &Path) -> impl FnOnce() + 'static {
    let settings = project.join(".qwen/settings.json");
    let original = settings.with_extension("json.orig");
    let is_the_projects_own = original.symlink_metadata().is_ok();
    move || {
        if !is_the_projects_own && let Err(error) = std::fs::rename(original, settings) {
            tracing::debug!(%error, "no upgrade of Qwen Code's settings was undone");
        }
    }
}

fn own_folder(home: &Path) -> PathBuf {
    folder("QWEN_HOME", home.join(".qwen"))
}

/// The administrator's settings, which beat all others. loopdex adds its own to a copy.
fn system_settings() -> PathBuf {
    let usual = if cfg!(target_os = "macos") {
        "/Library/Application Support/QwenCode/settings.json"
    } else {
        "/etc/qwen-code/settings.json"
    };
    folder(SYSTEM_SETTINGS, usual.into())
}

/// Its settings may have comments.
fn parse(settings: &str) -> Option<Value> {
    jsonc_parser::parse_to_serde_value(settings, &jsonc_parser::ParseOptions::default()).ok()
}

fn with_our_settings(text: String, is_trusted: bool) -> String {
    // Qwen Code refuses to start with a broken file, and says what is wrong with it.
    let Some(mut settings) = parse(&text) else { return text };
    // It would wait out a limit in silence, for most of an hour.
    put(&mut settings, "model.generationConfig.maxRetries", 0.into());
    // A critic must not remember what the implementer thought.
    put(&mut settings, "memory.enableManagedAutoMemory", false.into());
    if !is_trusted {
        put(&mut settings, "security.folderTrust.enabled", true.into());
    }
    settings.to_string()
}

fn put(settings: &mut Value, path: &str, value: Value) {
    let place = path.split('.').fold(settings, |parent, key| {
        if !parent.is_object() {
            *parent = json!({});
        }
        &mut parent[key]
    });
    *place = value;
}

/// For this one setting, the user's word beats the administrator's.
fn trusts_every_folder() -> bool {
    std::env::home_dir().is_some_and(|home| {
        let text = read_text(&own_folder(&home).join("settings.json"));
        let settings = parse(&text).unwrap_or_default();
        settings["security"]["folderTrust"]["enabled"] == false || settings["folderTrust"] == false
    })
}

fn state(home: &Path, _: &Agent) -> State {
    let own = own_folder(home);
    State {
        settings: inside(
            &own,
            "settings.json trustedFolders.json extensions commands skills agents .env QWEN.md",
        ),
        reads: inside(home, ".agents"),
        configuration: vec![own.join("settings.json"), own.join(".env"), system_settings()],
        variables: owned(&["QWEN_", "DASHSCOPE_", "OPENAI_API_KEY", "OPENAI_BASE_URL"]),
        folders: vec![own],
        ..State::default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_administrators_settings_are_kept() {
        let theirs = "// Policy\n{\"security\": {\"auth\": 1, \"folderTrust\": false}}";
        let merged = parse(&with_our_settings(theirs.into(), false)).unwrap();
        assert_eq!(merged["security"], json!({"auth": 1, "folderTrust": {"enabled": true}}));
        assert_eq!(with_our_settings("{broken".into(), false), "{broken");
    }
}
