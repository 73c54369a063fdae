//! Which commands are so plainly harmless that an attended run need not ask.

use crate::review::places;
use crate::shell::{Call, Place, Root, Script, has_option};

/// No option makes these write a file or start a program.
const READERS: &[&str] = &[
    ":",
    "[",
    "basename",
    "cat",
    "cd",
    "cmp",
    "cut",
    "diff",
    "dirname",
    "echo",
    "egrep",
    "exit",
    "false",
    "fgrep",
    "grep",
    "head",
    "jq",
    "ls",
    "nl",
    "pwd",
    "sha256sum",
    "stat",
    "tail",
    "test",
    "tr",
    "true",
    "wc",
];
const GIT_READERS: &[&str] = &["diff", "log", "ls-files", "rev-parse", "show", "status"];

/// Whether a command certainly does no more than read files in the project.
pub fn is_read_only(command: &str) -> bool {
    let Ok(script) = Script::read(command) else { return false };
    let is_null = |place: &Place| place.root == Root::System && place.parts() == ["dev", "null"];
    // A subscript is evaluated as arithmetic, which runs even a quoted substitution.
    let may_evaluate = command.contains("$[") || command.contains("${");
    !script.sets_variables
        && !script.is_fork_bomb
        && !may_evaluate
        && script.calls.iter().all(only_reads)
        && script.writes.iter().all(is_null)
        && places(&script).all(|place| {
            is_null(&place) || place.root == Root::Unknown || place.in_project().is_some()
        })
}

fn only_reads(call: &Call) -> bool {
    // An argument that is not known yet could be any option.
    let is_known = !call.args.iter().any(|arg| arg.contains(['$', '{']));
    let has_any = |starts: &[&str]| {
        call.args.iter().any(|arg| starts.iter().any(|start| arg.starts_with(start)))
    };
    match call.path.as_str() {
        "test" | "[" => !call.args.iter().any(|arg| arg.contains('[')),
        "echo" => true,
        "cd" => is_known && call.operands().count() == 1,
        program if READERS.contains(&program) => call.operands().all(|path| !path.starts_with('$')),
        "sort" => is_known && !has_option(&call.args, "o", "output") && !has_any(&["--co"]),
        "rg" => is_known && !has_any(&["--pre", "--hostname-bin"]),
        "find" => is_known && !has_any(&["-delete", "-exec", "-ok", "-fprint", "-fls"]),
        "git" => {
            let is_reader =
                call.args.first().is_some_and(|name| GIT_READERS.contains(&name.as_str()));
            is_known && is_reader && !has_any(&["--ou", "--ext"])
        }
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reading_the_project_is_read_only() {
        for command in [
            "test -f a && grep -q 'b$' a",
            "cd src && ls | sort | head -1 2>/dev/null",
            "[ \"$(wc -l < a)\" -gt 3 ]",
            "git diff --exit-code 2>&1",
            "! find . -name '*.orig' | grep .",
        ] {
            assert!(is_read_only(command), "{command}");
        }
    }

    #[test]
    fn anything_else_is_not() {
        for command in [
            "cargo test",
            "./cat a",
            "echo a > b",
            "cat $(touch a)",
            "sort -uo a a",
            "find . -delete",
            "git -c core.pager=x log",
            "git diff --output=a",
            "PATH=. ls",
            "cat ~/.netrc",
            "cat \"$FILE\"",
            "cat < /etc/hosts",
            "test -v 'a[$(touch b)]'",
            "sed -i s/a/b/ c",
            "cat 'a",
        ] {
            assert!(!is_read_only(command), "{command}");
        }
    }
}
