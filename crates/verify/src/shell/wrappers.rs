//! Programs whose work is to start another program.

use super::pieces::is_name;
use super::{Call, Word, has_option};

/// Its names, the options that take a value, and the operands that come before the command.
type Wrapper = (&'static [&'static str], &'static [&'static str], usize);

const WRAPPERS: &[Wrapper] = &[
    (
        &["builtin", "busybox", "chronic", "command", "nohup", "setsid", "toybox", "unbuffer"],
        &[],
        0,
    ),
    (&["env", "cross-env"], &["-u", "--unset", "-C", "--chdir"], 0),
    (&["exec"], &["-a"], 0),
    (&["time"], &["-f", "--format", "-o", "--output"], 0),
    (&["timeout", "gtimeout"], &["-s", "--signal", "-k", "--kill-after"], 1),
    (&["nice", "ionice"], &["-n", "--adjustment", "-c", "--class"], 0),
    (&["stdbuf"], &["-i", "-o", "-e"], 0),
    (&["taskset", "chrt", "chroot"], &[], 1),
    (&["flock"], &["-w", "--timeout", "-E"], 1),
    (&["fakeroot", "unshare", "caffeinate"], &[], 0),
    (&["strace", "ltrace", "valgrind"], &["-o", "-e", "-s"], 0),
    (&["watch"], &["-n", "--interval"], 0),
    (&["xvfb-run"], &["-s", "--server-args", "-n", "-e", "-f"], 0),
    (&["npx", "bunx"], &["-p", "--package"], 0),
    (
        &["xargs", "parallel"],
        &["-a", "-d", "-E", "-I", "-j", "-L", "-n", "-P", "-s", "--max-args", "--max-procs"],
        0,
    ),
];
/// Tools that wrap a command only after this subcommand.
const SUBCOMMANDS: &[(&str, &str)] = &[
    ("bundle", "exec"),
    ("coverage", "run"),
    ("hatch", "run"),
    ("npm", "exec"),
    ("pdm", "run"),
    ("pipenv", "run"),
    ("pnpm", "exec"),
    ("poetry", "run"),
    ("uv", "run"),
    ("yarn", "exec"),
];
const SUBCOMMAND_OPTIONS: &[&str] =
    &["--with", "--python", "-p", "--extra", "--group", "--package", "--project", "--directory"];

/// The command that a wrapper starts.
#[derive(Debug, Default)]
pub(super) struct Wrapped<'a> {
    pub(super) words: Vec<Word>,
    /// The words are joined and given to a shell.
    pub(super) is_shell_text: bool,
    pub(super) folder: Option<&'a str>,
    pub(super) assignments: Vec<&'a Word>,
    /// The placeholder that its input replaces; empty if the input is appended.
    pub(super) input_as: Option<&'a str>,
}

pub(super) fn unwrap<'a>(call: &Call, args: &'a [Word]) -> Option<Wrapped<'a>> {
    let program = call.program.as_str();
    let (mut rest, options, mut operands) =
        match WRAPPERS.iter().find(|(names, ..)| names.contains(&program)) {
            Some(&(_, options, operands)) => (args, options, operands),
            None => {
                let (subcommand, rest) = args.split_first()?;
                if !SUBCOMMANDS.contains(&(program, &subcommand.text)) {
                    return None;
                }
                (rest, SUBCOMMAND_OPTIONS, 0)
            }
        };
    if program == "command" && has_option(call.args.get(..1)?, "vV", "") {
        return None;
    }
    let takes_input = matches!(program, "xargs" | "parallel");
    let mut wrapped = Wrapped {
        input_as: takes_input.then_some(""),
        is_shell_text: program == "watch",
        ..Wrapped::default()
    };
    while let Some((word, after)) = rest.split_first() {
        let arg = word.text.as_str();
        if arg.starts_with('-') {
            rest = after;
            let (option, attached) = split_option(arg);
            let mut value = attached;
            if attached.is_empty() && options.contains(&option) {
                value = &rest.first()?.text;
                rest = &rest[1..];
            }
            match (program, option) {
                ("env", "-C" | "--chdir") | ("uv", "--directory") => wrapped.folder = Some(value),
                ("env", "-S" | "--split-string") | ("flock" | "npx", "-c" | "--command") => {
                    wrapped.is_shell_text = true;
                    wrapped.words.push(Word { text: value.to_owned(), ..*word });
                    break;
                }
                ("xargs", "-I" | "-i" | "--replace") => {
                    wrapped.input_as = Some(if value.is_empty() { "{}" } else { value });
                }
                _ => {}
            }
        } else if arg.split_once('=').is_some_and(|(name, _)| is_name(name)) {
            wrapped.assignments.push(word);
            rest = after;
        } else if operands > 0 {
            operands -= 1;
            rest = after;
        } else {
            break;
        }
    }
    wrapped.words.extend_from_slice(rest);
    (!wrapped.words.is_empty()).then_some(wrapped)
}

/// An option and the value attached to it, as in `-n5` and `--signal=9`.
fn split_option(arg: &str) -> (&str, &str) {
    if arg.starts_with("--") {
        arg.split_once('=').unwrap_or((arg, ""))
    } else {
        arg.split_at_checked(2).unwrap_or((arg, ""))
    }
}
