//! Runs an agent that has an adapter, and follows its events.

use std::fs::{self, DirBuilder};
use std::io;
use std::os::unix::fs::{DirBuilderExt, PermissionsExt, symlink};
use std::path::Path;
use std::time::{Duration, Instant};

use jiff::ZonedDateTime;
use loopdex_process::{Flow, Stream};
use tempfile::TempDir;

use super::activity::Activity;
use super::{Ended, evidence, trial, with_variables};
use crate::adapter::{Adapter, Launch, Mode, Request, claude, codex, variable};
use crate::conversation::History;
use crate::turn::{Trouble, Turn};
use crate::{Agent, Call, Class, Conditions, Error, Result};

impl Agent {
    pub(super) fn run_cli(
        &self,
        adapter: &Adapter,
        program: &Path,
        conditions: &Conditions,
        call: &Call<'_>,
        history: History<'_>,
        activity: &mut Activity<'_>,
    ) -> Result<Ended> {
        let scratch = scratch_folder()?;
        let copies = scratch.path().join("evidence");
        let (mut prompt, mut readable) = (call.prompt.to_owned(), Vec::new());
        if !adapter.reads_anywhere {
            let workspace = call.access.workspace.as_path();
            readable.extend(call.project.ancestors().skip(1).find(|above| *above == workspace));
            let note = evidence::copy(call.prompt, &call.access.needed, &copies);
            if let Some(note) = note.map_err(Error::Scratch)? {
                prompt += &note;
                readable.push(&copies);
            }
        }
        let mut request = Request {
            history,
            prompt: &prompt,
            schema: call.role.judges().then(|| claude::VERDICT_SCHEMA.as_str()),
            readable: &readable,
            project: call.project,
            origin: call.origin,
            workspace: &call.access.workspace,
            scratch: scratch.path(),
            ..Request::preview(self, conditions, call.role)
        };
        if request.mode == Mode::Bypass {
            let starts = || trial::sandbox_complaint(program, scratch.path()).is_none();
            request.own_sandbox = codex::own_sandbox(self, &conditions.sandbox, starts);
        }
        let (launch, mut reader) = ((adapter.launch)(&request), (adapter.reader)(&request));
        lay_out(&launch).map_err(Error::Scratch)?;

        let command = with_variables(self.base_command(program, conditions, call), &launch.env);
        let mut command = command.args(&launch.args).confine(&conditions.sandbox, &call.access);
        for (name, value) in launch.defaults {
            if variable(name).is_none() && call.env.iter().all(|(given, _)| given != name) {
                command = command.env(name, value);
            }
        }
        if let Some(prompt) = launch.stdin {
            command = command.stdin(prompt.into());
        }
        if let Some(input) = reader.input() {
            command = command.input(input);
        }
        if launch.stdout_to_file {
            command = command.stdout_to_file();
        }
        let (mut turn, started) = (Turn::default(), Instant::now());
        turn.meter.grows(prompt.len());
        let follow = |stream, line: &str| {
            turn.is_overdue = started.elapsed() >= call.timeout;
            let flow = match stream {
                Stream::Stdout => turn.read(reader.as_mut(), line),
                Stream::Stderr => turn.read_log(reader.as_mut(), line),
            };
            if history.id().zip(turn.thread.as_deref()).is_some_and(|(asked, got)| asked != got) {
                turn.fails(Trouble::not_resumed());
                turn.has_spoken = false;
                return Flow::Abort;
            }
            if let Some(doing) = turn.activity.take() {
                activity.show(&doing);
            }
            within_idle_timeout(flow, conditions.idle_timeout)
        };
        let output = command.on_line(follow).run()?;
        let stderr = conditions.secrets.clean(&output.stderr.text());
        let mut result = turn.conclude(reader.as_mut(), output.ending, &stderr);
        if let (Err(trouble), Some(look)) = (&result, &adapter.second_look)
            && trouble.class(&ZonedDateTime::now()) == Class::Login
            && (look.applies)(trouble)
        {
            let asking = trial::command(program, look.args, scratch.path()).cancel(call.cancel);
            let asking = asking.envs(call.env.iter().cloned());
            let output = asking.confine(&conditions.sandbox, &call.access).run();
            if let Some(outage) = output.ok().as_ref().and_then(look.outage) {
                result = Err(Trouble::of(Class::Transient, outage));
            }
        }
        Ok(Ended { output, turn, result })
    }
}

fn lay_out(launch: &Launch) -> io::Result<()> {
    let make_folder = |folder: &Path| DirBuilder::new().recursive(true).mode(0o700).create(folder);
    for (file, content) in &launch.files {
        file.parent().map_or(Ok(()), make_folder)?;
        fs::write(file, content)?;
    }
    for (link, folder) in &launch.links {
        // Without the folder the CLI keeps no history, and a repair starts afresh.
        if make_folder(folder).is_ok() {
            symlink(folder, link)?;
        }
    }
    Ok(())
}

/// Lets a line shorten the idle timeout or lift it, but not stretch it.
fn within_idle_timeout(flow: Flow, idle_timeout: Duration) -> Flow {
    match flow {
        Flow::AllowSilence(limit) if limit < Duration::MAX => {
            Flow::AllowSilence(limit.min(idle_timeout))
        }
        flow => flow,
    }
}

pub(super) fn scratch_folder() -> Result<TempDir> {
    let private = PermissionsExt::from_mode(0o700);
    let folder = tempfile::Builder::new().prefix("loopdex-call-").permissions(private).tempdir();
    folder.map_err(Error::Scratch)
}
