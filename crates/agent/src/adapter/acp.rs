//! Any program that speaks version 1 of the Agent Client Protocol: lines of JSON-RPC, both ways.
//!
//! The built-in CLIs that speak it start from this adapter, and add their flags.

mod client;
mod permission;
mod progress;
mod reports;
#[cfg(test)]
pub(crate) mod tests;

pub(super) use self::client::{Client, Habits};
use super::{Adapter, Launch, Mode, Request, State};

/// It has no name, hints or state of its own: it is found and admitted as a command agent is.
pub(crate) const ADAPTER: Adapter = Adapter {
    name: "",
    install_hint: "",
    tested: "",
    login_hint: "",
    second_look: None,
    can_resume: true,
    login: None,
    api_keys: &[],
    max_prompt: None,
    reads_anywhere: false,
    hidden_instructions: &[],
    // The protocol has no switch for a repository's configuration, nor says which an agent reads.
    always_loads: |_| true,
    launch: |request| Launch { args: request.agent.args.clone(), ..Launch::default() },
    state: |_, _| State::default(),
    warnings,
    reader: |request| Box::new(Client::new(request).choosing_model(request.agent)),
};

/// Starts the command line of a built-in CLI, which the user's own `acp` command may have begun.
pub(super) fn launch(request: &Request<'_>) -> Launch {
    let mut launch = Launch::default();
    if !request.agent.program.words().iter().any(|word| word == "--acp") {
        launch.add(&["--acp"]);
    }
    launch.option("--model", request.agent.model.as_deref());
    launch
}

fn warnings(request: &Request<'_>) -> Vec<String> {
    let Request { agent, conditions, mode, .. } = *request;
    let (name, mut warnings) = (&agent.name, Vec::new());
    if mode != Mode::Bypass || !conditions.web {
        warnings.push(format!(
            "`risk_mode` and `web` hold only for what `{name}` asks permission for; set it to ask"
        ));
    }
    if agent.model.is_some() || agent.effort.is_some() {
        warnings.push(format!(
            "`model` and `effort` hold only if `{name}` offers them as options of its session; \
             otherwise put its own flags in `agents.{name}.args`"
        ));
    }
    warnings
}
