//! What is known about common programs: what they print, and what their exit code means.

use loopdex_toolchain::{Job, job_of_call};

use super::{Call, UNKNOWN, has_option};

/// They read all of their input and succeed whatever it says.
const LOGGERS: &[&str] =
    &["cat", "column", "cut", "nl", "sort", "tail", "tee", "tr", "ts", "uniq", "wc"];
const INFALLIBLE: &[&str] = &[
    ":", "date", "echo", "exit", "export", "printf", "pwd", "return", "set", "sleep", "tee", "tr",
    "true", "whoami",
];
/// Their first argument is the name of a task, which the project defines.
const TASK_RUNNERS: &[&str] = &["bun", "just", "make", "mix", "npm", "pnpm", "swift", "yarn"];

pub(crate) fn is_downloader(program: &str) -> bool {
    ["curl", "wget", "wget2", "aria2c", "fetch", "http", "https", "xh", "nc", "ncat"]
        .contains(&program)
}

/// What it prints, where its arguments and input tell.
pub(super) fn output(call: &Call, input: &str) -> String {
    let operands: Vec<_> = call.operands().collect();
    match (call.program.as_str(), &operands[..]) {
        ("echo", _) => {
            let words = call.args.iter().skip_while(|arg| matches!(arg.as_str(), "-n" | "-e"));
            words.map(String::as_str).collect::<Vec<_>>().join(" ")
        }
        ("printf", [format, text]) if matches!(*format, "%s" | "%s\\n") => (*text).to_owned(),
        ("printf", [text]) => text.replace("\\n", "\n").trim_end().to_owned(),
        ("which" | "command" | "realpath", [name]) => (*name).to_owned(),
        ("pwd", _) => call.cwd.to_string(),
        ("git", ["rev-parse"]) if call.args.iter().any(|arg| arg == "--show-toplevel") => {
            "$PWD".to_owned()
        }
        ("cat", []) | ("tee", _) => input.to_owned(),
        ("cd" | "set" | "export" | "true" | ":", _) => String::new(),
        _ => UNKNOWN.to_owned(),
    }
}

/// The files in which it saves what it downloads or is given.
pub(super) fn saved_files(call: &Call) -> impl Iterator<Item = &str> {
    let downloads = is_downloader(&call.program);
    let keeps_name = call.program.starts_with("wget") || has_option(&call.args, "O", "remote-name");
    let is_output = |arg: &str| {
        arg.starts_with("--output") || (arg.starts_with('-') && arg.ends_with(['o', 'O']))
    };
    let previous = std::iter::once("").chain(call.args.iter().map(String::as_str));
    call.args.iter().zip(previous).filter_map(move |(arg, previous)| {
        if downloads && keeps_name && arg.contains("://") {
            arg.rsplit('/').next()
        } else {
            (call.program == "tee" || (downloads && is_output(previous))).then_some(arg.as_str())
        }
    })
}

pub(super) fn is_logger(call: &Call) -> bool {
    LOGGERS.contains(&call.program.as_str()) && !can_fail(call)
}

/// Whether its exit code can say anything about the project.
pub(super) fn can_fail(call: &Call) -> bool {
    let names_file = || call.operands().any(|operand| operand.contains(char::is_alphabetic));
    match call.program.as_str() {
        program if INFALLIBLE.contains(&program) => false,
        "sort" if has_option(&call.args, "cC", "check") => true,
        program if LOGGERS.contains(&program) => names_file(),
        "head" | "ls" => names_file(),
        "sed" => {
            call.operands().count() > 1 || call.args.iter().any(|arg| arg.contains(['q', 'Q']))
        }
        "git" => match git_subcommand(&call.args) {
            Some(("status", _)) => false,
            Some(("diff", args)) => {
                ["exit-code", "quiet", "check"].iter().any(|long| has_option(args, "", long))
            }
            _ => true,
        },
        _ => true,
    }
}

pub(super) fn job(call: &Call) -> Option<Job> {
    let is_task = |names: &[&str]| {
        TASK_RUNNERS.contains(&call.program.as_str())
            && call.operands().take(2).any(|task| names.contains(&task))
    };
    job_of_call(&[std::slice::from_ref(&call.program), &call.args].concat())
        .or(is_task(&["test"]).then_some(Job::Test))
        .or(is_task(&["build", "check", "lint"]).then_some(Job::Build))
}

pub(super) fn runs_tests(call: &Call) -> bool {
    job(call) == Some(Job::Test)
}

/// Whether it is run for its exit code.
pub(super) fn is_check(call: &Call) -> bool {
    job(call).is_some() || ["[", "cmp", "diff", "grep", "test"].contains(&call.program.as_str())
}

/// Git's subcommand, past its global options, and the arguments that follow it.
pub(crate) fn git_subcommand(mut args: &[String]) -> Option<(&str, &[String])> {
    const VALUED: &[&str] =
        &["-C", "-c", "--git-dir", "--work-tree", "--namespace", "--config-env"];
    loop {
        let (first, rest) = args.split_first()?;
        if !first.starts_with('-') {
            return Some((first, rest));
        }
        args = rest.get(usize::from(VALUED.contains(&first.as_str()))..)?;
    }
}

/// The folders that `find` searches.
pub(crate) fn find_starts(call: &Call) -> Vec<&str> {
    let args =
        call.args.iter().map(String::as_str).skip_while(|arg| matches!(*arg, "-H" | "-L" | "-P"));
    let starts: Vec<_> = args.take_while(|arg| !arg.starts_with(['-', '(', '!'])).collect();
    if starts.is_empty() { vec!["."] } else { starts }
}

/// Whether `find` picks some files, rather than all of them.
pub(crate) fn find_filters(call: &Call) -> bool {
    const TESTS: &[&str] =
        &["name", "path", "regex", "empty", "newer", "time", "min", "size", "xtype", "perm"];
    let mut options = call.args.iter().filter(|arg| arg.starts_with('-'));
    options.any(|option| TESTS.iter().any(|test| option.ends_with(test)))
}
