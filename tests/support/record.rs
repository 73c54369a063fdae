//! Reading what a run recorded.

use serde_json::Value;

use super::{Scene, wait_until};

impl Scene {
    /// `loopdex status --json`.
    #[track_caller]
    pub(crate) fn status(&self) -> Value {
        self.loopdex("status --json").exits(0).json()
    }

    /// One task of [`Scene::status`].
    #[track_caller]
    pub(crate) fn task(&self, id: &str) -> Value {
        let status = self.status();
        let task = status["tasks"].as_array().unwrap().iter().find(|task| task["id"] == id);
        task.unwrap_or_else(|| panic!("no task {id} in {status:#}")).clone()
    }

    /// Every task as `ID STATUS FAILURES`.
    #[track_caller]
    pub(crate) fn states(&self) -> Vec<String> {
        let state = |task: &Value| {
            let [id, status] = ["id", "status"].map(|key| task[key].as_str().unwrap());
            format!("{id} {status} {}", task["failures"])
        };
        self.status()["tasks"].as_array().unwrap().iter().map(state).collect()
    }

    /// The journal's complete lines, each of which must be JSON.
    pub(crate) fn journal(&self) -> Vec<Value> {
        let bytes = std::fs::read(self.path(".loop-agent/events.jsonl")).unwrap_or_default();
        let lines =
            bytes.split_inclusive(|&byte| byte == b'\n').filter(|line| line.ends_with(b"\n"));
        lines.map(|line| serde_json::from_slice(line).expect("a line of JSON")).collect()
    }

    /// The events of one kind, such as `attempt_ended`.
    pub(crate) fn events(&self, kind: &str) -> Vec<Value> {
        self.journal().into_iter().filter(|event| event["event"] == kind).collect()
    }

    #[track_caller]
    pub(crate) fn wait_for_event(&self, kind: &str) -> &Self {
        wait_until(&format!("the journal has a `{kind}` event"), || !self.events(kind).is_empty());
        self
    }

    /// How each attempt ended: `passed`, `parked`, `interrupted`, `held` or `failed at STEP`.
    pub(crate) fn outcomes(&self) -> Vec<String> {
        let name = |event: &Value| match event["outcome"]["step"].as_str() {
            Some(step) => format!("failed at {step}"),
            None => event["outcome"]["kind"].as_str().unwrap().to_owned(),
        };
        self.events("attempt_ended").iter().map(name).collect()
    }

    /// A file of `.loop-agent/evidence/loop-N`.
    #[track_caller]
    pub(crate) fn evidence(&self, attempt: u64, name: &str) -> String {
        self.read(format!(".loop-agent/evidence/loop-{attempt}/{name}"))
    }

    /// The morning report.
    #[track_caller]
    pub(crate) fn report(&self) -> String {
        self.read(".loop-agent/report.md")
    }
}
