//! loopdex's side of the protocol: it opens a session, sends one prompt, and answers requests.

use std::path::PathBuf;

use loopdex_process::{Flow, Input};
use serde_json::{Value, json};

use super::permission::Permissions;
use super::progress::Progress;
use super::reports::{self, COPILOT, COPILOT_EVENT, COPILOT_EVENTS};
use crate::adapter::{Reader, Request, items, text};
use crate::turn::{Trouble, Turn};
use crate::{Agent, Class};

const VERSION: u64 = 1;
const METHOD_NOT_FOUND: i64 = -32601;
const LONGEST_SESSION_ID: usize = 1_000;
/// An agent that asks and never reads the answers would fill memory with them.
const BACKLOG_LIMIT: usize = 32_000_000;
/// Copilot ends its turn at any refusal, so the model is told to go on, this many times at most.
const REMINDERS: u32 = 10;
const REMINDER: &str = "That tool call is not allowed in your role, and nobody can allow it. \
                        Go on without it, and end with your whole reply.";

/// The request that awaits its response.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Step {
    Initialize,
    Open,
    /// Opens an earlier session, which the agent plays back first.
    Load,
    Choose,
    Prompt,
    Done,
}

/// What one agent needs beyond the protocol.
#[derive(Default)]
pub(crate) struct Habits {
    /// It says nothing while it waits out its provider's errors.
    pub(crate) retries_in_silence: bool,
    /// It saves the conversation after its last response, and the end of its input cuts that off.
    pub(crate) saves_late: bool,
    /// To be done once it has started, and before its model can act.
    pub(crate) before_prompt: Option<Box<dyn FnOnce()>>,
}

pub(crate) struct Client {
    input: Input,
    step: Step,
    /// The id of the latest request.
    id: u64,
    project: PathBuf,
    prompt: String,
    /// Set from the start if an earlier session is to go on.
    session: Option<String>,
    can_reopen: bool,
    has_played_back: bool,
    /// The categories of the session's options that are still to be set, with their values.
    choices: Vec<(&'static str, String)>,
    reminders: u32,
    habits: Habits,
    permissions: Permissions,
    progress: Progress,
}

impl Reader for Client {
    fn input(&self) -> Option<Input> {
        Some(self.input.clone())
    }

    fn event(&mut self, message: &Value, turn: &mut Turn) -> Flow {
        let (id, params) = (&message["id"], &message["params"]);
        match message["method"].as_str() {
            _ if self.step == Step::Done => {}
            Some(method) if !id.is_null() => self.answer(id, method, params, turn),
            Some(method) => self.notification(method, params, turn),
            // An agent that could not read a request does not know its id.
            None if message["error"].is_object() && (*id == self.id || id.is_null()) => {
                let trouble = reports::error(&message["error"]);
                self.fail(turn, self.blamed(trouble));
            }
            None if *id == self.id => self.response(&message["result"], turn),
            None => {}
        }
        if self.input.backlog() > BACKLOG_LIMIT.max(2 * self.prompt.len()) {
            self.fail(turn, Trouble::of(Class::Crash, "it does not read the answers it asks for"));
            return Flow::Abort;
        }
        if self.step == Step::Done { Flow::Finished } else { Flow::Continue }
    }

    fn fell_silent(&mut self, turn: &mut Turn) {
        self.left(turn);
        if self.habits.retries_in_silence && self.step == Step::Prompt {
            turn.retries(Trouble::of(Class::Transient, "its model's provider gave no answer"));
        }
    }

    fn left(&mut self, turn: &mut Turn) {
        if self.step == Step::Initialize {
            let message = "it did not answer as the Agent Client Protocol requires";
            self.fail(turn, Trouble::of(Class::Setup, message));
        }
    }
}

impl Client {
    pub(crate) fn new(request: &Request<'_>) -> Self {
        let client = Self {
            input: Input::default(),
            step: Step::Initialize,
            id: 0,
            project: std::path::absolute(request.project).unwrap_or_default(),
            prompt: request.inert_prompt(),
            session: request.history.id().map(str::to_owned),
            can_reopen: false,
            has_played_back: false,
            choices: Vec::new(),
            reminders: 0,
            habits: Habits::default(),
            permissions: Permissions::new(request),
            progress: Progress::default(),
        };
        // No files and no terminal are offered, since loopdex would serve them outside the sandbox.
        let params = json!({
            "protocolVersion": VERSION,
            "clientInfo": {"name": "loopdex", "version": env!("CARGO_PKG_VERSION")},
            "clientCapabilities": {"_meta": {COPILOT: {"events": COPILOT_EVENTS}}},
        });
        client.send(json!({"id": client.id, "method": "initialize", "params": params}));
        client
    }

    /// For an agent whose flags are unknown: sets the model and the effort as options of the session.
    pub(super) fn choosing_model(self, agent: &Agent) -> Self {
        // Taken from the end, since the efforts on offer depend on the model.
        let wanted = [("thought_level", &agent.effort), ("model", &agent.model)].into_iter();
        let choices = wanted.filter_map(|(category, value)| Some((category, value.clone()?)));
        Self { choices: choices.collect(), ..self }
    }

    pub(crate) fn minding(self, habits: Habits) -> Self {
        Self { habits, ..self }
    }

    fn send(&self, message: Value) {
        self.input.send(&line(message));
    }

    fn request(&mut self, step: Step, method: &str, mut params: Value) {
        (self.step, self.id) = (step, self.id + 1);
        if let Some(session) = &self.session {
            params["sessionId"] = session.as_str().into();
        }
        self.send(json!({"id": self.id, "method": method, "params": params}));
    }

