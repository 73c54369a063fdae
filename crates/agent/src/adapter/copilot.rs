//! GitHub Copilot CLI: `copilot --acp`.

use std::path::{Path, PathBuf};

use serde_json::json;

use super::acp::{self, Client};
use super::{Adapter, Launch, Mode, Request, State, folder, owned, variable};
use crate::conversation::History;

pub(crate) const ADAPTER: Adapter = Adapter {
    name: "copilot",
    install_hint: "install it with `npm install -g @github/copilot`",
    tested: "1.0.102",
    login_hint: "set COPILOT_GITHUB_TOKEN to a fine-grained token that has only the permission \
                 Copilot Requests, and is not your GH_TOKEN or GITHUB_TOKEN",
    api_keys: &["COPILOT_PROVIDER_API_KEY"],
    // Under the protocol it runs these whether or not it trusts the folder or has `disableAllHooks`.
    always_loads: |place| place == ".github/hooks",
    launch,
    state: |home, _| State {
        folders: vec![sessions(home)],
        variables: owned(&["COPILOT_"]),
        ..State::default()
    },
    warnings: |_| Vec::new(),
    reader: |request| Box::new(Client::new(request)),
    ..acp::ADAPTER
};

const TOKEN: &str = "COPILOT_GITHUB_TOKEN";
/// It would sign in with these too, and loopdex pushes with them.
const PUSH_TOKENS: [&str; 4] =
    ["GH_TOKEN", "GITHUB_TOKEN", "GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"];
const SESSIONS: &str = "session-state";

/// Whether it has a token of its own, or a provider that needs none.
pub(crate) fn has_login() -> bool {
    (variable(TOKEN).is_some() && !token_pushes())
        || variable("COPILOT_PROVIDER_BASE_URL").is_some()
}

fn token_pushes() -> bool {
    variable(TOKEN).is_some() && PUSH_TOKENS.iter().any(|name| variable(name) == variable(TOKEN))
}

fn launch(request: &Request<'_>) -> Launch {
    let Request { agent, conditions, .. } = *request;
    let mut launch = acp::launch(request);
    launch.option("--reasoning-effort", agent.effort.as_deref());
    launch.add(&["--no-ask-user", "--no-auto-update", "--no-remote-export"]);
    // By itself it would try other tokens too, and ask `gh` for the user's.
    launch.add(&["--no-auto-login", "--auth-token-env", TOKEN]);
    // These would give the model the account's issues, pull requests and repositories.
    launch.add(&["--disable-builtin-mcps"]);
    launch.add(&[&format!("--secret-env-vars={TOKEN}")]);
    launch.env.extend(PUSH_TOKENS.map(|name| (name, None)));
    if token_pushes() {
        launch.env.push((TOKEN, None));
    }
    // With this it would ask for no permission, and trust the folder.
    launch.env.push(("COPILOT_ALLOW_ALL", None));
    limit_tools(request, &mut launch);

    // The user's own folder holds their login, the folders they trust and what they always allow.
    let own = request.scratch.join("copilot");
    launch.set("COPILOT_HOME", &own.to_string_lossy());
    let trusted = Vec::from_iter(conditions.trusted.then(|| request.workspace.to_string_lossy()));
    launch.files.push((own.join("config.json"), json!({"trustedFolders": trusted}).to_string()));
    if let Some(home) = std::env::home_dir().filter(|_| request.history != History::Discard) {
        launch.links.push((own.join(SESSIONS), sessions(&home)));
    }
    launch.args.extend_from_slice(&agent.args);
    launch
}

/// A refusal ends its turn, so it is not offered what would be refused.
fn limit_tools(request: &Request<'_>, launch: &mut Launch) {
    if request.mode == Mode::ReadOnly {
        return launch.add(&["--available-tools=view,grep,rg,glob"]);
    }
    launch.exclude(
        "--excluded-tools",
        &[
            (request.mode == Mode::Edit, "bash,read_bash,stop_bash,list_bash"),
            (!request.conditions.web, "web_fetch,web_search"),
            // These load the repository's subagents, skills and language servers.
            (!request.conditions.trusted, "task,skill,lsp"),
        ],
    );
}

fn sessions(home: &Path) -> PathBuf {
    folder("COPILOT_HOME", home.join(".copilot")).join(SESSIONS)
}
