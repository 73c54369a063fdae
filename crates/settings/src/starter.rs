//! The short, commented `loopdex.yaml` that `init` writes.

/// The file's text. `not_green` are commands that fail today; they are offered as comments.
pub fn starter(
    agent: Option<&str>,
    checks: &[String],
    setup: &[String],
    not_green: &[String],
) -> String {
    let agent =
        agent.map_or("# agent: codex".to_owned(), |name| format!("agent: {}", scalar(name)));
    let mut checks = list("checks", checks);
    if !not_green.is_empty() {
        checks += "  # These fail today. Switch them on once they pass:\n";
        checks.extend(not_green.iter().map(|command| format!("  # - {}\n", scalar(command))));
    }
    let setup = list("setup", setup);
    format!(
        "\
# Settings of loopdex. Every key is optional; `loopdex lint` checks this file.
version: 1

# codex, claude, gemini, lcode, opencode, copilot, qwen, or a program of your own under `agents`.
{agent}

# A small task with files and a verify command is planned only after it has failed.
plan: auto

# Commands that every task must leave green. With none listed, they are inferred.
{checks}
# Commands that install dependencies: in a new workspace, and when a manifest changes.
{setup}
# Fewer nights stall with this, but tasks and commands that you have not read then run.
# auto_approve: [scope, split, fix]

# roles:
#   critic: {{agent: claude}}    # a second opinion from another model
# protect: [.github/**]        # what no task may change
# until: \"07:00\"               # start nothing after this time
# budget_usd: 20               # or after spending this much
"
    )
}

/// The `env` section, to go at the end of the file.
pub fn starter_env(env: &[(String, String)]) -> String {
    let lines: String =
        env.iter().map(|(name, value)| format!("  {name}: {}\n", scalar(value))).collect();
    if lines.is_empty() {
        lines
    } else {
        format!("\n# For agents, commands and hooks.\nenv:\n{lines}")
    }
}

/// An empty list has no `[]`, so that an item can simply be added below its key.
fn list(key: &str, items: &[String]) -> String {
    let items: String = items.iter().map(|item| format!("  - {}\n", scalar(item))).collect();
    format!("{key}:\n{items}")
}

/// JSON's strings are YAML's too.
fn scalar(text: &str) -> String {
    let is_plain = text.starts_with(|c: char| c.is_ascii_alphabetic())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || " ./-_=".contains(c))
        && !text.eq_ignore_ascii_case("null");
    if is_plain { text.to_owned() } else { serde_json::Value::from(text).to_string() }
}
