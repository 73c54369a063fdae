//! Codex CLI: `codex exec --json`.

use std::path::Path;

use loopdex_process::{Flow, Native};
use serde_json::Value;

use super::{Adapter, Launch, Login, Mode, Reader, Request, State, folder, items, sum, text};
use crate::Usage;
use crate::turn::{Trouble, Turn};

pub(crate) const ADAPTER: Adapter = Adapter {
    name: "codex",
    install_hint: "install it with `npm install -g @openai/codex`",
    login_hint: "run `codex login`, or set CODEX_API_KEY",
    login: Some(Login { status: &["login", "status"], sign_in: &["login"] }),
    api_keys: &["CODEX_API_KEY", "OPENAI_API_KEY"],
    max_prompt: None,
    reads_anywhere: true,
    hidden_instructions: &["AGENTS.md"],
    launch,
    state,
    warnings,
    reader: |_| Box::new(Events),
};

fn launch(request: &Request<'_>) -> Launch {
    let Request { agent, conditions, mode, .. } = *request;
    let mut launch = Launch { stdin: Some(request.prompt.into()), ..Launch::default() };
    launch.add(&["exec", "--json", "--ephemeral", "--skip-git-repo-check"]);
    launch.add(&["-c", "approval_policy=never"]);
    // Unlike `--disable`, this spelling is no error to a version without the feature.
    launch.add(&["-c", "features.unbounded_connection_retries=false"]);
    launch.option("-m", agent.model.as_deref());
    if let Some(effort) = &agent.effort {
        launch.add(&["-c", &format!("model_reasoning_effort={}", quoted(effort))]);
    }
    // Under Landlock its own sandbox fails every command, and the turn still completes.
    launch.add(match (mode, request.native) {
        (Mode::Bypass, _) | (_, Native::Landlock) => {
            &["--dangerously-bypass-approvals-and-sandbox"]
        }
        (Mode::Edit, _) => &["-s", "workspace-write"],
        (Mode::ReadOnly, _) => &["-s", "read-only"],
    });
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
    launch.add(&["-"]);
    launch
}

/// Codex looks for configuration in every folder from the repository's root down to the project.
fn trust(request: &Request<'_>) -> String {
    let level = if request.conditions.trusted { "trusted" } else { "untrusted" };
    let real = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.into());
    let (project, workspace) = (real(request.project), real(request.workspace));
    let entries: Vec<_> = project
        .ancestors()
        .filter(|folder| *folder == project || folder.starts_with(&workspace))
        .map(|folder| format!("{}={{trust_level=\"{level}\"}}", quoted(&folder.to_string_lossy())))
        .collect();
    format!("projects={{{}}}", entries.join(","))
}

/// A TOML string. It has JSON's escapes, and needs one more.
fn quoted(text: &str) -> String {
    Value::from(text).to_string().replace('\u{7f}', "\\u007f")
}

fn state(home: &Path) -> State {
    let own = folder("CODEX_HOME", home.join(".codex"));
    let settings = ["config.toml", "hooks.json", "rules"].map(|name| own.join(name)).into();
    State { folders: vec![own], settings, ..State::default() }
}

fn warnings(request: &Request<'_>) -> Vec<String> {
    let replaced = "codex's own sandbox cannot run inside Landlock, so loopdex's takes its place \
                    for every role, and codex's commands keep the network";
    (request.native == Native::Landlock).then(|| replaced.into()).into_iter().collect()
}

struct Events;

impl Reader for Events {
    fn event(&mut self, event: &Value, turn: &mut Turn) -> Flow {
        let item = &event["item"];
        match (text(&event["type"]), text(&item["type"])) {
            ("item.completed", "agent_message") => {
                turn.reply.clear();
                turn.says(text(&item["text"]));
            }
            ("item.completed", "reasoning") => turn.does(text(&item["text"])),
            ("item.started", kind) => {
                if let Some(activity) = tool_activity(kind, item) {
                    // Words before a tool call are commentary, not the answer.
                    turn.reply.clear();
                    turn.does(activity);
                }
            }
            ("error", _) => turn.retries(Trouble::described(text(&event["message"]))),
            ("turn.completed", _) => {
                let usage = &event["usage"];
                turn.usage = usage.is_object().then(|| Usage {
                    input: sum(&[&usage["input_tokens"]]),
                    cached: sum(&[&usage["cached_input_tokens"]]),
                    output: sum(&[&usage["output_tokens"]]),
                });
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
        "command_execution" => {
            let command = text(&item["command"]);
            let script = command.split_once(" -lc ").map(|(_shell, script)| script);
            let bare = script.and_then(|script| script.strip_prefix('\'')?.strip_suffix('\''));
            format!("run {}", bare.or(script).unwrap_or(command))
        }
        "file_change" => {
            let paths: Vec<_> =
                items(&item["changes"]).iter().map(|it| text(&it["path"])).collect();
            format!("edit {}", paths.join(", "))
        }
        "mcp_tool_call" => format!("{} {}", text(&item["server"]), text(&item["tool"])),
        "web_search" => format!("search {}", text(&item["query"])),
        _ => return None,
    })
}
