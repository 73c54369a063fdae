//! Claude Code: `claude -p --output-format stream-json`.

mod events;
mod spend;
mod verdict;

use std::path::Path;

use loopdex_process::{Native, Output};
use serde_json::Value;

use self::events::Events;
pub(crate) use self::verdict::SCHEMA as VERDICT_SCHEMA;
use super::{
    Adapter, Launch, Login, Mode, Request, SecondLook, State, folder, inside, owned, variable,
};
use crate::Agent;
use crate::conversation::History;
use crate::login::read_text;

pub(crate) const ADAPTER: Adapter = Adapter {
    name: "claude",
    install_hint: "install it with `npm install -g @anthropic-ai/claude-code`",
    tested: "2.1.358",
    login_hint: "run `claude auth login`, or set ANTHROPIC_API_KEY",
    second_look: Some(SecondLook {
        applies: |trouble| trouble.status == Some(401),
        args: &["auth", "status"],
        outage: kept_its_login,
    }),
    can_resume: true,
    login: Some(Login { status: &["auth", "status"], sign_in: &["auth", "login"] }),
    api_keys: &["ANTHROPIC_API_KEY"],
    max_prompt: None,
    reads_anywhere: false,
    hidden_instructions: &["CLAUDE.md", "AGENTS.md"],
    always_loads: |_| false,
    launch,
    state,
    warnings,
    reader: |request| Box::new(Events::new(request)),
};

const WEB_TOOLS: &str = "WebFetch,WebSearch";

fn launch(request: &Request<'_>) -> Launch {
    let Request { agent, conditions, .. } = *request;
    let mut launch = Launch { stdin: Some(request.inert_prompt()), ..Launch::default() };
    launch.add(&["-p", "--output-format", "stream-json", "--verbose"]);
    if request.history == History::Discard {
        launch.add(&["--no-session-persistence"]);
    }
    launch.option("--resume", request.history.id());
    launch.option("--model", agent.model.as_deref());
    launch.option("--effort", agent.effort.as_deref());
    launch.option("--json-schema", request.schema);
    match request.mode {
        Mode::ReadOnly => {
            launch.add(&["--permission-mode", "dontAsk", "--tools", "Read,Grep,Glob"]);
        }
        Mode::Edit => launch.add(&["--permission-mode", "acceptEdits"]),
        Mode::Bypass if refuses_bypass(request) => {
            let tools = if conditions.web { &format!("Bash,{WEB_TOOLS}") } else { "Bash" };
            launch.add(&["--permission-mode", "acceptEdits", "--allowedTools", tools]);
        }
        Mode::Bypass => {
            launch.add(&["--dangerously-skip-permissions"]);
            if request.root {
                launch.set("IS_SANDBOX", "1");
            }
        }
    }
    for folder in request.readable {
        // In a rule, an absolute path starts with two slashes.
        launch.add(&["--allowedTools", &format!("Read(/{}/**)", folder.display())]);
    }
    if !conditions.web {
        launch.add(&["--disallowedTools", WEB_TOOLS]);
    }
    if !conditions.trusted {
        launch.add(&["--setting-sources", "user", "--strict-mcp-config"]);
    }
    launch.args.extend_from_slice(&agent.args);
    // The account's mail, drives and trackers.
    launch.defaults.push(("ENABLE_CLAUDEAI_MCP_SERVERS", "false"));
    // `@path` in a diff would pull that file into the prompt.
    launch.set("CLAUDE_CODE_DISABLE_FILE_MENTIONS", "1");
    // The first result ends the call, so work sent to the background would be cut off.
    launch.set("CLAUDE_CODE_DISABLE_BACKGROUND_TASKS", "1");
    // With this it takes itself for a nested session.
    launch.env.push(("CLAUDECODE", None));
    launch
}

/// As root it bypasses only when told that it is sandboxed, and it is told so only when true.
fn refuses_bypass(request: &Request<'_>) -> bool {
    request.mode == Mode::Bypass && request.root && request.native == Native::None
}

fn state(home: &Path, _: &Agent) -> State {
    let own = folder("CLAUDE_CONFIG_DIR", home.join(".claude"));
    let account = folder("CLAUDE_CONFIG_DIR", home.into()).join(".claude.json");
    let profiles = folder("ANTHROPIC_CONFIG_DIR", home.join(".config/anthropic"));
    let has_key = ["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN"]
        .into_iter()
        .any(|name| variable(name).is_some());
    // No setting says where its login is, so the keychain stays open unless it is seen elsewhere.
    let is_in_file = read_text(&own.join(".credentials.json")).contains("claudeAiOauth");
    State {
        uses_keychain: own.join(".credentials.json.sealed").exists() || !(has_key || is_in_file),
        settings: inside(&own, "settings.json hooks agents commands skills local CLAUDE.md"),
        configuration: vec![
            own.join("settings.json"),
            account.clone(),
            "/etc/claude-code/managed-settings.json".into(),
        ],
        variables: owned(&["ANTHROPIC_", "CLAUDE_"]),
        files: vec![account, profiles],
        folders: vec![own],
        ..State::default()
    }
}

fn warnings(request: &Request<'_>) -> Vec<String> {
    let lesser = "claude refuses to bypass its permissions as root without a sandbox, so the \
                  implementer gets `acceptEdits` with its shell tool allowed";
    refuses_bypass(request).then(|| lesser.into()).into_iter().collect()
}

/// It signs itself out when the provider rejects a refresh token. If it still has its login after
/// a 401, the token had expired and no server would renew it.
fn kept_its_login(status: &Output) -> Option<String> {
    let status: Value = serde_json::from_str(&status.stdout.text()).ok()?;
    (status["loggedIn"] == true && status["authMethod"] == "claude.ai")
        .then(|| "it is still signed in, but could not renew its token".into())
}
