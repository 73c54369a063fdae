//! Codex CLI: `codex exec --json`.

use std::path::Path;

use loopdex_process::{Flow, Native, Sandbox};
use serde_json::Value;

use super::{
    Adapter, Launch, Login, Mode, OwnSandbox, Reader, Request, State, count, folder, inside, items,
    owned, text, variable,
};
use crate::conversation::History;
use crate::login::read_text;
use crate::trust::config_folders;
use crate::turn::{Trouble, Turn};
use crate::{Agent, Cli, Usage};

pub(crate) const ADAPTER: Adapter = Adapter {
    name: "codex",
    install_hint: "install it with `npm install -g @openai/codex`",
    tested: "0.177.3",
    login_hint: "run `codex login`, or set CODEX_API_KEY",
    second_look: None,
    can_resume: true,
    login: Some(Login { status: &["login", "status"], sign_in: &["login"] }),
    // `codex exec` ignores OPENAI_API_KEY, unless the user's own provider names it.
    api_keys: &["CODEX_API_KEY"],
    max_prompt: None,
    reads_anywhere: true,
    hidden_instructions: &["AGENTS.md"],
    always_loads: |_| false,
    launch,
    state,
    warnings,
    reader: |request| Box::new(Events { earlier: request.history.used() }),
};

fn launch(request: &Request<'_>) -> Launch {
    let Request { agent, conditions, mode, .. } = *request;
    let mut launch = Launch { stdin: Some(request.prompt.into()), ..Launch::default() };
    launch.add(&["exec", "--json", "--skip-git-repo-check"]);
    if request.history == History::Discard {
        launch.add(&["--ephemeral"]);
    }
    launch.add(&["-c", "approval_policy=never"]);
    launch.add(&["-c", "features.unbounded_connection_retries=false"]);
    launch.add(&["-c", "features.apps=false"]);
    launch.option("-m", agent.model.as_deref());
    if let Some(effort) = &agent.effort {
        launch.add(&["-c", &format!("model_reasoning_effort={}", quoted(effort))]);
    }
    match (mode, request.own_sandbox) {
        (Mode::Bypass, OwnSandbox::OnlyWall) => {
            launch.add(&["-s", "workspace-write"]);
            allow_builds(request, &mut launch);
        }
        (Mode::Bypass, _) | (_, OwnSandbox::Replaced) => {
            launch.add(&["--dangerously-bypass-approvals-and-sandbox"]);
        }
        (Mode::Edit, _) => launch.add(&["-s", "workspace-write"]),
        (Mode::ReadOnly, _) => launch.add(&["-s", "read-only"]),
    }
    if mode == Mode::ReadOnly {
        // A rule that allows a command also lifts the sandbox for it.
        launch.add(&["--ignore-rules"]);
    }
    if !conditions.web {
        launch.add(&["-c", "web_search=disabled"]);
    }
    launch.add(&["-c", &trust(request)]);
    if !conditions.trusted {
        launch.add(&["-c", "project_doc_max_bytes=0", "-c", "skills.include_instructions=false"]);
    }
    launch.args.extend_from_slice(&agent.args);
    launch.option("resume", request.history.id());
    launch.add(&["-"]);
    launch
}

/// Where its own sandbox cannot start, every command fails and the turn still completes.
pub(crate) fn own_sandbox(
    agent: &Agent,
    sandbox: &Sandbox,
    starts: impl FnOnce() -> bool,
) -> OwnSandbox {
    if agent.cli() != Some(Cli::Codex) {
        OwnSandbox::ByMode
    } else if !sandbox.allows_nesting() {
        OwnSandbox::Replaced
    } else if sandbox.found_none() && starts() {
        OwnSandbox::OnlyWall
    } else {
        OwnSandbox::ByMode
    }
}

/// Opens its own sandbox as far as loopdex's would be open.
fn allow_builds(request: &Request<'_>, launch: &mut Launch) {
    let mut folders = request.conditions.sandbox.build_folders();
    folders.extend((request.workspace != request.project).then(|| request.workspace.into()));
    let roots: Vec<_> = folders.iter().map(|folder| quoted(&folder.to_string_lossy())).collect();
    launch.add(&["-c", "sandbox_workspace_write.network_access=true"]);
    launch.add(&["-c", &format!("sandbox_workspace_write.writable_roots=[{}]", roots.join(","))]);
}

/// Codex looks for configuration in every folder from the repository's root down to the project.
fn trust(request: &Request<'_>) -> String {
    let level = if request.conditions.trusted { "trusted" } else { "untrusted" };
    let real = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.into());
    let (project, workspace) = (real(request.project), real(request.workspace));
    let entries: Vec<_> = config_folders(&project, &workspace)
        .map(|folder| format!("{}={{trust_level=\"{level}\"}}", quoted(&folder.to_string_lossy())))
        .collect();
    format!("projects={{{}}}", entries.join(","))
}

