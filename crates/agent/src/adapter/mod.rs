//! One module for each CLI: its command line, and how to read its events.

pub(crate) mod acp;
pub(crate) mod claude;
pub(crate) mod codex;
pub(crate) mod copilot;
pub(crate) mod gemini;
pub(crate) mod lcode;
pub(crate) mod opencode;
pub(crate) mod qwen;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};

use jiff::Timestamp;
use loopdex_process::{Flow, Input, Native, Output, is_root};
use serde_json::Value;

use crate::conversation::History;
use crate::turn::{Trouble, Turn};
use crate::{Agent, Conditions, Role};

/// Everything that differs between CLIs.
pub(crate) struct Adapter {
    pub(crate) name: &'static str,
    pub(crate) install_hint: &'static str,
    /// The version that the contract suite runs.
    pub(crate) tested: &'static str,
    pub(crate) login_hint: &'static str,
    pub(crate) second_look: Option<SecondLook>,
    pub(crate) can_resume: bool,
    pub(crate) login: Option<Login>,
    pub(crate) api_keys: &'static [&'static str],
    pub(crate) max_prompt: Option<usize>,
    /// Whether its file tools read outside the project without being allowed to.
    pub(crate) reads_anywhere: bool,
    pub(crate) hidden_instructions: &'static [&'static str],
    /// Whether it loads this place of a repository's configuration even without trust.
    pub(crate) always_loads: fn(&str) -> bool,
    pub(crate) launch: fn(&Request<'_>) -> Launch,
    pub(crate) state: fn(&Path, &Agent) -> State,
    pub(crate) warnings: fn(&Request<'_>) -> Vec<String>,
    pub(crate) reader: fn(&Request<'_>) -> Box<dyn Reader>,
}

/// The arguments of a CLI's login commands.
#[derive(Clone, Copy)]
pub(crate) struct Login {
    pub(crate) status: &'static [&'static str],
    pub(crate) sign_in: &'static [&'static str],
}

/// Tells a lost login from an outage, for a CLI that reports both alike. It calls no model.
pub(crate) struct SecondLook {
    pub(crate) applies: fn(&Trouble) -> bool,
    pub(crate) args: &'static [&'static str],
    /// What shows that it is an outage, if anything does.
    pub(crate) outage: fn(&Output) -> Option<String>,
}

/// What stands between a CLI's own sandbox and its commands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum OwnSandbox {
    /// The mode decides whether it is on.
    ByMode,
    /// It cannot start inside loopdex's, which takes its place.
    Replaced,
    /// It works, and loopdex has none here, so it stays on in every mode.
    OnlyWall,
}

/// What a role may do, by the CLI's own rules.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mode {
    ReadOnly,
    Edit,
    Bypass,
}

/// All that a command line depends on.
#[derive(Clone)]
pub(crate) struct Request<'a> {
    pub(crate) agent: &'a Agent,
    pub(crate) conditions: &'a Conditions,
    pub(crate) mode: Mode,
    pub(crate) native: Native,
    pub(crate) own_sandbox: OwnSandbox,
    pub(crate) history: History<'a>,
    pub(crate) root: bool,
    pub(crate) prompt: &'a str,
    /// The shape of the verdict, for a role that gives one.
    pub(crate) schema: Option<&'a str>,
    pub(crate) project: &'a Path,
    /// The same folder in the user's checkout.
    pub(crate) origin: &'a Path,
    pub(crate) workspace: &'a Path,
    /// Folders outside the project that it must be able to read.
    pub(crate) readable: &'a [&'a Path],
    /// A private folder for [`Launch::files`], which is deleted after the call.
    pub(crate) scratch: &'a Path,
}

impl<'a> Request<'a> {
    /// A request with placeholders for the prompt and the paths.
    pub(crate) fn preview(agent: &'a Agent, conditions: &'a Conditions, role: Role) -> Self {
        let mode = match (role.writes() || conditions.in_copy, conditions.bypass) {
            (false, _) => Mode::ReadOnly,
            (true, false) => Mode::Edit,
            (true, true) => Mode::Bypass,
        };
        Self {
            agent,
            conditions,
            mode,
            native: conditions.sandbox.native(),
            own_sandbox: codex::own_sandbox(agent, &conditions.sandbox, || {
                cfg!(target_os = "macos")
            }),
            history: History::Discard,
            root: is_root(),
            prompt: "<prompt>",
            schema: role.judges().then_some("<schema>"),
            project: Path::new("<project>"),
            origin: Path::new("<project>"),
            workspace: Path::new("<project>"),
            readable: &[],
            scratch: Path::new("<scratch>"),
        }
    }

    /// The prompt, made to start with plain text: a leading `/` or `!` would run a command.
    fn inert_prompt(&self) -> String {
        let is_command = self.prompt.trim_start().starts_with(['/', '!']);
        [if is_command { "Instructions:\n\n" } else { "" }, self.prompt].concat()
    }

    /// The same, for a CLI in which `@path` attaches that file and nothing switches that off.
    /// The escape reaches the model, so it is explained.
    fn prompt_without_mentions(&self) -> String {
        let prompt = self.inert_prompt();
        if !prompt.contains('@') {
            return prompt;
        }
        prompt.replace('@', "\\@")
            + "\n\nFor transport, a backslash was put before every at sign above. It is not in \
               the files or the commands: read and write the at sign without it.\n"
    }
}

