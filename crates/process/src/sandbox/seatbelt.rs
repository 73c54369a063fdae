//! The backend for macOS: a view becomes a profile for `sandbox-exec`.

use std::ffi::OsString;
use std::fmt::Write;
use std::path::Path;

use super::launch::{Launch, Wrapper, complaint};
use super::view::{Mode, View};
use crate::command::Invocation;
use crate::{Backend, Error, Output};

pub(super) const REMEDY: &str =
    "it needs macOS, and no sandbox around loopdex; or set `sandbox: auto`";
/// `EX_DATAERR` for a profile that it rejects, and `EX_OSERR` when it cannot apply one or execute.
const OWN_FAILURES: [i32; 2] = [65, 71];

/// Of two rules that match, the later decides. An application that `open` starts would be unconfined.
const BASICS: &str = r#"(version 1)
(allow default)
(deny file-write* signal lsopen appleevent-send)
(allow signal (target same-sandbox))
(allow file-write* (regex #"^/dev/(null|zero|tty|ttys[0-9]+|ptmx|fd/[0-9]+|dtracehelper)$"))
"#;
/// Denies all IP traffic, since Seatbelt cannot give a command a private loopback.
const OFFLINE: &str = "(deny network-outbound (remote ip))\n(deny network-inbound (local ip))\n";

pub(super) fn launch(program: &Path, what: &Invocation, view: &View, network: bool) -> Launch {
    let mut profile = [BASICS, if network { "" } else { OFFLINE }].concat();
    let mut args: Vec<OsString> = Vec::new();
    for (number, (path, mode)) in view.modes.iter().enumerate() {
        // As a parameter, a path needs no quoting.
        let mut parameter = OsString::from(format!("P{number}="));
        parameter.push(path);
        args.extend(["-D".into(), parameter]);
        let verdict = |needed: Mode| if *mode >= needed { "allow" } else { "deny" };
        let (reading, writing) = (verdict(Mode::Read), verdict(Mode::Write));
        let below = format!("(subpath (param \"P{number}\"))");
        let _ = writeln!(
            profile,
            "({reading} file-read-data {below})\n({writing} file-write* {below})\n\
             ({reading} network-outbound (remote unix-socket {below}))"
        );
    }
    args.extend(["-p".into(), profile.into(), "--".into(), what.program.clone()]);
    args.extend(what.args.iter().cloned());
    let invocation = Invocation { program: program.into(), args, ..what.clone() };
    Launch { wrapper: Wrapper::Seatbelt, ..Launch::plain(&invocation) }
}

pub(super) fn check_started(what: &Invocation, output: &Output) -> Result<(), Error> {
    let is_own = output.code().is_some_and(|code| OWN_FAILURES.contains(&code));
    match complaint(output, &["sandbox-exec: "]).filter(|_| is_own) {
        None => Ok(()),
        Some(reason) if reason.starts_with("execvp") => {
            Err(Error::starting(&what.program, None, std::io::ErrorKind::NotFound.into()))
        }
        Some(reason) => Err(Error::sandbox(Backend::Seatbelt, reason, REMEDY)),
    }
}