    fn answer(&mut self, id: &Value, method: &str, params: &Value, turn: &mut Turn) {
        if method != "session/request_permission" {
            let error = json!({"code": METHOD_NOT_FOUND, "message": "Method not found"});
            return self.send(json!({"id": id, "error": error}));
        }
        let (is_allowed, outcome) = self.permissions.decide(params);
        if self.step == Step::Prompt {
            self.progress.asked(&params["toolCall"], is_allowed, turn);
        }
        self.send(json!({"id": id, "result": {"outcome": outcome}}));
    }

    fn notification(&mut self, method: &str, params: &Value, turn: &mut Turn) {
        let update = &params["update"];
        let is_ours = params["sessionId"].as_str() == self.session.as_deref();
        match (method, self.step) {
            ("session/update", Step::Load) => {
                self.has_played_back |= text(&update["sessionUpdate"]).ends_with("message_chunk");
            }
            ("session/update", Step::Prompt) if is_ours => {
                self.permissions.notice(update);
                self.progress.update(update, turn);
            }
            (COPILOT_EVENT, Step::Prompt) => self.progress.copilot_event(params, turn),
            _ => {}
        }
    }

    fn response(&mut self, result: &Value, turn: &mut Turn) {
        match self.step {
            Step::Initialize => self.open(result, turn),
            // Qwen Code opens an empty session in place of one that it has lost.
            Step::Load if !self.has_played_back => self.fail(turn, Trouble::not_resumed()),
            Step::Open | Step::Load => self.opened(result, turn),
            Step::Choose => self.choose_or_prompt(result, turn),
            Step::Prompt => self.stopped(result, turn),
            Step::Done => {}
        }
    }

    fn open(&mut self, agent: &Value, turn: &mut Turn) {
        let version = &agent["protocolVersion"];
        if *version != VERSION {
            let message = format!(
                "it speaks version {version} of the Agent Client Protocol, and loopdex {VERSION}"
            );
            return self.fail(turn, Trouble::of(Class::Setup, message));
        }
        let can_load = agent["agentCapabilities"]["loadSession"] == true;
        let can_resume = agent["agentCapabilities"]["sessionCapabilities"]["resume"].is_object();
        self.can_reopen = can_load || can_resume;
        let params = json!({"cwd": self.project.to_string_lossy(), "mcpServers": []});
        match self.session {
            None => self.request(Step::Open, "session/new", params),
            Some(_) if can_load => self.request(Step::Load, "session/load", params),
            Some(_) if can_resume => self.request(Step::Open, "session/resume", params),
            Some(_) => self.fail(turn, Trouble::not_resumed()),
        }
    }

    fn opened(&mut self, result: &Value, turn: &mut Turn) {
        let given = result["sessionId"].as_str().filter(|id| id.len() <= LONGEST_SESSION_ID);
        self.session = self.session.take().or(given.map(str::to_owned));
        let Some(session) = &self.session else {
            return self.fail(turn, Trouble::of(Class::Setup, "it gave its session no usable id"));
        };
        turn.thread = self.can_reopen.then(|| session.clone());
        let cancel = json!({"method": "session/cancel", "params": {"sessionId": session}});
        self.input.set_farewell(line(cancel));
        self.choose_or_prompt(result, turn);
    }

    fn choose_or_prompt(&mut self, session: &Value, turn: &mut Turn) {
        while let Some((category, value)) = self.choices.pop() {
            let mut options = items(&session["configOptions"]).iter();
            if let Some(option) = options.find(|option| option["category"] == category) {
                let params = json!({"configId": option["id"], "value": value});
                return self.request(Step::Choose, "session/set_config_option", params);
            }
            turn.activity = Some(format!("it has no option to set to `{value}`"));
        }
        if let Some(action) = self.habits.before_prompt.take() {
            action();
        }
        self.say(&self.prompt.clone());
    }

    fn say(&mut self, words: &str) {
        let params = json!({"prompt": [{"type": "text", "text": words}]});
        self.request(Step::Prompt, "session/prompt", params);
    }

    fn stopped(&mut self, result: &Value, turn: &mut Turn) {
        reports::read_total(&result["usage"], turn);
        let reason = text(&result["stopReason"]);
        let ends_at_refusal = self.progress.take_refusal();
        if let Some(trouble) = self.progress.trouble() {
            self.fail(turn, trouble);
        } else if ends_at_refusal && matches!(reason, "end_turn" | "cancelled") {
            if self.reminders == REMINDERS {
                let message = "it kept asking for what its role may not do";
                return self.fail(turn, Trouble::of(Class::Crash, message));
            }
            self.reminders += 1;
            self.say(REMINDER);
        } else if reason == "end_turn" {
            turn.succeeds();
            self.hang_up();
        } else {
            self.fail(turn, Trouble::cut_short(Class::Crash, reason));
        }
    }

    /// Before the prompt, an error in unknown words lies in how the agent was set up.
    fn blamed(&self, trouble: Trouble) -> Trouble {
        if self.step == Step::Prompt { trouble } else { trouble.or_else(Class::Setup) }
    }

    fn fail(&mut self, turn: &mut Turn, trouble: Trouble) {
        turn.fails(trouble);
        self.hang_up();
    }

    fn hang_up(&mut self) {
        self.step = Step::Done;
        if !self.habits.saves_late {
            self.input.close();
        }
    }
}

fn line(mut message: Value) -> Vec<u8> {
    message["jsonrpc"] = "2.0".into();
    format!("{message}\n").into()
}
