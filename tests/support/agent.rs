//! The scripted agent: a shell snippet for each role, and a log of its calls. See `agent.sh`.

use std::fs::{self, File, TryLockError};

use super::{Scene, wait_until};

impl Scene {
    pub(super) fn install_agent(&self) {
        fs::create_dir(self.stage.join("prompts")).unwrap();
        self.write(self.stage.join("agent.sh"), include_str!("agent.sh"));
        self.write(self.stage.join("pause.sh"), include_str!("pause.sh"));
        let command = self.agent_command();
        let settings = format!("agent: script\nagents:\n  script: {{command: {command}}}\n");
        self.write(self.root.join("home/.config/loopdex/config.yaml"), settings);
    }

    /// The agent's `command` setting, as YAML.
    pub(crate) fn agent_command(&self) -> String {
        serde_json::json!(["sh", self.stage.join("agent.sh")]).to_string()
    }

    /// Replaces what a role does. By default the planner plans, the implementer writes `TASK.txt`
    /// and critics pass.
    pub(crate) fn role(&self, role: &str, snippet: &str) -> &Self {
        self.write(self.stage.join("roles").join(role), format!("{snippet}\n"))
    }

    pub(crate) fn planner(&self, snippet: &str) -> &Self {
        self.role("planner", snippet)
    }

    pub(crate) fn implementer(&self, snippet: &str) -> &Self {
        self.role("implementer", snippet)
    }

    pub(crate) fn critic(&self, snippet: &str) -> &Self {
        self.role("critic", snippet)
    }

    /// Writes `$STAGE/NAME`, a script that may `pause` as a role does, for a verify command to run.
    pub(crate) fn pausable_script(&self, name: &str, body: &str) -> &Self {
        self.write(self.stage.join(name), format!(". \"$STAGE/pause.sh\"\n{body}\n"))
    }

    /// The names of the processes that work in this scene's folders. Only Linux can tell.
    pub(crate) fn strays(&self) -> Vec<String> {
        let processes =
            fs::read_dir("/proc").into_iter().flatten().flatten().map(|entry| entry.path());
        processes
            .filter(|process| {
                fs::read_link(process.join("cwd")).is_ok_and(|cwd| cwd.starts_with(&self.root))
            })
            .filter_map(|process| fs::read_to_string(process.join("comm")).ok())
            .collect()
    }

    /// Every call so far, as `ROLE TASK`.
    pub(crate) fn calls(&self) -> Vec<String> {
        let log = fs::read_to_string(self.stage.join("calls")).unwrap_or_default();
        log.lines().map(str::to_owned).collect()
    }

    /// How often a role was called.
    pub(crate) fn calls_of(&self, role: &str) -> usize {
        self.calls().iter().filter(|call| call.split(' ').next() == Some(role)).count()
    }

    /// The prompt of a role's `call`th call for a task, from 1. Without a task, `task` is `-`.
    #[track_caller]
    pub(crate) fn prompt(&self, task: &str, role: &str, call: usize) -> String {
        self.read(self.stage.join(format!("prompts/{task}.{role}.{call}")))
    }

    /// Waits until a script has come to `pause NAME`.
    #[track_caller]
    pub(crate) fn reached(&self, name: &str) -> &Self {
        let marker = self.stage.join(format!("{name}.reached"));
        wait_until(&format!("a script reaches `pause {name}`"), || marker.exists());
        self
    }

    /// Lets every `pause NAME` go on, now and later.
    pub(crate) fn release(&self, name: &str) -> &Self {
        self.write(self.stage.join(format!("{name}.released")), "")
    }

    /// Whether a process holds `flock "$STAGE/NAME"`. A pid would not tell, since a sandbox may
    /// number its processes itself.
    #[track_caller]
    pub(crate) fn is_alive(&self, name: &str) -> bool {
        let file = File::open(self.stage.join(name)).expect("the process has started");
        let held = matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock));
        // Closing is not enough while another test's child is between fork and exec.
        let _ = file.unlock();
        held
    }
}
