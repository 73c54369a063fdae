//! opencode, for any provider: `opencode run --format json`.

use std::path::Path;

use jiff::Timestamp;
use loopdex_process::Flow;
use loopdex_secrets::PROVIDER_KEYS;
use serde_json::{Value, json};

use super::{
    Adapter, Launch, Mode, Reader, Request, State, folder, http_status, sum, text, tool_activity,
    variable,
};
use crate::turn::{Trouble, Turn};
use crate::{Class, Usage};

pub(crate) const ADAPTER: Adapter = Adapter {
    name: "opencode",
    install_hint: "install it with `npm install -g opencode-ai`",
    login_hint: "run `opencode auth login`",
    login: None,
    api_keys: &[],
    max_prompt: None,
    reads_anywhere: false,
    hidden_instructions: &["AGENTS.md", "CLAUDE.md"],
    launch,
    state,
    warnings,
    reader: |_| Box::new(Events::default()),
};

/// It repeats a request whose stream had no finish reason for ever, and without a pause.
const UNFINISHED_STEPS: u32 = 3;

/// The API key in the environment for the provider of `PROVIDER/MODEL`, or for any if unknown.
pub(crate) fn key_for(model: Option<&str>) -> Option<&'static str> {
    let provider = model.and_then(|model| model.split_once('/')).map(|(it, _)| it.to_uppercase());
    let mut keys = PROVIDER_KEYS.iter().copied().filter(|name| name.ends_with("_API_KEY"));
    keys.find(|name| {
        name.starts_with(provider.as_deref().unwrap_or("")) && variable(name).is_some()
    })
}

fn launch(request: &Request<'_>) -> Launch {
    let Request { agent, conditions, .. } = *request;
    let mut launch = Launch { stdin: Some(request.inert_prompt()), ..Launch::default() };
    // Without a title it pays a model to make one up.
    launch.add(&["run", "--format", "json", "--title", "loopdex"]);
    launch.option("-m", agent.model.as_deref());
    launch.option("--variant", agent.effort.as_deref());
    if request.mode == Mode::Bypass {
        launch.add(&["--auto"]);
    }
    if let Some(permissions) = permissions(request) {
        launch.set("OPENCODE_PERMISSION", &permissions);
    }
    if !conditions.trusted {
        launch.add(&["--pure"]);
        launch.set("OPENCODE_DISABLE_PROJECT_CONFIG", "1");
    }
    launch.set("OPENCODE_DISABLE_AUTOUPDATE", "1");
    launch.args.extend_from_slice(&agent.args);
    launch
}

fn permissions(request: &Request<'_>) -> Option<String> {
    let mut rules = json!({});
    if request.mode != Mode::Bypass {
        // What would ask is denied instead: an unanswered question ends the whole turn.
        rules = json!({
            "edit": if request.mode == Mode::Edit { "allow" } else { "deny" },
            "bash": "deny",
            "external_directory": {"*": "deny"},
            "read": {"*.env": "deny", "*.env.*": "deny", "*.env.example": "allow"},
        });
        for folder in request.readable {
            rules["external_directory"][format!("{}/*", folder.display())] = "allow".into();
        }
    }
    if !request.conditions.web {
        for tool in ["webfetch", "websearch", "codesearch"] {
            rules[tool] = "deny".into();
        }
    }
    (rules != json!({})).then(|| rules.to_string())
}

fn state(home: &Path) -> State {
    let own = |name, default| folder(name, home.join(default)).join("opencode");
    let config = own("XDG_CONFIG_HOME", ".config");
    let settings =
        ["opencode.json", "opencode.jsonc", "plugin", "plugins"].map(|it| config.join(it)).into();
    let folders = vec![
        config,
        own("XDG_CACHE_HOME", ".cache"),
        own("XDG_DATA_HOME", ".local/share"),
        own("XDG_STATE_HOME", ".local/state"),
    ];
    State { folders, settings, ..State::default() }
}

fn warnings(request: &Request<'_>) -> Vec<String> {
    let overrides = "an agent's permissions in the trusted opencode.json override the read-only \
                     ones that loopdex gives planners and critics";
    request.conditions.trusted.then(|| overrides.into()).into_iter().collect()
}

#[derive(Default)]
struct Events {
    has_stepped: bool,
    unfinished_steps: u32,
}

impl Reader for Events {
    /// No event is known to be the last: a compaction ends in `stop` too. Only its exit tells.
    fn event(&mut self, event: &Value, turn: &mut Turn) -> Flow {
        let part = &event["part"];
        match text(&event["type"]) {
            "step_start" => {
                self.has_stepped = true;
                turn.resumes();
            }
            "text" => {
                turn.new_paragraph();
                turn.says(text(&part["text"]));
            }
            "tool_use" => turn.does(tool_activity(&part["tool"], &part["state"]["input"])),
            "step_finish" => return self.step_finished(part, turn),
            "error" => turn.fails(self.trouble(&event["error"])),
            _ => {}
        }
        Flow::Continue
    }
}

impl Events {
    fn step_finished(&mut self, part: &Value, turn: &mut Turn) -> Flow {
        let (tokens, cache) = (&part["tokens"], &part["tokens"]["cache"]);
        let Usage { input, cached, output } = turn.usage.unwrap_or_default();
        turn.usage = Some(Usage {
            input: input.saturating_add(sum(&[&tokens["input"], &cache["read"], &cache["write"]])),
            cached: cached.saturating_add(sum(&[&cache["read"]])),
            output: output.saturating_add(sum(&[&tokens["output"], &tokens["reasoning"]])),
        });
        // It says 0 for a model whose price it does not know.
        if let Some(cost) = part["cost"].as_f64().filter(|cost| *cost > 0.0) {
            turn.cost_usd = Some(turn.cost_usd.unwrap_or_default() + cost);
        }
        let reason = text(&part["reason"]);
        self.unfinished_steps = if reason == "unknown" { self.unfinished_steps + 1 } else { 0 };
        if reason == "stop" {
            turn.succeeds();
        } else if reason == "unknown" {
            let cut = Trouble::of(Class::Transient, "the model's stream had no finish reason");
            if self.unfinished_steps >= UNFINISHED_STEPS {
                turn.fails(cut);
                return Flow::Abort;
            }
            turn.retries(cut);
        }
        Flow::Continue
    }

    fn trouble(&self, error: &Value) -> Trouble {
        let (name, data) = (text(&error["name"]), &error["data"]);
        let message = data["message"].as_str().unwrap_or(name);
        let trouble = Trouble::described(message).http(http_status(&data["statusCode"]));
        let body: Value = serde_json::from_str(text(&data["responseBody"])).unwrap_or_default();
        match (name, text(&body["error"]["type"])) {
            ("ContextOverflowError", _) => trouble.certainly(Class::Context),
            ("ProviderAuthError", _) => trouble.certainly(Class::Login),
            (_, "insufficient_quota") => trouble.certainly(Class::Billing),
            (_, "usage_limit_reached") => {
                let at = body["error"]["resets_at"].as_i64();
                let reset = at.and_then(|at| Timestamp::from_second(at).ok());
                trouble.certainly(Class::Limit { reset })
            }
            ("UnknownError", _)
                if !self.has_stepped && message.starts_with("Unexpected server") =>
            {
                let likely = "opencode says this of a model that its configuration does not list";
                Trouble::of(Class::BadModel, format!("{message} ({likely})"))
            }
            _ if data["isRetryable"] == true => trouble.or_else(Class::Transient),
            _ => trouble,
        }
    }
}
