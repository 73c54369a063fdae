//! The docker and podman backends: one container for each command.

use std::ffi::{CString, OsStr, OsString};
use std::fs;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

use rustix::process::{getegid, geteuid};

use super::engine::Engine;
use super::host::{Host, create_folder};
use super::launch::{Launch, Wrapper, complaint};
use super::view::{Mode, View};
use crate::adopt::Job;
use crate::command::Invocation;
use crate::keeper::Extras;
use crate::{Backend, Error, Footprint, Output, is_root};

/// In a run's folder, holds a file for each container that may exist: `NAME.ENGINE`.
const RECORDS: &str = "containers";
/// The starts of variables that would also steer the engine's own program.
const ENGINE_VARIABLES: &[&str] =
    &["HOME", "PATH", "TMPDIR", "LD_", "XDG_", "DOCKER_", "CONTAINER", "PODMAN_"];

/// An image that the engine has.
#[derive(Debug)]
pub(super) struct Image {
    pub(super) engine: Engine,
    pub(super) name: String,
}

impl Image {
    pub(super) fn find(backend: Backend, name: Option<&str>, host: &Host) -> Result<Self, Error> {
        let name = name
            .filter(|name| !name.trim().is_empty())
            .ok_or_else(|| Error::sandbox(backend, "no image is named", "set `sandbox.image`"))?;
        let engine = Engine::find(backend, host).ok_or_else(|| {
            Error::sandbox(
                backend,
                "its program is not on PATH",
                "install it, or set `sandbox: auto`",
            )
        })?;
        engine.ask(&["image", "inspect", "--format", "{{.Id}}", "--", name]).map_err(|reason| {
            let remedy = format!("check that `{} pull {name}` works", backend.name());
            Error::sandbox(backend, reason, remedy)
        })?;
        Ok(Self { engine, name: name.into() })
    }

    pub(super) fn launch(
        &self,
        what: &Invocation,
        view: &View,
        network: bool,
        limits: Option<Footprint>,
        job: &Job,
    ) -> Result<Launch, Error> {
        let cwd = what.real_cwd()?;
        let container = Container::announce(&self.engine, job)?;
        let mut args: Vec<OsString> = [
            "run",
            "--rm",
            "--interactive",
            "--pull=never",
            "--stop-timeout=0",
            "--security-opt=no-new-privileges",
            // Otherwise SELinux refuses the workspace, unless it is relabelled for good.
            "--security-opt=label=disable",
            // The user may have no home folder in the image.
            "--env=HOME=/tmp",
            &format!("--name={}", container.name),
            &format!("--user={}:{}", geteuid().as_raw(), getegid().as_raw()),
        ]
        .map(Into::into)
        .into();
        if self.engine.backend == Backend::Podman && !is_root() {
            args.push("--userns=keep-id".into());
        }
        args.extend((!network).then(|| "--network=none".into()));
        let limits = limits
            .into_iter()
            .flat_map(|limits| [("data", limits.memory), ("fsize", limits.written)]);
        args.extend(limits.map(|(name, bytes)| format!("--ulimit={name}={bytes}:{bytes}").into()));
        args.extend(view.modes.iter().map(|(path, mode)| mount(path, *mode)));
        let mut env = what.env.clone();
        env.retain(|name, value| {
            let Some(value) = value else { return true };
            let steers =
                ENGINE_VARIABLES.iter().any(|start| name.as_bytes().starts_with(start.as_bytes()));
            // Any other value may be a secret, and so stays off the command line.
            let words = ["--env".as_ref(), name.as_os_str(), value];
            args.push(words[..if steers { 3 } else { 2 }].join(OsStr::new("=")));
            !steers
        });
        args.extend(["--workdir".into(), cwd.into(), "--entrypoint".into(), what.program.clone()]);
        args.extend(["--".into(), self.name.clone().into()]);
        args.extend(what.args.iter().cloned());

        let program = self.engine.program.as_os_str();
        let removal = [program.as_bytes(), b"rm", b"--force", container.name.as_bytes()];
        let last_rites = removal.into_iter().flat_map(CString::new).collect();
        Ok(Launch {
            invocation: Invocation { program: program.into(), args, cwd: what.cwd.clone(), env },
            extras: Extras { last_rites, ..Extras::default() },
            wrapper: Wrapper::Container(container),
        })
    }
}

/// The option is a line of CSV, so a quoted field can hold any path.
fn mount(path: &Path, mode: Mode) -> OsString {
    let parts: Vec<_> = path.as_os_str().as_bytes().split(|&byte| byte == b'"').collect();
    let path = parts.join(&b"\"\""[..]);
    let end: &[u8] = if mode == Mode::Write { b"\"" } else { b"\",readonly" };
    OsString::from_vec(
        [b"--mount=type=bind,\"source=", &path[..], b"\",\"target=", &path, end].concat(),
    )
}

/// A container that may exist. Dropping it removes it.
pub(super) struct Container {
    engine: Engine,
    name: String,
    record: Option<PathBuf>,
    may_exist: bool,
}

impl Container {
    /// Leaves a record first, so that no crash can leave a container that nobody knows of.
    fn announce(engine: &Engine, job: &Job) -> Result<Self, Error> {
        let name = format!("loopdex-{}", job.marker.trim_end_matches('.'));
        let record = job.run_folder().map(|folder| {
            create_folder(&folder.join(RECORDS));
            folder.join(RECORDS).join(format!("{name}.{}", engine.backend.name()))
        });
        if let Some(record) = &record {
            fs::write(record, "").map_err(Error::io(format!("write {}", record.display())))?;
        }
        Ok(Self { engine: engine.clone(), name, record, may_exist: true })
    }

    pub(super) fn finish(mut self, output: &Output) -> Result<(), Error> {
        // After any other ending, the engine's program may have gone before its container.
        self.may_exist = !output.success();
        self.remove()?;
        // The engines keep these codes for their own failures, but a command can use them too.
        match (output.code(), complaint(output, &["Error: ", "docker: "])) {
            (Some(125..=127), Some(reason)) => {
                let remedy = "check that the engine can run `sandbox.image`, and that the image \
                              has the program";
                Err(Error::sandbox(self.engine.backend, reason, remedy))
            }
            _ => Ok(()),
        }
    }

    /// Tries once. The record stays if that fails, for the next run.
    fn remove(&mut self) -> Result<(), Error> {
        let record = self.record.take();
        if std::mem::take(&mut self.may_exist) {
            self.engine.remove(&self.name)?;
        }
        if let Some(record) = record {
            let _ = fs::remove_file(record);
        }
        Ok(())
    }
}

impl Drop for Container {
    fn drop(&mut self) {
        let _ = self.remove();
    }
}

/// Removes the containers that dead runs with this id recorded in `folder`.
pub(crate) fn remove_containers(folder: &Path, run_id: &str) -> Result<(), Error> {
    for entry in fs::read_dir(folder.join(RECORDS)).into_iter().flatten().flatten() {
        let file = entry.file_name();
        let (name, engine) =
            file.to_str().and_then(|file| file.rsplit_once('.')).unwrap_or_default();
        // In a copy of a project, the records name containers of the original.
        if name.starts_with(&format!("loopdex-{run_id}."))
            && let Some(backend) = [Backend::Docker, Backend::Podman]
                .into_iter()
                .find(|backend| backend.name() == engine)
            && let Some(engine) = Engine::find(backend, &Host::current())
        {
            engine.remove(name)?;
        }
        let _ = fs::remove_file(entry.path());
    }
    Ok(())
}
