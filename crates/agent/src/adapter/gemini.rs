//! Gemini CLI: `gemini -o stream-json`.

use std::path::Path;

use loopdex_process::{Flow, Output};
use serde_json::Value;

use super::{
    Adapter, Launch, Mode, Reader, Request, SecondLook, State, count, folder, inside, owned,
    starts_tool, text, variable,
};
use crate::login::read_text;
use crate::turn::{Trouble, Turn, last_lines};
use crate::{Agent, Class, Usage, classify};

pub(crate) const ADAPTER: Adapter = Adapter {
    name: "gemini",
    install_hint: "install it with `npm install -g @google/gemini-cli`",
    tested: "0.72.0",
    login_hint: "set GEMINI_API_KEY, or run `gemini` once and choose Vertex AI or an \
                 organisation's account (Google is reported to refuse personal ones)",
    second_look: Some(SecondLook {
        applies: |trouble| {
            ["authorization", "consent"].iter().any(|word| trouble.message.contains(word))
        },
        // Without a prompt it signs in and exits.
        args: &["--debug", "--skip-trust"],
        outage: could_not_check_its_login,
    }),
    can_resume: true,
    login: None,
    api_keys: &["GEMINI_API_KEY", "GOOGLE_API_KEY"],
    max_prompt: None,
    reads_anywhere: false,
    hidden_instructions: &[],
    always_loads: |_| false,
    launch,
    state,
    warnings,
    reader: |_| Box::new(Events::default()),
};

const READ_TOOLS: &[&str] = &["read_file", "list_directory", "glob", "grep_search"];
const WEB_TOOLS: &[&str] = &["google_web_search", "web_fetch"];
/// Leaving plan mode is approved by itself when nobody can be asked, and lifts every restriction.
const PLAN_TOOLS: &[&str] = &["enter_plan_mode", "exit_plan_mode"];
/// Its exit code when it has signed in and finds no prompt.
const NO_INPUT: i32 = 42;

fn launch(request: &Request<'_>) -> Launch {
    let Request { agent, conditions, .. } = *request;
    let mut launch = Launch {
        stdin: Some(request.prompt_without_mentions()),
        // It exits without flushing a pipe, and so loses its answer after a long prompt.
        stdout_to_file: true,
        env: login_from_env_file(request.origin),
        ..Launch::default()
    };
    launch.add(&["-o", "stream-json", "--skip-trust"]);
    launch.option("-m", agent.model.as_deref());
    launch.option("--resume", request.history.id());
    let approval = match request.mode {
        Mode::ReadOnly => "default",
        Mode::Edit => "auto_edit",
        Mode::Bypass => "yolo",
    };
    launch.add(&["--approval-mode", approval]);
    if let Some(rules) = policy(request) {
        let file = request.scratch.join("policy.toml");
        launch.add(&["--policy", &file.to_string_lossy()]);
        launch.files.push((file, rules));
    }
    for folder in request.readable {
        launch.add(&["--include-directories", &folder.to_string_lossy()]);
    }
    if conditions.trusted {
        launch.set("GEMINI_CLI_TRUST_WORKSPACE", "true");
    } else {
        launch.env.push(("GEMINI_CLI_TRUST_WORKSPACE", None));
        launch.set("GEMINI_CLI_TRUSTED_FOLDERS_PATH", "/dev/null/none");
        // A variable that is set cannot be replaced from the repository's `.env`.
        if variable("GEMINI_SYSTEM_MD").is_none() {
            launch.set("GEMINI_SYSTEM_MD", "0");
        }
    }
    launch.args.extend_from_slice(&agent.args);
    launch
}

fn policy(request: &Request<'_>) -> Option<String> {
    let rule = |tools: &[&str], decision: &str, priority: u32| {
        let tools = match tools {
            [only] => Value::from(*only),
            _ => Value::from(tools),
        };
        format!("[[rule]]\ntoolName = {tools}\ndecision = \"{decision}\"\npriority = {priority}\n")
    };
    let mut rules = match request.mode {
        Mode::ReadOnly => rule(&["*"], "deny", 900) + &rule(READ_TOOLS, "allow", 950),
        Mode::Edit => rule(PLAN_TOOLS, "deny", 900),
        Mode::Bypass => String::new(),
    };
    if !request.conditions.web {
        rules += &rule(WEB_TOOLS, "deny", 990);
    }
    (!rules.is_empty()).then_some(rules)
}

fn state(home: &Path, _: &Agent) -> State {
    let own = folder("GEMINI_CLI_HOME", home.into()).join(".gemini");
    let has_login = variable("GEMINI_API_KEY").is_some() || own.join("oauth_creds.json").exists();
    State {
        // A key that was typed in goes there by default.
        uses_keychain: !has_login || variable("GEMINI_FORCE_ENCRYPTED_FILE_STORAGE").is_some(),
        settings: inside(
            &own,
            "settings.json extensions policies commands skills agents .env GEMINI.md",
        ),
        reads: inside(home, ".agents"),
        configuration: vec![
            own.join("settings.json"),
            own.join(".env"),
            "/etc/gemini-cli/settings.json".into(),
        ],
        variables: owned(&[
            "GEMINI_",
            "GOOGLE_API_KEY",
            "GOOGLE_CLOUD_",
            "GOOGLE_GENAI_",
            "GOOGLE_APPLICATION_CREDENTIALS",
        ]),
        folders: vec![own],
        ..State::default()
    }
}

