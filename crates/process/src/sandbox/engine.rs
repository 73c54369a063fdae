//! Short requests to docker or podman.

use std::io::{self, Read, Seek};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use super::host::Host;
use crate::{Backend, Error, keeper};

const PATIENCE: Duration = Duration::from_secs(60);
const REMOVAL_ROUNDS: u32 = 5;

#[derive(Clone, Debug)]
pub(super) struct Engine {
    pub(super) backend: Backend,
    pub(super) program: PathBuf,
}

impl Engine {
    pub(super) fn find(backend: Backend, host: &Host) -> Option<Self> {
        Some(Self { backend, program: host.find(backend.name())? })
    }

    /// Succeeds only when the engine no longer lists the container.
    pub(super) fn remove(&self, name: &str) -> Result<(), Error> {
        let filter = format!("--filter=name=^/?{name}$");
        let failed =
            |reason| Error::Container { engine: self.backend.name(), name: name.into(), reason };
        let mut reason = "it is still listed".to_owned();
        for round in 0..REMOVAL_ROUNDS {
            // The engine refuses while it is itself removing the container.
            std::thread::sleep(Duration::from_millis(200) * round);
            reason = self.ask(&["rm", "--force", name]).err().unwrap_or(reason);
            if self.ask(&["ps", "--all", "--quiet", &filter]).map_err(failed)?.trim().is_empty() {
                return Ok(());
            }
        }
        Err(failed(reason))
    }

    /// Returns standard output, or the engine's complaint.
    ///
    /// Runs without a keeper: the first call of rootless podman starts a process that all of the
    /// user's containers share, which is not ours to end.
    pub(super) fn ask(&self, args: &[&str]) -> Result<String, String> {
        self.run(args).unwrap_or_else(|error| Err(error.to_string()))
    }

    fn run(&self, args: &[&str]) -> io::Result<Result<String, String>> {
        let (stdout, stderr) = (tempfile::tempfile()?, tempfile::tempfile()?);
        let mut command = Command::new(&self.program);
        command
            .args(args)
            .stdin(Stdio::null())
            .stdout(stdout.try_clone()?)
            .stderr(stderr.try_clone()?);
        keeper::detach(&mut command);
        let (mut child, started) = (command.spawn()?, Instant::now());
        let status = loop {
            if let Some(status) = child.try_wait()? {
                break status;
            }
            if started.elapsed() > PATIENCE {
                child.kill()?;
                child.wait()?;
                return Ok(Err("it gave no answer in a minute".into()));
            }
            std::thread::sleep(Duration::from_millis(5));
        };
        let (mut file, mut bytes) = (if status.success() { stdout } else { stderr }, Vec::new());
        file.rewind()?;
        file.read_to_end(&mut bytes)?;
        let text = String::from_utf8_lossy(&bytes);
        Ok(match text.trim().lines().last() {
            _ if status.success() => Ok(text.into()),
            Some(line) => Err(line.into()),
            None => Err(format!("it ended with {status}")),
        })
    }
}
