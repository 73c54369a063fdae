//! Programs that belong to the user and not to a step, and questions that need no child.

use std::ffi::OsStr;
use std::fs::File;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::process::{ExitStatus, Stdio};

use crate::{Command, Error, keeper};

/// Looks a program up on `PATH`, as a shell would.
pub fn find_program(name: &str) -> Option<PathBuf> {
    which::which(name).ok()
}

/// Whether this process runs as root.
pub fn is_root() -> bool {
    rustix::process::geteuid().is_root()
}

/// Runs a program on the user's terminal, such as their editor, and waits for it.
pub fn interactive(
    program: impl AsRef<OsStr>,
    args: impl IntoIterator<Item = impl AsRef<OsStr>>,
) -> Result<ExitStatus, Error> {
    let mut command = Command::new(&program).args(args).invocation.to_std();
    command.status().map_err(|source| Error::starting(program.as_ref(), None, source))
}

/// Starts a program that may outlive this one, appends its output to `log`, and returns its id.
pub fn spawn_detached(
    program: impl AsRef<OsStr>,
    args: impl IntoIterator<Item = impl AsRef<OsStr>>,
    cwd: impl AsRef<Path>,
    log: &Path,
) -> Result<u32, Error> {
    let (stdout, stderr) = (File::options().create(true).append(true).mode(0o600).open(log))
        .and_then(|file| Ok((file.try_clone()?, file)))
        .map_err(Error::io(format!("open {}", log.display())))?;
    let mut command = Command::new(&program).args(args).cwd(&cwd).invocation.to_std();
    keeper::detach(command.stdin(Stdio::null()).stdout(stdout).stderr(stderr));
    let mut child = command
        .spawn()
        .map_err(|source| Error::starting(program.as_ref(), Some(cwd.as_ref()), source))?;
    let id = child.id();
    // Reaped in the background, or it would look alive for as long as this process is.
    let _ = std::thread::Builder::new().spawn(move || child.wait());
    Ok(id)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{eventually, is_alive};

    #[test]
    fn a_detached_program_logs_both_streams_and_is_reaped() {
        let folder = tempfile::tempdir().unwrap();
        let log = folder.path().join("log");
        let id = spawn_detached("sh", ["-c", "ls; echo err >&2"], folder.path(), &log).unwrap();
        eventually(|| !is_alive(&id.to_string()));
        assert_eq!(std::fs::read_to_string(log).unwrap(), "log\nerr\n");
    }

    #[test]
    fn an_interactive_program_gives_its_status() {
        assert_eq!(interactive("sh", ["-c", "exit 4"]).unwrap().code(), Some(4));
        assert!(matches!(interactive("no-such-editor", ["x"]), Err(Error::NotFound { .. })));
        assert!(find_program("sh").is_some() && find_program("no-such-editor").is_none());
    }
}