/// What it would take from the first `.env` at or above the user's project. The workspace's is
/// masked, and the others are closed.
fn login_from_env_file(origin: &Path) -> Vec<(&'static str, Option<String>)> {
    const LOGIN: [&str; 4] =
        ["GEMINI_API_KEY", "GOOGLE_API_KEY", "GOOGLE_CLOUD_PROJECT", "GOOGLE_CLOUD_LOCATION"];
    let home = std::env::home_dir().map(|home| folder("GEMINI_CLI_HOME", home));
    let folders = origin
        .ancestors()
        .filter(|folder| folder.is_absolute())
        .chain(home.as_deref().filter(|_| origin.is_absolute()));
    let file =
        folders.flat_map(|folder| inside(folder, ".gemini/.env .env")).find(|file| file.is_file());
    let text = file.map(|file| read_text(&file)).unwrap_or_default();
    let live: Vec<_> = text.lines().filter(|line| !line.trim_start().starts_with('#')).collect();
    let given = loopdex_secrets::assignments(&live.join("\n"));
    let value =
        |name: &str| given.iter().rfind(|(found, _)| found == name).map(|(_, value)| value.clone());
    LOGIN
        .into_iter()
        .filter(|name| variable(name).is_none())
        .filter_map(|name| Some((name, Some(value(name)?))))
        .collect()
}

fn warnings(request: &Request<'_>) -> Vec<String> {
    let loads = "gemini loads the repository's GEMINI.md and .env even when it is not trusted";
    let effort = "gemini has no setting for `effort`, so it is ignored";
    [(!request.conditions.trusted, loads), (request.agent.effort.is_some(), effort)]
        .into_iter()
        .filter(|(applies, _)| *applies)
        .map(|(_, warning)| warning.into())
        .collect()
}

/// It asks for a new login whenever it cannot check the old one, and says why only when debugging.
fn could_not_check_its_login(output: &Output) -> Option<String> {
    if output.code() == Some(NO_INPUT) {
        return Some("its login was accepted at the next try".into());
    }
    let stderr = output.stderr.text();
    let mut about_login = stderr.lines().filter(|line| line.contains("credentials"));
    about_login.find(|line| classify::is_outage(line)).map(str::to_owned)
}

#[derive(Default)]
struct Events {
    /// The last error event, which a failed result does not repeat.
    error: Option<String>,
}

impl Reader for Events {
    fn event(&mut self, event: &Value, turn: &mut Turn) -> Flow {
        match text(&event["type"]) {
            "init" => turn.belongs_to(&event["session_id"]),
            "message" if event["role"] == "assistant" => {
                self.error = None;
                turn.says(text(&event["content"]));
                // A delta is a fragment, and may be half of a secret that the redactor would miss.
                turn.does("writing");
            }
            "tool_use" => {
                turn.new_paragraph();
                starts_tool(turn, &event["tool_id"], &event["tool_name"], &event["parameters"]);
            }
            "tool_result" => {
                turn.ends_command(text(&event["tool_id"]));
                turn.cause = event["error"]["message"].as_str().map(str::to_owned);
            }
            "error" if event["severity"] != "warning" || stops_the_turn(event) => {
                self.error = Some(text(&event["message"]).into());
                // No result need follow.
                turn.retries(Trouble::described(text(&event["message"])));
            }
            "error" => turn.cause = Some(text(&event["message"]).into()),
            "result" => {
                let stats = &event["stats"];
                let input = count(&stats["input_tokens"]);
                // Only the total counts thinking.
                let beyond_input = count(&stats["total_tokens"]).saturating_sub(input);
                turn.usage = stats.is_object().then(|| Usage {
                    input,
                    cached: count(&stats["cached"]),
                    output: count(&stats["output_tokens"]).max(beyond_input),
                });
                match (event["error"]["message"].as_str(), self.error.take()) {
                    (None, None) if event["status"] == "success" => turn.succeeds(),
                    (Some(message), _) => turn.fails(Trouble::described(message)),
                    (None, earlier) => turn.fails(Trouble::described(earlier.unwrap_or_default())),
                }
                return Flow::Finished;
            }
            _ => {}
        }
        Flow::Continue
    }

    fn failed_with(&mut self, code: i32, stderr: &str, turn: &mut Turn) {
        let known = |trouble: Trouble| match code {
            41 => trouble.certainly(Class::Login),
            42 | 44 | 52 | 55 => trouble.certainly(Class::Setup),
            _ if stderr.contains("IneligibleTierError") => trouble.certainly(Class::Billing),
            _ if stderr.contains("ModelNotFoundError") => trouble.certainly(Class::BadModel),
            173 if stderr.contains("TerminalQuotaError") => {
                trouble.certainly(Class::Limit { reset: None })
            }
            // An API error's exit code is its HTTP status modulo 256.
            145 | 173 | 244..=248 => trouble.http(u16::try_from(code + 256).ok()),
            _ => trouble,
        };
        let trouble = match turn.end.take() {
            Some(Err(trouble)) => trouble,
            _ if matches!(code, 41..=55) => Trouble::described(last_lines(stderr, 3)),
            end => return turn.end = end,
        };
        turn.fails(known(trouble));
    }
}

/// A detected loop ends the turn with a mere warning, and a result that says success.
fn stops_the_turn(event: &Value) -> bool {
    text(&event["message"]).starts_with("Loop detected")
}
