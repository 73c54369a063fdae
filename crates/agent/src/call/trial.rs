//! Starts a CLI without a prompt, to learn what would make its calls fail. No model is called.

use std::ffi::OsStr;
use std::path::Path;
use std::time::Duration;

use loopdex_process::{Command, Native};
use loopdex_secrets::one_line;

use super::MESSAGE_CHARS;
use super::cli::scratch_folder;
use crate::adapter::Request;
use crate::turn::last_lines;
use crate::{Agent, Cli, Conditions, Role};

const TIMEOUT: Duration = Duration::from_secs(30);
/// How Codex starts its complaint about a flag, a `-c` key or a value.
const REJECTIONS: [&str; 5] = [
    "Error: unknown configuration field",
    "Error: Unknown feature",
    "Error loading config",
    "error: unexpected argument",
    "error: invalid value",
];

impl Agent {
    /// Checks that the installed version takes the command lines that it will get. Returns warnings,
    /// or else the problem and its remedy. Only Codex is started: its keys change between versions.
    pub fn try_out(&self, conditions: &Conditions, project: &Path) -> Result<Vec<String>, String> {
        let program = self.check_installed(project)?;
        let Some(cli @ Cli::Codex) = self.cli() else { return Ok(Vec::new()) };
        let scratch = scratch_folder().map_err(|error| error.to_string())?;
        let (folder, name) = (scratch.path(), &self.name);
        // A semicolon parts a problem from its remedy.
        let shown = |text: &str| {
            one_line(&conditions.secrets.clean(text), MESSAGE_CHARS).replace("; ", ", ")
        };
        for role in [Role::Critic, Role::Implementer] {
            let preview = Request::preview(self, conditions, role);
            let request = Request { project: folder, workspace: folder, ..preview };
            let args = (cli.adapter().launch)(&request).args;
            let Ok(output) = command(&program, &args, folder).run() else { continue };
            let stderr = output.stderr.text();
            let is_rejection = |line: &&str| REJECTIONS.iter().any(|start| line.starts_with(start));
            if let Some(line) = stderr.lines().find(is_rejection).filter(|_| !output.success()) {
                return Err(format!(
                    "this version of {cli} rejects its command line ({}); check \
                     `agents.{name}.args`, or install {tested}, which is known to work: \
                     `npm install -g @openai/codex@{tested}`",
                    shown(line),
                    tested = cli.adapter().tested
                ));
            }
        }
        // Inside loopdex's sandbox, that one takes over where Codex's own cannot start.
        let is_alone = conditions.sandbox.native() == Native::None;
        let complaint = is_alone.then(|| sandbox_complaint(&program, folder)).flatten();
        let warning = complaint.map(|complaint| {
            let who = if conditions.bypass { "its planners and critics" } else { "it" };
            format!(
                "codex's own sandbox cannot start here ({}), so {who} can run no command, not even \
                 to read a file; allow user namespaces, or set `sandbox: landlock`",
                shown(&complaint)
            )
        });
        Ok(warning.into_iter().collect())
    }
}

/// The CLI with nothing on its input, in a folder where no repository's configuration can load.
pub(super) fn command(
    program: &Path,
    args: &[impl AsRef<OsStr>],
    folder: &Path,
) -> Command<'static> {
    let command = Command::new(program).args(args).cwd(folder).env("PWD", folder);
    // Gemini would open a page to sign in.
    command.env("NO_BROWSER", "true").timeout(TIMEOUT)
}

/// Why Codex's own sandbox cannot run a command, if it cannot.
pub(super) fn sandbox_complaint(codex: &Path, folder: &Path) -> Option<String> {
    match command(codex, &["sandbox", "--", "/bin/sh", "-c", ":"], folder).run() {
        Ok(output) if output.success() => None,
        Ok(output) => Some(last_lines(&output.stderr.text(), 1)),
        Err(error) => Some(error.to_string()),
    }
}
