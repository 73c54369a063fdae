//! lcode, for Ollama models: `lcode --output stream-json`.

use std::path::Path;

use loopdex_process::Flow;
use serde_json::Value;

use super::{
    Adapter, Launch, Mode, Reader, Request, State, count, folder, inside, items, owned,
    starts_tool, text,
};
use crate::login::read_text;
use crate::turn::{Trouble, Turn};
use crate::{Agent, Class, Usage};

pub(crate) const ADAPTER: Adapter = Adapter {
    name: "lcode",
    install_hint: "install it with `pipx install lcode-cli`",
    login_hint: "check that OLLAMA_HOST names your Ollama server, then run `lcode doctor`",
    tested: "0.51.0",
    second_look: None,
    // With `-p` it takes `--resume`, and starts afresh all the same.
    can_resume: false,
    login: None,
    api_keys: &[],
    // The prompt is one argument, and Linux allows an argument 128 KiB. This leaves some slack.
    max_prompt: Some(120_000),
    reads_anywhere: true,
    hidden_instructions: &[],
    always_loads: |_| false,
    launch,
    state,
    warnings,
    reader: |_| Box::new(Events::default()),
};

/// The values of `effort` that mean `--no-think`.
const NO_THINKING: [&str; 3] = ["none", "off", "minimal"];

fn launch(request: &Request<'_>) -> Launch {
    let Request { agent, conditions, .. } = *request;
    let mut launch = Launch::default();
    launch.add(&["--output", "stream-json", "--no-memory"]);
    launch.option("-m", agent.model.as_deref());
    if agent.effort.as_deref().is_some_and(|effort| NO_THINKING.contains(&effort)) {
        launch.add(&["--no-think"]);
    }
    launch.add(match request.mode {
        Mode::ReadOnly => &["--allowed-tools", "read_file,grep,glob"],
        Mode::Edit => &["--auto-edit"],
        Mode::Bypass => &["--yolo"],
    });
    if !conditions.web {
        launch.add(&["--no-web"]);
    }
    if !conditions.trusted {
        launch.add(&["--no-mcp"]);
    }
    launch.args.extend_from_slice(&agent.args);
    // An argument cannot hold NUL, and one that starts with a dash would be taken for a flag.
    let prompt = request.prompt_without_mentions().replace('\0', " ");
    launch.add(&["-p", &if prompt.starts_with('-') { format!(" {prompt}") } else { prompt }]);
    launch
}

fn state(home: &Path, _: &Agent) -> State {
    let own = folder("XDG_STATE_HOME", home.join(".local/state")).join("lcode");
    let config = folder("XDG_CONFIG_HOME", home.join(".config")).join("lcode");
    let mut variables =
        owned(&["LCODE_", "OLLAMA_", "OPENAI_API_KEY", "BRAVE_API_KEY", "TAVILY_API_KEY"]);
    if read_text(&config.join("config.toml")).contains("escalate_model") {
        variables.extend(owned(&["ANTHROPIC_API_KEY", "XAI_API_KEY"]));
    }
    State {
        folders: vec![folder("LCODE_HOME", own)],
        configuration: inside(&config, "config.toml mcp.json"),
        reads: [vec![config], inside(home, ".agents .claude/skills")].concat(),
        variables,
        ..State::default()
    }
}

fn warnings(request: &Request<'_>) -> Vec<String> {
    let effort = request.agent.effort.as_deref().filter(|effort| !NO_THINKING.contains(effort));
    let ignored =
        effort.map(|word| format!("lcode knows only `effort: none`, so `{word}` is ignored"));
    ignored.into_iter().collect()
}

#[derive(Default)]
struct Events {
    messages: u64,
}

impl Reader for Events {
    fn event(&mut self, event: &Value, turn: &mut Turn) -> Flow {
        match text(&event["type"]) {
            "assistant" => {
                self.messages += 1;
                turn.does(text(&event["text"]));
                for call in items(&event["tool_calls"]) {
                    starts_tool(turn, &call["id"], &call["name"], &call["arguments"]);
                }
            }
            "tool_result" => turn.ends_command(text(&event["id"])),
            "result" => {
                let usage = &event["usage"];
                turn.usage = usage.is_object().then(|| Usage {
                    input: count(&usage["prompt_tokens"]),
                    cached: 0,
                    output: count(&usage["output_tokens"]),
                });
                // It calls a stream that just stops a success, but does not count that request.
                let is_cut = usage["requests"]
                    .as_u64()
                    .is_some_and(|requests| requests < self.messages.max(1));
                match (text(&event["status"]), text(&event["error"])) {
                    ("success", _) if is_cut => turn.fails(Trouble::of(
                        Class::Transient,
                        "the model's stream ended before its answer did",
                    )),
                    ("success", _) => {
                        turn.reply = text(&event["text"]).into();
                        turn.succeeds();
                    }
                    (status, "") => turn.fails(Trouble::described(format!("it ended in {status}"))),
                    (_, error) => turn.fails(Trouble::described(error)),
                }
                return Flow::Finished;
            }
            _ => {}
        }
        Flow::Continue
    }
}