/// A TOML string. It has JSON's escapes, and needs one more.
fn quoted(text: &str) -> String {
    Value::from(text).to_string().replace('\u{7f}', "\\u007f")
}

fn state(home: &Path, _: &Agent) -> State {
    let own = folder("CODEX_HOME", home.join(".codex"));
    let profiles = own.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    let mut configuration: Vec<_> =
        profiles.filter(|file| file.to_string_lossy().ends_with("config.toml")).collect();
    let settings =
        [inside(&own, "hooks.json rules packages .env AGENTS.md"), configuration.clone()].concat();
    configuration.extend(inside(Path::new("/etc/codex"), "config.toml managed_config.toml"));
    let chooses_keychain = |line: &str| {
        line.contains("cli_auth_credentials_store") && !line.contains("\"file\"")
            || line.contains("gateway_oauth")
    };
    State {
        uses_keychain: configuration
            .iter()
            .any(|file| read_text(file).lines().any(chooses_keychain)),
        files: variable("CODEX_SQLITE_HOME").into_iter().map(Into::into).collect(),
        reads: inside(home, ".agents .cache/codex-runtimes"),
        variables: owned(&["CODEX_", "OPENAI_"]),
        folders: vec![own],
        configuration,
        settings,
    }
}

fn warnings(request: &Request<'_>) -> Vec<String> {
    let outer = match request.native {
        Native::Landlock => "Landlock",
        Native::Seatbelt => "Seatbelt",
        _ => "bubblewrap here",
    };
    let replaced = format!(
        "codex's own sandbox cannot run inside {outer}, so loopdex's takes its place for every \
         role, and codex's commands keep the network"
    );
    (request.own_sandbox == OwnSandbox::Replaced).then_some(replaced).into_iter().collect()
}

struct Events {
    /// What the conversation had used before this call. Its counts are running totals.
    earlier: Usage,
}

impl Reader for Events {
    fn event(&mut self, event: &Value, turn: &mut Turn) -> Flow {
        let item = &event["item"];
        match (text(&event["type"]), text(&item["type"])) {
            ("thread.started", _) => turn.belongs_to(&event["thread_id"]),
            ("item.completed", "command_execution") => turn.ends_command(text(&item["id"])),
            ("item.completed", "error") => turn.cause = Some(text(&item["message"]).into()),
            ("item.completed", "agent_message") => {
                turn.reply.clear();
                turn.says(text(&item["text"]));
            }
            ("item.completed", "reasoning") => turn.does(text(&item["text"])),
            ("item.started", kind) => {
                if let Some(activity) = tool_activity(kind, item) {
                    // Words before a tool call are commentary, not the answer.
                    turn.reply.clear();
                    turn.uses_tool(activity, item);
                }
                if kind == "command_execution" {
                    turn.starts_command(text(&item["id"]), script_of(item));
                }
            }
            ("error", _) => turn.retries(Trouble::described(text(&event["message"]))),
            ("turn.completed", _) => {
                let usage = &event["usage"];
                let total = usage.is_object().then(|| Usage {
                    input: count(&usage["input_tokens"]),
                    cached: count(&usage["cached_input_tokens"]),
                    output: count(&usage["output_tokens"]),
                });
                turn.usage = total.map(|total| total.since(self.earlier));
                turn.succeeds();
                return Flow::Finished;
            }
            ("turn.failed", _) => {
                turn.fails(Trouble::described(text(&event["error"]["message"])));
                return Flow::Finished;
            }
            _ => {}
        }
        Flow::Continue
    }
}

fn tool_activity(kind: &str, item: &Value) -> Option<String> {
    Some(match kind {
        "command_execution" => format!("run {}", script_of(item)),
        "file_change" => {
            let paths: Vec<_> =
                items(&item["changes"]).iter().map(|change| text(&change["path"])).collect();
            format!("edit {}", paths.join(", "))
        }
        "mcp_tool_call" => format!("{} {}", text(&item["server"]), text(&item["tool"])),
        "web_search" => format!("search {}", text(&item["query"])),
        _ => return None,
    })
}

/// A command without the shell that it is wrapped in.
fn script_of(item: &Value) -> &str {
    let command = text(&item["command"]);
    let script = command.split_once(" -lc ").map(|(_shell, script)| script);
    let bare = script.and_then(|script| script.strip_prefix('\'')?.strip_suffix('\''));
    bare.or(script).unwrap_or(command)
}
