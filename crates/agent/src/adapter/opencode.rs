//! opencode, for any provider: `opencode run --format json`.

mod events;

use std::path::{Path, PathBuf};

use loopdex_secrets::PROVIDER_KEYS;
use serde_json::Value;
use serde_json::json;

use self::events::Events;
use super::{Adapter, Launch, Mode, Request, State, folder, inside, items, owned, variable};
use crate::Agent;
use crate::login::read_text;

pub(crate) const ADAPTER: Adapter = Adapter {
    name: "opencode",
    install_hint: "install it with `npm install -g opencode-ai`",
    login_hint: "run `opencode auth login`",
    tested: "1.19.5",
    second_look: None,
    can_resume: true,
    login: None,
    api_keys: &[],
    max_prompt: None,
    reads_anywhere: false,
    hidden_instructions: &["AGENTS.md", "CLAUDE.md"],
    always_loads: |_| false,
    launch,
    state,
    warnings,
    reader: |_| Box::new(Events::default()),
};

/// The API key in the environment for the provider of `PROVIDER/MODEL`, or for any if unknown.
pub(crate) fn key_for(model: Option<&str>) -> Option<&'static str> {
    let provider =
        model.and_then(|model| model.split_once('/')).map(|(name, _)| name.to_uppercase());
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
    // Its events say nothing of a retry, a running command or the end of the turn. Its log does.
    launch.add(&["--print-logs", "--log-level", "INFO"]);
    launch.option("--session", request.history.id());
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

fn state(home: &Path, agent: &Agent) -> State {
    let own = |name, default| folder(name, home.join(default)).join("opencode");
    let [config, cache] = [own("XDG_CONFIG_HOME", ".config"), own("XDG_CACHE_HOME", ".cache")];
    let mut configuration = inside(&config, "opencode.json opencode.jsonc config.json");
    configuration.extend(inside(home, ".opencode/opencode.json .opencode/opencode.jsonc"));
    configuration.extend(variable("OPENCODE_CONFIG").map(Into::into));
    let mut reads = inside(home, ".opencode .agents .claude/CLAUDE.md .claude/skills");
    reads.extend(variable("OPENCODE_CONFIG_DIR").map(Into::into));
    State {
        settings: inside(
            &config,
            "opencode.json opencode.jsonc config.json plugin plugins tool tools",
        ),
        variables: [owned(&["OPENCODE_"]), variables_for(agent, &configuration, &cache)].concat(),
        folders: vec![
            config,
            cache,
            own("XDG_DATA_HOME", ".local/share"),
            own("XDG_STATE_HOME", ".local/state"),
        ],
        configuration,
        reads,
        ..State::default()
    }
}

/// The variables of the providers whose models are chosen. With none chosen, it takes any that has a key.
fn variables_for(agent: &Agent, configuration: &[PathBuf], cache: &Path) -> Vec<String> {
    /// For before it has fetched its catalogue. Other providers' variables start with their names.
    const IRREGULAR: &[(&str, &str)] = &[
        ("google", "GEMINI_API_KEY"),
        ("github-copilot", "GITHUB_TOKEN"),
        ("gitlab", "GITLAB_TOKEN"),
        ("huggingface", "HF_TOKEN"),
        ("togetherai", "TOGETHER_API_KEY"),
        ("fireworks-ai", "FIREWORKS_API_KEY"),
        ("moonshotai", "MOONSHOT_API_KEY"),
    ];
    let text: String = configuration.iter().map(|file| read_text(file)).collect();
    let configured = text.split("model\"").skip(1).filter_map(|rest| rest.split('"').nth(1));
    let models = agent.model.as_deref().into_iter().chain(configured);
    let providers: Vec<_> = models.filter_map(|model| Some(model.split_once('/')?.0)).collect();
    if providers.is_empty() {
        return owned(PROVIDER_KEYS);
    }
    let catalogue: Value =
        serde_json::from_str(&read_text(&cache.join("models.json"))).unwrap_or_default();
    let mut variables = Vec::new();
    for provider in providers {
        let stem = provider.to_uppercase().replace('-', "_");
        let irregular =
            IRREGULAR.iter().filter(|(known, _)| *known == provider).map(|(_, name)| *name);
        let usual =
            PROVIDER_KEYS.iter().copied().filter(|name| name.starts_with(&format!("{stem}_")));
        let listed = items(&catalogue[provider]["env"]).iter().filter_map(Value::as_str);
        variables.extend(listed.chain(irregular).chain(usual).map(str::to_owned));
        variables.push(format!("{stem}_API_KEY"));
    }
    variables
}

fn warnings(request: &Request<'_>) -> Vec<String> {
    let overrides = "an agent's permissions in the trusted opencode.json override the read-only \
                     ones that loopdex gives planners and critics";
    request.conditions.trusted.then(|| overrides.into()).into_iter().collect()
}