/// How to start a CLI for one call.
#[derive(Debug, Default)]
pub(crate) struct Launch {
    pub(crate) args: Vec<String>,
    /// `None` withholds a variable.
    pub(crate) env: Vec<(&'static str, Option<String>)>,
    /// Variables that the user's own values replace.
    pub(crate) defaults: Vec<(&'static str, &'static str)>,
    pub(crate) stdin: Option<String>,
    pub(crate) stdout_to_file: bool,
    /// Files to write in [`Request::scratch`], with their content.
    pub(crate) files: Vec<(PathBuf, String)>,
    /// Links to make beside them, with the folders that they lead to.
    pub(crate) links: Vec<(PathBuf, PathBuf)>,
}

impl Launch {
    fn add(&mut self, args: &[&str]) {
        self.args.extend(args.iter().map(|&arg| arg.to_owned()));
    }

    fn option(&mut self, flag: &str, value: Option<&str>) {
        if let Some(value) = value {
            self.add(&[flag, value]);
        }
    }

    /// Adds a flag that takes a list of tools, with each group whose condition holds.
    fn exclude(&mut self, flag: &str, groups: &[(bool, &str)]) {
        let tools = groups.iter().filter_map(|&(applies, tools)| applies.then_some(tools));
        let tools = tools.collect::<Vec<_>>().join(",");
        if !tools.is_empty() {
            self.args.push(format!("{flag}={tools}"));
        }
    }

    fn set(&mut self, name: &'static str, value: &str) {
        self.env.push((name, Some(value.into())));
    }
}

/// Where a CLI keeps its login and history, given the home folder.
#[derive(Default)]
pub(crate) struct State {
    pub(crate) folders: Vec<PathBuf>,
    pub(crate) files: Vec<PathBuf>,
    /// The user's own configuration in there, which runs code outside the sandbox later.
    pub(crate) settings: Vec<PathBuf>,
    /// What it only reads.
    pub(crate) reads: Vec<PathBuf>,
    /// The files that may name its provider, variables and credential helper.
    pub(crate) configuration: Vec<PathBuf>,
    /// How the variables that are its own start.
    pub(crate) variables: Vec<String>,
    /// Whether its login may be in the system's keychain.
    pub(crate) uses_keychain: bool,
}

/// Follows one CLI's event stream.
pub(crate) trait Reader {
    /// The CLI's standard input, if the reader talks back.
    fn input(&self) -> Option<Input> {
        None
    }

    /// Takes one event.
    fn event(&mut self, event: &Value, turn: &mut Turn) -> Flow;

    /// Takes a line of standard error.
    fn log(&mut self, _line: &str, _turn: &mut Turn) -> Flow {
        Flow::Continue
    }

    /// Hears that the CLI was ended for its silence.
    fn fell_silent(&mut self, _turn: &mut Turn) {}

    /// Hears that the CLI exited with 0.
    fn left(&mut self, _turn: &mut Turn) {}

    /// Takes the exit code of a CLI that failed, if that says more than its events did.
    fn failed_with(&mut self, _code: i32, _stderr: &str, _turn: &mut Turn) {}
}

/// A variable of loopdex's own environment, unless it is empty.
pub(crate) fn variable(name: &str) -> Option<std::ffi::OsString> {
    std::env::var_os(name).filter(|value| !value.is_empty())
}

/// The folder that a variable names, or else the default.
fn folder(name: &str, default: PathBuf) -> PathBuf {
    variable(name).map_or(default, PathBuf::from)
}

fn inside(folder: &Path, names: &str) -> Vec<PathBuf> {
    names.split(' ').map(|name| folder.join(name)).collect()
}

fn owned(names: &[&str]) -> Vec<String> {
    names.iter().map(|&name| name.to_owned()).collect()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn count(value: &Value) -> u64 {
    value.as_u64().unwrap_or_default()
}

fn sum(values: &[&Value]) -> u64 {
    values.iter().copied().map(count).fold(0, u64::saturating_add)
}

fn unix_time(value: &Value) -> Option<Timestamp> {
    Timestamp::from_second(value.as_i64()?).ok()
}

fn http_status(value: &Value) -> Option<u16> {
    value.as_u64()?.try_into().ok()
}

/// Takes a tool call that has not ended, in the shape that most CLIs share.
fn starts_tool(turn: &mut Turn, id: &Value, tool: &Value, input: &Value) {
    turn.uses_tool(tool_activity(tool, input), input);
    if let Some(command) = input["command"].as_str() {
        turn.starts_command(text(id), command);
    }
}

/// A tool call in a few words: the tool, and the argument that says most.
fn tool_activity(tool: &Value, input: &Value) -> String {
    const SUBJECTS: [&str; 9] = [
        "command",
        "pattern",
        "file_path",
        "filePath",
        "path",
        "dir_path",
        "url",
        "query",
        "description",
    ];
    match SUBJECTS.iter().find_map(|key| input[key].as_str()) {
        Some(subject) => format!("{} {subject}", text(tool)),
        None => text(tool).to_owned(),
    }
}
