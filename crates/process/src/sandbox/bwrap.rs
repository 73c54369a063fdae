//! The bubblewrap backend: a view becomes mounts, in new mount and process namespaces.

use std::ffi::OsString;
use std::io::{self, PipeReader, Read};
use std::os::fd::AsRawFd;
use std::path::Path;

use super::launch::{Launch, Wrapper, complaint};
use super::view::{Mode, View};
use crate::command::Invocation;
use crate::keeper::Extras;
use crate::source::pipe_from_child;
use crate::{Backend, Error, Output};

pub(super) const REMEDY: &str = "install bubblewrap and allow user namespaces (on Ubuntu, load its \
                                 AppArmor profile), or set `sandbox: auto`";

pub(super) fn launch(
    bwrap: &Path,
    what: &Invocation,
    view: &View,
    network: bool,
) -> Result<Launch, Error> {
    let cwd = what.real_cwd()?;
    let (status, report) = pipe_from_child().map_err(Error::io("open a pipe to bubblewrap"))?;

    // No `--die-with-parent`: the keeper ends the tree, and gives it time to clean up first.
    let basics = ["--ro-bind", "/", "/", "--dev", "/dev", "--unshare-pid", "--proc", "/proc"];
    let mut args: Vec<OsString> = basics.map(Into::into).into();
    args.extend((!network).then(|| "--unshare-net".into()));
    args.extend(capabilities());
    let mut covers = Vec::new();
    for (path, mode) in &view.modes {
        let (option, source) = match mode {
            Mode::Write if path.starts_with("/dev") => ("--dev-bind-try", Some(path.as_path())),
            Mode::Write => ("--bind-try", Some(path.as_path())),
            Mode::Read => ("--ro-bind", Some(path.as_path())),
            Mode::Hidden if path.is_dir() => {
                covers.extend(["--remount-ro".into(), path.into()]);
                ("--tmpfs", None)
            }
            // On a mount without devices, it cannot be opened.
            Mode::Hidden => ("--ro-bind", Some(Path::new("/dev/null"))),
        };
        args.push(option.into());
        args.extend(source.into_iter().chain([path.as_path()]).map(Into::into));
    }
    for link in &view.links {
        args.extend(
            link.read_link()
                .into_iter()
                .flat_map(|target| ["--symlink".into(), target.into(), link.into()]),
        );
    }
    // Last, since what is uncovered inside a hidden folder needs a mount point there.
    args.extend(covers);
    args.extend(["--json-status-fd".into(), report.as_raw_fd().to_string().into()]);
    args.extend(["--chdir".into(), cwd.into(), "--".into(), what.program.clone()]);
    args.extend(what.args.iter().cloned());
    Ok(Launch {
        invocation: Invocation { program: bwrap.into(), args, ..what.clone() },
        extras: Extras { inherit: vec![report], ..Extras::default() },
        wrapper: Wrapper::Bwrap { status },
    })
}

/// Root would keep the power to undo the mounts. It is left what builds and installers use.
#[cfg(target_os = "linux")]
fn capabilities() -> Vec<OsString> {
    use rustix::thread::CapabilitySet as Set;
    let (true, Ok(held)) = (crate::is_root(), rustix::thread::capabilities(None)) else {
        return vec!["--cap-drop".into(), "ALL".into()];
    };
    let files = Set::CHOWN | Set::DAC_OVERRIDE | Set::FOWNER | Set::FSETID | Set::SETFCAP;
    let servers = Set::SETUID | Set::SETGID | Set::KILL | Set::NET_BIND_SERVICE;
    let kept = ((files | servers) & held.effective).iter_names();
    let added = kept.flat_map(|(name, _)| ["--cap-add".into(), format!("CAP_{name}").into()]);
    ["--cap-drop".into(), "ALL".into()].into_iter().chain(added).collect()
}

#[cfg(not(target_os = "linux"))]
fn capabilities() -> Vec<OsString> {
    Vec::new()
}

/// Bubblewrap exits with 1 when it fails itself, and then reports no exit code of the command.
pub(super) fn check_started(
    mut status: PipeReader,
    what: &Invocation,
    output: &Output,
) -> Result<(), Error> {
    if output.code() != Some(1) {
        return Ok(());
    }
    let mut reported = Vec::new();
    // Everything has been written by now, so an error only means that there is no more.
    let _ = status.read_to_end(&mut reported);
    if String::from_utf8_lossy(&reported).contains("\"exit-code\"") {
        return Ok(());
    }
    let reason = complaint(output, &["bwrap: "]).unwrap_or_else(|| "it exited with 1".into());
    let not_executed =
        |errno| Error::starting(&what.program, None, io::Error::from_raw_os_error(errno));
    Err(match reason.strip_prefix("execvp ").and_then(|rest| rest.rsplit(": ").next()) {
        Some("No such file or directory") => not_executed(libc::ENOENT),
        Some("Permission denied") => not_executed(libc::EACCES),
        _ => Error::sandbox(Backend::Bwrap, reason, REMEDY),
    })
}
